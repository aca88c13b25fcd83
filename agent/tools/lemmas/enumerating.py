"""Claims from the functions involved: for each small part of a stuck goal, what else it equals.

All small terms are enumerated, and told apart by their values, as QuickSpec does.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress, islice, product

from agent.provers.terms import FUNCTION
from agent.tools.lemmas.nodes import (
    Clause,
    Kind,
    Node,
    Sort,
    Symbol,
    fresh_for,
    has_instance,
    is_above,
    matches,
    occurrences,
    order,
    parts_of,
    replaced,
    replaced_at,
)
from agent.tools.lemmas.rewriting import Loops, Rewriter
from agent.tools.lemmas.shapes import is_over_operator
from agent.tools.lemmas.testing import Column, Tester

Entry = tuple[Symbol, tuple[Node, ...]]
"""A term that is not built until it is needed."""
Part = tuple[Node, Column]

_MOST_TERMS = 6000
"""Of one sort and cost."""
_MOST_VARIABLES = 5
_MOST_COST = 3
_MOST_TESTED = 6
_FEWEST_ROWS = 5
_SKIPPED = {"if", "implies", "all", "exists", "not", "and", "or", "="}


def operations_of(rewriter: Rewriter) -> list[Symbol]:
    """The symbols that a conjecture may bring in."""
    return [
        symbol
        for symbol in rewriter.theory.signature
        if symbol.kind is not Kind.CASE
        and not (symbol.kind is Kind.BUILT_IN and symbol.name in _SKIPPED)
    ]


class Bank:
    """The terms over some variables, by sort and by cost: the number of symbols with arguments."""

    def __init__(self, variables: Sequence[Node], rewriter: Rewriter, tester: Tester) -> None:
        self._table, self._meter, theory = tester.small, rewriter.meter, rewriter.theory
        self._symbols = operations_of(rewriter)
        sorts = [*dict.fromkeys(v.sort for v in variables)]
        shared = [s for s in sorts if sum(v.sort is s for v in variables) > 1]
        self._symbols += [
            *(theory.built_in("=", (s, s), theory.bool) for s in shared if not s.arguments),
            *(theory.built_in(op, (theory.bool,) * 2, theory.bool) for op in ("and", "or")),
            theory.built_in("not", (theory.bool,), theory.bool),
        ]
        numbers = dict.fromkeys(s.sort for s in self._symbols if s.sort.is_number)
        self._atoms = [*variables, *(s() for s in self._symbols if not s.parameters)]
        self._atoms += [sort.number(0) for sort in numbers]
        self._levels: dict[tuple[Sort, int], dict[Column, list[Entry]]] = {}
        self._parts: dict[tuple[Sort, int], list[Part]] = {}

    def level(self, sort: Sort, cost: int) -> dict[Column, list[Entry]]:
        if (sort, cost) not in self._levels:
            level: dict[Column, list[Entry]] = {}
            for symbol, terms, column in islice(self._terms(sort, cost), _MOST_TERMS):
                if column:
                    level.setdefault(column, []).append((symbol, terms))
            self._levels[sort, cost] = level
        return self._levels[sort, cost]

    def _terms(self, sort: Sort, cost: int) -> Iterator[tuple[Symbol, tuple[Node, ...], Column]]:
        if not cost:
            for atom in self._atoms:
                if atom.sort is sort and None not in (column := self._table.column(atom)):
                    yield atom.head, (), column
            return
        symbols = [s for s in self._symbols if s.sort is sort and 0 < len(s.parameters) < 5]
        symbols.sort(key=lambda s: (s.name in _SKIPPED, len(s.parameters)))
        for symbol in symbols:
            # Only to save an `if` is it worth building a value and taking it apart again.
            share = 2 * _MOST_TERMS // len(symbols)
            for parts in islice(self._arguments(symbol.parameters, cost - 1), share):
                self._meter.spend(10)
                terms, columns = zip(*parts, strict=True)
                if cost > 2 and symbol.equations and self._unfolds(symbol, terms):
                    continue
                yield symbol, terms, self._table.applied(symbol, columns)

    def around(
        self, seeds: Sequence[Node], sort: Sort, target: Column, most: int
    ) -> Iterator[Entry]:
        """Larger terms with that column: one symbol on a seed, and on a seed or a small term."""
        known = [(s, column) for s in seeds if None not in (column := self._table.column(s))]
        for symbol, seed in product(self._symbols, known):
            sorts = symbol.parameters
            if symbol.sort is not sort or len(sorts) > 2 or (most > 1 and sorts != (sort, sort)):
                continue
            for place in (place for place, s in enumerate(sorts) if s is seed[0].sort):
                choices = [
                    [seed] if i == place else self._up_to(s, most, known)
                    for i, s in enumerate(sorts)
                ]
                for parts in product(*choices):
                    self._meter.spend(10)
                    terms, columns = zip(*parts, strict=True)
                    if self._table.applied(symbol, columns) == target:
                        yield symbol, terms

    def _up_to(self, sort: Sort, most: int, seeds: Sequence[Part]) -> list[Part]:
        small = (part for cost in range(most + 1) for part in self._distinct(sort, cost))
        return [*(seed for seed in seeds if seed[0].sort is sort), *small]

    @staticmethod
    def _unfolds(symbol: Symbol, terms: Sequence[Node]) -> bool:
        patterns = symbol.equations[0][0]
        return any(p.is_value and term.is_value for p, term in zip(patterns, terms, strict=False))

    def _arguments(self, sorts: Sequence[Sort], cost: int) -> Iterator[tuple[Part, ...]]:
        splits = (c for c in product(range(cost + 1), repeat=len(sorts)) if sum(c) == cost)
        for costs in sorted(splits, key=max):
            yield from product(*map(self._distinct, sorts, costs))

    def _distinct(self, sort: Sort, cost: int) -> list[Part]:
        """One term for each column that no cheaper term has."""
        if (sort, cost) not in self._parts:
            cheaper = [self.level(sort, less) for less in range(cost)]
            self._parts[sort, cost] = [
                (symbol(*terms), column)
                for column, ((symbol, terms), *_) in self.level(sort, cost).items()
                if not any(column in level for level in cheaper)
                and (not cost or sort.type.name == FUNCTION or len({*column}) > 1 or cost == 1)
            ]
        return self._parts[sort, cost]


class Enumerator:
    def __init__(self, rewriter: Rewriter, tester: Tester) -> None:
        self._rewriter, self._tester, self._theory = rewriter, tester, rewriter.theory
        self._banks: dict[frozenset[Node], Bank] = {}
        self.equations = cache(self._equations)

    def patterns(self, goal: Clause) -> list[tuple[Node, tuple[Node, ...]]]:
        """The tops of its subterms, smallest first, each with the premises that speak of it."""
        literals = [p for p in goal.premises if not p.has_hole and p.op != "implies"]
        found: dict[Node, dict[Node, None]] = {}
        for part in parts_of([goal.conclusion, *literals]):
            if part.kind is not Kind.FUNCTION and part.op not in ("member", "apply"):
                continue
            for cuts, _ in islice(_cuts(part, _MOST_COST, top=True), 40):
                pieces = [*dict(occurrences(part)).items()]
                cut = [(path, piece) for path, piece in pieces if path in cuts]
                shared = fresh_for((piece for _, piece in cut), ())
                for is_linear in (True, False)[: 1 + (len(shared) < len(cut))]:
                    pattern, used = part, list[Node]()
                    for path, piece in cut:
                        used.append(piece.sort.fresh(used) if is_linear else shared[piece])
                        pattern = replaced_at(pattern, path, used[-1])
                    if 0 < len({*used}) <= _MOST_VARIABLES and parts_of([pattern], Kind.FUNCTION):
                        conditions = found.setdefault(pattern, {})
                        if len({*used}) == len(shared):
                            conditions |= dict.fromkeys(_about(literals, shared, part))
        return [(p, (*found[p],)) for p in sorted(found, key=lambda pattern: pattern.size)]

    def _equations(self, pattern: Node, condition: Node | None = None) -> list[Clause]:
        """The best one or two that pass their tests, with the pattern on the left."""
        table, variables = self._tester.small, parts_of([pattern], Kind.VARIABLE)
        if None in (target := table.column(pattern)):
            return []
        if (key := frozenset(variables)) not in self._banks:
            self._banks[key] = Bank(variables, self._rewriter, self._tester)
        bank, entries = self._banks[key], list[Entry]()
        if condition:
            rows = table.column(condition)
            if not _FEWEST_ROWS <= len(wanted := [*compress(target, rows)]) < len(target):
                return []
            for level in (bank.level(pattern.sort, cost) for cost in range(_MOST_COST)):
                self._rewriter.meter.spend(len(level))
                for column, terms in level.items():
                    if column != target and [*compress(column, rows)] == wanted:
                        entries += terms
        else:
            for cost in range(_MOST_COST + 1):
                entries += bank.level(pattern.sort, cost).get(target, ())[:30]
                if any(_is_simpler(pattern, symbol(*terms)) for symbol, terms in entries):
                    break
            else:
                seeds = [*dict.fromkeys(_smaller(pattern))]
                entries += bank.around(seeds, pattern.sort, target, 1)
                if not entries and is_over_operator(pattern):
                    entries += bank.around(seeds, pattern.sort, target, _MOST_COST)

        claims: list[Clause] = []
        for other in self._ranked(pattern, entries)[:_MOST_TESTED]:
            claim = Clause((condition,) if condition else (), self._stated(pattern, other))
            is_new = all(_symbols(claim) != _symbols(earlier) for earlier in claims)
            if len(claims) < 2 and is_new and other is not condition and self._tester.passes(claim):
                claims.append(claim)
                if condition or (other.size < pattern.size and is_above(pattern, other)):
                    break
        return claims

    def _ranked(self, pattern: Node, entries: Sequence[Entry]) -> list[Node]:
        holes = fresh_for(parts_of([pattern], Kind.VARIABLE), (), Kind.HOLE)
        general, others = replaced(pattern, holes), dict[Node, None]()
        for symbol, terms in entries:
            try:
                other = self._rewriter.normal(symbol(*terms))
            except Loops:
                continue
            if any(part.op == "if" or part.kind is Kind.CASE for part in other.parts):
                other = symbol(*terms)
            permutes = other.size == pattern.size and matches(general, other, {})
            if other is not pattern and (permutes or not has_instance(other, general)):
                others[other] = None

        def merit(other: Node) -> tuple[object, ...]:
            places = [[*holes].index(v) for v in parts_of([other], Kind.VARIABLE)]
            return not is_above(pattern, other), other.size, places, order(other)

        return sorted(others, key=merit)

    def _stated(self, pattern: Node, other: Node) -> Node:
        if other.sort.is_bool and other.is_value:
            return pattern if other is self._theory.true else self._theory.negation(pattern)
        return self._theory.make("=", pattern, other)


def _smaller(pattern: Node) -> Iterator[Node]:
    """With an inner call replaced by an argument of it: `f xs`, for `f (insert x xs)`."""
    for path, part in occurrences(pattern):
        for argument in part.arguments if path else ():
            if argument.sort is part.sort:
                yield replaced_at(pattern, path, argument)


def _symbols(claim: Clause) -> Counter[Symbol]:
    return Counter(part.head for _, part in occurrences(claim.conclusion))


def _is_simpler(pattern: Node, other: Node) -> bool:
    return other.size <= pattern.size and is_above(pattern, other)


def _cuts(
    node: Node, most: int, *, top: bool = False
) -> Iterator[tuple[set[tuple[int, ...]], int]]:
    """Each way to keep at most so many of its symbols: the paths at which to cut, and the cost."""
    if not top:
        yield {()}, 0
    cost = int(bool(node.arguments) and node.kind is not Kind.CLOSURE)
    if node.kind in (Kind.VARIABLE, Kind.CASE) or node.op == "if" or cost > most:
        return
    ways: list[tuple[set[tuple[int, ...]], int]] = [(set(), cost)]
    for index, argument in enumerate(node.arguments):
        ways = [
            (paths | {(index, *path) for path in more}, spent + extra)
            for paths, spent in ways[:40]
            for more, extra in _cuts(argument, most - spent)
        ]
    yield from sorted(ways, key=lambda way: way[1])


def _about(literals: Sequence[Node], variables: dict[Node, Node], part: Node) -> Iterator[Node]:
    """The premises that speak only of what has become a pattern's variables."""
    for literal in literals:
        holes = fresh_for(variables, (), Kind.HOLE)
        general = replaced(literal, holes)
        if (
            part not in literal.parts
            and not parts_of([general], Kind.VARIABLE)
            and general.size < 8
        ):
            yield replaced(literal, variables)
