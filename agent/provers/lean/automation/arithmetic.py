"""Takes non-linear goals about integers to where `omega` and `grind` can close them."""

import re
from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement

from agent.provers.lean.automation.bounds import monotonicity
from agent.provers.lean.automation.recipe import after_facts, listing, on_each_case
from agent.provers.lean.automation.situation import Situation, is_natural, mentions
from agent.provers.lean.process.replies import Inequality
from agent.provers.recipe import Recipe

_MAX_FACTORS = 6
_LE_SQUARE = (
    "have le_sq (a : Int) : a ≤ a ^ 2 ∧ -a ≤ a ^ 2 := by\n"
    "  have := Int.natAbs_mul_self (a := a)\n  have := Nat.le_mul_self a.natAbs\n  grind"
)


async def by_monotonicity(goal: Situation) -> list[Recipe]:
    facts = await monotonicity(goal, goal.denial)
    return [after_facts(goal.denial, facts, last) for last in ("omega", "grind")] if facts else []


def _gap(inequality: Inequality) -> str:
    """A term of `Int` that the inequality says is not negative."""

    def cast(term: str) -> str:
        if is_natural(inequality.type) and re.search(r"[-/%]", term):
            return f"(({term} : Nat) : Int)"
        return term if re.fullmatch(r"[\w'.↑]+", term) else f"({term})"

    small, large, one = inequality.small, inequality.large, inequality.strict
    if small.isdigit():
        return cast(large) + f" - {int(small) + one}" * bool(int(small) + one)
    if large.isdigit():
        return f"{int(large) - one} - {cast(small)}"
    return f"{cast(large)} - {cast(small)}" + " - 1" * one


async def by_products(goal: Situation) -> Iterator[Recipe]:
    """What `nlinarith` adds first: that products of the inequalities are not negative."""
    factors = goal.factors
    gaps = [_gap(i) for i in goal.profile.inequalities if len(i.small + i.large) < 40]
    gaps += [x.name for x in goal.numbers if is_natural(x.type) and x.name in factors and x.name]
    gaps = [g for g in dict.fromkeys(gaps) if any(mentions(g, name) for name in factors)]
    gaps.sort(key=lambda gap: gap.count("*") + gap.count("^"))
    denied = await goal.probe.after("\n".join(goal.denial))
    sure = [g for g in gaps if denied and await denied.holds(f"(0 : Int) ≤ {g}")][:_MAX_FACTORS]
    return _products(goal, sure)


def _products(goal: Situation, sure: list[str]) -> Iterator[Recipe]:
    factors, denial = goal.factors, goal.denial
    linear = [gap for gap in sure if not re.search(r"\*|\^", gap)]
    for chosen in dict.fromkeys(map(tuple, [linear[:2], linear, sure])):
        products = [
            f"have := Int.mul_nonneg (a := {a}) (b := {b}) (by omega) (by omega)"
            for a, b in combinations_with_replacement(chosen, 2)
        ]
        if products:
            yield after_facts(denial, products, "grind")
    lower = [
        f"{b} ^ {int(e) - 1}" for b, e in goal.profile.powers if e in ("3", "4") and b in factors
    ]
    if lower and linear:
        natural = all(is_natural(x.type) for x in goal.numbers)
        products = [
            f"have := Int.mul_nonneg (a := {gap}) (b := {f'({power} : Nat)' if natural else power})"
            f" (by omega) (by first | omega | exact Int.sq_nonneg _)"
            for gap in linear[:3]
            for power in dict.fromkeys(lower)
        ]
        yield after_facts(denial, products, "grind")


def by_squares(goal: Situation) -> Iterator[Recipe]:
    """What `nlinarith` adds next: that squares are not negative."""
    names = [x.name for x in goal.numbers if x.name in goal.factors][:4]
    bases = [base for base, exponent in goal.profile.powers if exponent == "2" and "✝" not in base]
    if bases and not all(is_natural(x.type) for x in goal.numbers):
        facts = [f"have := le_sq ({base})" for base in dict.fromkeys(bases)]
        yield after_facts([*goal.opening, _LE_SQUARE], facts, "omega")
    terms = [*bases, *(f"{a} {sign} {b}" for a, b in combinations(names, 2) for sign in "-+")]
    if facts := [f"have := Int.sq_nonneg ({term})" for term in dict.fromkeys([*terms, *names])]:
        yield after_facts(goal.opening, facts, "grind")


def square_hints(goal: Situation) -> list[str]:
    """Hints for Mathlib's `nlinarith`."""
    names = [name for name in goal.factors if name not in goal.profile.introduced][:4]
    pairs = [f"({a} {sign} {b})" for a, b in combinations(names, 2) for sign in "-+"]
    return [f"sq_nonneg {term}" for term in [*names, *pairs]]


def by_witnesses(goal: Situation) -> Iterator[Recipe]:
    wanted = goal.profile.witness or ""
    candidates = [x.name for x in goal.variables if x.name and x.type == wanted][:4]
    if is_natural(wanted) or wanted in ("Int", "ℤ"):
        changes = ("+ 1", "- 1", "/ 2")
        candidates += [f"{name} {change}" for name in candidates for change in changes]
        candidates += map(str, range(13))
    for closer in ("omega", "decide", listing("grind", goal.definitions)) if candidates else ():
        tries = [f"exact ⟨{witness}, by {closer}⟩" for witness in candidates]
        yield on_each_case("\n".join([*goal.opening, ""]), tries)
