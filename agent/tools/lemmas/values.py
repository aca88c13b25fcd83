"""Runs the functions of a theory on small values, without the prover."""

import operator
from collections.abc import Callable, Sequence
from functools import cache, partial
from random import Random
from typing import Any

from agent.provers.terms import FUNCTION, INT, NAT, SET
from agent.tools.lemmas.nodes import Kind, Node, Sort, Symbol, parts_of
from agent.tools.lemmas.theory import Theory

Value = Any
"""A `bool`, an `int`, a `frozenset`, a `Data`, or a function of one value."""
Operation = Callable[..., Value]
Code = Callable[[dict[Node, Value]], Value]

_FUEL = 400
"""Calls whose results are not known yet, for one value."""
_LARGEST = 10**30
_WITNESSES = 24


class Unknown(Exception):
    """The value takes too long, or needs a function that cannot be run."""


class Data:
    """Equal ones are one object, so they are compared and remembered in constant time."""

    __slots__ = "constructor", "fields"

    def __init__(self, constructor: Symbol, *fields: Value) -> None:
        self.constructor, self.fields = constructor, fields


def _bounded(number: int) -> int:
    if abs(number) > _LARGEST:
        raise Unknown
    return number


def _power(base: int, exponent: int) -> int:
    if not 0 <= exponent < 64:
        raise Unknown
    return _bounded(base**exponent)


_OPERATIONS: dict[str, Operation] = {
    "true": lambda: True,
    "false": lambda: False,
    "not": operator.not_,
    "and": operator.and_,
    "or": operator.or_,
    "implies": operator.le,
    "=": operator.eq,
    "if": lambda condition, yes, no: yes if condition else no,
    "succ": partial(operator.add, 1),
    "+": operator.add,
    "-": operator.sub,
    "*": lambda a, b: _bounded(a * b),
    "div": lambda a, b: a // b if b else 0,
    "mod": lambda a, b: a % b if b else a,
    "^": _power,
    "negate": operator.neg,
    "abs": abs,
    "min": min,
    "max": max,
    "<=": operator.le,
    "<": operator.lt,
    "to_int": int,
    "to_nat": partial(max, 0),
    "empty": frozenset,
    "insert": lambda element, rest: rest | {element},
    "union": operator.or_,
    "inter": operator.and_,
    "minus": operator.sub,
    "member": lambda element, elements: element in elements,
    "subset": operator.le,
    "all_in": lambda elements, holds: all(map(holds, elements)),
    "exists_in": lambda elements, holds: any(map(holds, elements)),
    "apply": operator.call,
}


class Values:
    """Makes random values, the same in each run."""

    def __init__(self, theory: Theory) -> None:
        self.random = Random(0)
        self._makers: dict[Symbol, Operation] = {}
        self._reaches = cache(_reaches)
        bodies = [body for symbol in theory.signature for _, body in symbol.equations]
        written = (n.head.index for n in parts_of([*bodies, *theory.goal.terms], Kind.NUMBER))
        self._edges = [number + step for number in written if number > 3 for step in (-1, 0, 1)]

    def maker(self, constructor: Symbol) -> Operation:
        if constructor not in self._makers:
            self._makers[constructor] = cache(partial(Data, constructor))
        return self._makers[constructor]

    def any(self, sort: Sort, size: int) -> Value:
        """It has at most `size` constructors that recur, and numbers of about that size."""
        random, name = self.random, sort.type.name
        if sort.is_bool:
            return random.random() < 0.5
        if name == FUNCTION:
            return cache(lambda _: self.any(sort.arguments[1], min(size, 3)))
        if name == SET:
            return frozenset(self.any(sort.arguments[0], size) for _ in range(self._length(3)))
        if sort.type == NAT or not sort.constructors:
            if sort.is_number and self._edges and random.random() < 0.1:
                return random.choice(self._edges)
            return random.randint(-(size // 2) if sort.type == INT else 0, size)
        return self._data(sort, self._length(size), size)

    def witnesses(self, sort: Sort) -> list[Value]:
        """What a quantifier ranges over: for numbers, all those that data holds."""
        if sort.is_number or not (sort.constructors or sort.arguments):
            return [*range(-2 if sort.type == INT else 0, 7), *self._edges]
        return [self.any(sort, size % 4) for size in range(_WITNESSES)]

    def _length(self, most: int) -> int:
        return self.random.randint(0, most)

    def _data(self, sort: Sort, length: int, size: int) -> Value:
        def is_nested(field: Sort) -> bool:
            return bool(field.constructors) and self._reaches(field, sort)

        if length < -8:
            raise Unknown
        constructors = sort.constructors
        fitting = [c for c in constructors if any(map(is_nested, c.parameters)) == (length > 0)]
        constructor = self.random.choice(fitting or constructors)
        nested, fields = sum(map(is_nested, constructor.parameters)), []
        length -= 1
        for field in constructor.parameters:
            if is_nested(field):
                nested -= 1
                share = self._length(length) if nested and length > 0 else length
                length -= max(share, 0)
                fields.append(self._data(field, share, size))
            elif len(fields) > 1 and all(sort.is_bool for sort in constructor.parameters):
                # The bits of a character: two random ones would hardly ever be equal.
                fields.append(fields[0] if len(constructor.parameters) > 4 else self.any(field, 1))
            else:
                fields.append(self.any(field, min(size, 3)))
        return self.maker(constructor)(*fields)


def _reaches(start: Sort, goal: Sort) -> bool:
    seen, todo = {start}, [start]
    while todo:
        fields = {field for c in todo.pop().constructors for field in c.parameters} - seen
        seen |= fields
        todo += fields
    return goal in seen


class Evaluator:
    """If `blind`, each defined function is a random one: what holds then is logic or arithmetic."""

    def __init__(self, values: Values, *, blind: bool) -> None:
        self.values, self._blind = values, blind
        self._operations: dict[Symbol, Operation] = {}
        self._witnesses = cache(values.witnesses)
        self._depth, self._fuel = 0, _FUEL
        self.calls = 0

    def operation(self, symbol: Symbol) -> Operation:
        """It may raise `Unknown`."""
        if symbol not in self._operations:
            self._operations[symbol] = self._made(symbol)
        return self._operations[symbol]

    def _made(self, symbol: Symbol) -> Operation:
        name, sort = symbol.name, symbol.sort
        match symbol.kind:
            case Kind.NUMBER:
                return lambda: symbol.index
            case Kind.CONSTRUCTOR:
                is_native = sort.is_bool or sort.is_number
                return _OPERATIONS[name] if is_native else self.values.maker(symbol)
            case Kind.BUILT_IN:
                return self._built_in(symbol)
            case Kind.CLOSURE:
                run = self._defined(symbol)
                return cache(lambda *captured: partial(run, *captured))
            case Kind.FUNCTION if self._blind:
                return cache(lambda *_: self.values.any(sort, self.values.random.randint(1, 4)))
        return self._defined(symbol)

    def _built_in(self, symbol: Symbol) -> Operation:
        def exists(holds: Operation) -> bool:
            if not any(map(holds, self._witnesses(symbol.parameters[0].arguments[0]))):
                raise Unknown
            return True

        match symbol.name:
            case "-" if symbol.sort.type == NAT:
                return lambda a, b: a - b if a > b else 0
            case "all":
                witnesses = self._witnesses(symbol.parameters[0].arguments[0])
                return lambda holds: all(map(holds, witnesses))
            case "exists":
                return exists
            case "update":
                return cache(lambda f, point, value: lambda x: value if x == point else f(x))
            case "=" if symbol.parameters[0].type.name == FUNCTION:
                points = self._witnesses(symbol.parameters[0].arguments[0])
                return lambda f, g: all(f(point) == g(point) for point in points)
        return _OPERATIONS[symbol.name]

    def _defined(self, symbol: Symbol) -> Operation:
        compiled: list[tuple[Sequence[Node], Code]] = []
        lost: set[tuple[Value, ...]] = set()

        def run(*arguments: Value) -> Value:
            self._fuel = self._fuel - 1 if self._depth else _FUEL
            if self._fuel < 0 or self._depth > 100 or not symbol.equations or arguments in lost:
                raise Unknown
            self._depth += 1
            self.calls += 1
            try:
                # Not before the first call, since a body needs the operation of its own symbol.
                if not compiled:
                    compiled.extend((left, self._code(body)) for left, body in symbol.equations)
                for patterns, body in compiled:
                    scope: dict[Node, Value] = {}
                    if _fit(patterns, arguments, scope):
                        return body(scope)
                return self.values.any(symbol.sort, 2)
            except Unknown:
                if self._depth == 1:
                    lost.add(arguments)
                raise
            finally:
                self._depth -= 1

        return cache(run)

    def _code(self, node: Node) -> Code:
        if node.kind is Kind.HOLE:
            return operator.itemgetter(node)
        codes, operation = [self._code(a) for a in node.arguments], self.operation(node.head)
        match node.op, codes:
            case "if", [condition, yes, no]:
                return lambda scope: yes(scope) if condition(scope) else no(scope)
            case "and", [one, other]:
                return lambda scope: one(scope) and other(scope)
            case "or", [one, other]:
                return lambda scope: one(scope) or other(scope)
            case _, [one]:
                return lambda scope: operation(one(scope))
            case _, [one, other]:
                return lambda scope: operation(one(scope), other(scope))
        return lambda scope: operation(*[code(scope) for code in codes])


def _fit(patterns: Sequence[Node], values: Sequence[Value], scope: dict[Node, Value]) -> bool:
    for pattern, value in zip(patterns, values, strict=True):
        if pattern.kind is Kind.HOLE:
            scope[pattern] = value
        elif type(value) is Data:
            if value.constructor is not pattern.head:
                return False
            if not _fit(pattern.arguments, value.fields, scope):
                return False
        elif pattern.kind is Kind.NUMBER:
            if value != pattern.head.index:
                return False
        elif pattern.sort.is_bool:
            if value != (pattern.head.name == "true"):
                return False
        elif not (value > 0 and _fit(pattern.arguments, (value - 1,), scope)):
            return False
    return True
