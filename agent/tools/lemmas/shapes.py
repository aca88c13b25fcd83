"""Claims of the shapes that recur in every theory, for the functions of this one."""

from collections.abc import Iterator, Sequence
from itertools import product

from agent.tools.lemmas.nodes import Clause, Kind, Node, Sort, Symbol
from agent.tools.lemmas.theory import Theory


def _variables(sorts: Sequence[Sort]) -> list[Node]:
    return [sort.atom(Kind.VARIABLE, sorts[:index].count(sort)) for index, sort in enumerate(sorts)]


def is_operator(symbol: Symbol) -> bool:
    return symbol.kind is Kind.FUNCTION and symbol.parameters == (symbol.sort,) * 2


def is_over_operator(pattern: Node) -> bool:
    """As `take n (xs @ ys)` is."""
    inner = [argument for argument in pattern.arguments if argument.kind is not Kind.VARIABLE]
    is_linear = len(pattern.parts) == pattern.size
    return is_linear and len(inner) == 1 and inner[0].size == 3 and is_operator(inner[0].head)


def commutative_laws(theory: Theory, f: Symbol) -> tuple[Clause, ...]:
    """Associativity, commutativity, and the third rule that a simplifier needs to sort terms."""
    x, y, z = _variables([f.sort] * 3)
    sides = (f(f(x, y), z), f(x, f(y, z))), (f(x, y), f(y, x)), (f(x, f(y, z)), f(y, f(x, z)))
    return (*(Clause((), theory.make("=", *pair)) for pair in sides),)


def logical(theory: Theory, f: Symbol) -> Iterator[Clause]:
    variables, ops = _variables(f.parameters), list[str]()
    if f.parameters == (theory.bool,):
        ops = ["not"]
    elif len(variables) == 2 and variables[0].sort is variables[1].sort:
        ops = ["=", *["and", "or", "implies"] * variables[0].sort.is_bool]
    for op in ops:
        yield Clause((), theory.make("=", f(*variables), theory.make(op, *variables)))


def left_sides(f: Symbol, operators: Sequence[Symbol]) -> Iterator[Node]:
    """The function over a constructor or an operator, in each argument: `f (xs @ ys) z`."""
    for index, sort in enumerate(f.parameters):
        constructors = sort.constructors if is_operator(f) and index else []
        for inner in [*constructors, *(g for g in operators if g.sort is sort)]:
            sorts = [*f.parameters[:index], *inner.parameters, *f.parameters[index + 1 :]]
            variables, end = _variables(sorts), index + len(inner.parameters)
            if variables:
                yield f(*variables[:index], inner(*variables[index:end]), *variables[end:])


def invariants(theory: Theory, f: Symbol, predicates: Sequence[Symbol]) -> Iterator[Clause]:
    """`sorted xs ⟹ sorted (insert x xs)`."""
    variables = _variables(f.parameters)
    for p, is_assumed in product(predicates, (False, True)):
        if p.parameters == (f.sort,):
            kept = (*(p(v) for v in variables if v.sort is f.sort and is_assumed),)
            yield Clause(kept, p(f(*variables))).renamed()
