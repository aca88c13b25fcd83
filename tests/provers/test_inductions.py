"""The inductions that go beyond one variable, each with no lemma to help."""

import pytest

from agent.provers.interface import Advanced, Effort
from agent.provers.outline import Step
from agent.source import Source
from tests.conftest import need

pytestmark = pytest.mark.anyio

THEORY = r"""theory Inductions imports Main begin
datatype 'a rose = Rose 'a "'a forest" and 'a forest = Bare | Grow "'a rose" "'a forest"
primrec weight and weights where
  "weight (Rose x f) = Suc (weights f)" | "weights Bare = 0"
| "weights (Grow t f) = weight t + weights f"
primrec leaves and all_leaves where
  "leaves (Rose x f) = x # all_leaves f" | "all_leaves Bare = []"
| "all_leaves (Grow t f) = leaves t @ all_leaves f"
lemma mutual: fixes t :: "'a rose" and f :: "'a forest"
  shows "length (leaves t) = weight t" "length (all_leaves f) = weights f" sorry
fun is_even and is_odd :: "nat \<Rightarrow> bool" where
  "is_even 0 = True" | "is_even (Suc n) = is_odd n"
| "is_odd 0 = False" | "is_odd (Suc n) = is_even n"
lemma by_their_rule: "is_even n = even n" "is_odd m = odd m" sorry
primrec pairs :: "'a list \<Rightarrow> 'a list \<Rightarrow> nat" where
  "pairs [] ys = 0"
| "pairs (x # xs) ys = (case ys of [] \<Rightarrow> 0 | _ # zs \<Rightarrow> Suc (pairs xs zs))"
lemma in_step: "pairs xs ys = pairs ys xs" sorry
primrec add :: "nat \<Rightarrow> nat \<Rightarrow> nat" where
  "add 0 m = m" | "add (Suc n) m = Suc (add n m)"
lemma nested: "add n (Suc 0) + add m 0 = Suc (n + m)" sorry
end
"""

LEAN = """inductive Rose where | node (children : List Rose)
mutual
def weight : Rose → Nat | .node ts => weights ts + 1
def weights : List Rose → Nat | [] => 0 | t :: ts => weight t + weights ts
end
mutual
def height : Rose → Nat | .node ts => heights ts + 1
def heights : List Rose → Nat | [] => 0 | t :: ts => max (height t) (heights ts)
end
theorem together : (∀ t, height t ≤ weight t) ∧ (∀ ts, heights ts ≤ weights ts) := by sorry
def least : Nat → Nat → Nat | n + 1, m + 1 => least n m + 1 | _, _ => 0
theorem in_step (n m : Nat) : least n m = least m n := by sorry
def add : Nat → Nat → Nat | 0, m => m | n + 1, m => add n m + 1
theorem nested (n m : Nat) : add n 1 + add m 0 = n + m + 1 := by sorry
def halve : List Nat → List Nat | x :: _ :: xs => x :: halve xs | _ => []
def total : List Nat → Nat → Nat | [], a => a | x :: xs, a => total xs (a + x)
theorem by_rule (xs : List Nat) (a : Nat) : a ≤ total (halve xs) a := by sorry
"""


@pytest.mark.parametrize(
    ("name", "text", "openings"),
    [
        (
            "Inductions.thy",
            THEORY,
            ["t and f)", "rule: is_even_is_odd.induct", "rule: list_induct2'", "; induction"],
        ),
        (
            "Inductions.lean",
            LEAN,
            ["mutual_induct", "<;> cases", "<;> induction", "halve xs generalizing a"],
        ),
    ],
    ids=["isabelle", "lean"],
)
async def test_mutual_simultaneous_and_nested_inductions_close_their_goals(
    provers, tmp_path, name, text, openings
):
    need((path := tmp_path / name).suffix)
    path.write_text(text)
    async with (await provers.for_file(path)).open(Source.read(path)) as document:
        for target, opening in zip(document.targets, openings, strict=True):
            state = target.sites[0].state
            offers = await document.advisor.candidates(state, Effort.STRUCTURAL, "", frozenset())
            texts = [r.text for c in offers if "induction" in c.method for r in await c.recipes()]
            for tried in (text for text in texts if opening in text):
                outcome = await document.session.step(state, Step((tried,)), 20)
                if isinstance(outcome, Advanced) and outcome.state.done:
                    break
            else:
                pytest.fail(f"{target.name}: none of {texts}")
