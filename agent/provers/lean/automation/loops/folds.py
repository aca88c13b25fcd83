"""Reads a fold or a `for` as a loop. Each component of its state is a variable of its own."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent.provers.lean.automation.loops import reading
from agent.provers.lean.automation.loops.formulas import components, factors, left_sides
from agent.provers.lean.automation.loops.loop import Exit, Loop, Sweep, Turn, Variable, operand
from agent.provers.lean.automation.loops.reading import BRANCHES, going_on, inspected
from agent.provers.lean.automation.names import Names
from agent.provers.lean.automation.situation import Situation, mentions, substituted
from agent.provers.lean.process.server.goals import PrintedGoal
from agent.provers.lean.process.server.terms import Term, bound_in, parse

_RULES = {
    "List.foldl": ("List.foldl_nil", "List.foldl_cons"),
    "forIn": ("List.forIn_nil", "List.forIn_cons"),
}
_STEP = re.compile(r"pure \(ForInStep\.(yield|done) (.*)\)")


def with_equal_folds_alike(text: str) -> str:
    """Lean gives the bound variables of one fold other names under another binder."""
    first: dict[str, str] = {}
    for term in parse(text).walk():
        if term.head in _RULES:
            numbered = {name: f"#{at}" for at, name in enumerate(bound_in(term.text))}
            alike = first.setdefault(substituted(term.text, numbered), term.text)
            text = text.replace(term.text, alike)
    return text


async def fold(goal: Situation, term: Term, names: Names) -> Loop | None:
    if term.head not in _RULES or len(term.parts) != 3:
        return None
    is_for = term.head == "forIn"
    body, initial, swept = (part.text for part in term.parts[:: -1 if is_for else 1])
    # Lean's own name for the variables that a `for` changes.
    body = substituted(body, {"__s": names.new("state")})
    call, out = f"({term.text}).run" if is_for else term.text, names.copy().new("out")
    if not (seen := await inspected(goal, f"∀ {out}, {out} = {call}", f"intro {out}")):
        return None
    type_, sweep = seen[0].bindings[-1].type, reading.sweep(swept, names)
    state = _state(type_, initial, names)
    paths = await _paths(goal, body, is_for, sweep, state, out)
    turns = [path for path in paths if isinstance(path, Turn)]
    if not turns:
        return None
    # Such as the slot for an early `return`.
    fixed = {
        x.name: operand(x.initial)
        for x in state
        if all(turn.values.get(x.name, x.initial) == x.initial for turn in turns)
    }
    changed = [replace(x, stride=_stride(x, turns)) for x in state if x.name not in fixed]
    variables = (sweep.position, sweep.left, *changed)
    current = substituted(_tuple(state), fixed)
    general = f"List.foldl ({body}) {current} {sweep.rest}"
    if is_for:
        general = f"Id.run (forIn {sweep.rest} {current} {body})"
    exits = [Exit((), current), *(path for path in paths if isinstance(path, Exit))]
    at_end, at_turn = _RULES[term.head]
    turn = [f"rw [{sweep.at_a_turn}, {at_turn}] at run"]
    turn += ["dsimp only at run"] * (len(state) > 1 and bool(changed))
    goes_on = going_on(len(variables) - 1)
    tests = (test for path in paths for test in path.conditions if "✝" not in test)
    if not all(mentions(test, sweep.position.name, *(x.name for x in state)) for test in tests):
        # Such a test would be split in the later turns too, which `ih` would then not fit.
        turn += [f"repeat' first | {goes_on} | split at run"]
        turn += ["all_goals try (clear ih; simp only [pure_bind] at run)"] * (len(exits) > 1)
    elif len(exits) > 1:
        turn += [BRANCHES, "all_goals simp only [pure_bind] at run"]
        turn += [reading.where_it_goes_on(len(variables) - 1)]
    else:
        turn += [BRANCHES, f"all_goals {goes_on}"] if len(turns) > 1 else [goes_on]

    def settled(texts: Sequence[str]) -> tuple[str, ...]:
        return tuple(substituted(text, fixed) for text in texts)

    def values(turn: Turn) -> dict[str, str]:
        return {x: substituted(value, fixed) for x, value in turn.values.items() if x not in fixed}

    return Loop(
        call,
        general,
        type_,
        variables,
        tuple(Turn(settled(turn.conditions), values(turn)) for turn in turns),
        tuple(Exit(settled(x.conditions), substituted(x.outcome, fixed)) for x in exits),
        reading.by_turns_left(variables, [f"rw [{sweep.at_the_end}, {at_end}] at run"], turn),
        sweep,
    )


def _state(type_: str, initial: str, names: Names) -> list[Variable]:
    types, values = factors(type_), components(initial)
    if len(types) != len(values):
        types, values = [type_], [initial]
    return [Variable(names.new("acc"), *pair) for pair in zip(types, values, strict=True)]


def _tuple(state: Sequence[Variable]) -> str:
    return f"({', '.join(x.name for x in state)})" if len(state) > 1 else state[0].name


def _stride(x: Variable, turns: Sequence[Turn]) -> int:
    return x.type == "Nat" and all(t.values.get(x.name) == f"{x.name} + 1" for t in turns)


async def _paths(
    goal: Situation, body: str, is_for: bool, sweep: Sweep, state: Sequence[Variable], out: str
) -> list[Turn | Exit]:
    variables = [sweep.position, *state]
    arguments = [_tuple(state), sweep.element][:: -1 if is_for else 1]
    binders = " ".join(f"({x.name} : {x.type})" for x in variables)
    # The trivial equations show what a `match` makes of each variable.
    same = " ∧ ".join(f"{x.name} = {x.name}" for x in state)
    step = f"({body}) {' '.join(arguments)}"
    step = f"Id.run ({step})" if is_for else step
    opening = f"intro {' '.join(x.name for x in variables)} {out} run\ntry dsimp only at run"
    claim = f"∀ {binders} {out}, {step} = {out} → {same}"
    goals = await inspected(goal, claim, f"{opening}\n{BRANCHES}")
    return [_path(printed, state, out, len(goal.profile.locals)) for printed in goals]


def _path(printed: PrintedGoal, state: Sequence[Variable], out: str, outer: int) -> Turn | Exit:
    run = next((x.type for x in printed.bindings if x.name == "run"), "✝")
    value = re.sub(r"^\((.*)\)\.run$", r"\1", run.removesuffix(f" = {out}"))
    forms = left_sides(printed.target)
    matched = {x.name: form for x, form in zip(state, forms, strict=False) if form != x.name}
    conditions = (
        *(f"{name} = {form}" for name, form in matched.items()),
        *(x.type for x in printed.bindings[outer:] if reading.is_condition(x.name, x.type)),
    )
    if step := _STEP.fullmatch(value):
        if step[1] == "done":
            return Exit(conditions, step[2])
        value = step[2]
    values = components(value) if len(state) > 1 else [parse(value).text]
    if len(values) != len(state):
        values = ["✝"] * len(state)
    pairs = zip(state, values, strict=True)
    return Turn(conditions, {x.name: v for x, v in pairs if v != matched.get(x.name, x.name)})
