"""Takes non-linear goals about integers to where `omega` and `grind` can close them."""

import re
from collections.abc import AsyncIterator, Iterator
from itertools import combinations, combinations_with_replacement

from agent.provers.lean.automation import finite
from agent.provers.lean.automation.bounds import monotonicity, range_of
from agent.provers.lean.automation.recipe import after_facts, citing, listing, on_each_case
from agent.provers.lean.automation.situation import Situation, is_natural, mentions
from agent.provers.lean.process.replies import Inequality
from agent.provers.recipe import Recipe

_MAX_FACTORS = 6
_LE_SQUARE = (
    "have le_sq (a : Int) : a ≤ a ^ 2 ∧ -a ≤ a ^ 2 := by\n"
    "  have := Int.natAbs_mul_self (a := a)\n  have := Nat.le_mul_self a.natAbs\n  grind"
)
_POWER_LAWS = (
    *("Nat.pow_succ", "Nat.pow_add", "Int.pow_succ", "Int.pow_add"),
    *("Nat.mul_add", "Nat.pow_mul"),
)


async def recipes(at: Situation) -> AsyncIterator[Recipe]:
    goal = at.goal
    non_linear = bool(goal.products or goal.powers)
    if any(not exponent.isdigit() for _, exponent in goal.powers):
        yield citing("simp only […] at * <;> omega", _POWER_LAWS, 2)
    denial = [*at.opening, *["false_or_by_contra"] * (goal.target != "False")]
    if non_linear and goal.inequalities and (facts := await monotonicity(at, denial)):
        yield after_facts(denial, facts, "omega", 2)
        yield after_facts(denial, facts, "grind", 2)
    if non_linear:
        for recipe in (*finite.by_cycles(at), *finite.by_residues(at, _factors(at))):
            yield recipe
        async for recipe in _products(at, denial):
            yield recipe
    if non_linear or goal.moduli or goal.calls or goal.definitions:
        ranges = [found for x in at.numbers[:4] if (found := await range_of(at, x))]
        for recipe in finite.by_values(at, ranges):
            yield recipe
    if goal.witness:
        for recipe in _witnesses(at):
            yield recipe


def _factors(at: Situation) -> list[str]:
    """The variables that stand in a product or under a power."""
    terms = [*(f"{a} {b}" for a, b in at.goal.products), *(base for base, _ in at.goal.powers)]
    return [x.name for x in at.variables if x.name and mentions(" ".join(terms), x.name)]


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


async def _products(at: Situation, denial: list[str]) -> AsyncIterator[Recipe]:
    """What `nlinarith` adds: products of the inequalities, and squares."""
    factors = _factors(at)
    gaps = [_gap(i) for i in at.goal.inequalities if len(i.small + i.large) < 40]
    gaps += [x.name for x in at.numbers if is_natural(x.type) and x.name in factors and x.name]
    gaps = [g for g in dict.fromkeys(gaps) if any(mentions(g, name) for name in factors)]
    gaps.sort(key=lambda gap: gap.count("*") + gap.count("^"))
    denied = await at.probe.after("\n".join(denial))
    sure = [g for g in gaps if denied and await denied.holds(f"(0 : Int) ≤ {g}")][:_MAX_FACTORS]
    linear = [gap for gap in sure if not re.search(r"\*|\^", gap)]
    for chosen in dict.fromkeys(map(tuple, [linear[:2], linear, sure])):
        products = [
            f"have := Int.mul_nonneg (a := {a}) (b := {b}) (by omega) (by omega)"
            for a, b in combinations_with_replacement(chosen, 2)
        ]
        if products:
            yield after_facts(denial, products, "grind", 3)
    lower = [f"{b} ^ {int(e) - 1}" for b, e in at.goal.powers if e in ("3", "4") and b in factors]
    if lower and linear:
        natural = all(is_natural(x.type) for x in at.numbers)
        products = [
            f"have := Int.mul_nonneg (a := {gap}) (b := {f'({power} : Nat)' if natural else power})"
            f" (by omega) (by first | omega | exact Int.sq_nonneg _)"
            for gap in linear[:3]
            for power in dict.fromkeys(lower)
        ]
        yield after_facts(denial, products, "grind", 3)
    names = [x.name for x in at.numbers if x.name in factors][:4]
    bases = [base for base, exponent in at.goal.powers if exponent == "2" and "✝" not in base]
    if bases and not all(is_natural(x.type) for x in at.numbers):
        facts = [f"have := le_sq ({base})" for base in dict.fromkeys(bases)]
        yield after_facts([*at.opening, _LE_SQUARE], facts, "omega", 2)
    terms = [*bases, *(f"{a} {sign} {b}" for a, b in combinations(names, 2) for sign in "-+")]
    if facts := [f"have := Int.sq_nonneg ({term})" for term in dict.fromkeys([*terms, *names])]:
        yield after_facts(at.opening, facts, "grind", 3)


def squares(at: Situation) -> list[str]:
    """Hints for Mathlib's `nlinarith`."""
    names = [name for name in _factors(at) if name not in at.goal.introduced][:4]
    pairs = [f"({a} {sign} {b})" for a, b in combinations(names, 2) for sign in "-+"]
    return [f"sq_nonneg {term}" for term in [*names, *pairs]]


def _witnesses(at: Situation) -> Iterator[Recipe]:
    wanted = at.goal.witness or ""
    candidates = [x.name for x in at.variables if x.name and x.type == wanted][:4]
    if is_natural(wanted) or wanted in ("Int", "ℤ"):
        changes = ("+ 1", "- 1", "/ 2")
        candidates += [f"{name} {change}" for name in candidates for change in changes]
        candidates += map(str, range(13))
    for closer in ("omega", "decide", listing("grind", at.unfoldable)) if candidates else ():
        tries = [f"exact ⟨{witness}, by {closer}⟩" for witness in candidates]
        yield on_each_case("\n".join([*at.opening, ""]), tries, 3)
