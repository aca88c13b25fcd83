"""The inductions that are worth trying on a claim, each with its cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

from agent.tools.lemmas.nodes import Clause, Kind, Node, Symbol, fresh_for, parts_of, replaced
from agent.tools.lemmas.rewriting import Definitions, Loops, Rewriter, called_by, recurs
from agent.tools.lemmas.theory import Theory

Row = tuple[Node, ...]
"""A term for each variable of an induction."""
_MOST = 8


@dataclass(frozen=True)
class Scheme:
    """With no variables, it is a proof without induction."""

    variables: Row = ()
    rule: Symbol | None = None
    arbitrary: Row = ()

    @property
    def has_hypotheses(self) -> bool:
        if self.rule or not self.variables:
            return self.rule is not None and recurs(self.rule)
        sort = self.variables[0].sort
        return any(sort in constructor.parameters for constructor in sort.constructors)

    def cases(self, claim: Clause, theory: Theory) -> list[tuple[Row, Clause]]:
        """The new variables and the goal of each."""
        if not self.variables:
            return [((), claim)]
        cases = []
        for patterns, hypotheses in self._steps(theory):
            own = fresh_for(parts_of(patterns, Kind.HOLE), claim.variables)
            premises = []
            for conditions, row in hypotheses:
                holes = fresh_for(self.arbitrary, parts_of([*conditions, *row]), Kind.HOLE)
                smaller = dict(zip(self.variables, (replaced(t, own) for t in row), strict=True))
                instance = claim.replaced(holes | smaller)
                guards = (*(replaced(condition, own) for condition in conditions),)
                whole = Clause(guards + instance.premises, instance.conclusion)
                premises.append(theory.implication(whole))
            values = [replaced(pattern, own) for pattern in patterns]
            if self.rule and not Definitions.unfolding(call := self.rule(*values))[0]:
                # The case says that no earlier equation fits.
                body = next(right for left, right in self.rule.equations if left == patterns)
                premises.append(theory.make("=", call, replaced(body, own)))
            goal = claim.replaced(dict(zip(self.variables, values, strict=True)))
            cases.append(((*own.values(),), Clause((*goal.premises, *premises), goal.conclusion)))
        return cases

    def _steps(self, theory: Theory) -> Iterator[tuple[Row, list[tuple[Row, Row]]]]:
        if self.rule:
            for patterns, body in self.rule.equations:
                calls = _recursive_calls(theory, self.rule, body, (), parts_of(patterns))
                yield patterns, [*dict.fromkeys(calls)]
        else:
            sort = self.variables[0].sort
            for case in sort.cases:
                yield (case,), [((), (field,)) for field in case.arguments if field.sort is sort]


def _recursive_calls(
    theory: Theory, function: Symbol, node: Node, conditions: Row, used: Sequence[Node]
) -> Iterator[tuple[Row, Row]]:
    """The arguments of each, with the conditions under which it is reached."""
    branches = [(conditions, argument) for argument in node.arguments]
    if node.head is function:
        yield conditions, node.arguments
    elif node.op == "if":
        test, yes, no = node.arguments
        branches[1:] = [((*conditions, test), yes), ((*conditions, theory.negation(test)), no)]
    elif node.kind is Kind.CASE:
        subject, *captured = node.arguments
        for (pattern, *holes), body in node.head.equations:
            binding = fresh_for(parts_of([pattern], Kind.HOLE), used, Kind.HOLE)
            used = [*used, *binding.values()]
            fits = theory.make("=", subject, replaced(pattern, binding))
            binding |= dict(zip(holes, captured, strict=True))
            branches.append(((*conditions, fits), replaced(body, binding)))
    for inner, branch in branches:
        yield from _recursive_calls(theory, function, branch, inner, used)


def schemes(claim: Clause, rewriter: Rewriter) -> list[Scheme]:
    """On the variables that block a definition: plain ones first, and then by functions' rules."""
    variables, terms = claim.variables, [*claim.terms]
    try:
        terms += map(rewriter.normal, claim.terms)
    except Loops:
        return []
    calls = [call for call in parts_of(terms) if call.kind in (Kind.FUNCTION, Kind.CASE)]
    blocking = [b for call in calls for b in rewriter.definitions.unfolded(call)[1]]
    blocking += [part.arguments[1] for part in parts_of(terms) if part.op == "^"]
    chosen = [v for v in variables if v in blocking and v.sort.cases and not v.sort.is_bool]
    chosen.sort(key=blocking.count, reverse=True)
    rows: list[tuple[Row, Symbol | None]] = [((variable,), None) for variable in chosen]

    def has_rule(symbol: Symbol) -> bool:
        return bool(symbol.source and symbol.source.has_rule) and not _is_primitive(symbol)

    for call in calls:
        distinct = {a for a in call.arguments if a.kind is Kind.VARIABLE}
        if has_rule(call.head) and len(distinct) == len(call.arguments):
            rows.append((call.arguments, call.head))
    heads = {h: None for call in calls for h in (call.head, *called_by(call.head))}
    for symbol in filter(has_rule, heads):
        if len(symbol.parameters) <= 2 and recurs(symbol):
            for row in permutations(chosen, len(symbol.parameters)):
                if (*(variable.sort for variable in row),) == symbol.parameters:
                    rows.append((row, symbol))
    return [
        Scheme(row, rule, (*(v for v in variables if v not in row),))
        for row, rule in [*dict.fromkeys(rows)][:_MOST]
    ]


def _is_primitive(function: Symbol) -> bool:
    """Its rule says no more than that of the datatype on which it recurs."""
    equations = function.equations
    matched = {i for patterns, _ in equations for i, p in enumerate(patterns) if p.is_value}
    if len(matched) != 1:
        return not matched and not recurs(function)
    (index,) = matched
    for patterns, body in equations:
        fields = patterns[index].arguments
        calls = (part for part in body.parts if part.head is function)
        if any(f.is_value for f in fields) or any(c.arguments[index] not in fields for c in calls):
            return False
    return True
