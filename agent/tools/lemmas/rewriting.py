"""A simplifier that rewrites as the provers' own do, to foretell where those get stuck."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from agent.tools.lemmas.effort import Meter
from agent.tools.lemmas.laws import simpler
from agent.tools.lemmas.nodes import (
    Binding,
    Kind,
    Node,
    Symbol,
    has_instance,
    matches,
    order,
    parts_of,
    replaced,
)
from agent.tools.lemmas.theory import Theory

_MOST_STEPS = 400
_LARGEST_TERM = 250
_DEEPEST_CONDITION = 2


class Loops(Exception):
    """These rules rewrite for ever, or as good as."""


class Rule(NamedTuple):
    conditions: tuple[Node, ...]
    left: Node
    right: Node
    permutes: bool
    """It is used only where it makes a term smaller in `order`."""


def _rules_of(theory: Theory, fact: Node, conditions: tuple[Node, ...] = ()) -> Iterator[Rule]:
    left, right = fact, theory.true
    match fact.op, fact.arguments:
        case "implies", (condition, rest):
            yield from _rules_of(theory, rest, (*conditions, condition))
            return
        case "and", parts:
            for part in parts:
                yield from _rules_of(theory, part, conditions)
            return
        case "not", (left,):
            right = theory.false
            if left.op == "=" and not left.has_hole:
                yield Rule(conditions, left.head(*reversed(left.arguments)), right, permutes=False)
        case "=", (a, b):
            if matches(a, b, {}) and matches(b, a, {}):
                yield Rule(conditions, a, b, permutes=True)
                return
            for one, other in (a, b), (b, a):
                is_constant = one.is_value and not one.arguments
                if not is_constant and _is_rule(conditions, one, other):
                    left, right = one, other
                    break
    if _is_rule(conditions, left, right):
        yield Rule(conditions, left, right, permutes=False)


def _is_rule(conditions: Sequence[Node], left: Node, right: Node) -> bool:
    if left.kind is Kind.HOLE or any(has_instance(term, left) for term in (right, *conditions)):
        return False
    return all(hole in left.parts for hole in parts_of([right, *conditions], Kind.HOLE))


class Definitions:
    """Reads equations as rules, unfolds calls, and says what blocks one."""

    def __init__(self, theory: Theory) -> None:
        self.rules_of = cache(lambda fact: [*_rules_of(theory, fact)])
        """None for a part of a fact that cannot be used from left to right."""
        self.unfolded, self.waits = cache(self.unfolding), cache(self._waits)

    @staticmethod
    def _waits(symbol: Symbol) -> bool:
        """It recurs with no pattern to stop it, and so unfolds only once its test is decided."""
        if symbol.kind is not Kind.FUNCTION or len(symbol.equations) != 1:
            return False
        ((patterns, body),) = symbol.equations
        tests = body.op == "if" or body.kind is Kind.CASE
        return tests and recurs(symbol) and not any(pattern.is_value for pattern in patterns)

    @staticmethod
    def unfolding(call: Node) -> tuple[Node | None, tuple[Node, ...]]:
        """Its body, or the terms whose constructors would decide which equation fits."""
        undecided: list[tuple[Node, ...]] = []
        blockers: list[Node] = []
        for patterns, body in call.head.equations:
            binding, found = Binding(), list[Node]()
            if not _may_fit(patterns, call.arguments, binding, found):
                continue
            if not found and not any(_overlap(patterns, earlier) for earlier in undecided):
                return replaced(body, binding), ()
            undecided.append(patterns)
            blockers += found
        return None, (*dict.fromkeys(blockers),)

    def blockers(self, terms: Iterable[Node]) -> list[Node]:
        calls = parts_of(terms, Kind.FUNCTION)
        return [*{b: None for call in calls for b in self.unfolded(call)[1] if not b.has_hole}]


def _may_fit(
    patterns: Sequence[Node], nodes: Sequence[Node], binding: Binding, blockers: list[Node]
) -> bool:
    for pattern, node in zip(patterns, nodes, strict=True):
        if pattern.kind is Kind.HOLE:
            binding[pattern] = node
        elif not node.is_value:
            blockers.append(node)
        elif pattern.head is node.head:
            if not _may_fit(pattern.arguments, node.arguments, binding, blockers):
                return False
        elif not matches(pattern, node, binding):
            return False
    return True


def _overlap(some: Sequence[Node], others: Sequence[Node]) -> bool:
    return all(
        Kind.HOLE in (a.kind, b.kind) or (a.head is b.head and _overlap(a.arguments, b.arguments))
        for a, b in zip(some, others, strict=True)
    )


class Rewriter:
    def __init__(self, theory: Theory, definitions: Definitions, meter: Meter) -> None:
        self.theory, self.definitions, self.meter = theory, definitions, meter
        self._rules: dict[Symbol, tuple[Rule, ...]] = {}
        self._normal: dict[Node, Node] = {}
        self._steps = self._depth = 0
        self._conditional: set[Symbol] = set()
        self._parent: Rewriter | None = None
        self._own: Sequence[Rule] = ()

    def knowing(self, rules: Iterable[Rule]) -> "Rewriter":
        """The new rules go first."""
        other = Rewriter(self.theory, self.definitions, self.meter)
        other._rules, other._conditional = dict(self._rules), {*self._conditional}
        for rule in rules:
            if rule.conditions:
                other._conditional.add(rule.left.head)
            other._rules[rule.left.head] = (rule, *other._rules.get(rule.left.head, ()))
        return other

    def assuming(self, rules: Sequence[Rule]) -> "Rewriter":
        """For a goal's premises. Where they do not apply, it has this one's results."""
        other = self.knowing(rules)
        other._parent, other._own = self, rules
        return other

    def _is_touched(self, node: Node) -> bool:
        parts = node.parts
        for rule in self._own:
            if has_instance(node, rule.left) if rule.left.has_hole else rule.left in parts:
                return True
        return any(p.head in self._conditional or self.definitions.waits(p.head) for p in parts)

    def normal(self, node: Node) -> Node:
        """Raises `Loops`."""
        if self._parent and not self._is_touched(node):
            node = self._parent.normal(node)
            if not self._is_touched(node):
                return node
        self._steps = self._depth = 0
        try:
            return self._rewritten(node)
        except RecursionError:
            raise Loops from None

    def _rewritten(self, node: Node) -> Node:
        if known := self._normal.get(node):
            return known
        self.meter.spend(4)
        arguments = node.arguments
        if node.op == "if" or node.kind is Kind.CASE:
            # The branches wait, or a recursive call in one would unfold for ever.
            result = node.head(self._rewritten(arguments[0]), *arguments[1:])
        else:
            result = node.head(*[self._rewritten(a) for a in arguments]) if arguments else node
        if step := self._step(result):
            self._steps += 1
            if self._steps > _MOST_STEPS or step.size > _LARGEST_TERM:
                raise Loops
            result = self._rewritten(step)
        if not self._depth:
            self._normal[node] = self._normal[result] = result
        return result

    def _step(self, node: Node) -> Node | None:
        kind, theory = node.kind, self.theory
        if node.op == "if":
            condition, yes, no = node.arguments
            return yes if condition is theory.true else no if condition is theory.false else None
        if kind is Kind.BUILT_IN and (result := simpler(theory, node)):
            return result
        if kind is Kind.CONSTRUCTOR and node.sort.is_number:
            (inner,) = node.arguments
            if inner.kind is Kind.NUMBER:
                return node.sort.number(inner.head.index + 1)
        defined = kind is Kind.FUNCTION or kind is Kind.CASE
        body = self.definitions.unfolded(node)[0] if defined else None
        if body and self.definitions.waits(node.head):
            body = body if self._rewritten(body.arguments[0]).is_value else None
        if body and len(node.head.equations) > 1:
            return body
        for conditions, left, right, permutes in self._rules.get(node.head, ()):
            self.meter.spend(1)
            if matches(left, node, binding := Binding()):
                result = replaced(right, binding)
                if permutes and order(result) >= order(node):
                    continue
                if all(self._holds(replaced(condition, binding)) for condition in conditions):
                    return result
        return body

    def _holds(self, condition: Node) -> bool:
        if self._depth >= _DEEPEST_CONDITION:
            return False
        self._depth += 1
        holds = self._rewritten(condition) is self.theory.true
        self._depth -= 1
        return holds


def called_by(symbol: Symbol) -> Iterator[Symbol]:
    """Directly, or in its matches and lambdas."""
    for part in parts_of(body for _, body in symbol.equations):
        yield part.head
        if part.kind in (Kind.CASE, Kind.CLOSURE):
            yield from called_by(part.head)


def reached_by(symbol: Symbol) -> list[Symbol]:
    """Itself, and what it calls at any remove."""
    reached = [symbol]
    for caller in reached:
        reached += (called for called in dict.fromkeys(called_by(caller)) if called not in reached)
    return reached


def recurs(symbol: Symbol) -> bool:
    return symbol in called_by(symbol)
