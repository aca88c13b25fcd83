"""Reads a `Problem` into nodes, and writes nodes back as terms.

Each function gets a symbol for each type at which it is used, and so do each lambda and match.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from agent.provers import terms
from agent.provers.exported import free_variables
from agent.provers.inference import names_in
from agent.provers.terms import BOOL, BUILT_IN, NAT, SET, Call, Claim, Problem, Term, Type
from agent.tools.lemmas.nodes import (
    Clause,
    Kind,
    Node,
    Sort,
    Symbol,
    fresh_for,
    parts_of,
    replaced,
)

Types = dict[str, Type]
Scope = dict[str, Node]

_MOST_SYMBOLS = 600
_DEEPEST_SORT = 8
_PREDICATES = {"not", "and", "or", "implies", "=", "<=", "<", "member", "subset"}
_PREDICATES |= {"all_in", "exists_in"}
_LEVELS = {"*": 2, "div": 3, "mod": 3, "^": 3, "=": 0}


class Unreadable(Exception):
    """The problem is beyond this search, which is no error."""


class Theory:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._sorts: dict[Type, Sort] = {}
        self._symbols: dict[tuple[object, ...], Symbol] = {}
        self._constructors = {c.symbol for d in problem.datatypes.values() for c in d.constructors}
        self.bool = self.sort(BOOL)
        self.true, self.false = self.bool.cases

        scope = Scope()
        self.goal = self._clause(problem.goal, {}, scope)
        self.names = {node: name for name, node in scope.items()}
        """Of the goal's variables."""
        self.reached = [*self._symbols.values()]
        self._add_offered()
        self.signature = [*self._symbols.values()]
        """What conjectures are made of."""
        self.facts = [(f, clause) for f in problem.facts for clause in self.instances(f.claim)]

    def sort(self, type: Type, depth: int = 0) -> Sort:
        if known := self._sorts.get(type):
            return known
        if depth > _DEEPEST_SORT:
            raise Unreadable
        arguments = (*(self.sort(argument, depth) for argument in type.arguments),)
        if known := self._sorts.get(type):
            return known
        sort = self._sorts[type] = Sort(type, arguments)
        shapes: list[tuple[str, Sequence[Type]]] = []
        if type in (BOOL, NAT):
            shapes = [("succ", [NAT])] if type == NAT else [("true", []), ("false", [])]
        elif datatype := self.problem.datatypes.get(type.name):
            types = _fitted([datatype.type], [type]) or {}
            shapes = [
                (c.symbol, [_instance(f, types) for f in c.fields]) for c in datatype.constructors
            ]
        for name, fields in shapes:
            parameters = (*(self.sort(field, depth + 1) for field in fields),)
            sort.constructors.append(self._symbol(name, Kind.CONSTRUCTOR, parameters, sort))
        return sort

    def built_in(self, name: str, parameters: tuple[Sort, ...], sort: Sort) -> Symbol:
        symbol = self._symbol(name, Kind.BUILT_IN, parameters, sort)
        symbol.level = _LEVELS.get(name, 1)
        return symbol

    def make(self, name: str, *arguments: Node) -> Node:
        """A built-in symbol whose sort follows from its arguments."""
        if name == "apply":
            sort = arguments[0].sort.arguments[1]
        else:
            sort = self.bool if name in _PREDICATES else arguments[-1].sort
        parameters = (*[argument.sort for argument in arguments],)
        known = self._symbols.get((name, parameters, sort))
        return (known or self.built_in(name, parameters, sort))(*arguments)

    def negation(self, node: Node) -> Node:
        return node.arguments[0] if node.op == "not" else self.make("not", node)

    def implication(self, clause: Clause) -> Node:
        node = clause.conclusion
        for premise in reversed(clause.premises):
            node = self.make("implies", premise, node)
        return node

    def _symbol(self, name: str, kind: Kind, parameters: tuple[Sort, ...], sort: Sort) -> Symbol:
        key = name, parameters, sort
        if key not in self._symbols:
            self._symbols[key] = Symbol(name, kind, parameters, sort, len(self._symbols))
        return self._symbols[key]

    def _function(self, name: str, parameters: tuple[Sort, ...], sort: Sort) -> Symbol:
        if known := self._symbols.get((name, parameters, sort)):
            return known
        if len(self._symbols) > _MOST_SYMBOLS:
            raise Unreadable
        symbol = self._symbol(name, Kind.FUNCTION, parameters, sort)
        source, actual = self.problem.functions.get(name), [s.type for s in (*parameters, sort)]
        if source and (types := _fitted([*source.parameters, source.result], actual)) is not None:
            symbol.source = source
            # Without its equations, it is a function that cannot be run.
            with suppress(Unreadable):
                symbol.equations += [self._equation(e, types) for e in source.equations]
        symbol.level = 1 + max([3, *_levels(symbol)])
        return symbol

    def _equation(self, equation: terms.Equation, types: Types) -> tuple[tuple[Node, ...], Node]:
        scope = Scope()
        patterns = (*(self._pattern(pattern, types, scope) for pattern in equation.patterns),)
        return patterns, self._node(equation.body, types, scope)

    def _add_offered(self) -> None:
        """A lemma may need a function that the goal does not reach, such as append or `+`."""
        for sort in [*self._sorts.values()]:
            if sort.is_number:
                self.built_in("+", (sort, sort), sort)
            elif sort.type.name == SET:
                self.built_in("union", (sort, sort), sort)
                self.built_in("insert", (sort.arguments[0], sort), sort)
            for function in self.problem.functions.values():
                first = function.parameters[:1]
                types = _fitted(first, [sort.type]) if first and sort.constructors else None
                all_types = [*function.parameters, function.result]
                fits = types is not None and _variables(all_types) <= types.keys()
                if function.library and types and fits and first[0].arguments:
                    *parameters, result = (self.sort(_instance(t, types)) for t in all_types)
                    self._function(function.symbol, (*parameters,), result)

    def instances(self, claim: Claim) -> Iterator[Clause]:
        """At each type at which the problem has its first function."""
        calls = (c for term in (claim.conclusion, *claim.premises) for c in _calls(term))
        if call := next((c for c in calls if c.symbol in self.problem.functions), None):
            general = [*(argument.type for argument in call.arguments), call.type]
            for symbol in self.signature:
                actual = [sort.type for sort in (*symbol.parameters, symbol.sort)]
                if symbol.name == call.symbol and (types := _fitted(general, actual)) is not None:
                    with suppress(Unreadable):
                        yield self._clause(claim, types, {}).renamed()

    def _clause(self, claim: Claim, types: Types, scope: Scope) -> Clause:
        conclusion = self._node(claim.conclusion, types, scope)
        return Clause((*(self._node(p, types, scope) for p in claim.premises),), conclusion)

    def _pattern(self, term: Term, types: Types, scope: Scope) -> Node:
        """Binds its variables to new holes."""
        sort = self.sort(_instance(term.type, types))
        match term:
            case terms.Variable(name):
                hole = sort.fresh(parts_of(scope.values()), Kind.HOLE)
                # A hole stays taken when its name is hidden, or is `_` again.
                scope[name] = scope[f" {len(scope)}"] = hole
                return hole
            case terms.Number(value) if sort.type == NAT and 0 < value < 8:
                inner = self._pattern(terms.Number(value - 1, NAT), types, scope)
                return sort.constructors[0](inner)
            case terms.Number(value):
                return sort.number(value)
            case Call(name, arguments):
                node = self._call(name, [self._pattern(a, types, scope) for a in arguments], sort)
                if node.head in sort.constructors:
                    return node
        raise Unreadable

    def _node(self, term: Term, types: Types, scope: Scope) -> Node:
        """A variable that `scope` lacks is added to it."""
        sort = self.sort(_instance(term.type, types))
        match term:
            case terms.Variable(name):
                if name not in scope:
                    scope[name] = sort.fresh(parts_of(scope.values()))
                return scope[name]
            case terms.Number(value):
                return sort.number(value)
            case Call(name, arguments):
                return self._call(name, [self._node(a, types, scope) for a in arguments], sort)
            case terms.Lambda(variable, body):
                return self._lifted(None, [(variable, body)], sort, types, scope)
            case terms.Match(subject, branches):
                node = self._node(subject, types, scope)
                return self._lifted(node, branches, sort, types, scope)

    def _call(self, name: str, arguments: Sequence[Node], sort: Sort) -> Node:
        parameters = (*(argument.sort for argument in arguments),)
        if name in self._constructors or name in ("true", "false", "succ"):
            return self._symbol(name, Kind.CONSTRUCTOR, parameters, sort)(*arguments)
        make = self.built_in if name in BUILT_IN else self._function
        return make(name, parameters, sort)(*arguments)

    def _lifted(
        self,
        subject: Node | None,
        branches: Sequence[tuple[Term, Term]],
        sort: Sort,
        types: Types,
        scope: Scope,
    ) -> Node:
        """A symbol for a lambda or a match. Two that differ only in what they capture share it."""
        read, captured = [], dict[Node, None]()
        for pattern, body in branches:
            matched = {variable.name for variable in free_variables(pattern)}
            for variable in free_variables(body):
                if variable.name not in matched:
                    self._node(variable, types, scope)
            inner = dict(scope)
            read.append(
                (left := self._pattern(pattern, types, inner), self._node(body, types, inner))
            )
            bound = parts_of([left], Kind.HOLE)
            if subject and left.kind is Kind.HOLE and len(read) == 1:
                return replaced(read[0][1], {left: subject})
            captured |= dict.fromkeys(_captured(read[-1][1], bound, whole=subject is None))

        equations = []
        for left, right in read:
            holes = fresh_for([*captured, *parts_of([left], Kind.HOLE)], (), Kind.HOLE)
            outer, own = [holes[node] for node in captured], replaced(left, holes)
            patterns = (own, *outer) if subject else (*outer, own)
            equations.append((patterns, replaced(right, holes)))
        arguments = [subject, *captured] if subject else [*captured]
        key, kind = (sort, *equations), Kind.CASE if subject else Kind.CLOSURE
        if key not in self._symbols:
            number, parameters = len(self._symbols), (*(a.sort for a in arguments),)
            name = f"{kind.name.lower()}{number}"
            symbol = Symbol(name, kind, parameters, sort, number, equations=equations)
            symbol.level = max(_levels(symbol))
            self._symbols[key] = symbol
        return self._symbols[key](*arguments)


def term_of(node: Node, names: Mapping[Node, Term], spare: Sequence[str]) -> Term:
    """`names` has its variables. Those that it binds take the `spare` names."""
    if node in names:
        return names[node]
    head, arguments = node.head, [term_of(a, names, spare) for a in node.arguments]
    if node.kind is Kind.NUMBER:
        return terms.Number(head.index, head.sort.type)
    if node.kind not in (Kind.CLOSURE, Kind.CASE):
        return Call(head.name, (*arguments,), head.sort.type)

    is_case, branches = node.kind is Kind.CASE, []
    for patterns, body in head.equations:
        own, outer = (patterns[0], patterns[1:]) if is_case else (patterns[-1], patterns[:-1])
        inner = dict(zip(outer, arguments[is_case:], strict=True))
        bound = parts_of([own], Kind.HOLE)
        inner |= {h: terms.Variable(n, h.sort.type) for h, n in zip(bound, spare, strict=False)}
        rest = spare[len(bound) :]
        branches.append((term_of(own, inner, rest), term_of(body, inner, rest)))
    if is_case:
        return terms.Match(arguments[0], (*branches,))
    ((variable, result),) = branches
    assert isinstance(variable, terms.Variable)
    return terms.Lambda(variable, result)


def _levels(symbol: Symbol) -> list[int]:
    bodies = (body for _, body in symbol.equations)
    return [0, *(part.head.level for part in parts_of(bodies) if part.head is not symbol)]


def _captured(node: Node, bound: Sequence[Node], *, whole: bool) -> Iterator[Node]:
    """A match captures only variables, so that its branches are not run before it decides."""
    if not any(hole in node.parts for hole in bound):
        if not any(part.kind in (Kind.VARIABLE, Kind.HOLE) for part in node.parts):
            return
        if whole or not node.arguments:
            yield node
    if not whole or any(hole in node.parts for hole in bound):
        for argument in node.arguments:
            yield from _captured(argument, bound, whole=whole)


def _calls(term: Term) -> Iterator[Call]:
    if isinstance(term, Call):
        yield term
        for argument in term.arguments:
            yield from _calls(argument)


def _variables(types: Sequence[Type]) -> set[str]:
    return {name for type in types for name in names_in(type) if name.startswith("'")}


def _instance(type: Type, types: Types) -> Type:
    if not types or not type.arguments:
        return types.get(type.name, type)
    return Type(type.name, (*(_instance(argument, types) for argument in type.arguments),))


def _fitted(general: Sequence[Type], actual: Sequence[Type]) -> Types | None:
    types, pairs = Types(), [*zip(general, actual, strict=False)]
    while pairs:
        one, other = pairs.pop()
        if one.name.startswith("'"):
            if types.setdefault(one.name, other) != other:
                return None
        elif one.name != other.name:
            return None
        else:
            pairs += zip(one.arguments, other.arguments, strict=False)
    return types if len(general) == len(actual) else None
