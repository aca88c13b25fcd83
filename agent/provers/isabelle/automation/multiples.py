"""Proves that a number divides a polynomial, or leaves a remainder, by writing out the quotient."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from agent.provers.isabelle.automation.nonlinear.constraints import Node, Reader
from agent.provers.isabelle.automation.nonlinear.polynomials import (
    Polynomial,
    number,
    power,
    product,
)
from agent.provers.isabelle.automation.situation import USUAL, Situation, method, unique
from agent.provers.methods import Inquiry
from agent.provers.recipe import Recipe

_LARGEST_MODULUS = 1000
_LARGEST_OFFSET = 20
_LAWS = ["algebra_simps", "power_add", "power2_eq_square", "power3_eq_cube"]


@dataclass(frozen=True)
class Congruence:
    dividend: Node
    modulus: int
    remainder: int
    is_divisibility: bool

    @classmethod
    def read(cls, claim: Node) -> "Congruence | None":
        match claim.arguments[0]:
            case Node("dvd", _, _, [Node("#", _, modulus), dividend]):
                return cls(dividend, int(modulus), 0, True)
            case Node("=", _, _, [Node("modulo", _, _, [dividend, by]), Node("#", _, rest)]):
                if by.head == "#":
                    return cls(dividend, int(by.text), int(rest), False)
        return None


class _Expander(Reader):
    """Reads `b ^ (n + 2)` as a multiple of `b ^ n`, and trusts that no difference is cut off."""

    def polynomial(self, term: Node) -> Polynomial:
        match term:
            case Node("power", _, _, [Node("#", _, base), exponent]):
                rest = self.polynomial(exponent)
                if rest.degree and 0 <= (offset := int(rest.constant)) <= _LARGEST_OFFSET:
                    stem = f"{power(base, 1)} ^ {power(str(rest - number(offset)), 1)}"
                    return number(int(base) ** offset) * product(stem)
        return super().polynomial(term)


def quotient_for(
    goal: Congruence, facts: Mapping[str, Congruence]
) -> tuple[Polynomial, str] | None:
    """With the fact that it needs, if any."""
    read, modulus = _Expander("int").polynomial, goal.modulus
    wanted = read(goal.dividend) - number(goal.remainder)
    tries = [(wanted, "")]
    for name, fact in facts.items():
        if fact.modulus % modulus == 0:
            times = product(f"{power(fact.dividend.text, 1)} div {fact.modulus}")
            zero = read(fact.dividend) - number(fact.remainder) - number(fact.modulus) * times
            tries += [(wanted - number(count) * zero, name) for count in range(1, modulus + 1)]
    whole = [(rest, name) for rest, name in tries if all(c % modulus == 0 for _, c in rest.terms)]
    return (whole[0][0] * number(Fraction(1, modulus)), whole[0][1]) if whole else None


@method("quotient", USUAL, when=lambda goal: goal.shows(r"\d dvd |\bmod \d"))
def by_quotient(goal: Situation) -> Iterator[Inquiry]:
    async def recipes() -> list[Recipe]:
        names = unique(goal.profile.chained, goal.ground)
        formulas = await goal.inquirer.formulas(names)
        wanted = formulas and Congruence.read(formulas.goal)
        if not formulas or not wanted or not 1 < wanted.modulus <= _LARGEST_MODULUS:
            return []
        known = {name: it for name, fact in formulas.facts.items() if (it := Congruence.read(fact))}
        if not (found := quotient_for(wanted, known)):
            return []
        quotient, name = found
        facts = []
        if fact := known.get(name):
            split = f'div_mult_mod_eq[of "{fact.dividend.text}" {fact.modulus}, unfolded {name}]'
            facts = [f"dvd_mult_div_cancel[OF {name}]" if fact.is_divisibility else split]
        return [_proof(wanted, quotient, goal.by(m, facts, _LAWS)) for m in ("simp", "auto")]

    yield Inquiry(recipes)


def _proof(goal: Congruence, quotient: Polynomial, equation: Recipe) -> Recipe:
    multiple = f"{goal.modulus} * {power(str(quotient), 1)}"
    value = f"{goal.remainder} + {multiple}" if goal.remainder else multiple
    last = "(simp only: mod_mult_self2 mod_mult_self1_is_0; simp)"
    last = "(rule dvdI)" if goal.is_divisibility else last

    def write(kept: Sequence[str]) -> str:
        return (
            f'proof -\n  have "{goal.dividend.text} = ({value} :: {goal.dividend.type})"\n'
            f"    {equation.write(kept)}\n  then show ?thesis\n    by {last}\nqed"
        )

    return Recipe(write, equation.parts)
