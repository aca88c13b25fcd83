"""Splits the cases of a goal's denial, and finds a certificate for each."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from agent.provers.isabelle.automation.nonlinear.certificates import Certificate, linear, nonlinear
from agent.provers.isabelle.automation.nonlinear.constraints import (
    Choice,
    Constraints,
    Formulas,
    Reader,
    Sign,
    instance,
)
from agent.provers.isabelle.automation.nonlinear.polynomials import Monomial, Polynomial

_HIGHEST_DEGREE = 8
_MOST_CHOICES = 40


@dataclass(frozen=True)
class Hints:
    """With these, the goal follows by linear arithmetic once its products are multiplied out."""

    type: str
    facts: Sequence[str]
    lemmas: Sequence[str]
    exponents: frozenset[int]


def hints_for(formulas: Formulas, seconds: float) -> Hints | None:
    goal, chained, facts = formulas.goal, formulas.chained, formulas.facts
    types = (n.type for formula in (goal, *chained, *facts.values()) for n in formula.walk())
    reader = Reader(next((type for type in types if type in ("real", "int")), ""))
    if not reader.type:
        return None
    deadline = time.monotonic() + seconds
    given = reader.constraints(goal, "", holds=False)
    given += tuple(c for formula in chained for c in reader.constraints(formula, ""))
    # The fewer the atoms, the smaller the programs, and what the author has chained may do.
    for more in ({}, facts) if facts and chained else (facts,):
        given += tuple(c for name, fact in more.items() for c in reader.constraints(fact, name))
        share = deadline if more is facts else deadline - seconds * 2 / 3
        if found := _Search(reader, share).refute((), (*reader.laws(), *given), 0):
            sources = {sign.source for sign in found.signs} - {""}
            lemmas = [*sorted(sources - {*facts}), *dict.fromkeys(found.lemmas)]
            written = map(int, re.findall(r"\^(\d+)", " ".join(lemmas)))
            exponents = frozenset({2, *written, *reader.exponents} - {1})
            return Hints(reader.type, [f for f in facts if f in sources], lemmas, exponents)
    return None


@dataclass
class _Search:
    reader: Reader
    deadline: float
    known: list[Certificate] = field(default_factory=list)
    """A certificate of one case mostly serves others."""

    @property
    def _seconds(self) -> float:
        return max(0, self.deadline - time.monotonic())

    def refute(self, old: Sequence[Sign], new: Constraints, factored: int) -> Certificate | None:
        """`factored` counts the equations that have been split into their factors."""
        distinct: dict[tuple[Polynomial, str], Sign] = {}
        for sign in (*old, *(c for c in new if isinstance(c, Sign))):
            distinct.setdefault((sign.polynomial, sign.relation), sign)
        signs = [*distinct.values()]
        choices = [c for c in new if isinstance(c, Choice)][-_MOST_CHOICES:]
        if not self._seconds:
            return None
        if found := next((c for c in self.known if c.signs.issubset(signs)), None):
            return found
        if found := linear(signs, self._seconds):
            return found
        if choices:
            return self._split(signs, choices, factored)
        if factored < 2 and (factoring := next(self._factorings(signs), None)):
            return self._split(signs, [factoring], factored + 1)
        origins = without_defined(signs)
        signs = [*origins]
        least = max([2, *(sign.polynomial.degree for sign in signs)])
        for degree, factors in ((least, 1), (least, 2), (least + 1, 3), (least + 2, 3)):
            if self._seconds and degree <= _HIGHEST_DEGREE:
                found = nonlinear(signs, self.reader.squared, degree, factors, self._seconds)
                if found:
                    used = frozenset[Sign]().union(*(origins[sign] for sign in found.signs))
                    self.known.append(Certificate(used, found.lemmas))
                    return self.known[-1]
        return None

    def _split(
        self, signs: Sequence[Sign], choices: Sequence[Choice], factored: int
    ) -> Certificate | None:
        choice, *others = choices
        used, lemmas = frozenset[Sign](), list[str]()
        for option in choice.options:
            found = self.refute(signs, (*option, *others), factored)
            # What does without this option refutes the other options too.
            if not found or found.signs.isdisjoint(_signs_in(option)):
                return found
            used |= found.signs
            lemmas += found.lemmas
        return Certificate(used, (*lemmas,))

    def _factorings(self, signs: Sequence[Sign]) -> Iterator[Choice]:
        """Of the equations, and of what they say about one variable alone."""
        zeros = [sign.polynomial for sign in signs if sign.relation == "="]
        variables = sorted({name for zero in zeros if zero.degree > 1 for name in zero.variables})
        for candidates in (zeros, *(_eliminated(zeros, name) for name in variables)):
            for zero in candidates:
                factors = [*zero.linear_factors()] if zero.degree > 1 else []
                if factors and not any(factor.unsigned() in zeros for factor in factors):
                    one, other = factors[0], zero.divided(factors[0])[0].unsigned()
                    cite, sign = instance("mult_eq_0_iff", one, other), self.reader.sign
                    apart = self.reader.nonzero(zero, cite)
                    if apart and other not in zeros:
                        yield Choice((apart, sign(one, "=", cite), sign(other, "=", cite)))


def without_defined(signs: Sequence[Sign]) -> dict[Sign, frozenset[Sign]]:
    """Less each variable that an equation defines and no product has, with what each sign is from.

    Linear arithmetic makes these substitutions by itself.
    """
    origins = {sign: frozenset([sign]) for sign in signs}
    while True:
        terms = [monomial for sign in origins for monomial, _ in sign.polynomial.terms]
        factors = {name for monomial in terms if len(monomial) > 1 for name in monomial}
        defining = (
            (name, sign)
            for sign in origins
            if sign.relation == "="
            for name in sorted(sign.polynomial.variables, key=len, reverse=True)
            if name not in factors
        )
        if not (found := next(defining, None)):
            return origins
        name, equation = found
        before, origins = origins, {}
        for sign, origin in before.items():
            rest = sign.polynomial.reduced([equation.polynomial], partial(_first, name))
            if rest == sign.polynomial:
                origins.setdefault(sign, origin)
            elif rest:
                new = replace(sign, polynomial=rest.primitive())
                origins.setdefault(new, origin | before[equation])


def _first(name: str, monomial: Monomial) -> tuple[object, ...]:
    return monomial.count(name), len(monomial), monomial


def _eliminated(zeros: Sequence[Polynomial], name: str) -> list[Polynomial]:
    """Consequences that have no other variable."""
    order, basis = partial(_others_first, name), list[Polynomial]()
    for zero in sorted(zeros, key=lambda zero: zero.degree):
        if (rest := zero.reduced(basis, order)) and rest.degree <= _HIGHEST_DEGREE:
            basis.append(rest)
    return [zero for zero in basis if zero.variables == [name]]


def _others_first(name: str, monomial: Monomial) -> tuple[object, ...]:
    return len(monomial) - monomial.count(name), len(monomial), monomial


def _signs_in(constraints: Constraints) -> Iterator[Sign]:
    for constraint in constraints:
        if isinstance(constraint, Sign):
            yield constraint
        else:
            yield from (sign for option in constraint.options for sign in _signs_in(option))
