"""Isabelle's methods for goals about numbers, and at the end their order."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import combinations, islice
from math import inf

from anyio import to_thread

from agent.provers.isabelle.automation import finite
from agent.provers.isabelle.automation.nonlinear.search import hints_for
from agent.provers.isabelle.automation.situation import (
    BRIEF,
    USUAL,
    Condition,
    Situation,
    method,
    unique,
)
from agent.provers.isabelle.automation.splits import Opening
from agent.provers.isabelle.automation.topics import CONGRUENCE
from agent.provers.methods import Inquiry, Method
from agent.provers.recipe import Recipe

_NUMERALS_OUT = "(simp (no_asm_use) only: mult.assoc[symmetric])?; smt (verit)"
_POWERS = {2: "power2_eq_square", 3: "power3_eq_cube", 4: "power4_eq_xxxx"}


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
    unit = ["i_squared"] * goal.mentions(r"\\<i>")
    for facts in (within, equations[:3], equations[:10]):
        ordered = sorted([*unit, *facts], key=lambda fact: fact in profile.denials)
        yield goal.by("algebra", ordered, alone=True)
    denials = [fact for fact in equations if fact in profile.denials][:3]
    if instances := profile.wider_instances[:6]:
        yield goal.by("algebra", [*instances, *goal.equalities[:6], *denials], alone=True)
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
    unfolding = goal.residues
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
    if goal.mentions(CONGRUENCE):
        yield goal.by("presburger", goal.ground, unfolding=["cong_def"])


@method("casts", BRIEF, when=_arithmetic(r"\b(real|int|nat|\w*of_nat|\w*of_int) "))
def casts(goal: Situation) -> Iterator[Recipe]:
    """The simplifier takes a cast inwards, and stops at a difference or a quotient."""
    inwards = ["of_nat_diff", "real_of_nat_div", "real_of_int_div", "nat_mult_distrib"]
    operations = ("add", "mult", "power")
    outwards = [f"of_{type}_{name}" for type in ("nat", "int") for name in operations]
    yield goal.by("auto", goal.safe_ground, [*inwards, *goal.laws])
    yield goal.by("simp", goal.safe_ground, flip=outwards)
    for cast in ("real", "int", "real_of_int"):
        for equation in unique(goal.profile.chained, goal.equalities)[:3]:
            facts = [f"arg_cong[OF {equation}, of {cast}]", *goal.conditions]
            yield goal.by("simp", facts, [*inwards, *goal.laws], alone=True)
    for rule in ("of_nat_eq_iff", "of_int_eq_iff"):
        yield goal.by("metis", [*goal.ground[:2], rule, *outwards, "of_nat_numeral"])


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


@method("simp in the goal alone", USUAL, when=_arithmetic())
def simp_in_goal(goal: Situation) -> Iterator[Recipe]:
    """The simplifier would turn the facts, and with them what they share with the goal, to True."""
    yield goal.by("linarith", goal.within, opening=Opening("(simp (no_asm))"))


@method("cases on a number", BRIEF, when=_arithmetic())
def cases_on_number(goal: Situation) -> Iterator[Recipe]:
    for number in [n for n in goal.profile.numbers if n in goal.profile.casewise][:2]:
        yield goal.by("auto", goal.safe_ground[:4], opening=Opening(f"(cases {number})"))


@method("sos", 2, when=_arithmetic(r"[*^/]"))
def sos(goal: Situation) -> Iterator[Recipe]:
    yield goal.by("sos", unique(goal.widely_instantiated, goal.ground))


def _as_products(exponents: Collection[int]) -> list[str]:
    """The rules that write these powers out."""
    if set(exponents) <= _POWERS.keys():
        return [_POWERS[exponent] for exponent in sorted(exponents)]
    return ["power_numeral_even", "power_numeral_odd", "Let_def", "numeral_One", "power_one_right"]


def _by_certificate(goal: Situation, seconds: float, most: int) -> Iterator[Inquiry]:
    async def recipes() -> list[Recipe]:
        formulas = await goal.inquirer.formulas(
            unique(goal.ground, goal.profile.wider_instances[:6])
        )
        hints = await to_thread.run_sync(hints_for, formulas, seconds) if formulas else None
        if not hints or len(hints.lemmas) > most:
            return []
        rules = _as_products(hints.exponents)
        by = partial(goal.by, facts=[*hints.facts, *hints.lemmas], unfolding=rules)
        kept = ["zero_le_square"] + ["real_sqrt_ge_0_iff"] * goal.mentions("sqrt")
        # With the help of the other facts, the simplifier would turn each lemma to True.
        expand = f"simp (no_asm_use) add: algebra_simps del: {' '.join(kept)}"
        # `argo` is the plainest, but has a fault where it adds a product to itself.
        first = by("argo") if hints.type == "real" else by("simp", simps=["algebra_simps"])
        lasts = ("auto", "argo" if hints.type == "real" else "linarith", _NUMERALS_OUT)
        return [
            first,
            by("auto", simps=["field_simps"], limit=BRIEF),
            *(by(f"({expand}; {last})", limit=1 if last == "auto" else inf) for last in lasts),
        ]

    yield Inquiry(recipes, seconds=3 * seconds)


def products_and_squares(seconds: float, most: int) -> Method[Situation]:
    """It searches for so many `seconds`, and takes a proof with at `most` so many lemmas."""
    offers = partial(_by_certificate, seconds=seconds, most=most)
    return Method("products and squares", 1 + seconds, offers, _arithmetic(r"[*^/]|sqrt"))


@method(
    "without denominators", USUAL, when=lambda goal: goal.mentions(r"/ [^\d]") and goal.shows("=")
)
def without_denominators(goal: Situation) -> Iterator[Recipe]:
    facts = sorted(goal.widely_instantiated, key=lambda fact: fact in goal.profile.denials)
    for rules in ("field_simps", "divide_simps"):
        yield goal.by("algebra", facts, opening=Opening(f"(simp add: {rules})"))
    yield goal.by("(auto simp: divide_simps; algebra)", facts)


IN_ORDER: list[Method[Situation]] = [
    residues,
    argo,
    presburger,
    casts,
    mod_simps,
    fractions,
    simp_then_arithmetic,
    cases_on_number,
    finite.each_remainder,
    sos,
]
