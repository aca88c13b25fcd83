"""What automation offers on a release that lacks some tactics."""

import re
from unittest.mock import AsyncMock

import pytest

from agent.provers.lean.automation import advisor
from agent.provers.lean.automation.tactics import OPTIONAL_TACTICS, fitted
from agent.provers.lean.automation.terms import LeanTerms

NEWER = {
    *("grind", "fun_induction f", "fun_cases f", "simp +arith", "decide +kernel"),
    "rw (occs := [1]) []",
}
OLD = {*OPTIONAL_TACTICS} - NEWER

CASES = {
    "first | omega | grind": "omega",
    "apply h <;> first | assumption | grind [f] | omega": "apply h <;> first | assumption | omega",
    "(first | omega | grind [a, b]) <;> rfl": "(omega) <;> rfl",
    "first | exact ⟨1, by grind⟩ | decide\nrfl": "decide\nrfl",
    "simp_all [f] <;> grind [f]": "simp_all [f] <;> omega",
    "grind (splits := 30) [f, g]": "(try simp_all [f, g]) <;> omega",
    "simp +arith +decide [f]": "simp (config := { arith := true, decide := true }) [f]",
    "decide +kernel": "decide",
    "rw (occs := [2]) [h]": "rw (config := { occs := .pos [2] }) [h]",
    "fun_induction gcd a b <;> simp": "induction a, b using gcd.induct <;> simp",
    "fun_induction f (g x)": None,
    "fun_cases f x": None,
    "exact grind_lemma Nat.grind": "exact grind_lemma Nat.grind",
}


@pytest.mark.parametrize(("text", "older"), CASES.items())
def test_a_missing_tactic_is_left_out_or_gets_a_stand_in(text, older):
    assert fitted(text, OLD) == older
    assert fitted(text, OPTIONAL_TACTICS) == text


THEOREMS = """\
def total : List Nat → Nat | [] => 0 | x :: xs => x + total xs
theorem by_induction (xs ys : List Nat) : total (xs ++ ys) = total xs + total ys := by sorry
theorem by_values (n : Nat) (h : n < 6) : n * n * n % 7 ≠ 2 := by sorry
theorem mended (x : Nat) : total [x, x] = 2 * x := by
  have h : total [x, x] = x + x := by simp [total]
  linarith
"""


@pytest.mark.anyio
async def test_without_the_newer_tactics_the_rest_of_each_method_still_proves(solve, monkeypatch):
    monkeypatch.setattr(advisor, "_ASKED_ABOUT", (*(OLD & {*advisor._ASKED_ABOUT}),))
    # Such a release gets the language server, which exports no goal to the search for lemmas.
    monkeypatch.setattr(LeanTerms, "export", AsyncMock(return_value=None))
    result = await solve("T.lean", THEOREMS, jobs=1)
    assert [theorem.status for theorem in result.theorems] == ["proved"] * 3
    written = "\n".join(theorem.proof for theorem in result.theorems)
    assert not re.search(r"grind|fun_induction|fun_cases| \+[a-z]", written)
    assert "induction" in result.theorems[0].proof
