"""Claims about a call that starts from a constant: the same, from any start."""

from collections.abc import Iterator, Sequence

from agent.tools.lemmas.nodes import Clause, Kind, Node, Symbol, occurrences, replaced_at
from agent.tools.lemmas.testing import Tester
from agent.tools.lemmas.theory import Theory

_LARGEST = 35
_MOST_INVARIANTS = 3


def from_any_start(
    theory: Theory, tester: Tester, goal: Clause, operations: Sequence[Symbol]
) -> Iterator[Clause]:
    """The other side of an equation takes the start in, or the start has to meet an invariant."""
    conclusion, pair = goal.conclusion, (theory.bool, theory.bool)
    if conclusion.size > _LARGEST or conclusion is theory.false:
        return
    known = [
        premise for premise in goal.premises if not premise.has_hole and premise.op != "implies"
    ]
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
