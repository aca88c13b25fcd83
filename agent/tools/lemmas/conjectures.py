"""All the claims that might help a stuck goal. Each has passed its test."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import cache

from agent.tools.lemmas import shapes
from agent.tools.lemmas.accumulators import from_any_start
from agent.tools.lemmas.enumerating import Enumerator, operations_of
from agent.tools.lemmas.generalising import Generaliser
from agent.tools.lemmas.nodes import Clause, Kind, Node, Symbol, has_instance, is_above, parts_of
from agent.tools.lemmas.rewriting import Rewriter
from agent.tools.lemmas.testing import Tester


class Origin(StrEnum):
    STUCK_GOAL = "the stuck goal"
    ACCUMULATOR = "an accumulator"
    ENUMERATION = "enumeration"
    SHAPE = "a recurring shape"
    EARLIER_THEOREM = "an earlier theorem"


Conjecture = tuple[Origin, tuple[Clause, ...]]
"""Claims that are of use only together."""


class Conjecturer:
    def __init__(self, rewriter: Rewriter, tester: Tester) -> None:
        self._theory, self._tester = rewriter.theory, tester
        self._operations = operations_of(rewriter)
        self._generaliser = Generaliser(self._theory, tester)
        self._enumerator = Enumerator(rewriter, tester)
        self._general = cache(lambda goal: [*dict.fromkeys(self._generalised(goal))])
        self._patterns = cache(self._enumerator.patterns)

    def generalisations(self, goal: Clause) -> list[Conjecture]:
        return self._general(goal.renamed())

    def about(self, goal: Clause, is_barred: Callable[[Clause], bool]) -> Iterator[Conjecture]:
        """Of the functions in a goal. These take longer to find."""
        goal = goal.renamed()
        reducible: list[Node] = []
        present = {part.head for part in parts_of([*goal.terms, *self._theory.goal.terms])}
        for pattern, conditions in self._patterns(goal):
            # An equation for it would follow from that of its part.
            if any(has_instance(pattern, smaller) for smaller in reducible):
                continue
            claims = self._enumerator.equations(pattern)
            if not claims:
                claims = [c for p in conditions for c in self._enumerator.equations(pattern, p)]
            for claim in claims:
                if not _stays_within(claim, pattern, present):
                    continue
                yield Origin.ENUMERATION, (claim,)
                if _shortens(claim) and not is_barred(claim):
                    reducible.append(Clause((), pattern).renamed(Kind.HOLE).conclusion)

        predicates = [s for s in self._operations if s.kind is Kind.FUNCTION and s.sort.is_bool]
        for f in dict.fromkeys(call.head for call in parts_of(goal.terms, Kind.FUNCTION)):
            laws = shapes.commutative_laws(self._theory, f) if shapes.is_operator(f) else ()
            if laws and all(map(self._tester.passes, laws)):
                yield Origin.SHAPE, laws
            for claim in filter(
                self._tester.passes, shapes.invariants(self._theory, f, predicates)
            ):
                yield Origin.SHAPE, (claim,)
                break

    def definitions(self) -> Iterator[Clause]:
        """Where one of the user's functions is a connective or equality under another name."""
        for f in self._operations:
            if f.source and len(f.equations) > 1 and f.sort.is_bool:
                yield from filter(self._tester.passes, shapes.logical(self._theory, f))

    def recurring(self) -> Iterator[Clause]:
        """For the user's functions, those that others are made of first."""
        functions = [s for s in self._operations if s.source and not s.source.library]
        operators = [*filter(shapes.is_operator, self._operations)]
        for f in sorted(functions, key=lambda symbol: symbol.level):
            for left in shapes.left_sides(f, [g for g in operators if g.level <= f.level]):
                for claim in self._enumerator.equations(left)[:1]:
                    if claim.conclusion.op != "=" or is_above(*claim.conclusion.arguments):
                        yield claim
            if shapes.is_operator(f):
                yield from filter(self._tester.passes, shapes.commutative_laws(self._theory, f))

    def _generalised(self, goal: Clause) -> Iterator[Conjecture]:
        for claim in from_any_start(self._theory, self._tester, goal, self._operations):
            yield Origin.ACCUMULATOR, (claim,)
        for claim, *others in self._generaliser.claims(goal):
            yield Origin.STUCK_GOAL, (_oriented(claim), *others)


def _is_own(symbol: Symbol) -> bool:
    return symbol.kind is Kind.FUNCTION and not (symbol.source and symbol.source.library)


def _stays_within(claim: Clause, pattern: Node, present: set[Symbol]) -> bool:
    """It does not explain the library by the user's functions, or bring in a harder one."""
    old = [part.head for part in pattern.parts if _is_own(part.head)]
    new = [part.head for part in claim.conclusion.parts if _is_own(part.head)]
    level, sides = max((symbol.level for symbol in old), default=0), claim.conclusion.arguments
    grows = claim.conclusion.op == "=" and sides[1].size > pattern.size + _is_own(pattern.head)
    if grows and not (is_above(*sides) or shapes.is_over_operator(pattern)):
        return False
    return all(symbol.level <= level or (old and symbol in present) for symbol in new)


def _shortens(claim: Clause) -> bool:
    if claim.premises or claim.conclusion.op != "=":
        return not claim.premises
    left, right = claim.conclusion.arguments
    return right.size <= left.size and is_above(left, right)


def _oriented(claim: Clause) -> Clause:
    if claim.conclusion.op == "=":
        left, right = claim.conclusion.arguments
        if is_above(right, left) or (not is_above(left, right) and right.size > left.size):
            return claim.flipped()
    return claim
