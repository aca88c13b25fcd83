"""A counterexample is audited as a proof is."""

import pytest

from agent import launcher
from agent.provers.lean.setup.toolchain import toolchain_in
from agent.source import Source

pytestmark = pytest.mark.anyio

LIBRARY = """
def Far (n : Nat) : Prop := n = n
instance (n : Nat) : Decidable (Far n) := isFalse sorry
"""
FILE = """import Library
def Holed (n : Nat) : Prop := n = n
theorem wrong (n : Nat) : False ↔ Holed n := sorry
instance (n : Nat) : Decidable (Holed n) := decidable_of_iff _ (wrong n)
def Assumed : Prop := True
axiom assumed : ¬Assumed
instance : Decidable Assumed := isFalse assumed
def Unchecked : Prop := True
set_option debug.skipKernelTC true in
theorem unchecked : 1 = 2 := by decide +kernel
instance : Decidable Unchecked := isFalse fun _ => absurd unchecked (by decide)
def Never (_ : Nat) : Prop := False
instance (n : Nat) : Decidable (Never n) := isTrue sorry
class Impossible where (no : False)
instance : Impossible := ⟨sorry⟩
inductive Tree | leaf | node (children : List Tree)
mutual
def Tree.size : Tree → Nat | .leaf => 1 | .node ts => sizes ts + 1
def sizes : List Tree → Nat | [] => 0 | t :: ts => t.size + sizes ts
end
structure Point where (x y : Nat) deriving DecidableEq

theorem true_by_instance : Holed 3 := sorry
theorem true_by_import : Far 3 := sorry
theorem true_by_axiom : Assumed := sorry
theorem true_past_the_kernel : Unchecked := sorry
theorem true_by_hypothesis (n : Nat) (h : Never n) : n = 5 := sorry
theorem true_by_class [Impossible] : 1 = 2 := sorry
theorem false_on_trees (t : Tree) : t.size = 1 := sorry
theorem false_on_points (p q : Point) : p = q := sorry
"""


@pytest.fixture
def provers(stepper, provers, provers_with_no_repl):
    return provers if stepper == "REPL" else provers_with_no_repl


async def test_only_a_counterexample_that_rests_on_nothing_counts(lean, tmp_path, monkeypatch):
    monkeypatch.setenv("LEAN_PATH", str(tmp_path))
    (tmp_path / "Library.lean").write_text(LIBRARY, "utf-8")
    toolchain = await toolchain_in(None, print)
    await launcher.run([toolchain.lean, "Library.lean", "-o", "Library.olean"], cwd=tmp_path)
    async with lean.open(Source(tmp_path / "T.lean", FILE)) as document:
        targets = [t for t in document.targets if t.name.startswith(("true_", "false_"))]
        refuted = [t.name for t in targets if await document.session.refute(t.sites[0].state, 60)]
    assert (len(targets), refuted) == (8, ["false_on_trees", "false_on_points"])
