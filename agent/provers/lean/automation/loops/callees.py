"""Lemmas that say what an inner loop returns, for the proof about the loop around it."""

import re
from collections.abc import Iterator, Sequence

from agent.provers.lean.automation.loops import recursions
from agent.provers.lean.automation.loops.formulas import negation
from agent.provers.lean.automation.loops.loop import Loop, all_of, operand
from agent.provers.lean.automation.loops.recursions import Case
from agent.provers.lean.automation.loops.updates import closed_forms
from agent.provers.lean.automation.names import Names
from agent.provers.lean.automation.programs import Unfolded
from agent.provers.lean.automation.recipe import statement
from agent.provers.lean.automation.situation import Situation, mentions, substituted
from agent.provers.lean.process.server.terms import chunks, names_in, parse
from agent.provers.lean.process.stepper import BEFORE_EQUATION

_MAX_FUNCTIONS = 3
_SECONDS = 2
_CLOSERS = ("grind", "simp_all <;> grind")


async def summarised(goal: Situation) -> Unfolded | None:
    """With such lemmas as facts. One that is an equation is also used on the goal."""
    probe, steps = goal.probe, list[str]()
    for function, arity in [*(await _callees(goal)).items()][:_MAX_FUNCTIONS]:
        names = Names(" ".join([goal.profile.target, *(f"{x.name}" for x in goal.profile.locals)]))
        formal = [names.new("x") for _ in range(arity)]
        types, cases = await recursions.cases_of(goal, function, formal, names.new("result"))
        loop = recursions.loop_of(function, formal, formal, types, cases, names)
        call = " ".join([function, *formal])
        binders = " ".join(f"({x} : {types.get(x)})" for x in formal)
        for claim in _claims(call, loop, cases, names) if loop else ():
            name = names.new(f"{function.rpartition('.')[2]}_eq")
            opening = f"have {name} {binders} :\n{statement(f'{claim} := by')}"
            for closer in _CLOSERS:
                lemma = f"{opening}\n  fun_induction {call} <;> {closer}"
                if after := await probe.after(lemma, _SECONDS):
                    probe, steps = after, [*steps, lemma]
                    rewriting = f"simp only [{name}]"
                    if parse(claim).head == "=" and (after := await probe.after(rewriting)):
                        probe, steps = after, [*steps, rewriting]
                    break
    summary = await goal.at(probe) if steps else None
    return Unfolded(tuple(steps), summary) if summary else None


async def _callees(goal: Situation) -> dict[str, int]:
    """The recursive functions that are called under a `fun` or by another, with their arities."""
    signatures = await goal.probe.signatures(goal.definitions)
    bodies = {
        f: " ".join(" ".join(t.split(BEFORE_EQUATION)[1:]).split()) for f, t in signatures.items()
    }
    recursive = [f for f, body in bodies.items() if re.search(rf" = .*{re.escape(f)}\s", body)]
    whole = " ".join(goal.statement.split())
    outer = {x.name for x in goal.profile.locals}
    arities = {}
    for caller, text in [("", whole), *((f, bodies[f]) for f in recursive)]:
        for term in parse(text.replace("(!", "(").replace(" !", " ")).walk():
            free = {name.partition(".")[0] for name in names_in(term.text) if name[0].islower()}
            is_inner = caller or free - outer - {f.partition(".")[0] for f in goal.definitions}
            if term.head in recursive and term.head != caller and term.parts and is_inner:
                arities[term.head] = len(term.parts)
    return arities


def _claims(call: str, loop: Loop, cases: Sequence[Case], names: Names) -> Iterator[str]:
    """The variables of `loop` start at the arguments of `call`."""
    k, y = names.new("k"), names.new("y")
    if not loop.is_tail_recursive:
        yield from _of_a_traversal(call, cases, y)
    elif loop.accumulators:
        yield from _of_a_fold(call, loop, k, y)
    elif len(loop.exits) == 2 and len(loop.turns) == 1:
        yield from _of_a_search(call, loop, k, y)


def _of_a_search(call: str, loop: Loop, k: str, y: str) -> Iterator[str]:
    """It finds nothing, or else the first position that passes its test."""
    empty, found = sorted(loop.exits, key=lambda path: bool(loop.tests(path)))
    test, i = all_of(loop.tests(found)), loop.index
    if not i or not test or "✝" in f"{test} {found.outcome}":
        return
    if sweep := loop.sweep:
        test, outcome = (text.replace(sweep.element, y) for text in (test, found.outcome))
        yield f"{call} = {empty.outcome} ↔ ∀ {y} ∈ {sweep.list}, {negation(test)}"
        if mentions(outcome, y) and not mentions(outcome, *loop.names):
            first = f"{sweep.list}.find? (fun {y} => {test})"
            yield f"{call} = (({first}).map (fun {y} => {outcome})).getD {operand(empty.outcome)}"
    elif i.stride > 0 and len(loop.variables) == 1:
        guards = [c for c in found.conditions if c not in loop.tests(found)]
        passed = " → ".join([f"{i.initial} ≤ {i.name}", *guards, negation(test)])
        yield f"{call} = {empty.outcome} ↔ ∀ {i.name}, {passed}"
        earlier = f"∀ {k}, {i.initial} ≤ {k} → {k} < {i.name} → "
        earlier += substituted(negation(test), {i.name: k})
        facts = [f"{call} = {found.outcome}", f"{i.initial} ≤ {i.name}", *found.conditions]
        if mentions(found.outcome, i.name):
            yield f"{call} = {empty.outcome} ∨ ∃ {i.name}, {all_of(facts)} ∧ {earlier}"


def _of_a_fold(call: str, loop: Loop, k: str, y: str) -> Iterator[str]:
    if not loop.sweep or len(loop.exits) != 1 or not (i := loop.index):
        return
    for form in closed_forms(loop, k, y):
        if (sides := parse(form).sides("=")) and sides[0].text == loop.exits[0].outcome:
            whole = sides[1].text.replace(f"({loop.sweep.list}.take {i.name})", loop.sweep.list)
            yield f"{call} = {whole}"


def _of_a_traversal(call: str, cases: Sequence[Case], y: str) -> Iterator[str]:
    """A recursion on a list that keeps, maps, counts or adds up its elements."""
    function, *formal = chunks(call)
    steps = [case for case in cases if case.calls]
    ends = [at for at, x in enumerate(steps[0].arguments) if " :: " in x]
    adding = [case for case in steps if parse(case.value).head != function]
    if len(ends) != 1 or len(adding) != 1 or len(cases) != len(steps) + 1:
        return
    at, (case,) = ends[0], adding
    head = case.arguments[at].partition(" :: ")[0]
    value, (last,) = parse(case.value), (case for case in cases if not case.calls)
    if not (sides := value.sides("::", "+")):
        return
    element = substituted(sides[sides[0].head == function].text, {head: y})
    test = substituted(all_of(case.conditions), {head: y})
    if head in case.arguments:
        # Lean has put the other side of a test for equality in the element's place.
        test = f"{y} = {formal[case.arguments.index(head)]}"
    kept = f"({formal[at]}.filter (fun {y} => {test}))" if test else formal[at]
    listed = kept if element == y else f"({kept}.map (fun {y} => {element}))"
    total = f"{kept}.length" if element == "1" else f"{listed}.sum"
    if element == "1" and (sides := parse(test).sides("=")) and sides[0].text == y:
        total = f"{formal[at]}.count {operand(sides[1].text)}"
    if last.value in ("[]", "0"):
        yield f"{call} = {listed if value.head == '::' else total}"
