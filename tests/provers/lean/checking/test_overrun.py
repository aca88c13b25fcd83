from pathlib import Path

import pytest

from agent.provers.interface import Site, State, Target
from agent.provers.lean.checking.overrun import unless_overrun
from agent.source import Source

HEAD = "theorem t : 1 ≤ 2 := by\n  "


def error_of(proof):
    text = HEAD + proof
    target = Target("t", "t", 1, 9, HEAD, (Site(len(HEAD), len(text), State("s"), None),))
    return unless_overrun(target, Source(Path("T.lean"), text)).error


@pytest.mark.parametrize(
    "command",
    [
        "  theorm keep : 2 = 2 := rfl",
        "    Theorem keep (n : Nat)\n      : n = n := by\n    rfl",
        "   deff keep := 1",
        " lemma keep : True := trivial",
    ],
)
def test_a_misspelt_command_is_kept_however_deep_it_stands(command):
    assert "line 4" in error_of(f"exact wrong 1\n\n{command}")


@pytest.mark.parametrize(
    "proof",
    [
        "exact\n    lemma1 x (h : a = b)\n  have k : a = a := rfl",
        "refine\n    lemma_2 h fun n : Nat => n",
        "simp [a,\n    lemma3]\n  obtain ⟨a, b⟩ := h",
        "intro x\n  cases h : f x with\n  | none => rfl",
    ],
)
def test_a_name_that_is_like_a_keyword_is_part_of_the_proof(proof):
    assert error_of(proof) is None
