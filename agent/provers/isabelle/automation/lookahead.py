"""Tries in two stages. What `auto` leaves of a goal shows which lemma it lacks."""

from collections.abc import Iterator, Sequence
from functools import partial

from agent.provers.isabelle.automation.situation import BRIEF, USUAL, Situation, unique
from agent.provers.isabelle.automation.splits import Opening
from agent.provers.isabelle.process.stepper import Library, Profile
from agent.provers.methods import Inquiry
from agent.provers.recipe import Recipe


def look_ahead(
    goal: Situation, facts: Sequence[str], opening: Opening | None, splits: Sequence[str]
) -> Inquiry:
    simps = unique(goal.definitions, goal.cited_lemmas, goal.general)
    auto = partial(goal.by, "auto", opening=opening, split=splits)

    async def recipes() -> list[Recipe]:
        first = auto(facts, simps, intro=goal.intros, finish=False)
        left = await goal.inquirer.left_by(first.text, USUAL)
        return [*follow_up(*left)] if left else []

    def follow_up(left: Profile, library: Library) -> Iterator[Recipe]:
        rules, equations = goal.allowed(library.rules), goal.allowed(library.equations)
        instances = [fact for fact in left.instances if fact not in goal.profile.instances]
        for some in [] if opening else filter(None, [instances[:4], *zip(instances[:4])]):
            yield auto([*some, *facts], simps, intro=goal.intros)
        for equation in equations[:6]:
            yield auto(facts, [*simps, equation], intro=goal.intros, limit=BRIEF)
        forward = [equation for equation in equations if "[" not in equation]
        if forward or not left.goals:
            yield auto(facts, [*simps, *forward[:4]], intro=goal.intros)
        for rule in rules[:3]:
            yield auto(facts, simps, intro=[*goal.intros, rule], limit=BRIEF)

    return Inquiry(recipes, seconds=2 * USUAL)
