"""What every prover's simplifier knows of logic, numbers and sets."""

from functools import reduce

from agent.provers.terms import NAT
from agent.tools.lemmas.nodes import Kind, Node, replaced
from agent.tools.lemmas.theory import Theory


def simpler(theory: Theory, node: Node) -> Node | None:
    """One step at the head of a built-in symbol whose arguments are simplified."""
    op, arguments, make = node.op, node.arguments, theory.make
    if op in ("not", "and", "or", "implies"):
        return _connective(theory, op, arguments[0], arguments[-1])
    if op == "=":
        return _equation(theory, *arguments)
    if op == "apply":
        function, point = arguments
        if function.kind is Kind.CLOSURE:
            ((patterns, body),) = function.head.equations
            return replaced(body, dict(zip(patterns, (*function.arguments, point), strict=True)))
        if function.op == "update":
            old, changed, value = function.arguments
            return make("if", make("=", point, changed), value, make("apply", old, point))
    elif op in ("member", "all_in", "exists_in", "union"):
        return _over_set(theory, node)
    elif len(arguments) == 2 and arguments[0].sort.is_number:
        return _arithmetic(theory, op, *arguments)
    return None


def _connective(theory: Theory, op: str, a: Node, b: Node) -> Node | None:
    true, false = theory.true, theory.false
    if op == "not":
        return {true: false, false: true}.get(a) or (a.arguments[0] if a.op == "not" else None)
    if op == "implies":
        if a is false or b in (true, a):
            return true
        return b if a is true else theory.negation(a) if b is false else None
    unit, zero = (true, false) if op == "and" else (false, true)
    return zero if zero in (a, b) else b if a in (unit, b) else a if b is unit else None


def _equation(theory: Theory, a: Node, b: Node) -> Node | None:
    if a is b:
        return theory.true
    if a.is_value and b.is_value:
        a, b = _as_successor(a), _as_successor(b)
        if a.head is not b.head:
            return theory.false
        fields = [theory.make("=", *pair) for pair in zip(a.arguments, b.arguments, strict=True)]
        return reduce(lambda rest, first: theory.make("and", first, rest), reversed(fields))
    for one, other in (a, b), (b, a):
        if one.is_value and one.sort.is_bool:
            return other if one is theory.true else theory.negation(other)
        if one.is_value and other in one.arguments:
            return theory.false
    return None


def _as_successor(node: Node) -> Node:
    if node.kind is Kind.NUMBER and node.sort.type == NAT and node.head.index:
        return node.sort.constructors[0](node.sort.number(node.head.index - 1))
    return node


def _arithmetic(theory: Theory, op: str, a: Node, b: Node) -> Node | None:
    sort, make = a.sort, theory.make
    zero, one, is_nat = sort.number(0), sort.number(1), sort.type == NAT
    if a.kind is b.kind is Kind.NUMBER:
        x, y = a.head.index, b.head.index
        if op in ("<", "<="):
            return theory.true if x < y + (op == "<=") else theory.false
        if op in ("+", "*", "-"):
            return sort.number(
                {"+": x + y, "*": x * y, "-": max(x - y, 0) if is_nat else x - y}[op]
            )
    if op in ("<", "<=") and (a is b or (is_nat and (a if op == "<=" else b) is zero)):
        return theory.true if op == "<=" else theory.false
    if op in ("min", "max") and is_nat and zero in (a, b):
        return zero if op == "min" else b if a is zero else a
    if op == "-" and (b in (zero, a) or (is_nat and a is zero)):
        return a if b is zero else zero
    if op == "-" and a is zero:
        return make("negate", b)
    if op == "^" and b is b.sort.number(0):
        return one
    if op == "^" and b.kind is Kind.CONSTRUCTOR:
        return make("*", a, theory.built_in("^", (sort, b.sort), sort)(a, b.arguments[0]))
    for left, right in (a, b), (b, a):
        if (op, left) in (("+", zero), ("*", one)):
            return right
        if op == "*" and left is zero:
            return zero
        if op == "+" and is_nat and (left is one or left.kind is Kind.CONSTRUCTOR):
            inner = _as_successor(left).arguments[0]
            return sort.constructors[0](make("+", *((inner, b) if left is a else (a, inner))))
        if op == "*" and left.kind is Kind.CONSTRUCTOR:
            inner = left.arguments[0]
            return make("+", right, make("*", *((inner, b) if left is a else (a, inner))))
    if op in ("-", "<", "<=", "min", "max") and is_nat:
        a, b = _as_successor(a), _as_successor(b)
        if a.kind is b.kind is Kind.CONSTRUCTOR:
            inner = make(op, a.arguments[0], b.arguments[0])
            return a.head(inner) if op in ("min", "max") else inner
        if op in ("<", "<=") and {a.kind, b.kind} == {Kind.CONSTRUCTOR, Kind.NUMBER}:
            return theory.true if a is zero else theory.false
    return None


def _over_set(theory: Theory, node: Node) -> Node | None:
    op, make = node.op, theory.make
    if op == "union":
        a, b = node.arguments
        for one, other in (a, b), (b, a):
            if one.op == "empty":
                return other
            if one.op == "insert":
                sides = (one.arguments[1], b) if one is a else (a, one.arguments[1])
                return one.head(one.arguments[0], node.head(*sides))
        return None

    elements, other = reversed(node.arguments) if op == "member" else node.arguments
    joined = "and" if op == "all_in" else "or"

    def over(part: Node) -> Node:
        return node.head(other, part) if op == "member" else node.head(part, other)

    match elements.op, elements.arguments:
        case "empty", _:
            return theory.true if op == "all_in" else theory.false
        case "insert", (first, rest):
            return make(joined, make("=" if op == "member" else "apply", other, first), over(rest))
        case "union", (left, right):
            return make(joined, over(left), over(right))
        case "inter", (left, right) if op == "member":
            return make("and", over(left), over(right))
        case "minus", (left, right) if op == "member":
            return make("and", over(left), make("not", over(right)))
    return None
