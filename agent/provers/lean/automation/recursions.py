"""Reads a call of the user's recursive function as a loop, from its own rule of induction."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.provers.lean.automation import loops
from agent.provers.lean.automation.loops import Loop, Path, Variable, conjuncts, operand
from agent.provers.lean.automation.names import Names
from agent.provers.lean.automation.situation import Situation, mentions, substituted
from agent.provers.lean.process.server.goals import PrintedGoal
from agent.provers.lean.process.server.terms import chunks, parse

_STARTS = ("0", "1", "[]", "#[]", "none")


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
class _Case:
    tag: str
    arguments: list[str]
    value: str
    conditions: list[str]
    calls: list[list[str]]
    """The arguments of each recursive call."""

    def path(self, meaning: dict[str, str], element: str) -> Path:
        """`meaning` has a text for each argument. `element` stands for the head of a list."""
        local = dict(meaning)
        for argument, name in zip(self.arguments, meaning.values(), strict=False):
            if (ends := parse(argument).sides("::")) and element:
                local[ends[0].text] = element
            elif "✝" in argument and " " not in argument:
                local[argument] = name
        conditions = (substituted(condition, local) for condition in self.conditions)
        return Path(tuple(conditions), substituted(self.value, local))


def _case(printed: PrintedGoal, outer: int, result: str) -> _Case:
    values: dict[str, str] = {}
    facts = []
    for binding in printed.bindings[outer:]:
        if binding.value:
            values[binding.name] = operand(substituted(binding.value, values))
        elif "✝" in binding.name and re.search(r"[=≠<≤>≥∈∣¬]", binding.type):
            facts.append(substituted(binding.type, values))

    def left_sides(claim: str) -> list[str]:
        return [c.parts[0].text if c.parts else "" for c in conjuncts(parse(claim))]

    *arguments, value = left_sides(substituted(printed.target, values))
    calls = [left_sides(fact)[:-1] for fact in facts if fact.endswith(f"= {result}")]
    conditions = [fact for fact in facts if not mentions(fact, result)]
    return _Case(loops.tag_of(printed), arguments, value, conditions, calls)


async def _cases(
    goal: Situation, call: str, formal: Sequence[str], result: str
) -> tuple[dict[str, str], list[_Case]]:
    """And the types of the formal arguments and of the result."""
    general, bound = " ".join([chunks(call)[0], *formal]), " ".join([*formal, result])
    # The trivial equations show what becomes of each argument.
    claim = " ∧ ".join([*(f"{p} = {p}" for p in formal), f"{general} = {result}"])
    claim, opening = f"∀ {bound}, {result} = {call} → {claim}", f"intro {bound} _"
    if not (typed := await loops.inspected(goal, claim, opening)):
        return {}, []
    printed = await loops.inspected(goal, claim, f"{opening}\nfun_induction {general}")
    outer = len(typed[0].bindings) - len(formal) - 2
    return {x.name: x.type for x in typed[0].bindings}, [_case(p, outer, result) for p in printed]


async def recursion(goal: Situation, call: str, names: Names) -> Loop | None:
    function, *given = chunks(call)
    *formal, result = (names.new("p") for _ in range(len(given) + 1))
    types, cases = await _cases(goal, call, formal, result)
    turns = [case for case in cases if case.calls]
    steps = [(case.arguments, after) for case in turns for after in case.calls]
    if not steps or any(len(row) != len(given) for step in steps for row in step):
        return None
    is_tail = all(len(case.calls) == 1 and parse(case.value).head == function for case in turns)
    meaning, variables, swept = dict(zip(formal, given, strict=True)), list[Variable](), ""
    for at, p in enumerate(formal):
        moves = [(before[at], after[at]) for before, after in steps]
        initial = loops.typeable(parse(given[at]).text)
        if is_tail and not swept and all(_is_tail_of(*move) for move in moves):
            swept, (counters, meaning[p], (empty, one_more)) = initial, loops.sweep(initial, names)
            variables[:0] = counters.values()
        elif any(move != (p, p) for move in moves):
            is_index = _stride(moves) or initial.endswith((".size", ".length"))
            meaning[p] = names.new(*"ijl") if is_index else names.new("acc")
            type_ = substituted(types[p], meaning)
            variables.append(Variable(meaning[p], type_, initial, _stride(moves)))
    general, element = " ".join([function, *meaning.values()]), ""
    if swept:
        unfolding, element = (
            f"simp only [{function}] at run",
            f"{operand(swept)}[{variables[0].name}]!",
        )
        turn = [f"rw [{one_more}] at run", unfolding, *[loops.BRANCHES] * (len(cases) > 2)]
        induction = loops.by_turns_left(
            [x.name for x in variables],
            [f"rw [{empty}] at run", unfolding],
            [*turn, loops.where_it_goes_on(len(variables) - 1)],
        )
    else:
        tags = " | ".join(f"{case.tag} ih" for case in turns)
        induction = (f"fun_induction {general}", f"case' {tags} => {loops.going_on(0)}")
    return Loop(
        call,
        general,
        substituted(types[result], meaning),
        tuple(variables),
        tuple(case.path(meaning, element) for case in turns),
        tuple(case.path(meaning, element) for case in cases if not case.calls),
        induction,
        is_tail,
        swept,
    )


def _stride(moves: Sequence[tuple[str, str]]) -> int:
    if all(after == f"{before} + 1" for before, after in moves):
        return 1
    return -all(a == f"{b} - 1" or b in (f"{a} + 1", f"{a}.succ") for b, a in moves)


def _is_tail_of(before: str, after: str) -> bool:
    ends = parse(before).sides("::")
    return bool(ends and ends[1].text == after and " " not in after)
