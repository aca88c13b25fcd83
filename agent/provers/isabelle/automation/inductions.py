"""Isabelle's methods that make an induction or a case split and close every case."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from agent.provers.isabelle.automation.lookahead import look_ahead
from agent.provers.isabelle.automation.situation import BRIEF, PATIENT, USUAL, Situation, method
from agent.provers.isabelle.automation.splits import Opening, chain_for, openings
from agent.provers.methods import Inquiry, Method
from agent.provers.recipe import Recipe


def _own_openings(goal: Situation) -> list[Opening]:
    """For a goal about the user's functions, where an induction is the likeliest of all."""
    return [*openings(goal.profile)] if goal.profile.own_rules else []


def _is_mid_argument(goal: Situation) -> bool:
    return goal.in_induction or goal.profile.using


def _inductions(goal: Situation, *, first: bool) -> Iterator[Recipe]:
    """Those that come before any other structural method, or the rest."""
    # A fact about a constant no longer applies once that is unfolded.
    rule_sets = [[*goal.definitions, *goal.cited_lemmas, *goal.general]]
    rule_sets += [goal.general] * bool(goal.general and goal.definitions)
    # Within an induction, a case split is likelier than another.
    ordered = sorted(
        _own_openings(goal), key=lambda o: goal.in_induction and "(induction" in o.method
    )
    limit = BRIEF if goal.in_induction else USUAL
    every = (
        goal.by("auto", chain, rules, opening=opening, intro=goal.intros, limit=limit)
        for opening in ordered
        for rules in rule_sets
        # A fact about the variable becomes a condition of the induction hypothesis.
        for chain in dict.fromkeys((tuple(chain_for(goal.profile, opening)), opening.subject))
    )
    count = 1 if _is_mid_argument(goal) else 16
    return islice(every, count) if first else islice(every, count, None)


first_inductions = Method("induction", USUAL, partial(_inductions, first=True))
later_inductions = Method("later inductions", USUAL, partial(_inductions, first=False))


@method("induction and inversion", BRIEF, when=lambda goal: goal.intros)
def with_inversion(goal: Situation) -> Iterator[Recipe]:
    by = partial(goal.by, "auto", intro=goal.intros, elim=goal.inversions)
    for opening in _own_openings(goal)[:2]:
        yield by(chain_for(goal.profile, opening), goal.definitions, opening=opening)


@method("what auto leaves", USUAL, when=lambda goal: goal.profile.own_rules)
def what_auto_leaves(goal: Situation) -> Iterator[Inquiry]:
    yield look_ahead(goal, goal.conditions, None, ())
    yield look_ahead(goal, goal.safe_ground, None, goal.profile.splits)


@method("what an induction leaves", USUAL, when=lambda goal: not _is_mid_argument(goal))
def what_induction_leaves(goal: Situation) -> Iterator[Inquiry]:
    for opening in _own_openings(goal)[:4]:
        yield look_ahead(goal, chain_for(goal.profile, opening), opening, goal.profile.splits)


@method("induction on library types", USUAL, when=lambda goal: not goal.profile.own_rules)
def library_induction(goal: Situation) -> Iterator[Recipe]:
    rules = [*goal.definitions, *goal.cited_lemmas, *goal.general]
    for opening in islice(openings(goal.profile), 3):
        yield goal.by("auto", chain_for(goal.profile, opening), rules, opening=opening)
        yield goal.by("auto", opening.subject, [*rules, *goal.laws], opening=opening)


@method("induction with more rules", USUAL)
def rich_induction(goal: Situation) -> Iterator[Recipe]:
    simps = [*goal.definitions, *goal.cited_lemmas, *goal.general, *goal.premises[:3]]
    simps += ["algebra_simps"] * ("*" in goal.text)
    rules = [*goal.intros, *goal.allowed(goal.library.rules[:6])]
    for opening in _own_openings(goal)[: 3 if goal.in_induction else 6]:
        auto = partial(goal.by, "auto", opening=opening, split=goal.profile.splits)
        yield auto(chain_for(goal.profile, opening), simps, intro=goal.intros)
        for equations in (goal.general, goal.general[:1], goal.definitions[:1]):
            yield auto(opening.subject, equations, intro=goal.intros, limit=BRIEF)
        yield auto(opening.subject, goal.general, intro=rules, limit=BRIEF)


@method("induction by fastforce", PATIENT)
def fastforce_induction(goal: Situation) -> Iterator[Recipe]:
    by = partial(goal.by, "fastforce", intro=goal.intros, split=goal.profile.splits)
    for opening in islice(openings(goal.profile), 3):
        yield by(
            chain_for(goal.profile, opening),
            [*goal.definitions, *goal.cited_lemmas],
            opening=opening,
        )
