"""Reads the loops in a goal: recursive functions, folds and `for`, as variables and their steps."""

import re
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass, replace

from agent.provers.lean.automation.names import Names
from agent.provers.lean.automation.situation import Situation, mentions, substituted
from agent.provers.lean.process.server.goals import PrintedGoal
from agent.provers.lean.process.server.terms import Term, chunks, parse

_STARTS = ("0", "1", "[]", "#[]", "none")
_RULES = {
    "List.foldl": ("List.foldl_nil", "List.foldl_cons"),
    "forIn": ("List.forIn_nil", "List.forIn_cons"),
}


@dataclass(frozen=True)
class Variable:
    name: str
    type: str
    initial: str
    stride: int = 0
    """What each turn adds to it, if it is a counter."""


@dataclass(frozen=True)
class Path:
    """One way through a loop's body, in terms of its variables."""

    conditions: tuple[str, ...]
    outcome: str
    """The result, or the next values."""


@dataclass(frozen=True)
class Loop:
    call: str
    """As the goal has it."""
    general: str
    """The call on the variables."""
    type: str
    variables: tuple[Variable, ...]
    turns: tuple[Path, ...]
    exits: tuple[Path, ...]
    induction: tuple[str, ...]
    """Tactics that turn `run : general = result` into what each turn and each exit has to show."""
    is_tail_recursive: bool = True
    swept: str = ""
    """The list that it goes through. Its first variable is then a position, and its second the
    number of turns that are left."""


def has_loop(goal: Situation, text: str | None = None) -> bool:
    """In the text, which is by default the conclusion."""
    text = " ".join((goal.profile.target if text is None else text).split())
    return bool(_recursions(goal, text) or re.search(r"\b(?:foldl|forIn)\b", text))


def _recursions(goal: Situation, text: str) -> list[str]:
    """A call with no plain variable is not among `calls`. It is known by how it starts off."""
    known = {call.function: call.recursive for call in goal.profile.calls}
    terms = (term for term in parse(text).walk() if term.head in goal.definitions and term.parts)
    calls = (t.text for t in terms if known.get(t.head, any(p.text in _STARTS for p in t.parts)))
    return [*dict.fromkeys(calls)]


async def loops_in(goal: Situation, target: str, names: Names) -> AsyncIterator[Loop]:
    """The user's own functions first, since a fold is as likely to be the specification's."""
    for call in _recursions(goal, target):
        if loop := await _recursion(goal, call, names.copy()):
            yield loop
    for term in {term.text: term for term in parse(target).walk()}.values():
        if term.head in _RULES and len(term.parts) == 3:
            if loop := await _fold(goal, term, names.copy()):
                yield loop


async def _inspected(goal: Situation, claim: str, tactics: str) -> list[PrintedGoal]:
    """The goals that the tactics leave of a claim that is made only to be looked at."""
    probe = await goal.probe.after(f"refine absurd (?_ : {typeable(claim)}) ?_\n{tactics}")
    return (await probe.printed())[:-1] if probe else []


def typeable(text: str) -> str:
    """Printed text, with what Lean leaves out and needs to read it again."""
    text = text.replace("⋯", "(by grind)")
    for term in parse(text).walk():
        if term.head in ("forIn", "match"):
            text = text.replace(f"({term.text}).run", f"(Id.run ({term.text}))")
    return text


def operand(text: str) -> str:
    return text if len(chunks(text)) == 1 else f"({text})"


async def _fold(goal: Situation, term: Term, names: Names) -> Loop | None:
    is_for = term.head == "forIn"
    body, initial, swept = (part.text for part in term.parts[:: -1 if is_for else 1])
    call = f"({term.text}).run" if is_for else term.text
    acc = names.new("acc")
    if not (seen := await _inspected(goal, f"∀ {acc}, {acc} = {call}", f"intro {acc}")):
        return None
    type_ = seen[0].bindings[-1].type
    counters, rest, (empty, one_more) = _sweep(swept, names)
    at_end, at_turn = _RULES[term.head]
    general = f"List.foldl ({body}) {acc} {rest}"
    turn = [_going_on(2)]
    if is_for:
        general = f"Id.run (forIn {rest} {acc} {body})"
        if "ForInStep.done" in body:
            turn = ["all_goals simp only [pure_bind] at run", _where_it_goes_on(2)]
        turn = [*_branching(body), *(turn if len(turn) > 1 else [f"all_goals {turn[0]}"])]
    induction = _by_turns_left(
        [*counters, acc],
        [f"rw [{empty}, {at_end}] at run"],
        [f"rw [{one_more}, {at_turn}] at run", *turn],
    )
    variables = (*counters.values(), Variable(acc, type_, initial))
    paths = (Path((), body),), (Path((), acc),)
    return Loop(call, general, type_, variables, *paths, induction, swept=swept)


def _sweep(swept: str, names: Names) -> tuple[dict[str, Variable], str, tuple[str, str]]:
    """The position and the turns left, the rest of the list, and the rules that open that."""
    i, n, term = names.new(*"ijl"), names.new(*"nm"), parse(swept)
    if term.head == "List.range'" and len(term.parts) == 2:
        start, length = (part.text for part in term.parts)
        rest, rules = f"(List.range' {i} {n})", ("List.range'_zero", "List.range'_succ")
    else:
        start, length = "0", f"{operand(swept)}.length"
        rest = f"({operand(swept)}.drop {i})"
        rules = "List.drop_of_length_le (by omega)", "List.drop_eq_getElem_cons (by omega)"
    return {i: Variable(i, "Nat", start, 1), n: Variable(n, "Nat", length, -1)}, rest, rules


def _branching(body: str) -> list[str]:
    return ["repeat' split at run"] if re.search(r"\b(?:if|match) ", body) else []


def _going_on(variables: int) -> str:
    """What is used up would only distract `grind`."""
    return f"apply ih {'_ ' * variables}run <;> clear ih run"


def _where_it_goes_on(variables: int) -> str:
    return f"all_goals first | {_going_on(variables)} | clear ih"


def _by_turns_left(
    variables: Sequence[str], end: Sequence[str], turn: Sequence[str]
) -> tuple[str, ...]:
    position, left, *others = variables
    return (
        f"induction {left} generalizing {' '.join([position, *others])}",
        *("case' zero =>", *(f"  {line}" for line in end)),
        *(f"case' succ {left} ih =>", *(f"  {line}" for line in turn)),
    )


@dataclass(frozen=True)
class _Case:
    """One case of a function's own rule of induction."""

    tag: str
    before: list[str]
    value: str
    conditions: list[str]
    calls: list[tuple[list[str], str]]
    """The arguments and the text of each recursive call."""


def _case(printed: PrintedGoal, outer: int, result: str) -> _Case:
    values: dict[str, str] = {}
    facts = []
    for binding in printed.bindings[outer:]:
        if binding.value:
            values[binding.name] = operand(substituted(binding.value, values))
        elif "✝" in binding.name and re.search(r"[=≠<≤>≥∈∣¬]", binding.type):
            facts.append(substituted(binding.type, values))

    def read(claim: str) -> tuple[list[str], str]:
        *arguments, value = (c.parts[0].text if c.parts else "" for c in conjuncts(parse(claim)))
        return arguments, value

    hypotheses = [read(fact) for fact in facts if fact.endswith(f"= {result}")]
    conditions = [fact for fact in facts if not mentions(fact, result)]
    return _Case(
        tag_of(printed), *read(substituted(printed.target, values)), conditions, hypotheses
    )


def tag_of(printed: PrintedGoal) -> str:
    return printed.text.split()[1].rpartition(".")[2] if printed.text.startswith("case ") else ""


def conjuncts(term: Term) -> Iterator[Term]:
    if sides := term.sides("∧"):
        for side in sides:
            yield from conjuncts(side)
    else:
        yield term


async def _recursion(goal: Situation, call: str, names: Names) -> Loop | None:
    function, *given = chunks(call)
    *formal, result = (names.new("p") for _ in range(len(given) + 1))
    general, bound = " ".join([function, *formal]), " ".join([*formal, result])
    # The trivial equations show what becomes of each argument.
    claim = " ∧ ".join([*(f"{p} = {p}" for p in formal), f"{general} = {result}"])
    claim, opening = f"∀ {bound}, {result} = {call} → {claim}", f"intro {bound} _"
    typed = await _inspected(goal, claim, opening)
    printed = typed and await _inspected(goal, claim, f"{opening}\nfun_induction {general}")
    if not printed:
        return None
    types = {binding.name: binding.type for binding in typed[0].bindings}
    cases = [_case(each, len(types) - len(formal) - 2, result) for each in printed]
    steps = [(case.before, after) for case in cases for after, _ in case.calls]
    if not steps or any(len(row) != len(given) for step in steps for row in step):
        return None
    meaning, variables, consumed = dict(zip(formal, given, strict=True)), {}, None
    for at, p in enumerate(formal):
        moves = [(before[at], after[at]) for before, after in steps]
        if all(before == after == p for before, after in moves):
            continue
        stride, initial = _stride(moves), parse(given[at]).text
        if consumed is None and all(_is_tail(*move) for move in moves):
            consumed = at
        is_index = stride or initial.endswith((".size", ".length"))
        meaning[p] = names.new(*("ij" if is_index else ["acc"])) if consumed != at else p
        variables[at] = Variable(meaning[p], substituted(types[p], meaning), initial, stride)
    is_tail = all(len(c.calls) == 1 and parse(c.value).head == function for c in cases if c.calls)
    going_on = " | ".join(f"{case.tag} ih" for case in cases if case.calls)
    induction = (f"fun_induction {substituted(general, meaning)}",)
    induction += (f"case' {going_on} => {_going_on(0)}",)
    counters: dict[str, Variable] = {}
    swept = variables.pop(consumed).initial if is_tail and consumed is not None else ""
    if swept and consumed is not None:
        counters, meaning[formal[consumed]], (empty, one_more) = _sweep(swept, names)
        unfolding = f"simp only [{function}] at run"
        turn = [f"rw [{one_more}] at run", unfolding]
        turn += ["repeat' split at run"] * (len(cases) > 2)
        induction = _by_turns_left(
            [*counters, *(x.name for x in variables.values())],
            [f"rw [{empty}] at run", unfolding],
            [*turn, _where_it_goes_on(len(variables) + 1)],
        )

    def path(case: _Case) -> Path:
        local = dict(meaning)
        for p, before in zip(formal, case.before, strict=False):
            if (ends := parse(before).sides("::")) and counters:
                local[ends[0].text] = f"{operand(swept)}[{next(iter(counters))}]!"
            elif "✝" in before and " " not in before:
                local[before] = meaning[p]
        return Path(
            (*(substituted(c, local) for c in case.conditions),), substituted(case.value, local)
        )

    return Loop(
        call,
        substituted(general, meaning),
        substituted(types[result], meaning),
        (
            *counters.values(),
            *(replace(x, initial=typeable(x.initial)) for x in variables.values()),
        ),
        tuple(path(case) for case in cases if case.calls),
        tuple(path(case) for case in cases if not case.calls),
        induction,
        is_tail,
        swept,
    )


def _stride(moves: Sequence[tuple[str, str]]) -> int:
    if all(after == f"{before} + 1" for before, after in moves):
        return 1
    return -all(a == f"{b} - 1" or b in (f"{a} + 1", f"{a}.succ") for b, a in moves)


def _is_tail(before: str, after: str) -> bool:
    ends = parse(before).sides("::")
    return bool(ends and ends[1].text == after and " " not in after)
