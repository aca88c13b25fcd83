"""Isabelle's methods for goals about numbers, and at the end their order."""

import re
from collections.abc import Iterator
from itertools import combinations, islice

from agent.provers.isabelle.automation.situation import (
    BRIEF,
    USUAL,
    Condition,
    Situation,
    method,
    unique,
)
from agent.provers.isabelle.automation.splits import Opening
from agent.provers.methods import Method
from agent.provers.recipe import Recipe


def _arithmetic(pattern: str = "") -> Condition:
    return lambda goal: goal.arithmetic and goal.mentions(pattern)


@method("laws of arithmetic", BRIEF, when=_arithmetic())
def laws(goal: Situation) -> Iterator[Recipe]:
    by, wide = goal.by, goal.widely_instantiated
    yield by("simp", [fact for fact in goal.safe_ground if fact in goal.profile.equations][:5])
    yield by("simp", wide)
    for facts in ((), goal.instances[:1], wide):
        yield by("simp", facts, [*goal.powers, "algebra_simps"])
    for facts in (goal.within, wide):
        yield by("simp", facts, goal.laws)


def _by_algebra(goal: Situation) -> Iterator[Recipe]:
    """`algebra` fails on a fact that is no equation, or a denial that comes first."""
    profile, equations = goal.profile, goal.profile.equations
    within = [fact for fact in equations if fact in profile.within]
    for facts in (within, equations[:3], equations[:10]):
        yield goal.by("algebra", sorted(facts, key=lambda f: f in profile.denials), alone=True)
    denials = [fact for fact in equations if fact in profile.denials][:3]
    for size in (2, 3):
        for some in combinations(goal.equalities[: 7 - size], size):
            yield goal.by("algebra", [*some, *denials], alone=True, limit=BRIEF)


def _is_polynomial(goal: Situation) -> object:
    is_equation = re.search(r"=|noteq|False", goal.text)
    return goal.mentions(r"[*^]") and not goal.profile.own_rules and is_equation


algebra = Method("algebra", USUAL, _by_algebra, _is_polynomial)
first_algebra = Method("algebra", USUAL, lambda goal: islice(_by_algebra(goal), 1), _is_polynomial)


@method("residues", 2, when=lambda goal: goal.arithmetic and goal.profile.residues)
def residues(goal: Situation) -> Iterator[Recipe]:
    unfolding = [*goal.profile.residues, "mod_mod_trivial"]
    for facts in (goal.within, goal.safe_ground):
        yield goal.by("simp", facts, unfolding=unfolding, limit=BRIEF)
    if goal.profile.remainders:
        facts = [*goal.profile.remainders, *goal.safe_ground]
        yield goal.by("auto", facts, ["lessThan_nat_numeral"], unfolding=unfolding)


@method("argo", BRIEF, when=_arithmetic())
def argo(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("argo", unique(goal.widely_instantiated, goal.ground, goal.profile.squares))


@method("presburger", USUAL, when=_arithmetic())
def presburger(goal: Situation) -> Iterator[Recipe]:
    if goal.profile.numbers or goal.mentions(r"\b(mod|div|dvd|even|odd)\b"):
        for facts in ((), goal.within, goal.ground[:2]):
            yield goal.by("presburger", facts)


@method("mod_simps", BRIEF, when=_arithmetic(r"\bmod\b"))
def mod_simps(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("simp", goal.widely_instantiated, ["mod_simps"])


@method("fractions", USUAL, when=_arithmetic("/"))
def fractions(goal: Situation) -> Iterator[Recipe]:
    by, wide = goal.by, goal.widely_instantiated
    yield by(
        "simp", goal.safe_ground, [*goal.definitions, "add_divide_distrib[symmetric]"], limit=BRIEF
    )
    yield by("auto", wide, ["divide_simps"])
    yield by("simp", wide, ["add_divide_distrib", "diff_divide_distrib"], limit=BRIEF)
    cleared = Opening("(simp add: divide_simps)")
    yield by("simp", wide, [*goal.powers, "algebra_simps"], opening=cleared)


@method("simp, then arithmetic", BRIEF, when=_arithmetic())
def simp_then_arithmetic(goal: Situation) -> Iterator[Recipe]:
    is_discrete = goal.profile.numbers or goal.profile.own_rules
    for last in ("linarith", "presburger") if is_discrete else ("argo",):
        for facts in (goal.safe_ground, goal.within, ()):
            yield goal.by(last, facts, opening=Opening("simp"))
    # The simplifier would turn the facts, and with them what they share with the goal, to True.
    yield goal.by("linarith", goal.within, opening=Opening("(simp (no_asm))"))


@method("cases on a number", BRIEF, when=_arithmetic())
def cases_on_number(goal: Situation) -> Iterator[Recipe]:
    for number in [n for n in goal.profile.numbers if n in goal.profile.casewise][:2]:
        yield goal.by("auto", goal.safe_ground[:4], opening=Opening(f"(cases {number})"))


@method("each value", 1.5, when=_arithmetic())
def each_value(goal: Situation) -> Iterator[Recipe]:
    rules = ["lessThan_nat_numeral", "atMost_nat_numeral"]
    for bounds in filter(None, (goal.profile.bounds[:1], goal.profile.bounds[:2])):
        # The bound itself would rewrite its membership to True.
        listed = {bound.rpartition("[")[0] for bound in bounds}
        others = [fact for fact in (*goal.profile.chained, *goal.safe_ground) if fact not in listed]
        yield goal.by("auto", [*bounds, *others], rules, alone=True)


@method("sos", 2, when=_arithmetic(r"[*^/]"))
def sos(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("sos", unique(goal.widely_instantiated, goal.ground))


@method("squares", BRIEF, when=lambda g: g.mentions(r"[*^]") and g.shows(r"\\<le>|(?<!\\)<"))
def squares(goal: Situation) -> Iterator[Recipe]:
    pairs = combinations(goal.profile.variables[:3], 2)
    found = [f'zero_le_power2[of "{a} - {b}"]' for a, b in pairs]
    for facts in (*([square] for square in found), [*found, *goal.profile.squares]):
        yield goal.by("simp", [*facts, *goal.within], [*goal.laws, "power2_eq_square"])


IN_ORDER: list[Method[Situation]] = [
    residues,
    algebra,
    argo,
    presburger,
    mod_simps,
    fractions,
    simp_then_arithmetic,
    cases_on_number,
    each_value,
    sos,
    squares,
]
