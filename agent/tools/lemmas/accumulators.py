"""Claims about a call that starts from a constant: the same, from any start."""

from collections.abc import Iterator, Sequence
from itertools import product

from agent.tools.lemmas.nodes import (
    Binding,
    Clause,
    Kind,
    Node,
    Symbol,
    fresh_for,
    matches,
    occurrences,
    parts_of,
    replaced,
    replaced_at,
)
from agent.tools.lemmas.shapes import is_operator
from agent.tools.lemmas.testing import Tester
from agent.tools.lemmas.theory import Theory

_LARGEST = 35
_MOST_INVARIANTS = 3


def from_any_start(
    theory: Theory, tester: Tester, goal: Clause, operations: Sequence[Symbol]
) -> Iterator[Clause]:
    """At most one claim of each kind, or for each constant. Each has passed its test."""
    if goal.conclusion.size > _LARGEST or goal.conclusion is theory.false:
        return
    known = (*(p for p in goal.premises if not p.has_hole and p.op != "implies"),)
    # In a case of an induction, these would only say the hypothesis again.
    if known == goal.premises:
        for candidates in _continued(goal, operations), _from_any_state(goal, operations):
            if claim := next(filter(tester.passes, candidates), None):
                yield claim.renamed()
    yield from _from_one_start(theory, tester, goal, known, operations)


def _from_one_start(
    theory: Theory,
    tester: Tester,
    goal: Clause,
    known: Sequence[Node],
    operations: Sequence[Symbol],
) -> Iterator[Clause]:
    """The other side of an equation takes the start in, or the start has to meet an invariant."""
    conclusion, pair = goal.conclusion, (theory.bool, theory.bool)
    operations = [
        *operations,
        *(theory.built_in(op, pair, theory.bool) for op in ("or", "and", "=")),
    ]
    sides = conclusion.arguments if conclusion.op == "=" else (conclusion,)
    for left, right in zip(sides, reversed(sides), strict=True):
        for path, call in occurrences(left):
            for index, start in enumerate(call.arguments if call.kind is Kind.FUNCTION else ()):
                if not start.is_value:
                    continue
                variable = start.sort.fresh(goal.variables)
                general = replaced_at(left, (*path, index), variable)
                unary = [f(variable) for f in operations if f.parameters == (variable.sort,)]
                # What is said of the result may have to be said of the start.
                same = [replaced_at(left, path, variable)] if call.sort is start.sort else []
                invariants = [p for p in (*same, *unary) if p.sort.is_bool and p.arguments]
                conclusions = [general]
                if len(sides) == 2:
                    others = _taking_in(right, variable, [variable, *same, *unary], operations)
                    conclusions = [conclusion.head(general, other) for other in others]
                claims = (
                    Clause((*premises, *invariant), new)
                    for invariant in ((), *zip(invariants[:_MOST_INVARIANTS]))
                    for premises in dict.fromkeys([(), (*known,)])
                    for new in conclusions
                )
                if claim := next(filter(tester.passes, claims), None):
                    yield claim.renamed()


def _is_constant(term: Node) -> bool:
    return all(part.is_value for part in term.parts)


def _continued(goal: Clause, operations: Sequence[Symbol]) -> Iterator[Clause]:
    """With more code to run: `exec (compile e @ p) stack = exec p (eval e # stack)`.

    A machine that may fail has no plain lemma about appended code. Its equation for no code says
    in which state it gives the goal's result, and from there it goes on.
    """
    sides = goal.conclusion.arguments if goal.conclusion.op == "=" else ()
    for call, result in zip(sides, reversed(sides), strict=True):
        for patterns, body in call.head.equations if call.kind is Kind.FUNCTION else ():
            fixed = [index for index, p in enumerate(patterns) if p.kind is not Kind.HOLE]
            if (
                len(fixed) != 1
                or body.kind is Kind.HOLE
                or not matches(body, result, end := Binding())
            ):
                continue
            code = call.arguments[fixed[0]]
            if code.kind is not Kind.FUNCTION or not _is_constant(patterns[fixed[0]]):
                continue
            rest = code.sort.fresh(goal.variables)
            state = (end.get(p, a) for p, a in zip(patterns, call.arguments, strict=True))
            after = replaced_at(call.head(*state), (*fixed,), rest)
            starts = fresh_for(filter(_is_constant, call.arguments), [*goal.variables, rest])
            for join in (f for f in operations if is_operator(f) and f.sort is code.sort):
                before = replaced_at(call, (*fixed,), join(code, rest))
                yield Clause(goal.premises, goal.conclusion.head(before, after)).replaced(starts)


def _from_any_state(goal: Clause, operations: Sequence[Symbol]) -> Iterator[Clause]:
    """For all the constants of a call, wherever the call stands.

    The state has the goal's own property, or a bound makes room for a measure of the state.
    """
    premises, conclusion = goal
    for call in parts_of([conclusion], Kind.FUNCTION):
        states, general = list[Node](), call
        for index, argument in enumerate(call.arguments):
            if _is_constant(argument):
                states.append(argument.sort.fresh([*goal.variables, *states]))
                general = replaced_at(general, (index,), states[-1])
        wider = replaced(conclusion, {call: general})
        is_repeated = sum(part is call for _, part in occurrences(conclusion)) > 1
        for state in states:
            if is_repeated and state.sort is call.sort:
                yield Clause((*premises, replaced(conclusion, {call: state})), wider)
        if states and wider.op == "<=":
            yield Clause(premises, wider)
            small, large = wider.arguments
            measures = [f(s) for s in states for f in operations if f.parameters == (s.sort,)]
            extras = [extra for extra in (*states, *measures) if extra.sort is large.sort]
            plus = [f for f in operations if f.name == "+" and f.sort is large.sort]
            for add, extra in product(plus, extras):
                for room in extra, add(extra, extra):
                    yield Clause(premises, wider.head(small, add(large, room)))


def _taking_in(
    term: Node, variable: Node, extras: Sequence[Node], operations: Sequence[Symbol]
) -> Iterator[Node]:
    for path, part in occurrences(term):
        if part.is_value and part.sort is variable.sort:
            yield replaced_at(term, path, variable)
    for path, part in occurrences(term):
        for extra in dict.fromkeys(extras):
            for operation in operations:
                for pair in (part, extra), (extra, part):
                    sorts = (pair[0].sort, pair[1].sort)
                    if operation.sort is part.sort and operation.parameters == sorts:
                        yield replaced_at(term, path, operation(*pair))
