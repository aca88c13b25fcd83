"""Numeric bounds that `omega` can prove at a goal, and the tactics that make use of them."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agent.provers.lean.automation.probe import Probe
from agent.provers.lean.automation.situation import Situation, is_natural
from agent.provers.lean.process.replies import Local

_FAR = 2**20
_MAX_EXPONENT = 64
_MAX_TERMS = 6


async def _least(holds: Callable[[int], Awaitable[bool]]) -> int | None:
    """The least number that satisfies a monotone claim. The search is fastest close to 0."""
    low, high = -1, 0
    if await holds(0):
        while await holds(low):
            if low < -_FAR:
                return None
            low, high = 2 * low, low
    elif await holds(_FAR):
        low, high = 0, 1
        while high < _FAR and not await holds(high):
            low, high = high, 2 * high
    else:
        return None
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if await holds(middle) else (middle, high)
    return high


def _cast(term: str) -> str:
    """The inner ascription keeps the cast outside, where `-` on `Nat` still means what it did."""
    return f"((({term}) :) : Int)"


async def _upper(probe: Probe, term: str) -> int | None:
    return await _least(lambda bound: probe.holds(f"{_cast(term)} ≤ {bound}"))


async def _lower(probe: Probe, term: str) -> int | None:
    negated = await _least(lambda bound: probe.holds(f"{-bound} ≤ {_cast(term)}"))
    return None if negated is None else -negated


@dataclass(frozen=True)
class Range:
    name: str
    values: range

    @property
    def fact(self) -> str:
        """The step that lists the values."""
        claim = " ∨ ".join(f"{self.name} = {value}" for value in self.values)
        return f"have {self.name}_cases : {claim} := by omega"

    @property
    def split(self) -> str:
        return f"rcases {self.name}_cases with {' | '.join('rfl' for _ in self.values)}"


async def range_of(goal: Situation, x: Local) -> Range | None:
    """The values that the linear facts leave to a variable."""
    probe = await goal.probe.after("\n".join(goal.opening))
    if not probe or not x.name or (high := await _upper(probe, x.name)) is None:
        return None
    if (low := await _lower(probe, x.name)) is None or high < low:
        return None
    return Range(x.name, range(low, high + 1))


async def monotonicity(goal: Situation, opening: list[str]) -> list[str]:
    """Facts that bound each product and power by the bounds of its parts, innermost first."""
    probe = await goal.probe.after("\n".join(opening))
    if not probe:
        return []
    terms = [("^", *pair) for pair in goal.profile.powers] + [
        ("*", *pair) for pair in goal.profile.products
    ]
    terms = [term for term in dict.fromkeys(terms) if "✝" not in "".join(term)]
    terms.sort(key=lambda term: (len(re.findall(r"[*^]", "".join(term))), len("".join(term))))
    bounds = _Bounds(goal, probe)
    facts: list[str] = []
    for operator, a, b in terms[:_MAX_TERMS]:
        for lower in (True, False):
            for fact in await bounds.facts(lower, operator, a, b):
                if after := await bounds.probe.after(fact):
                    bounds.probe = after
                    facts.append(fact)
                    if await after.after("omega"):
                        return facts
                    break
    return facts


class _Bounds:
    """Each probe is a call of `omega`, so only numbers near those in the goal are tried."""

    def __init__(self, goal: Situation, probe: Probe) -> None:
        self.probe = probe
        sides = (side for i in goal.profile.inequalities for side in (i.small, i.large))
        numerals = [0, *(int(side) for side in sides if side.isdigit() and len(side) < 10)]
        self._numbers = {n + step for n in numerals for step in range(-1, 3) if n + step >= 0}
        self._natural = all(is_natural(x.type) for x in goal.numbers)
        self._found: dict[tuple[bool, str], int | None] = {}

    async def _best(self, lower: bool, term: str) -> int | None:
        if (lower, term) not in self._found:
            # From the weakest claim to the strongest.
            numbers = sorted(self._numbers, reverse=not lower)
            proved, refused = -1, len(numbers)
            while refused - proved > 1:
                middle = (proved + refused) // 2 if proved >= 0 else 0
                holds = await self.probe.holds(_claim(lower, _cast(term), numbers[middle]))
                proved, refused = (middle, refused) if holds else (proved, middle)
            self._found[lower, term] = numbers[proved] if proved >= 0 else None
        return self._found[lower, term]

    async def facts(self, lower: bool, operator: str, a: str, b: str) -> list[str]:
        """Alternatives, of which the first that Lean takes is the one for the term's type."""

        def proof(term: str, bound: int) -> str:
            return f"(show {_claim(lower, term, bound)} by omega)"

        if operator == "^" and a.isdigit():
            if (exponent := await self._best(lower, b)) is None or exponent > _MAX_EXPONENT:
                return []
            self._numbers.add(int(a) ** exponent)
            return [f"have := Nat.pow_le_pow_right (n := {a}) (by omega) {proof(b, exponent)}"]
        if (left := await self._best(lower, a)) is None or (lower and not left):
            return []
        if operator == "^":
            if b.isdigit() and int(b) <= _MAX_EXPONENT:
                self._numbers.add(left ** int(b))
            return [
                f"have := Nat.pow_le_pow_left {proof(a, left)} {b if b.isalnum() else f'({b})'}"
            ]
        if (right := await self._best(lower, b)) is None:
            return []
        self._numbers.add(left * right)
        both = f"{proof(a, left)} {proof(b, right)}"
        facts = [
            f"have := Nat.mul_le_mul {both}",
            f"have := Int.mul_le_mul {both} (by omega) (by omega)",
        ]
        return facts if self._natural and "↑" not in a + b else facts[::-1]


def _claim(lower: bool, term: str, bound: int) -> str:
    return f"{bound} ≤ {term}" if lower else f"{term} ≤ {bound}"
