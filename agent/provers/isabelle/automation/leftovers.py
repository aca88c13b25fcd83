"""Tries in two stages. What `auto` leaves of a goal shows which lemma it lacks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from agent.provers.isabelle.automation.prospect import BRIEF, Prospect, unique
from agent.provers.isabelle.automation.splits import Opening, chain_for
from agent.provers.isabelle.process.stepper import Fitting, Survey
from agent.provers.recipe import Recipe

_BOTH_STAGES = 2


@dataclass(frozen=True, kw_only=True)
class Probe(Recipe):
    """It is run for the goals that it leaves, and never written. Its follow-ups share its limit."""

    follow_up: Callable[[Survey, Fitting], Iterator[Recipe]]
    """Methods for the first goal, given what is known of those that are left."""


def probes(at: Prospect, inductions: Sequence[Opening]) -> Iterator[Probe]:
    if at.survey.near:
        yield _probe(at, at.conditions, None, ())
        yield _probe(at, at.calm_ground, None, at.survey.splits)
    for opening in inductions:
        yield _probe(at, chain_for(at.survey, opening), opening, at.survey.splits)


def _probe(
    at: Prospect, facts: Sequence[str], opening: Opening | None, splits: Sequence[str]
) -> Probe:
    simps = unique(at.defs, at.lemmas, at.general)
    auto = partial(at.by, "auto", opening=opening, split=splits)

    def follow_up(left: Survey, fitting: Fitting) -> Iterator[Recipe]:
        rules, equations = at.allowed(fitting.rules), at.allowed(fitting.equations)
        instances = [fact for fact in left.instances if fact not in at.survey.instances]
        for some in [] if opening else filter(None, [instances[:4], *zip(instances[:4])]):
            yield auto([*some, *facts], simps, intro=at.intros)
        for equation in equations[:6]:
            yield auto(facts, [*simps, equation], intro=at.intros, limit=BRIEF)
        forward = [equation for equation in equations if "[" not in equation]
        if forward or not left.goals:
            yield auto(facts, [*simps, *forward[:4]], intro=at.intros)
        for rule in rules[:3]:
            yield auto(facts, simps, intro=[*at.intros, rule], limit=BRIEF)

    first = auto(facts, simps, intro=at.intros, finish=False)
    # The comment keeps it apart from a step of a draft.
    return Probe(lambda _: f"{first.text} (* probe *)", limit=_BOTH_STAGES, follow_up=follow_up)
