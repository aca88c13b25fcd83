"""Reads the formulas of `ml/automation/formulas.ML` as constraints on polynomials."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import permutations
from math import prod

from agent.provers.isabelle.automation.nonlinear.polynomials import Polynomial, number, product

_HIGHEST_POWER = 8
_MOST_TERMS = 60
_LARGEST = 10**12
"""The linear program cannot tell larger coefficients apart."""


@dataclass(frozen=True)
class Node:
    head: str
    type: str
    text: str
    arguments: tuple["Node", ...]

    @classmethod
    def read(cls, text: str) -> "Node":
        lines = iter(text.split("\n"))

        def node() -> Node:
            head, type, text, count = (next(lines) for _ in range(4))
            return cls(head, type, text, tuple(node() for _ in range(int(count))))

        return node()

    def walk(self) -> Iterator["Node"]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()


@dataclass(frozen=True)
class Formulas:
    """Each is a claim: a node whose arguments are the formula, and then its variables."""

    goal: Node
    chained: Sequence[Node]
    facts: Mapping[str, Node]


@dataclass(frozen=True)
class Sign:
    """That a polynomial is `> 0`, `>= 0` or `= 0`."""

    polynomial: Polynomial
    relation: str
    source: str
    """The fact to cite for it, unless the method is given that anyway."""


@dataclass(frozen=True)
class Choice:
    """All the constraints of one of the options hold."""

    options: tuple[tuple["Sign | Choice", ...], ...]


Constraints = tuple[Sign | Choice, ...]


def either(*options: Constraints) -> Constraints:
    return (Choice(options),) if all(options) else ()


def instance(lemma: str, *terms: object) -> str:
    quoted = (str(t) if re.fullmatch(r"\w+", str(t)) else f'"{t}"' for t in terms)
    return f"{lemma}[of {' '.join(quoted)}]"


@dataclass
class Reader:
    """Reads the claims about numbers of one type. It forgets all others, which is sound."""

    type: str
    atoms: dict[str, Node] = field(default_factory=dict)
    squared: list[Polynomial] = field(default_factory=list)
    """What the formulas themselves have squared."""
    exponents: set[int] = field(default_factory=set)
    _factors: set[str] = field(default_factory=set)
    """The atoms that are multiplied by some atom."""

    def constraints(self, formula: Node, source: str, holds: bool = True) -> Constraints:
        def read(part: Node, sign: bool) -> Constraints:
            return self.constraints(part, source, sign)

        match formula.head, formula.arguments:
            case "claim", [body, *_]:
                return read(body, holds)
            case "not", [body]:
                return read(body, not holds)
            case ("and" | "or" | "implies") as connective, [left, right]:
                parts = read(left, holds != (connective == "implies")), read(right, holds)
                return parts[0] + parts[1] if holds == (connective == "and") else either(*parts)
            case "=", [left, right] if left.type == "bool":
                return either(*(read(left, it) + read(right, it == holds) for it in (True, False)))
            case ("=" | "<" | "<=") as relation, [left, right] if left.type == self.type:
                gap = self.polynomial(right) - self.polynomial(left)
                if relation == "=":
                    return self.sign(gap, "=", source) if holds else self.nonzero(gap, source)
                is_strict = holds == (relation == "<")
                return self.sign(gap if holds else -gap, ">" if is_strict else ">=", source)
        return ()

    def sign(self, polynomial: Polynomial, relation: str, source: str) -> Constraints:
        sizes = (abs(c.numerator) * c.denominator for _, c in polynomial.terms)
        if len(polynomial.terms) > _MOST_TERMS or max(sizes, default=0) > _LARGEST:
            return ()
        if relation == "=":
            return (Sign(polynomial.unsigned(), "=", source),) if polynomial else ()
        if relation == ">" and self.type != "real":
            polynomial, relation = polynomial - number(1), ">="
        return (Sign(polynomial.primitive(), relation, source),)

    def nonzero(self, polynomial: Polynomial, source: str) -> Constraints:
        return either(self.sign(polynomial, ">", source), self.sign(-polynomial, ">", source))

    def polynomial(self, term: Node) -> Polynomial:
        read = self.polynomial
        match term.head, term.arguments:
            case "#", _:
                return number(int(term.text))
            case "+", [left, right]:
                return read(left) + read(right)
            case "Suc", [body]:
                return read(body) + number(1)
            case "-", [left, right] if self.type != "nat":
                return read(left) - read(right)
            case "*", [left, right]:
                one, other = read(left), read(right)
                if len(one.terms) * len(other.terms) <= _MOST_TERMS**2:
                    return self._noted(one * other)
            case "negative", [body]:
                return -read(body)
            case "divide", [top, bottom] if self.type == "real":
                if (divisor := read(bottom)) and not divisor.degree:
                    return read(top) * number(Fraction(1) / divisor.constant)
            case "power", [base, Node(head="#", text=digits)] if 0 < int(digits) <= _HIGHEST_POWER:
                self.exponents.add(int(digits))
                self.squared.append(factor := read(base))
                if len(factor.terms) ** int(digits) <= _MOST_TERMS**2:
                    return self._noted(prod([factor] * int(digits), start=number(1)))
        # An operator has no text: it is a difference of natural numbers, or a huge product.
        text = term.text or repr(term)
        self.atoms.setdefault(text, term)
        return product(text)

    def _noted(self, polynomial: Polynomial) -> Polynomial:
        self._factors.update(name for m, _ in polynomial.terms if len(m) > 1 for name in m)
        return polynomial

    def laws(self) -> Constraints:
        """What the library says of the atoms that have been read, and of those inside them."""
        found: Constraints = ()
        done: set[str] = set()
        while new := [atom for text, atom in self.atoms.items() if text not in done]:
            done |= self.atoms.keys()
            found += tuple(constraint for atom in new for constraint in self._laws(atom))
        logarithms = [a for a in self.atoms.values() if (a.head, len(a.arguments)) == ("ln", 1)]
        for one, other in permutations(logarithms[:3], 2):
            (x,), (y,) = one.arguments, other.arguments
            cite, at = instance("ln_le_cancel_iff", x.text, y.text), self.polynomial
            unless = (
                self.sign(-at(x), ">=", cite),
                self.sign(at(x) - at(y), ">", cite),
            )
            found += either(*unless, self.sign(at(other) - at(one), ">=", cite))
        return found

    def _laws(self, atom: Node) -> Constraints:
        sign, it = self.sign, product(atom.text)
        match atom.head, atom.arguments:
            case "divide", [top, bottom] if self.type == "real":
                cite = instance("nonzero_divide_eq_eq", bottom.text, top.text, atom.text)
                divisor = self.polynomial(bottom)
                cancelled = it * divisor - self.polynomial(top)
                return either(sign(divisor, "=", cite), sign(cancelled, "=", cite))
            case "of_nat", [count] if self.type == "real":
                return sign(it, ">=", f'of_nat_0_le_iff[of "{count.text}", where \'a = real]')
            case ("sqrt" | "abs" | "ln" | "exp" | "sin") as function, [argument]:
                return self._laws_of_function(function, it, argument)
        return ()

    def _laws_of_function(self, function: str, it: Polynomial, argument: Node) -> Constraints:
        def sign(polynomial: Polynomial, relation: str, lemma: str = "") -> Constraints:
            return self.sign(polynomial, relation, lemma and instance(lemma, argument.text))

        if function == "exp":
            return sign(it, ">", "exp_gt_zero")
        if function == "sin":
            cosine = "cos" + it.variables[0].removeprefix("sin")
            return sign(it * it + product(cosine, cosine) - number(1), "=", "sin_cos_squared_add")
        x = self.polynomial(argument)
        if function == "ln":
            return either(sign(number(1) - x, ">=", "ln_gt_zero"), sign(it, ">", "ln_gt_zero"))
        if function == "abs":
            cases = either(sign(x, ">=") + sign(it - x, "="), sign(-x, ">") + sign(it + x, "="))
            is_factor = it.variables[0] in self._factors
            return cases + sign(it * it - x * x, "=", "abs_mult_self_eq") * is_factor
        order, square = "real_sqrt_ge_0_iff", "real_sqrt_mult_self"
        return either(
            sign(-x, ">", order) + sign(-it, ">", order) + sign(it * it + x, "=", square),
            sign(x, ">=", order) + sign(it, ">=", order) + sign(it * it - x, "=", square),
        )
