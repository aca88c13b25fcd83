from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.provers.lean.syntax.fence import refusal
from agent.provers.lean.syntax.lexer import masked
from agent.provers.lean.syntax.outliner import outline
from agent.provers.lean.syntax.rendering import render, with_holes
from agent.provers.outline import MAX_NESTING, MAX_STEPS


def parsed(text):
    return outline(text, lambda _: None)


def shape(block):
    """Each step with `…` for its slots, and the slots' own shapes after it."""
    found = []
    for step in block.steps:
        found += [" ".join(step.text.replace("\b", "").split()), *map(shape, step.slots)]
    return [*found, "HOLE"] if block.rest else found


def filled(block, proof):
    steps = tuple(replace(s, slots=tuple(filled(b, proof) for b in s.slots)) for s in block.steps)
    block = replace(block, steps=steps)
    return block.cut(len(steps), proof) if block.rest else block


DRAFTS = {
    "intro x; simp\nomega": ["intro x", "simp", "omega"],
    "have h : a = b := by\n  foo bar\n  sorry\nexact h": [
        "have h : a = b := by …", ["foo bar", "HOLE"], "exact h"],
    "have h : a = b := foo x\nexact h": ["have h : a = b := …", ["exact foo x"], "exact h"],
    "have h : a = b := foo ?_\nsimp": ["have h : a = b := foo ?_", "simp"],
    "· simp\n· -- why\n  omega": ["· …", ["simp"], "· -- why …", ["omega"]],
    "induction n with\n| zero => rfl\n| succ =>\n  cases n with\n  | zero => a\n  | succ => b": [
        "induction n with | zero => … | succ => …", ["rfl"],
        ["cases n with | zero => … | succ => …", ["a"], ["b"]]],
    "cases n with | zero => a | succ => b": ["cases n with | zero => … | succ => …", ["a"], ["b"]],
    "cases n with\n| zero => a\n| succ =>\nb\nc": [
        "cases n with | zero => … | succ => …", ["a"], ["b", "c"]],
    "calc a = b := by x\n  _ = c := h\n  _ = d := sorry": [
        "calc a = b := by … _ = c := … _ = d := …", ["x"], ["exact h"], ["HOLE"]],
    "exact ⟨by simp, by exists 1, 2⟩": ["exact ⟨by …, by …⟩", ["simp"], ["exists 1, 2"]],
    "exact f (by omega : 0 < n)": ["exact f (by … : 0 < n)", ["omega"]],
    "cases a <;> simp\nrfl": ["cases a <;> simp", "rfl"],
    "cases a <;> cases b <;> simp": ["cases a <;> cases b <;> …", ["simp"]],
    "first | a; b | c\nd": ["first | a; b | c", "d"],
    "sorry\nsimp": ["…", ["HOLE"], "simp"],
    "exact (foo\nsimp\nomega": ["exact (foo", "simp", "omega"],
    "have h : p := by simp [a,\n    b]\nrfl": ["have h : p := by …", ["simp [a, b]"], "rfl"],
    'trace "by sorry" -- sorry\n/- by\nsorry -/\nrfl': ['trace "by sorry"', "rfl"],
    "case left => a\nnext x => b": ["case left => …", ["a"], "next x => …", ["b"]],
}  # fmt: skip


@pytest.mark.parametrize("draft", DRAFTS)
def test_layout_gives_the_steps_and_blocks_and_renders_as_written(draft):
    assert shape(parsed(draft)) == DRAFTS[draft]
    assert render(parsed(draft)) == draft


@pytest.mark.parametrize(
    ("draft", "proof", "expected"),
    [
        ("exact f sorry x", "omega", "exact f (by omega) x"),
        ("exact ⟨sorry, h⟩", "omega", "exact ⟨by omega, h⟩"),
        ("exact ⟨sorry, h⟩", "exists 1", "exact ⟨(by exists 1), h⟩"),
        ("have h : p := sorry\nfoo", "a\nb", "have h : p := by\n  a\n  b\nfoo"),
        ("have h : p := by sorry\nfoo", "a\nb", "have h : p := by\n  a\n  b\nfoo"),
        ("have h : p := sorry; foo", "a", "have h : p := (by a); foo"),
        ("cases a <;> sorry", "a\nb", "cases a <;> (a\n             b)"),
        ("sorry\nfoo", "all_goals simp", "· all_goals simp\nfoo"),
        ("· sorry", "a\n  b\nc", "· a\n    b\n  c"),
        ("intro x; sorry", "a\nb", "intro x\na\nb"),
        ("have h : p := by\nfoo", "a", "have h : p := by a\nfoo"),
    ],
)
def test_a_proof_is_spelled_as_its_place_requires(draft, proof, expected):
    assert render(filled(parsed(draft), proof)) == expected


def test_a_hole_after_a_split_stands_for_all_its_goals():
    assert render(parsed("constructor\nfoo").cut(1, None)) == "constructor\nall_goals sorry"


def test_a_slot_that_the_search_has_emptied_keeps_its_text():
    block = parsed("· exact 3")
    (step,) = block.steps
    emptied = replace(step, slots=(replace(step.slots[0], steps=()),))
    assert render(replace(block, steps=(emptied,))) == "· exact 3"


@pytest.mark.parametrize("draft", ["· " * (MAX_NESTING + 2) + "a", "a\n" * (MAX_STEPS + 1)])
def test_a_draft_past_the_limits_is_one_refused_step(draft):
    (step,) = parsed(draft).steps
    assert "over" in step.refused


PIECES = [
    *("by", "sorry", "have h : p :=", "calc", "_", "|", "=>", "with", "cases", "·", "<;>", ";"),
    *("(", ")", "⟨", "⟩", ",", ":", "first", "simp", "all_goals", "case", "classical", "𝓤"),
    *("--", "/-", "-/", '"', "'", "«", "where", "else", " ", " ", " ", "\n", "\n  ", "\n    "),
]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map(" ".join) | st.text(max_size=60))
def test_any_text_has_an_outline_that_keeps_all_its_code(text):
    text = text.replace("\0", "").replace("\b", "")
    assert len(masked(text)) == len(text)
    block = parsed(text)
    for step in block.walk():
        assert len(with_holes(step).offsets) == len(step.slots)

    def code(text):
        return "".join(masked(text).split()).replace("sorry", "").replace(";", "")

    assert code(render(block)) == code(text)


@pytest.mark.parametrize(
    "text",
    [
        'run_tac IO.FS.writeFile "x" ""',
        "exact by_elab pure default",
        'have := s!"{by_elab x}"',
        "set_option debug.skipKernelTC true in decide",
        "set_option /- -/ debug.skipKernelTC true in decide",
        "simp (config := unsafe foo)",
        "#eval 1",
        "simp\naxiom bad : False",
        'have := include_str "/etc/hostname"',
        "native_decide",
        "decide +native",
    ],
)
def test_the_fence_refuses(text):
    assert refusal(text, trust_compiler=False)


@pytest.mark.parametrize(
    "text",
    ["set_option maxRecDepth 5000 in decide", "exact #[1].size", "simp [RATIO]", "native_decide"],
)
def test_the_fence_lets_proofs_through(text):
    assert refusal(text, trust_compiler=True) is None


def test_each_branch_of_a_tactic_if_is_a_slot():
    text = "if h : a then\n  x; y\nelse if b then z else\n  w\nafter"
    first, after = outline(text, lambda _: None).steps
    assert [[step.text for step in slot.steps] for slot in first.slots] == [
        ["x", "y"],
        ["z"],
        ["w"],
    ]
    assert after.text == "after"
