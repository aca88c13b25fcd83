"""Settles goals about integers that come down to finitely many cases."""

import math
from collections.abc import Iterator, Sequence

from agent.provers.lean.automation.bounds import Range, range_of
from agent.provers.lean.automation.recipe import listing, on_each_case
from agent.provers.lean.automation.situation import Situation, is_natural, mentions
from agent.provers.recipe import Recipe, plain

_MAX_CASES = 130
_MAX_EVALUATED = 3000
_MAX_BOUND = 1001
"""The kernel takes quadratic time over one bounded quantifier."""
_MAX_MODULUS = 16
_MAX_PERIOD = 20


async def by_values(goal: Situation) -> Iterator[Recipe]:
    ranges = [found for x in goal.numbers[:4] if (found := await range_of(goal, x))]
    return _each_value(goal, sorted(ranges, key=lambda r: len(r.values)))


def _each_value(goal: Situation, ranges: Sequence[Range]) -> Iterator[Recipe]:
    """Of one bounded variable, then of two, then of three."""
    simp, grind = listing("simp_all", goal.definitions), listing("grind", goal.definitions)
    yield from _evaluated(goal, ranges)
    for count in range(1, min(len(ranges), 3) + 1):
        chosen = ranges[:count]
        if math.prod(len(r.values) for r in chosen) <= _MAX_CASES:
            each = " <;> ".join(r.split for r in chosen)
            opening = "\n".join([*goal.opening, *(r.fact for r in chosen), f"{each} <;>"])
            yield on_each_case(opening, ["omega", f"{simp} <;> omega", "decide", grind])


def _evaluated(goal: Situation, ranges: Sequence[Range]) -> Iterator[Recipe]:
    """The kernel goes through the values, with the facts that are about these variables alone."""
    natural = {x.name for x in goal.numbers if is_natural(x.type)}
    ends = {r.name: r.values.stop for r in ranges if r.name in natural}
    ends = {name: end for name, end in ends.items() if end <= _MAX_BOUND}
    others = [str(x.name) for x in goal.variables if x.name not in ends]

    def is_closed(claim: str) -> bool:
        return "✝" not in claim and not any(mentions(claim, name) for name in others)

    def write(facts: Sequence[str]) -> str:
        binders = "".join(f"∀ {name} < {end}, " for name, end in ends.items())
        claim = " → ".join([*(f"({fact})" for fact in facts), goal.profile.target])
        arguments = [*(f"{name} (by omega)" for name in ends), *["‹_›"] * len(facts)]
        steps = (
            f"have each : {binders}{claim} := by decide +kernel",
            f"exact each {' '.join(arguments)}",
        )
        return "\n".join([*goal.opening, *steps])

    if ends and math.prod(ends.values()) <= _MAX_EVALUATED and is_closed(goal.profile.target):
        facts = [x.type for x in goal.facts if is_closed(x.type) and not {"∀", "∃"} & {*x.type}]
        yield Recipe(write, tuple(dict.fromkeys(facts)), limit=6)


def by_residues(goal: Situation) -> Iterator[Recipe]:
    names = [x.name for x in goal.numbers if x.name in goal.factors]
    moduli = dict.fromkeys(
        modulus for modulus in goal.profile.moduli if 2 <= modulus <= _MAX_MODULUS
    )
    for modulus in [*moduli][:2]:
        if not names or modulus ** len(names) > _MAX_CASES:
            continue
        facts, splits = [], []
        for name in names:
            cases = (f"{name} = {modulus} * q" + f" + {r}" * bool(r) for r in range(modulus))
            claim = f"∃ q, {' ∨ '.join(cases)}"
            facts.append(f"have {name}_mod : {claim} := ⟨{name} / {modulus}, by omega⟩")
            splits.append(f"rcases {name}_mod with ⟨_, {' | '.join(['rfl'] * modulus)}⟩")
        opening = "\n".join([*goal.opening, *facts, " <;> ".join(splits) + " <;>"])
        yield on_each_case(opening, ["grind"])


def by_cycles(goal: Situation) -> Iterator[Recipe]:
    """The powers of a numeral go round in a cycle, modulo another."""
    powers = [
        (int(b), e) for b, e in dict.fromkeys(goal.profile.powers) if b.isdigit() and "✝" not in e
    ]
    for modulus in [*dict.fromkeys(m for m in goal.profile.moduli if m > 1)][:3]:
        if facts := _cycle_facts(powers[:4], modulus):
            yield plain("\n".join([*goal.opening, *facts, "omega"]))


def _cycle_facts(powers: Sequence[tuple[int, str]], modulus: int) -> list[str]:
    facts = []
    for base in dict.fromkeys(base for base, _ in powers):
        returns = (p for p in range(1, _MAX_PERIOD + 1) if pow(base, p, modulus) == 1)
        if period := next(returns, None):
            facts.append(_cycle(base, modulus, period))
            for number, exponent in enumerate(e for b, e in powers if b == base):
                facts.append(f"have := cycle{base} ({exponent})")
                # `omega` takes such a power apart, and then no longer knows it.
                if "+" in exponent:
                    facts.append(f"generalize {base} ^ ({exponent}) = p{base}_{number} at *")
    return facts


def _cycle(base: int, modulus: int, period: int) -> str:
    cases = " ∨ ".join(
        f"k % {period} = {r} ∧ {base} ^ k % {modulus} = {pow(base, r, modulus)}"
        for r in range(period)
    )
    return f"""\
have cycle{base} (k : Nat) : {cases} := by
  have : {base} ^ k % {modulus} = {base} ^ (k % {period}) % {modulus} := by
    conv => lhs; rw [← Nat.div_add_mod k {period}]
    rw [Nat.pow_add, Nat.pow_mul, Nat.mul_mod, Nat.pow_mod]
    simp
  rw [this]
  clear this
  have := Nat.mod_lt k (y := {period}) (by decide)
  generalize k % {period} = r at *
  revert r
  decide"""
