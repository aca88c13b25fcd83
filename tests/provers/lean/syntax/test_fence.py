import pytest

from agent.provers.lean.syntax.fence import cleaned, refusal

OWNER = "Owner (h : P) : sortOf h where | mk (b : Bool)"


@pytest.mark.parametrize(
    "text",
    [
        f"trivial\ninductive {OWNER}",
        f"trivial private inductive {OWNER}",
        f"trivial\nopen Nat in inductive\n  {OWNER}",
        f"exact f 1inductive {OWNER}",
        f"exact h.1inductive {OWNER}",
        f"exact f 0xFinductive {OWNER}",
        f"exact f ..inductive {OWNER}",
        "exact (f)structure Owner : Prop where b : Bool",
        "trivial noncomputable opaque seed : Acc r 1 := x",
        "trivial\nclass inductive C",
        "run_tac Lean.addDecl (.inductDecl [] 0 types false)",
        "exact by_elab pure (.proj `Owner 0 proof)",
    ],
)
def test_no_text_can_declare_what_the_kernel_bugs_need(text):
    assert refusal(text, trust_compiler=True)


@pytest.mark.parametrize(
    "text",
    [
        "-- inductive step: by the structure of the list\nsimp /- the theorem holds -/",
        "simp [f.def, f.eq_def, h1def, class_eq, inferInstance, def', «class»]",
        'exact (rfl : "an example" = _)',
    ],
)
def test_the_same_words_may_stand_in_comments_strings_and_names(text):
    assert cleaned(text) == text and not refusal(text, trust_compiler=False)
