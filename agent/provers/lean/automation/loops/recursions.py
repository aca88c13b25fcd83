"""Reads a call of the user's recursive function as a loop, from its own rule of induction."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product

from agent.provers.lean.automation.loops import reading
from agent.provers.lean.automation.loops.formulas import branches, left_sides
from agent.provers.lean.automation.loops.loop import Exit, Loop, Sweep, Turn, Variable, operand
from agent.provers.lean.automation.names import Names
from agent.provers.lean.automation.situation import Situation, mentions, substituted
from agent.provers.lean.process.server.goals import PrintedGoal
from agent.provers.lean.process.server.terms import chunks, parse

_STARTS = ("0", "1", "[]", "#[]", "none")
_MAX_TURNS = 8


def calls_in(goal: Situation, text: str) -> list[str]:
    """The profile lacks a call with no plain variable. That is known by how it starts off."""
    known = {call.function: call.recursive for call in goal.profile.calls}
    terms = parse(" ".join(text.split())).walk()
    own = (term for term in terms if term.head in goal.definitions and term.parts)
    calls = (t.text for t in own if known.get(t.head, any(p.text in _STARTS for p in t.parts)))
    return [*dict.fromkeys(calls)]


def has_loop(goal: Situation, text: str | None = None) -> bool:
    """Of any kind, in the text, which is by default the statement."""
    text = goal.statement if text is None else text
    return bool(calls_in(goal, text) or re.search(r"\b(?:foldl|forIn)\b", text))


@dataclass(frozen=True)
class Case:
    """Of a function's rule of induction."""

    tag: str
    arguments: list[str]
    value: str
    conditions: list[str]
    calls: list[list[str]]
    """The arguments of each recursive call."""

    def in_terms_of(self, meaning: Sequence[str], sweep: Sweep | None) -> "Case":
        """`meaning` has a text for each argument."""
        local, conditions = dict[str, str](), list[str]()
        pairs = zip(self.arguments, meaning, strict=True)
        for argument, name in sorted(pairs, key=lambda pair: " :: " in pair[0]):
            if sweep and name.endswith(suffix := f".drop {sweep.position.name})"):
                element = f"{name[1:].removesuffix(suffix)}[{sweep.position.name}]!"
                element = sweep.element if name == sweep.rest else element
                # Lean has put the other side of a test for equality in the element's place.
                if (ends := parse(argument).sides("::")) and ends[0].text in local:
                    conditions.append(f"{element} = {local[ends[0].text]}")
                elif ends:
                    local[ends[0].text] = element
            elif successor := re.fullmatch(r"(\S+)(?: \+ 1|\.succ)", argument):
                local[successor[1]] = f"({name} - 1)"
            elif re.fullmatch(r"[^\W\d][\w']*(?:✝\S*)?", argument) and argument not in _STARTS:
                local[argument] = name
            else:
                conditions.append(f"{name} = {argument}")

        def said(text: str) -> str:
            text = substituted(text, local).replace("_proof", "✝")
            text = re.sub(r"\((\w+) - 1\)(?: \+ 1\b|\.succ)", r"\1", text)
            return reading.unchecked(re.sub(r"\[\(([^()]*)\)\]", r"[\1]", text))

        calls = [[parse(said(argument)).text for argument in call] for call in self.calls]
        conditions += map(said, self.conditions)
        return Case(self.tag, [*meaning], said(self.value), conditions, calls)

    def turns(self, variables: Sequence[str], *, is_tail: bool) -> Iterator[Turn]:
        """One for each way through the `if`s in the arguments of its call."""
        pairs = zip(self.arguments, self.calls[0], strict=True)
        moved = {name: branches(value) for name, value in pairs if name in variables}
        for ways in islice(product(*moved.values()), _MAX_TURNS):
            conditions = (*self.conditions, *(c for more, _ in ways for c in more))
            values = {x: value for x, (_, value) in zip(moved, ways, strict=True) if value != x}
            yield Turn(tuple(dict.fromkeys(conditions)), values, "" if is_tail else self.value)


def _case(printed: PrintedGoal, outer: int, result: str) -> Case:
    values: dict[str, str] = {}
    facts = []
    for binding in printed.bindings[outer:]:
        if binding.value:
            values[binding.name] = operand(substituted(binding.value, values))
        elif reading.is_condition(binding.name, binding.type):
            facts.append(substituted(binding.type, values))

    *arguments, value = left_sides(substituted(printed.target, values))
    calls = [left_sides(fact)[:-1] for fact in facts if fact.endswith(f"= {result}")]
    conditions = [fact for fact in facts if not mentions(fact, result)]
    return Case(reading.tag_of(printed), arguments, value, conditions, calls)


async def cases_of(
    goal: Situation, function: str, formal: Sequence[str], result: str, call: str = ""
) -> tuple[dict[str, str], list[Case]]:
    """And the types of the formal arguments and of the result, which a `call` may settle."""
    general, bound = " ".join([function, *formal]), " ".join([*formal, result])
    # The trivial equations show what becomes of each argument.
    claim = " ∧ ".join([*(f"{p} = {p}" for p in formal), f"{general} = {result}"])
    premise = f"{result} = {call}" if call else "True"
    claim, opening = f"∀ {bound}, {premise} → {claim}", f"intro {bound} _"
    if not (typed := await reading.inspected(goal, claim, opening)):
        return {}, []
    printed = await reading.inspected(goal, claim, f"{opening}\nfun_induction {general}")
    outer = len(typed[0].bindings) - len(formal) - 2
    types = {x.name: x.type for x in typed[0].bindings}
    return types | {"": types[result]}, [_case(p, outer, result) for p in printed]


async def recursion(goal: Situation, call: str, names: Names) -> Loop | None:
    function, *given = chunks(call)
    *formal, result = (names.new("p") for _ in range(len(given) + 1))
    types, cases = await cases_of(goal, function, formal, result, call)
    return loop_of(function, formal, given, types, cases, names)


def loop_of(
    function: str,
    formal: Sequence[str],
    given: Sequence[str],
    types: Mapping[str, str],
    cases: Sequence[Case],
    names: Names,
) -> Loop | None:
    """`types` has that of the result under no name."""
    steps = [(case.arguments, after) for case in cases for after in case.calls]
    rows = [*(case.arguments for case in cases), *(after for _, after in steps)]
    if not steps or any(len(row) != len(given) or "" in row for row in rows):
        return None
    going_on = [case for case in cases if case.calls]
    is_tail = all(len(case.calls) == 1 and parse(case.value).head == function for case in going_on)
    meaning, variables = dict(zip(formal, given, strict=True)), list[Variable]()
    sweep, in_step = None, ""
    for at, p in enumerate(formal):
        moves = [(before[at], after[at]) for before, after in steps]
        initial = reading.typeable(parse(given[at]).text)
        is_swept = is_tail and all(_is_tail_of(*move) for move in moves)
        if is_swept and not sweep:
            sweep = reading.sweep(initial, names)
            meaning[p], variables[:0] = sweep.rest, (sweep.position, sweep.left)
        elif is_swept and sweep and not in_step:
            in_step = operand(initial)
            meaning[p] = f"({in_step}.drop {sweep.position.name})"
        elif any(before != after for before, after in moves):
            is_index = _stride(moves) or initial.endswith((".size", ".length"))
            meaning[p] = names.new(*"ijl") if is_index else names.new("acc")
            type_ = substituted(types[p], meaning)
            variables.append(Variable(meaning[p], type_, initial, _stride(moves)))
    general = " ".join([function, *meaning.values()])
    if sweep:
        induction = _by_sweeping(function, variables, sweep, in_step, len(cases) > 2)
    else:
        tags = " | ".join(f"{case.tag} ih" for case in going_on)
        induction = (f"fun_induction {general}", f"case' {tags} => {reading.going_on(0)}")
    cases = [case.in_terms_of([*meaning.values()], sweep) for case in cases]
    changing = [x.name for x in variables]
    return Loop(
        " ".join([function, *given]),
        general,
        substituted(types[""], meaning),
        tuple(variables),
        tuple(
            turn for case in cases if case.calls for turn in case.turns(changing, is_tail=is_tail)
        ),
        tuple(Exit(tuple(case.conditions), case.value) for case in cases if not case.calls),
        induction,
        sweep,
        is_tail,
    )


def _by_sweeping(
    function: str, variables: Sequence[Variable], sweep: Sweep, in_step: str, has_branches: bool
) -> tuple[str, ...]:
    """`in_step` is a second list that loses an element in each turn, if there is one."""
    unfolding = f"simp only [{function}] at run"
    turn = [f"rw [{sweep.at_a_turn}] at run", unfolding]
    if in_step:
        turn[1:] = [
            f"rcases Nat.lt_or_ge {sweep.position.name} {in_step}.length with more | empty",
            "case' inl => rw [List.drop_eq_getElem_cons more] at run",
            "case' inr => rw [List.drop_of_length_le empty] at run",
            f"all_goals {unfolding}",
        ]
    turn += [reading.BRANCHES] * (has_branches or bool(in_step))
    return reading.by_turns_left(
        variables,
        [f"rw [{sweep.at_the_end}] at run", unfolding],
        [*turn, reading.where_it_goes_on(len(variables) - 1)],
    )


def _stride(moves: Sequence[tuple[str, str]]) -> int:
    if all(after == f"{before} + 1" for before, after in moves):
        return 1
    return -all(a == f"{b} - 1" or b in (f"{a} + 1", f"{a}.succ") for b, a in moves)


def _is_tail_of(before: str, after: str) -> bool:
    ends = parse(before).sides("::")
    return bool(ends and ends[1].text == after and " " not in after)
