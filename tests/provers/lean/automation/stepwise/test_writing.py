"""The plainer forms of a proof that the search has found."""

import pytest

from agent.provers.interface import Advanced, Failed, State
from agent.provers.lean.automation.stepwise.writing import NO_STEP, Case, Proof, recipe_of
from agent.provers.minimise import Minimiser

pytestmark = pytest.mark.anyio


def then(tactic, *proofs, names=()):
    """The last case has the names."""
    proofs = [Proof(proof) if isinstance(proof, str) else proof for proof in proofs]
    cases = [Case(f"c{number}", (), proof) for number, proof in enumerate(proofs[:-1])]
    return Proof(tactic, (*cases, Case("last", names, proofs[-1])))


async def written(proof, works):
    class Session:
        async def step(self, state, step, limit):
            is_proof = works(step.text)
            return Advanced(state.after(step.text, done=True)) if is_proof else Failed("no")

    state = State("s")
    return (await Minimiser(Session(), state, recipe_of(proof), Advanced(state), 0).run()).found


def needing(*pieces):
    return lambda text: all(piece in text for piece in pieces)


async def test_a_rewrite_joins_the_simp_after_it_and_an_unused_lemma_goes():
    proof = then("rw [← a]", "simp_all [f (g x) [y, z], c]")
    assert await written(proof, needing("← a", "f (g x) [y, z]")) == "simp [← a, f (g x) [y, z]]"


async def test_a_needless_induction_goes():
    proof = then("induction xs generalizing n", "rfl", "simp_all [f]", names=("x", "xs", "ih"))
    assert await written(proof, needing("[f]")) == "simp [f]"
    assert await written(proof, needing("[f]", " xs")) == "cases xs <;> simp [f]"


async def test_cases_that_differ_get_alternatives_with_their_names():
    proof = then("induction n", "rfl", then("rw [ih]", "omega"), names=("n", "ih"))
    text = await written(proof, needing("induction", "rfl", "rw [ih]", "omega", "ih =>"))
    assert text == "induction n with\n| c0 => rfl\n| last n ih =>\n  rw [ih]\n  omega"


async def test_a_step_that_introduces_names_takes_those_that_are_used():
    proof = then("obtain ⟨_, _⟩ := h", "exact k", names=("w", "k"))
    assert await written(proof, needing("obtain")) == "obtain ⟨_, k⟩ := h\nexact k"


async def test_several_goals_at_the_start_get_bullets_or_one_tactic():
    assert recipe_of(then(NO_STEP, "omega", "simp")).text == "· omega\n· simp"
    assert await written(then(NO_STEP, "omega", "omega"), bool) == "all_goals omega"


async def test_what_every_case_starts_with_comes_before_the_split():
    case = then("obtain ⟨_, _⟩ := h", "omega")
    text = await written(then("constructor", case, case), is_whole)
    assert text == "obtain ⟨_, _⟩ := h\nconstructor <;> omega"


def is_whole(text):
    """The fact has to be taken apart on the way to each `omega`."""
    return "constructor" in text and (text.startswith("obtain") or text.count("obtain") == 2)


async def test_a_simp_joins_the_grind_after_it():
    assert await written(then("simp [f]", "grind [g]"), needing("f", "g]")) == "grind [f, g]"
