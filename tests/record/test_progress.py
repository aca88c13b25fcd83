from agent.record.progress import progress_lines


def test_a_notice_keeps_its_spelling_and_a_theorems_name_is_made_legible():
    lines = []
    listen = progress_lines(lines.append, verbose=False)
    listen({"event": "notice", "message": "wants \\<forall> for ∀\x1b"})
    listen({"event": "proof_refused", "theorem": "\\<alpha>", "reason": "no"})
    assert lines == ["wants \\<forall> for ∀\ufffd", "  α: no"]
