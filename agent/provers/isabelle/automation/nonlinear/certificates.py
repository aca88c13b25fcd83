"""A contradiction among signs: products of them, squares and multiples that add up to zero.

A linear program chooses them. Isabelle finds the weights again, so rounding costs no soundness.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, combinations, combinations_with_replacement, islice
from math import prod

from agent.provers.isabelle.automation.nonlinear.constraints import Sign, instance
from agent.provers.isabelle.automation.nonlinear.polynomials import (
    Monomial,
    Polynomial,
    number,
    power,
    product,
)

_MOST_PRODUCTS = 1500
_MOST_MULTIPLES = 1500
_MOST_PAIRED = 15
_ROUNDS = 3
_ZERO = 1e-9


@dataclass(frozen=True)
class Certificate:
    signs: frozenset[Sign]
    """Those that it rests on."""
    lemmas: tuple[str, ...]


@dataclass(frozen=True)
class _Product:
    signs: tuple[Sign, ...]
    squared: Polynomial | None = None

    def polynomial(self) -> Polynomial:
        start = self.squared * self.squared if self.squared else number(1)
        return prod((sign.polynomial for sign in self.signs), start=start)

    @property
    def is_strict(self) -> bool:
        return not self.squared and all(sign.relation == ">" for sign in self.signs)

    @property
    def cost(self) -> float:
        """About the length of what it adds to the proof."""
        return 0.1 + (3 + 5 * len(self.signs) if self.squared else 4 * max(0, len(self.signs) - 1))

    def lemmas(self) -> Iterator[str]:
        factors = [str(sign.polynomial) for sign in self.signs]
        if self.squared:
            yield instance("zero_le_power2", self.squared)
            factors.append(power(str(self.squared), 2))
        for count in range(1, len(factors)):
            first = " * ".join(power(f, 1) for f in factors[:count]) if count > 1 else factors[0]
            lemma = "mult_pos_pos" if self.is_strict else "mult_nonneg_nonneg"
            yield instance(lemma, first, factors[count])


def linear(signs: Sequence[Sign], seconds: float) -> Certificate | None:
    """Each monomial counts as a variable."""
    products = [_Product((sign,)) for sign in signs if sign.relation != "="]
    return _solve(products, [(sign, ()) for sign in signs if sign.relation == "="], seconds)


def nonlinear(
    signs: Sequence[Sign], squared: Sequence[Polynomial], degree: int, factors: int, seconds: float
) -> Certificate | None:
    """From products of at most so many `factors`. `squared` has candidates for the squares."""
    equations = [sign for sign in signs if sign.relation == "=" and sign.polynomial.degree]
    bounds = [sign for sign in signs if sign.relation != "=" and sign.polynomial.degree]
    variables = sorted({name for sign in signs for name in sign.polynomial.variables})
    bases = chain(squared, _completions(bounds, equations), _binomials(variables, degree // 2))
    squares = [base for base in dict.fromkeys(base.unsigned() for base in bases) if base.degree]

    def products() -> Iterator[_Product]:
        for count in range(1, factors + 1):
            for some in combinations_with_replacement(bounds, count):
                if count == 1 or sum(sign.polynomial.degree for sign in some) <= degree:
                    yield _Product(some)
            for base in squares:
                for some in combinations(bounds, count - 1) if 2 * base.degree <= degree else ():
                    if sum(sign.polynomial.degree for sign in some) + 2 * base.degree <= degree:
                        yield _Product(some, base)

    multiples = (
        (sign, monomial)
        for count in range(degree)
        for monomial in combinations_with_replacement(variables, count)
        for sign in equations
        if not count or sign.polynomial.degree + count <= degree
    )
    return _solve(
        [*islice(products(), _MOST_PRODUCTS)], [*islice(multiples, _MOST_MULTIPLES)], seconds
    )


def _completions(bounds: Sequence[Sign], equations: Sequence[Sign]) -> Iterator[Polynomial]:
    """A bound that is tight needs the very squares that vanish there."""
    zeros = [sign.polynomial for sign in equations]
    single = [sign.polynomial for sign in bounds]
    pairs = [p * q for p, q in combinations(single[:6], 2) if p.degree + q.degree <= 3]
    reduced = [polynomial.reduced(zeros) for polynomial in (*single, *pairs)]
    for polynomial in dict.fromkeys((*single, *reduced, *zeros, *(-zero for zero in zeros))):
        yield from (-polynomial).completed_squares()
        if len(polynomial.variables) == 1 and polynomial.degree > 2:
            for factor in polynomial.linear_factors():
                yield from (factor, factor * factor, factor * product(*factor.variables))


def _binomials(variables: Sequence[str], degree: int) -> Iterator[Polynomial]:
    every = (m for n in range(degree + 1) for m in combinations_with_replacement(variables, n))
    monomials = [product(*monomial) for monomial in islice(every, 4 * _MOST_PAIRED)]
    yield from monomials
    for one, other in combinations(monomials[:_MOST_PAIRED], 2):
        yield from (one - other, one + other)


def _solve(
    products: Sequence[_Product], multiples: Sequence[tuple[Sign, Monomial]], seconds: float
) -> Certificate | None:
    products = [_Product(()), *products]
    columns = [(p.polynomial(), p.is_strict) for p in products]
    columns += [(sign.polynomial * product(*monomial), False) for sign, monomial in multiples]
    # A multiple may have either sign.
    columns += [(-polynomial, False) for polynomial, _ in columns[len(products) :]]
    costs = [p.cost for p in products]
    costs += [0.1 + 2 * len(monomial) for _, monomial in multiples] * 2
    sizes = (abs(c.numerator) for polynomial, _ in columns for _, c in polynomial.terms)
    if max(sizes) > sys.float_info.max or not (weights := _weights(columns, costs, seconds)):
        return None
    used = [p for p, weight in zip(products, weights, strict=False) if weight]
    factors = defaultdict[Sign, list[tuple[Monomial, float]]](list)
    for place, (sign, monomial) in enumerate(multiples, len(products)):
        if weight := weights[place] - weights[place + len(multiples)]:
            factors[sign].append((monomial, weight))
    lemmas = [lemma for p in used for lemma in p.lemmas()]
    for sign, terms in factors.items():
        if terms := [term for term in terms if term[0]]:
            unit = min(abs(weight) for _, weight in terms)
            ratios = ((m, Fraction(weight / unit).limit_denominator(1000)) for m, weight in terms)
            factor = Polynomial.of(ratios).unsigned()
            lemmas.append(instance("mult_eq_0_iff", factor, sign.polynomial))
    return Certificate(frozenset((*factors, *(s for p in used for s in p.signs))), (*lemmas,))


def _weights(
    columns: Sequence[tuple[Polynomial, bool]], costs: Sequence[float], seconds: float
) -> list[float]:
    """With which the polynomials cancel, and one that is marked as strict has a part in that."""
    import highspy  # Not above, since it takes as long to load as all the rest of a back end.

    rows: dict[Monomial | None, int] = {None: 0}
    starts, places, values, scales = [0], list[int](), list[float](), list[float]()
    for polynomial, is_strict in columns:
        scales.append(max((abs(float(c)) for _, c in polynomial.terms), default=1) ** 0.5)
        places += [0] * is_strict + [rows.setdefault(m, len(rows)) for m, _ in polynomial.terms]
        values += [1.0] * is_strict + [float(c) / scales[-1] for _, c in polynomial.terms]
        starts.append(len(places))
    program = highspy.HighsLp()
    program.num_col_, program.num_row_ = len(columns), len(rows)
    program.col_cost_ = [*costs]
    program.col_lower_, program.col_upper_ = [0.0] * len(costs), [highspy.kHighsInf] * len(costs)
    program.row_lower_ = program.row_upper_ = [1.0] + [0.0] * (len(rows) - 1)
    matrix = program.a_matrix_
    matrix.start_, matrix.index_, matrix.value_ = starts, places, values
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("threads", 1)
    solver.setOptionValue("presolve", "off")
    solver.setOptionValue("time_limit", float(seconds))
    solver.passModel(program)
    weights = None
    for _ in range(_ROUNDS):
        solver.run()
        if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            break
        weights = solver.getSolution().col_value
        # What has a large weight becomes cheap, which leads to fewer columns.
        floor = max(weights) / 20
        dearer = [cost / (weight + floor) for cost, weight in zip(costs, weights, strict=True)]
        solver.changeColsCost(len(costs), [*range(len(costs))], dearer)
    found = zip(weights or (), scales, strict=False)
    return [weight / scale if weight > _ZERO else 0 for weight, scale in found]
