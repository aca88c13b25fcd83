"""Polynomials with rational coefficients, whose variables are the texts of terms."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import gcd, isqrt, lcm

Monomial = tuple[str, ...]
"""Its variables, sorted, each as often as it is a factor."""
Number = int | Fraction
Order = Callable[[Monomial], tuple[object, ...]]
_LARGEST_FACTORED = 10**7
_OPEN_ENDED = r"(?:if|let|case) |\\<(?:Sum|Prod)>"


def by_degree(monomial: Monomial) -> tuple[object, ...]:
    return len(monomial), monomial


def quotient(monomial: Monomial, divisor: Monomial) -> Monomial | None:
    rest = list(monomial)
    for variable in divisor:
        if variable not in rest:
            return None
        rest.remove(variable)
    return (*rest,)


@dataclass(frozen=True)
class Polynomial:
    terms: tuple[tuple[Monomial, Number], ...] = ()

    @staticmethod
    def of(terms: Iterable[tuple[Monomial, Number]]) -> "Polynomial":
        sums: dict[Monomial, Number] = {}
        for monomial, coefficient in terms:
            sums[monomial] = sums.get(monomial, 0) + coefficient
        return Polynomial(tuple(sorted(term for term in sums.items() if term[1])))

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial.of((*self.terms, *other.terms))

    def __neg__(self) -> "Polynomial":
        return Polynomial(tuple((m, -c) for m, c in self.terms))

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + -other

    def __mul__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial.of(
            (tuple(sorted(m + n)), c * d) for m, c in self.terms for n, d in other.terms
        )

    @cached_property
    def degree(self) -> int:
        return max((len(monomial) for monomial, _ in self.terms), default=0)

    @property
    def variables(self) -> list[str]:
        return sorted({variable for monomial, _ in self.terms for variable in monomial})

    @property
    def constant(self) -> Number:
        return dict(self.terms).get((), 0)

    def primitive(self) -> "Polynomial":
        """The positive multiple whose coefficients are integers with no common divisor."""
        scale = lcm(*(c.denominator for _, c in self.terms))
        common = gcd(*(int(c * scale) for _, c in self.terms))
        return Polynomial(tuple((m, int(c * scale) // common) for m, c in self.terms))

    def unsigned(self) -> "Polynomial":
        """The same for all its multiples."""
        leading = min(self.terms, key=lambda t: (-len(t[0]), t[0]), default=((), 0))
        return (-self if leading[1] < 0 else self).primitive()

    def divided(
        self, divisor: "Polynomial", order: Order = by_degree
    ) -> tuple["Polynomial", "Polynomial"]:
        """The quotient and the remainder."""
        head, factor = max(divisor.terms, key=lambda term: order(term[0]))
        whole, rest = Polynomial(), self
        while part := Polynomial.of(
            (found, Fraction(c) / factor)
            for m, c in rest.terms
            if (found := quotient(m, head)) is not None
        ):
            whole, rest = whole + part, rest - part * divisor
        return whole, rest

    def reduced(self, zeros: Sequence["Polynomial"], order: Order = by_degree) -> "Polynomial":
        rest = self
        for zero in (*zeros, *zeros):
            rest = rest.divided(zero, order)[1]
        return rest

    def linear_factors(self) -> Iterator["Polynomial"]:
        """A variable that each term has, and for a single variable each rational root."""
        for name in self.variables:
            if all(name in monomial for monomial, _ in self.terms):
                yield product(name)
        if len(self.variables) != 1 or self.degree < 2:
            return
        terms = self.primitive().terms
        for top in _divisors(int(terms[0][1])):
            for bottom in _divisors(int(terms[-1][1])):
                for root in (top, -top) if gcd(top, bottom) == 1 else ():
                    if not sum(c * Fraction(root, bottom) ** len(m) for m, c in terms):
                        yield number(bottom) * product(*self.variables) - number(root)

    def completed_squares(self) -> Iterator["Polynomial"]:
        """What is squared when one square after another is completed, the highest first."""
        rest, done = self, set[Monomial]()
        while pivots := [
            (m[::2], c) for m, c in rest.terms if m and c > 0 and m[::2] == m[1::2] if m not in done
        ]:
            pivot, factor = max(pivots, key=lambda term: by_degree(term[0]))
            done.add(tuple(sorted(pivot * 2)))
            base = Polynomial.of(
                (other, 2 * c if other == pivot else c)
                for m, c in rest.terms
                if (other := quotient(m, pivot)) is not None and len(other) <= len(pivot)
                if other == pivot or c < 0 or m[::2] != m[1::2]
            )
            yield base
            rest -= base * base * number(Fraction(1, 4) / factor)

    def __str__(self) -> str:
        """As Isabelle reads it, with what is added before what is subtracted."""
        text = ""
        for monomial, c in sorted(self.terms, key=lambda t: (t[1] < 0, -len(t[0]), t[0])):
            factors = [str(abs(c))] * (abs(c) != 1 or not monomial)
            factors += [power(name, monomial.count(name)) for name in dict.fromkeys(monomial)]
            if len(factors) == len(monomial) == 1 and not re.match(_OPEN_ENDED, monomial[0]):
                factors = [*monomial]
            text += (" - " if c < 0 else " + ") + " * ".join(factors)
        return text.removeprefix(" +").strip() or "0"


def number(value: Number) -> Polynomial:
    return Polynomial.of([((), value)])


def product(*variables: str) -> Polynomial:
    return Polynomial(((tuple(sorted(variables)), 1),))


def power(base: str, exponent: int) -> str:
    """The text of a factor. An application binds more tightly than a product does."""
    outermost = base
    while (shorter := re.sub(r"\([^()]*\)|\\<bar>.*\\<bar>", "_", outermost)) != outermost:
        outermost = shorter
    is_plain = re.fullmatch(
        r"(?:[\w'.]|\\<\^?\w+>)+" if exponent > 1 else r"(?:[\w'. ^]|\\<\^?\w+>)+", outermost
    )
    if not is_plain or re.search(rf" (?:powr|mod|div|choose) |^(?:{_OPEN_ENDED})", outermost):
        base = f"({base})"
    return base if exponent == 1 else f"{base}^{exponent}"


def _divisors(value: int) -> list[int]:
    value = abs(value)
    if value > _LARGEST_FACTORED:
        return []
    small = [n for n in range(1, isqrt(value) + 1) if value % n == 0]
    return sorted({*small, *(value // n for n in small)})
