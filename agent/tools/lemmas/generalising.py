"""Claims from a stuck goal: the goal itself, with all that does not matter taken out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, islice, permutations

from agent.tools.lemmas.nodes import (
    Binding,
    Clause,
    Kind,
    Node,
    Path,
    fresh_for,
    matches,
    occurrences,
    parts_of,
    replaced,
    replaced_at,
)
from agent.tools.lemmas.testing import Tester
from agent.tools.lemmas.theory import Theory

_LARGEST = 70
_MOST_FIRST_STEPS = 3
_MOST_SUBSETS = 40
_MOST_DENIED = 8


@dataclass(frozen=True)
class Generaliser:
    theory: Theory
    tester: Tester

    def claims(self, goal: Clause) -> Iterator[tuple[Clause, ...]]:
        """Each has passed its test, and each group closes the goal."""
        for start in self._starts(goal):
            if start.size > _LARGEST or not self.tester.passes(start):
                continue
            # A hypothesis that has been used as an equation would only be generalised to nonsense.
            rest = (
                *(p for p in start.premises if p.op != "=" or p.head is not start.conclusion.head),
            )
            if self.tester.passes(spent := Clause(rest, start.conclusion)):
                start = spent
            moved, *invariances = self._without_invariant_calls(start)
            if invariances and self.tester.passes(moved):
                yield from ((claim, *invariances) for claim in self._widest(moved))
            for step in [*islice(self._common(start), _MOST_FIRST_STEPS), start]:
                yield from ((claim,) for claim in self._widest(step))

    def _widest(self, claim: Clause) -> Iterator[Clause]:
        lean = self._fewer_premises(self._repeated(self._fewer_premises(claim), self._common))
        widest = self._fewer_premises(self._repeated(lean, self._apart))
        yield from self._ordered(widest)
        yield widest.renamed()
        yield lean.renamed()

    def _ordered(self, claim: Clause) -> Iterator[Clause]:
        """What holds of `n` and `n + 1` may hold of any `n < m`, as of two registers."""
        for part in parts_of([claim.conclusion], Kind.CONSTRUCTOR):
            if part.sort.is_number and (small := part.arguments[0]).kind is Kind.VARIABLE:
                premises, conclusion = claim.replaced({part: part.sort.fresh(claim.variables)})
                less = self.theory.make("<", small, part.sort.fresh(claim.variables))
                if small in conclusion.parts and self.tester.passes(
                    Clause((less, *premises), conclusion)
                ):
                    yield Clause((less, *premises), conclusion).renamed()

    def _without_invariant_calls(self, claim: Clause) -> list[Clause]:
        """`rev xs` can become a variable beside `length xs`, given that it keeps the length.

        The claim comes first, and then what is given.
        """
        given, make = list[Clause](), self.theory.make
        calls = [c for c in parts_of(claim.terms, Kind.FUNCTION) if c.size == 2]
        for call, measure in permutations(calls, 2):
            (variable,) = call.arguments
            if measure.arguments != call.arguments or call.sort is not variable.sort:
                continue
            invariance = Clause((), make("=", measure.head(call), measure))
            new, size = fresh_for([call, measure], claim.variables).values()
            is_all = variable not in claim.replaced({call: new, measure: size}).variables
            if is_all and variable in claim.variables and self.tester.passes(invariance):
                if measure in claim.conclusion.parts:
                    premises, conclusion = claim.replaced({call: new, measure: size})
                    claim = Clause((make("=", measure.head(new), size), *premises), conclusion)
                else:
                    claim = claim.replaced({call: new, measure: measure.head(new)})
                given.append(invariance.renamed())
        return [claim, *dict.fromkeys(given)]

    def _starts(self, goal: Clause) -> Iterator[Clause]:
        theory, conclusion = self.theory, goal.conclusion
        instances = (_instance(premise, goal) for premise in goal.premises)
        premises = [p for p in instances if not p.has_hole and p.op != "implies"]
        if conclusion is theory.false:
            denied = sorted(
                premises, key=lambda p: (not parts_of([p], Kind.FUNCTION), p.op != "not")
            )
            claims = (
                Clause((*(p for p in premises if p is not premise),), theory.negation(premise))
                for premise in denied[:_MOST_DENIED]
            )
            yield from islice(filter(self.tester.passes, claims), 2)
            return
        # Simplifying has used each hypothesis from left to right. The other way may be the one.
        conclusions = [conclusion]
        for premise in goal.premises:
            if premise.op == "=":
                conclusions += islice(_rewritten(conclusion, *reversed(premise.arguments)), 2)
        for whole in dict.fromkeys(conclusions):
            *_, core = (
                whole,
                *(c for c in self._cancelled(whole) if self.tester.passes(Clause((*premises,), c))),
            )
            yield Clause((*premises,), core)
            if core is not whole:
                yield Clause((*premises,), whole)
        # The case may be one that cannot arise, as by the totality of an order.
        if len(premises) > 1 and self.tester.is_vacuous(Clause((*premises,), conclusion)):
            yield from self._starts(Clause((*premises,), theory.false))

    def _cancelled(self, equation: Node) -> Iterator[Node]:
        """Where both sides are the same but for one argument, the equation of those."""
        while equation.op == "=" and equation.arguments[0].head is equation.arguments[1].head:
            pairs = zip(*(side.arguments for side in equation.arguments), strict=True)
            different = [(a, b) for a, b in pairs if a is not b]
            if len(different) != 1:
                return
            yield (equation := self.theory.make("=", *different[0]))

    def _fewer_premises(self, claim: Clause) -> Clause:
        if self.tester.passes(bare := Clause((), claim.conclusion)):
            return bare
        for premise in sorted(claim.premises, key=lambda premise: -premise.size):
            fewer = Clause((*(p for p in claim.premises if p is not premise),), claim.conclusion)
            claim = fewer if self.tester.passes(fewer) else claim
        return claim

    def _repeated(self, claim: Clause, step: Callable[[Clause], Iterator[Clause]]) -> Clause:
        while more := next(step(claim), None):
            claim = more
        return claim

    def _is_wider(self, general: Clause, claim: Clause) -> bool:
        """Not if a premise says what the new variable is."""
        return _solved(general) <= _solved(claim) and self.tester.passes(general)

    def _common(self, claim: Clause) -> Iterator[Clause]:
        """A variable for a subterm, wherever that stands."""
        parts = (p for p in parts_of(claim.terms) if p.kind is not Kind.VARIABLE)
        for part in sorted(parts, key=lambda part: (part.is_value, -part.size)):
            if part not in claim.terms and not (part.sort.is_bool and part.op):
                general = claim.replaced({part: part.sort.fresh(claim.variables)})
                if self._is_wider(general, claim):
                    yield general

    def _apart(self, claim: Clause) -> Iterator[Clause]:
        """A variable for only some of the places of a variable or a subterm."""
        whole = self.theory.implication(claim)
        places: dict[Node, list[Path]] = {}
        for path, part in occurrences(whole):
            places.setdefault(part, []).append(path)
        for part, paths in sorted(places.items(), key=lambda item: -item[0].size):
            most = len(paths) // 2 if part.kind is Kind.VARIABLE else len(paths) - 1
            subsets = (s for size in range(1, most + 1) for s in combinations(paths, size))
            for subset in islice(subsets, _MOST_SUBSETS):
                changed, variable = whole, part.sort.fresh(claim.variables)
                for path in subset:
                    changed = replaced_at(changed, path, variable)
                premises = []
                for _ in claim.premises:
                    premise, changed = changed.arguments
                    premises.append(premise)
                if self._is_wider(general := Clause((*premises,), changed), claim):
                    yield general


def _solved(claim: Clause) -> int:
    sides = (side for premise in claim.premises if premise.op == "=" for side in premise.arguments)
    return sum(side.kind is Kind.VARIABLE for side in sides)


def _instance(premise: Node, goal: Clause) -> Node:
    """Of a general premise, so that it shares as much with the goal as it can."""
    terms = parts_of(term for term in goal.terms if not term.has_hole)
    for part in sorted(premise.parts if premise.has_hole else (), key=lambda part: -part.size):
        for term in terms if part.has_hole and part.arguments else ():
            if matches(part, term, binding := Binding()):
                return _instance(replaced(premise, binding), goal)
    return premise


def _rewritten(term: Node, left: Node, right: Node) -> Iterator[Node]:
    for path, part in occurrences(term):
        fits = path and matches(left, part, binding := Binding())
        if fits and not (new := replaced(right, binding)).has_hole:
            yield replaced_at(term, path, new)
