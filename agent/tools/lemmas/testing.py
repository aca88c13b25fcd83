"""Tests claims. A term is evaluated once, on all the rows of values together."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import combinations, compress, islice
from math import prod
from operator import and_

from agent.tools.lemmas.effort import Meter
from agent.tools.lemmas.nodes import Clause, Kind, Node, Symbol, fresh_for, parts_of
from agent.tools.lemmas.theory import Theory
from agent.tools.lemmas.values import Evaluator, Operation, Unknown, Value, Values

Column = tuple[Value, ...]
"""A term's value in each row, or None where that is unknown."""

_FAILURES = Unknown, RecursionError, TypeError
"""The last is for an overloaded symbol at a type that we do not know, such as an order on lists."""
_MOST_COLUMNS = 4000
_FEWEST_ROWS = 3
_LARGEST_CORE, _MOST_CORES, _FEWEST_EXPECTED = 5, 400, 6


class Table:
    """Each variable has one value in each row. `sizes` has the size of each row's values."""

    def __init__(self, evaluator: Evaluator, sizes: Sequence[int], meter: Meter) -> None:
        self._evaluator, self._sizes, self._meter = evaluator, sizes, meter
        self._variables: dict[Node, Column] = {}
        self._columns: dict[Node, Column] = {}

    def column(self, node: Node) -> Column:
        if node.kind is Kind.VARIABLE:
            if node not in self._variables:
                draw, sizes = self._evaluator.values.any, self._sizes
                self._variables[node] = (*(_tried(draw, node.sort, size) for size in sizes),)
            return self._variables[node]
        if node not in self._columns:
            if len(self._columns) > _MOST_COLUMNS:
                self._columns.clear()
            operation = self._evaluator.operation(node.head)
            columns = [self.column(argument) for argument in node.arguments]
            if not columns:
                column = (_tried(operation),) * len(self._sizes)
            elif any(None in c for c in columns) or not (
                column := self.applied(node.head, columns)
            ):
                calls, rows = self._evaluator.calls, zip(*columns, strict=True)
                column = (*(None if None in row else _tried(operation, *row) for row in rows),)
                self._meter.spend(len(column) + 5 * (self._evaluator.calls - calls))
            self._columns[node] = column
            self._meter.spend(len(column) // 10)
        return self._columns[node]

    def applied(self, symbol: Symbol, columns: Sequence[Column]) -> Column:
        """Of columns that are known in each row. Empty, unless the result is too."""
        calls = self._evaluator.calls
        try:
            return (*map(self._evaluator.operation(symbol), *columns),)
        except _FAILURES:
            return ()
        finally:
            self._meter.spend(5 * (self._evaluator.calls - calls))

    def outcomes(self, clause: Clause) -> list[Value]:
        """Of its conclusion, in the rows where the premises hold."""
        results = self.column(clause.conclusion)
        if not clause.premises:
            return [*results]
        return [*compress(results, map(all, zip(*map(self.column, clause.premises), strict=True)))]


def _tried(operation: Operation, *arguments: Value) -> Value:
    try:
        return operation(*arguments)
    except _FAILURES:
        return None


class Tester:
    def __init__(self, theory: Theory, meter: Meter) -> None:
        values = Values(theory)
        real, blind = Evaluator(values, blind=False), Evaluator(values, blind=True)
        self.small = Table(real, [3, 2, 3, 3] * 10, meter)
        self._large = Table(real, [1, 2, 2, 3, 3, 4, 4, 5] * 50, meter)
        self._first = Table(blind, [2, 3] * 12, meter)
        self._blind = Table(blind, [1, 2, 3, 3, 5] * 200, meter)
        self._known: dict[Clause, bool] = {}

    def passes(self, claim: Clause) -> bool:
        """No values refute it, and some meet its premises. What cannot be run passes untested."""
        claim = claim.renamed()
        if claim not in self._known:
            self._known[claim] = False not in self.small.outcomes(claim) and self._lasts(claim)
        return self._known[claim]

    def refutes(self, claim: Clause) -> bool:
        return any(False in table.outcomes(claim) for table in (self.small, self._large))

    def is_vacuous(self, claim: Clause) -> bool:
        return not self._large.outcomes(claim.renamed())

    def _lasts(self, claim: Clause) -> bool:
        outcomes = self._large.outcomes(claim)
        is_blocked = any({*self._large.column(premise)} == {None} for premise in claim.premises)
        return False not in outcomes and (len(outcomes) >= _FEWEST_ROWS or is_blocked)

    def is_logic(self, goal: Clause) -> bool:
        """Whether it seems to hold whatever the defined functions give.

        Few rows meet many premises. So a few of them must exclude every counterexample, of which
        there would be several if they had nothing to do with the conclusion.
        """
        goal = _abstracted(goal)
        if False in self._first.outcomes(goal):
            return False
        results = self._blind.column(goal.conclusion)
        if not (wrong := _bits(not result for result in results)):
            return True
        masks = [_bits(self._blind.column(premise)) for premise in goal.premises]
        if reduce(and_, masks, wrong):
            return False
        masks.sort(key=int.bit_count)
        subsets = (s for size in range(1, _LARGEST_CORE + 1) for s in combinations(masks, size))
        for core in islice(subsets, _MOST_CORES):
            if not reduce(and_, core, wrong):
                expected = wrong.bit_count() * prod(m.bit_count() / len(results) for m in core)
                if expected >= _FEWEST_EXPECTED or not core[0]:
                    return True
        return False


def _bits(column: Iterable[Value]) -> int:
    return int.from_bytes(bytes(map(bool, column)))


def _abstracted(goal: Clause) -> Clause:
    """With a variable for each call of a defined function, and each unbounded quantifier."""
    calls = [
        p for p in parts_of(goal.terms) if p.kind is Kind.FUNCTION or p.op in ("all", "exists")
    ]
    return goal.replaced(fresh_for(calls, goal.variables)).renamed()
