"""A hole that is in no target keeps a run from exit 0."""

import pytest

from agent.settings import Settings
from agent.solving.run import solve_files

pytestmark = pytest.mark.anyio

HIDDEN = """\
structure Pos where
  n : Nat
  ok : n > 0 := by sorry
def zero : Pos := { n := 0 }
theorem rests : 0 > 0 := zero.ok
#guard_msgs (drop warning) in
theorem guarded : 1 = 2 := by sorry
macro "later" : term => `(sorry)
def data : Nat := later
structure Mended where
  n : Nat
  ok : n ≥ 0 := sorry
def one : Mended := { n := 1 }
"""


async def test_a_hole_that_no_proof_can_fill_is_a_fault(lean, provers, tmp_path):
    (path := tmp_path / "T.lean").write_text(HIDDEN)
    settings = Settings(jobs=1, timeout=200, runs_dir=tmp_path / "runs")
    result = await solve_files([path], settings, provers, [])
    assert [(t.name, t.status.value) for t in result.theorems] == [("Mended", "proved")]
    faults = [(fault.line, fault.message.split()[0]) for fault in result.files[0].faults]
    assert faults == [(4, "zero"), (7, "guarded"), (9, "data")]
    assert result.exit_status == 1
