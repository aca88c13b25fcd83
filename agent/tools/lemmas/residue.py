"""What automation leaves of a goal: it simplifies, splits conditionals and decides arithmetic."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from agent.provers.terms import SET
from agent.tools.lemmas.nodes import (
    Binding,
    Clause,
    Kind,
    Node,
    fresh_for,
    has_instance,
    matches,
    order,
    parts_of,
    replaced,
)
from agent.tools.lemmas.rewriting import Loops, Rewriter, Rule
from agent.tools.lemmas.testing import Tester

_MOST_GOALS = 120
_MOST_PREMISES = 120
_MOST_INSTANCES = 10
_MOST_IMPLICATIONS = 4


def by_cases(goal: Clause, term: Node, rewriter: Rewriter) -> list[Clause]:
    """The goal, for each constructor that a term may have."""
    goals = []
    for case in term.sort.cases:
        value = replaced(case, fresh_for(case.arguments, [*goal.variables, *term.parts]))
        equation = rewriter.theory.make("=", term, value)
        goals.append(Clause((equation, *goal.premises), goal.conclusion))
    return goals


@dataclass
class Automation:
    """For one goal. If it `searches`, equations are used in whichever way shortens a term."""

    rewriter: Rewriter
    tester: Tester
    searches: bool = False
    _goals: int = 0

    def residue(self, goal: Clause) -> Iterator[Clause]:
        """Raises `Loops`."""
        self._goals += 1
        self.rewriter.meter.spend(30 + goal.size)
        if self._goals > _MOST_GOALS:
            raise Loops
        if not (digested := self._digested(goal)):
            return
        (premises, conclusion), rewriter = digested
        conclusion = rewriter.normal(conclusion)
        if conclusion is not rewriter.theory.true:
            goal = Clause(premises, conclusion)
            if not (parts := self._split(goal)) and not self._is_logic(goal):
                yield from () if (parts := self._both_ways(goal)) else [goal]
            for part in parts:
                yield from self.residue(part)

    def _both_ways(self, goal: Clause) -> Sequence[Clause]:
        sides = goal.conclusion.arguments
        if goal.conclusion.op == "=" and any(s.op in ("and", "or", "all", "exists") for s in sides):
            return [Clause((*goal.premises, a), b) for a, b in (sides, reversed(sides))]
        return ()

    def _digested(self, goal: Clause) -> tuple[Clause, Rewriter] | None:
        """With each premise simplified by the others. None if they contradict each other."""
        theory, conclusion = self.rewriter.theory, goal.conclusion
        todo, done, rewriter = [*goal.premises], dict[Node, list[Rule]](), self.rewriter
        for _ in range(_MOST_PREMISES):
            if not todo:
                return Clause((*done,), conclusion), rewriter
            premise = rewriter.normal(todo.pop(0))
            if premise is theory.false:
                return None
            if premise is theory.true or premise in done:
                continue
            if parts := self._parts(premise, [conclusion, *todo, *done]):
                todo[:0] = parts
            elif binding := _solved(premise):
                todo = [replaced(other, binding) for other in (*done, *todo)]
                conclusion, done, rewriter = replaced(conclusion, binding), {}, self.rewriter
            else:
                if self.searches and premise.op == "=" and not premise.arguments[1].is_value:
                    premise = premise.head(*sorted(premise.arguments, key=_weight, reverse=True))
                rules = self.rewriter.definitions.rules_of(premise)
                for other in [*done]:
                    if any(not r.conditions and has_instance(other, r.left) for r in rules):
                        del done[other]
                        todo.append(other)
                done[premise] = rules
                rewriter = self.rewriter.assuming([r for each in done.values() for r in each])
        raise Loops

    def _parts(self, premise: Node, others: Sequence[Node]) -> Sequence[Node]:
        theory = self.rewriter.theory
        is_denied = premise.op == "not"
        inner = premise.arguments[0] if is_denied else premise
        match is_denied, inner.op, inner.arguments:
            case False, "and", parts:
                return parts
            case True, "or", parts:
                return [theory.negation(part) for part in parts]
            case True, "implies", (condition, result):
                return [condition, theory.negation(result)]
            case _, "all" | "exists", (body,) if not inner.has_hole or inner.op == "all":
                kind = Kind.HOLE if (inner.op == "all") != is_denied else Kind.VARIABLE
                point = body.sort.arguments[0].fresh(parts_of([premise, *others]), kind)
                instance = theory.make("apply", body, point)
                return [theory.negation(instance) if is_denied else instance]
        return ()

    def _split(self, goal: Clause) -> Sequence[Clause]:
        (premises, conclusion), theory = goal, self.rewriter.theory
        match conclusion.op, conclusion.arguments:
            case "and", parts:
                return [Clause(premises, part) for part in parts]
            case "implies", (condition, result):
                return [Clause((*premises, condition), result)]
            case "or", (one, other):
                return [Clause((*premises, theory.negation(one)), other)]
            case "not", (inner,):
                return [Clause((*premises, inner), theory.false)]
            case "all", (body,):
                point = body.sort.arguments[0].fresh(goal.variables)
                return [Clause(premises, theory.make("apply", body, point))]

        for part in parts_of(goal.terms):
            if _branches(part) and not part.arguments[0].has_hole:
                subject, *branches = part.arguments
                if part.kind is Kind.CASE:
                    blockers = self.rewriter.definitions.unfolded(part)[1]
                    if blockers and blockers[0].sort.cases and not _branches(blockers[0]):
                        return by_cases(goal, blockers[0], self.rewriter)
                    continue
                conditions = subject, theory.negation(subject)
                return [
                    Clause((*premises, condition), conclusion).replaced({part: branch})
                    for condition, branch in zip(conditions, branches, strict=True)
                ]
        for premise in premises:
            if ways := self._alternatives(premise):
                rest = [other for other in premises if other is not premise]
                return [Clause((*rest, way), conclusion) for way in ways]
        return ()

    def _alternatives(self, premise: Node) -> Sequence[Node]:
        negation = self.rewriter.theory.negation
        match premise.has_hole, premise.op, premise.arguments:
            case False, "or", parts:
                return parts
            case False, "not", (inner,) if inner.op == "and":
                return [negation(part) for part in inner.arguments]
            case False, "implies", (condition, result) if self.searches:
                return [negation(condition), result]
        return ()

    def _is_logic(self, goal: Clause) -> bool:
        """Such a goal is left to the prover's arithmetic and logic, if it passes the tests."""
        premises = (*(p for p in goal.premises if not p.has_hole and _is_decidable(p)),)
        conclusion = goal.conclusion
        if _is_comprehension(conclusion) and self.tester.passes(Clause((), conclusion)):
            return True
        if not any(map(_needs_deciding, parts_of([conclusion, *premises]))):
            return False
        self.rewriter.meter.spend(4 * goal.size)
        return self.tester.is_logic(Clause(premises, conclusion))


def _branches(node: Node) -> bool:
    return node.op == "if" or node.kind is Kind.CASE


def _weight(node: Node) -> tuple[object, ...]:
    return not node.is_value, *order(node)


def _solved(premise: Node) -> Binding:
    if premise.op == "=" and not premise.has_hole:
        for one, other in premise.arguments, reversed(premise.arguments):
            if one.kind is Kind.VARIABLE and one not in other.parts:
                return {one: other}
    return {}


def _is_decidable(premise: Node) -> bool:
    """Any other has done its work as a rule, and random values would hardly ever meet it."""
    if premise.op == "=":
        left = premise.arguments[0]
        is_plain = left.sort.is_number or left.sort.is_bool or not left.sort.constructors
        return is_plain and left.kind is not Kind.FUNCTION
    atom = premise.arguments[0] if premise.op == "not" else premise
    return atom.op not in ("", "implies", "apply")


def _is_comprehension(node: Node) -> bool:
    """About the elements of a filtered or mapped list, of which the library knows more than we."""
    is_about_sets = any(argument.sort.type.name == SET for argument in node.arguments)
    calls = parts_of([node], Kind.FUNCTION) if is_about_sets and node.op else []
    is_library = all(call.head.source and call.head.source.library for call in calls)
    return is_library and any(a.kind is Kind.CLOSURE for call in calls for a in call.arguments)


def _needs_deciding(node: Node) -> bool:
    return node.op not in ("", "=", "not", "apply")


def follows(goal: Clause, facts: Sequence[Node], rewriter: Rewriter, tester: Tester) -> bool:
    """Whether a search closes what automation has left, with instances of the facts."""
    try:
        return _follows(goal, facts, rewriter, tester)
    except Loops:
        return False


def _follows(goal: Clause, facts: Sequence[Node], rewriter: Rewriter, tester: Tester) -> bool:
    ground = [premise for premise in goal.premises if not premise.has_hole]
    general = [*facts, *(premise for premise in goal.premises if premise.has_hole)]
    rules = [rule for premise in ground for rule in rewriter.definitions.rules_of(premise)]
    simplified = rewriter.assuming(rules).normal
    instances: dict[Node, None] = {}
    for _ in range(2):
        terms = parts_of([goal.conclusion, *ground, *instances])
        rewriter.meter.spend(len(terms) * (2 + 2 * len(general)))
        for fact in general:
            found = map(simplified, islice(_instances(fact, terms), _MOST_INSTANCES))
            instances |= {new: None for new in found if new is not rewriter.theory.true}
        if not 0 < len(instances) < _MOST_INSTANCES:
            break
    if not instances and not any(_has_more_uses(premise, goal) for premise in ground):
        return False
    chosen = [*instances][:_MOST_INSTANCES]
    spare = [instance for instance in chosen if instance.op == "implies"][_MOST_IMPLICATIONS:]
    premises = (*ground, *(instance for instance in chosen if instance not in spare))
    automation = Automation(rewriter, tester, searches=True)
    return not any(automation.residue(Clause(premises, goal.conclusion)))


def _has_more_uses(premise: Node, goal: Clause) -> bool:
    if premise.op == "=":
        right = premise.arguments[1]
        return any(right in term.parts for term in goal.terms if term is not premise)
    return premise.op == "implies"


def _instances(fact: Node, terms: Sequence[Node]) -> Iterator[Node]:
    holes = parts_of([fact], Kind.HOLE)
    if not holes:
        yield fact
    triggers = [*_triggers(fact)][::-1]

    def extended(binding: Binding, rest: Sequence[Node]) -> Iterator[Binding]:
        for index, trigger in enumerate(rest):
            if any(hole not in binding for hole in parts_of([trigger], Kind.HOLE)):
                for term in terms:
                    if term.head is trigger.head and matches(trigger, term, more := dict(binding)):
                        is_whole = len(more) == len(holes)
                        yield from [more] if is_whole else extended(more, rest[index + 1 :])

    for binding in extended({}, triggers):
        yield replaced(fact, binding)


def _triggers(node: Node) -> Iterator[Node]:
    if node.op in ("=", "not", "and", "or", "implies", "<", "<=", "+"):
        for argument in node.arguments:
            yield from _triggers(argument)
    elif node.has_hole and node.arguments:
        yield node
