"""Methods as values, and the one minimiser."""

import anyio
import pytest

from agent.provers.interface import Advanced, Failed, State
from agent.provers.isabelle.automation import arithmetic, inductions, shapes
from agent.provers.isabelle.automation import methods as isabelle
from agent.provers.lean.automation import methods as lean
from agent.provers.methods import Inquiry, Interleaved, Method, candidates, methods_in
from agent.provers.minimise import Minimiser
from agent.provers.outline import Step
from agent.provers.recipe import Recipe, plain

pytestmark = pytest.mark.anyio


def offering(*texts, **facts):
    return Method(texts[0], 1, lambda goal: map(plain, texts), **facts)


def texts(round, goal=0, available=(), adapt=lambda recipe: recipe):
    return [candidate.offer.text for candidate in candidates(round, goal, available, adapt)]


def test_a_method_is_offered_only_where_its_condition_holds_and_its_needs_are_met():
    round = [offering("a"), offering("b", when=lambda goal: goal > 0), offering("c", needs=("x",))]
    assert texts(round) == ["a"]
    assert texts(round, goal=1, available={"x"}) == ["a", "b", "c"]
    assert texts(round, goal=1, adapt=lambda r: None if r.text == "a" else r) == ["b"]


def test_lanes_take_turns_and_one_that_is_listed_twice_takes_two():
    cheap = [offering("1", "2", "3"), offering("4", "5")]
    round = [Interleaved([[offering("a", "b")], cheap, cheap]), offering("z")]
    assert "".join(texts(round)) == "a12b345z"


async def test_an_inquiry_waits_for_its_turn_and_no_recipe_outlasts_the_methods_limit():
    asked = []

    async def recipes():
        asked.append(True)
        return [plain("long"), Recipe(lambda _: "short", limit=0.5)]

    (candidate,) = candidates([Method("m", 2, lambda _: [Inquiry(recipes)])], 0, (), lambda r: r)
    assert not asked
    assert [recipe.limit for recipe in await candidate.recipes()] == [2, 0.5]


@pytest.mark.parametrize("rounds", [lean.ROUNDS, isabelle.ROUNDS], ids=["lean", "isabelle"])
def test_each_method_that_is_defined_has_an_entry(rounds):
    modules = [lean] if rounds is lean.ROUNDS else [isabelle, arithmetic, inductions, shapes]
    listed = [method for round in rounds.values() for method in methods_in(round)]
    defined = [x for module in modules for x in vars(module).values() if isinstance(x, Method)]
    assert defined and [method.name for method in defined if method not in listed] == []


class Needing:
    """A session in which a step works if it has some words, or else a word that is a lemma."""

    def __init__(self, *needed):
        self.needed = {*needed}

    async def step(self, state, step, limit):
        if self.needed <= {*step.text.split()}:
            return Advanced(state.after(step.text, done=True))
        if "lemma" in step.text:
            return Advanced(state.after(step.text, done=True), uses=frozenset({"lemma"}))
        return Failed("no")


async def minimised(session, parts, **facts):
    recipe, state = Recipe(lambda kept: " ".join(["by", *kept, "end"]), parts, **facts), State("s")
    proved = await session.step(state, Step((recipe.text,)), 1)
    return (await Minimiser(session, state, recipe, proved, 0).run()).found


async def test_minimising_keeps_just_the_parts_that_are_needed():
    assert await minimised(Needing("b", "g"), (*"abcdefgh",)) == "by b g end"
    assert await minimised(Needing("b"), (*"abc",), trims=[lambda text: text[:-4]]) == "by b"
    assert (
        await minimised(Needing("b", "end"), (*"ab",), trims=[lambda text: text[:-4]]) == "by b end"
    )


async def test_minimising_never_trades_a_part_for_an_unproved_lemma():
    assert await minimised(Needing("a"), ("lemma", "a")) == "by a end"


async def test_minimising_that_was_cancelled_goes_on_without_repeating_a_run():
    class Interrupted(Needing):
        async def step(self, state, step, limit):
            if len(asked) == 3 and not clock.cancel_called:
                clock.cancel()
                await anyio.sleep_forever()
            asked.append(step.text)
            return await super().step(state, step, limit)

    asked, state = [], State("s")
    recipe = Recipe(" ".join, (*"abcdefgh",))
    minimiser = Minimiser(Interrupted("b", "g"), state, recipe, Advanced(state), 0)
    with anyio.CancelScope() as clock:
        await minimiser.run()
    assert clock.cancelled_caught
    assert (await minimiser.run()).found == "b g"
    assert len(asked) == len({*asked})
