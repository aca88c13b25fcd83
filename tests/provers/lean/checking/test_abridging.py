"""What a stand-in for a long file keeps, from its text alone."""

from pathlib import Path

import pytest

from agent.provers.extent import Asked
from agent.provers.lean.checking.abridging import LEAST_SAVED, abridged
from agent.source import Source

TEXT = """\
def base := 1
/-- Through `base`. -/
def used (n : Nat) := n + base
def unused := PAD 2
@[instance] def registered : Inhabited Nat := ⟨inside⟩
theorem about_used : 0 < used n := by
  simp [used, base, unused]
@[simp] theorem by_definition : used 0 = 1 := rfl
theorem about_unused : used unused = 3 := by decide
theorem cited : 0 < unused' := by decide
theorem holed : used 1 = 2 := sorry
example : True := trivial
theorem target : 0 < used 5 := by
  have := cited
  sorry
theorem below : True := trivial
""".replace("PAD", "\n" * LEAST_SAVED)


def short(text, asked):
    return abridged(Source(Path("T.lean"), text), asked)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_it_keeps_what_the_target_reaches_and_no_offset_moves(line_end):
    text = short(TEXT.replace("\n", line_end), Asked(["target"])).text
    words = " ".join(text.split())
    for kept in ("def base", "def registered", "0 < used n := ℨ", "= 1 := rfl", "2 := sorry"):
        assert kept in words
    assert "theorem cited" in words
    assert not any(gone in words for gone in ("def unused", "about_unused", "example", "below"))
    start = TEXT.index("theorem target")
    assert text[start:] == TEXT[start : TEXT.index("theorem below")]
    assert text.count("\n", 0, start) == TEXT.count("\n", 0, start)


@pytest.mark.parametrize("name", ["below", "used", "missing"])
def test_only_theorems_with_holes_get_one(name):
    assert short(TEXT, Asked(["target", name])) is None


def test_a_short_file_gets_none():
    assert short(TEXT.replace("\n" * LEAST_SAVED, ""), Asked(["target"])) is None
