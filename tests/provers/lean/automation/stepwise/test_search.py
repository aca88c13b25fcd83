"""The stepwise search on the real prover, each goal by the one method."""

import pytest

from agent.provers.interface import Effort
from agent.provers.lean.automation.stepwise.endings import plainest
from agent.provers.lean.automation.stepwise.writing import Case, Proof
from agent.provers.minimise import Minimiser
from agent.provers.outline import Step
from agent.source import Source
from tests.conftest import need

pytestmark = pytest.mark.anyio

FILE = """\
def Memory := Nat → Nat
def Memory.put (m : Memory) (at_ v : Nat) : Memory := fun a => if a = at_ then v else m a
theorem twice (m : Memory) (a v w : Nat) : (m.put a v).put a w = m.put a w := by sorry

inductive Path (edge : Nat → Nat → Prop) : Nat → Nat → Prop
  | stay : Path edge a a
  | move : edge a b → Path edge b c → Path edge a c
theorem joined (p : Path edge a b) (q : Path edge b c) : Path edge a c := by sorry

opaque weigh : List Nat → Nat
opaque price : List Nat → Nat
axiom weigh_eq_price (xs : List Nat) : weigh xs = price xs
theorem weigh_eq (xs : List Nat) : weigh xs = price xs := weigh_eq_price xs
theorem price_reverse (xs : List Nat) : price xs.reverse = price xs := by sorry
theorem weigh_reverse (xs : List Nat) : weigh xs.reverse = weigh xs := by sorry

opaque Cheap : List Nat → Prop
theorem cheap_reverse {xs : List Nat} (h : Cheap xs) : Cheap xs.reverse := sorry
theorem applied (ys : List Nat) (k : Cheap ys) : Cheap ys.reverse := by sorry

theorem bits (x y : Nat) : x &&& (x ||| y) = x := by
  apply Nat.eq_of_testBit_eq
  intro i
  cases h : x.testBit i <;> simp [h]
theorem more_bits (x y : Nat) : x ||| (x &&& y) = x := by sorry
"""


@pytest.fixture(scope="module")
async def document(provers, tmp_path_factory):
    need(".lean")
    (path := tmp_path_factory.mktemp("stepwise") / "Steps.lean").write_text(FILE)
    async with (await provers.for_file(path)).open(Source.read(path)) as opened:
        yield opened


async def recipes_for(document, name, avoid=(), searches=2):
    (state,) = [target.sites[0].state for target in document.targets if target.name == name]
    found = await document.advisor.candidates(state, Effort.SEARCH, "", frozenset(avoid))
    *_, longest = [c for c in found if c.method == "step by step"][:searches]
    return state, [*await longest.recipes()]


async def proof_of(document, name):
    state, (recipe,) = await recipes_for(document, name)
    outcome = await document.session.step(state, Step((recipe.text,)), 30)
    assert outcome.state.done
    return (await Minimiser(document.session, state, recipe, outcome, 3).run()).found


async def test_functions_are_compared_at_a_point_and_then_unfolded(document):
    assert await proof_of(document, "twice") == "funext x\nsimp_all [Memory.put]"


async def test_an_induction_on_a_predicate_ends_with_its_rules(document):
    assert await proof_of(document, "joined") == "induction p <;> grind [Path]"


async def test_a_lemma_is_found_that_fits_only_after_another(document):
    assert await proof_of(document, "weigh_reverse") == "simp [weigh_eq, price_reverse]"


async def test_a_lemma_that_must_be_avoided_is_not_used(document):
    _, recipes = await recipes_for(document, "weigh_reverse", ["price_reverse"], searches=1)
    assert recipes == []


async def test_the_proof_of_a_like_lemma_above_is_taken_over(document):
    proof = await proof_of(document, "more_bits")
    assert proof.endswith("intro i\ncases h : x.testBit i <;> simp [h]")


async def test_a_lemma_is_applied_to_its_fact_in_one_step(document):
    (state,) = [t.sites[0].state for t in document.targets if t.name == "applied"]
    goal = await document.advisor._situation(state, "", frozenset())
    found = Proof("apply cheap_reverse", (Case("h", (), Proof("simp_all")),))
    assert await plainest(goal.probe, found) == Proof("exact cheap_reverse k")
