"""Isabelle's methods for roots, logarithms and powers of numerals, which no rule takes apart."""

import re
from collections.abc import Iterator, Sequence
from math import isqrt

from agent.provers.isabelle.automation.nonlinear.constraints import instance
from agent.provers.isabelle.automation.situation import USUAL, Situation, method, unique
from agent.provers.recipe import Recipe

_NUMERAL = r"(?<![\w.])(\d{1,9})\b"
_HUGE_POWER = r"\^ \d{3}|\^ [3-9]\d"
_BY_SQUARING = r"""proof -
  have square: "a ^ numeral (num.Bit0 k) mod m = (a * a mod m) ^ numeral k mod m"
    "a ^ numeral (num.Bit1 k) mod m = a * ((a * a mod m) ^ numeral k mod m) mod m"
    for a m :: TYPE and k
    by (simp_all add: power_numeral_even power_numeral_odd Let_def power_mod mod_mult_right_eq
        power_mult_distrib[of a a] mult.assoc)
  show ?thesis
    LAST
qed"""


def as_power(value: int) -> tuple[int, int] | None:
    """With the least base."""
    roots = ((round(value ** (1 / n)), n) for n in range(value.bit_length(), 1, -1))
    return next(((base, n) for base, n in roots if base > 1 and base**n == value), None)


def _roots(text: str) -> Iterator[str]:
    for value in map(int, re.findall(rf"\bsqrt {_NUMERAL}", text)):
        square = max((n * n for n in range(2, isqrt(value) + 1) if value % n**2 == 0), default=0)
        if 0 < square < value:
            yield instance("real_sqrt_mult", square, value // square)


def _estimates(text: str) -> Iterator[str]:
    for value in map(int, re.findall(rf"\bsqrt {_NUMERAL}", text)):
        if (floor := isqrt(value)) ** 2 < value:
            yield instance("real_less_rsqrt", floor, value)
            yield instance("real_sqrt_less_mono", value, (floor + 1) ** 2)
            if rf"\<lfloor>sqrt {value}\<" in text:
                yield instance("floor_unique", floor, f"sqrt {value}")
            if rf"\<lceil>sqrt {value}\<" in text:
                yield instance("ceiling_unique", floor + 1, f"sqrt {value}")


def _logarithms(text: str) -> Iterator[str]:
    for value in map(int, re.findall(_NUMERAL, text)):
        if power := as_power(value):
            yield instance("ln_realpow", *power)
        elif factor := next((n for n in range(2, isqrt(value) + 1) if value % n == 0), 0):
            yield instance("ln_mult", factor, value // factor)


def _powers(text: str) -> Iterator[str]:
    for base, exponent in re.findall(rf"{_NUMERAL} powr (\([^()]*\)|\w+)", text):
        if power := as_power(int(base)):
            yield instance("powr_powr", *power, exponent.strip("()"))


@method("numerals", USUAL, when=lambda goal: goal.mentions(r"\b(sqrt|ln|log|powr)\b"))
def factored(goal: Situation) -> Iterator[Recipe]:
    if lemmas := unique([*_roots(goal.everything), *_powers(goal.everything)])[:8]:
        for rules in ((), goal.laws):
            yield goal.by("simp", [*lemmas, *goal.safe_ground], rules)
    if lemmas := unique([*_estimates(goal.everything)])[:8]:
        yield goal.by("(simp del: real_sqrt_less_iff)", [*lemmas, *goal.safe_ground])
    lemmas = unique([*_logarithms(goal.everything)])[:6]
    if lemmas and goal.mentions(r"\b(ln|log)\b"):
        for rules in (["log_def"], ["log_def", "field_simps"]):
            yield goal.by("simp", [*lemmas, *goal.safe_ground], rules)
    for equation in goal.equalities[:3] if goal.mentions(r"\bpowr\b") else ():
        facts = [f"arg_cong[OF {equation}, of ln]", *lemmas, *goal.conditions]
        yield goal.by("simp", facts, ["ln_powr", "ln_mult", "log_def", "field_simps"], alone=True)


@method("power by squaring", 2, when=lambda g: g.shows(_HUGE_POWER) and g.shows(r"\b(mod|dvd)\b"))
def by_squaring(goal: Situation) -> Iterator[Recipe]:
    """The simplifier would compute the power, and only then its remainder."""
    unfolding = goal.residues if len(goal.profile.residues) > 1 or goal.shows("dvd") else []
    last = "by (simp add: square del: power_numeral)"
    for type in ("nat", "int"):

        def write(kept: Sequence[str], type: str = type) -> str:
            rules = f"unfolding {' '.join(kept)} " if kept else ""
            return _BY_SQUARING.replace("TYPE", type).replace("LAST", rules + last)

        yield Recipe(write, (*unfolding,))
