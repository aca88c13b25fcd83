"""An author's proof keeps its structure. No automation proves these statements."""

import pytest

pytestmark = pytest.mark.anyio

PRELUDE = """\
def Wide (n : Nat) : Prop := ∃ a b, b + n = a * a * a ∧ 70 ≤ b
theorem wide_spec' : Wide n ↔ ¬¬Wide n := by simp
theorem wide_spec_iff : Wide n ↔ ∃ a b, b + n = a * a * a ∧ 70 ≤ b := Iff.rfl
opaque step : Nat → Option Nat
"""
PROOFS = """
theorem near (h : n = 5) : Wide n := by
  rw [wide_spec]
  refine ⟨5, 120, ?_, ?_⟩
  · omega
  · omega

theorem earlier (h : (step 0 >>= step) = some 1) : ∃ m, step m = some 1 ∧ Wide 5 := by
  simp at h
  -- the middle
  obtain ⟨m, _, last⟩ := h
  exact ⟨m, last, near rfl⟩

theorem implicit (a : Nat) : a ∈ [a] ∧ Wide 5 := by
  have first : a ∈ [a] := List.mem_cons_self a []
  exact ⟨first, near rfl⟩
"""


async def test_each_proof_gets_the_change_with_which_the_rest_checks(solve, tmp_path):
    result = await solve("T.lean", PRELUDE + PROOFS)
    assert result.exit_status == 0
    assert (tmp_path / "T.lean").read_text() == PRELUDE + (
        PROOFS.replace("wide_spec]", "wide_spec_iff]")
        .replace("simp at h", "simp [Option.bind_eq_some_iff] at h")
        .replace("self a []", "self")
    )
