"""A loop as its variables and its turns, and how a fold or a `for` is read as one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent.provers.lean.automation.names import Names
from agent.provers.lean.automation.situation import Situation, substituted
from agent.provers.lean.process.server.goals import PrintedGoal
from agent.provers.lean.process.server.terms import Term, chunks, parse

BRANCHES = "repeat' split at run"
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


async def inspected(goal: Situation, claim: str, tactics: str) -> list[PrintedGoal]:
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


async def fold(goal: Situation, term: Term, target: str, names: Names) -> Loop | None:
    if term.head not in _RULES or len(term.parts) != 3:
        return None
    is_for = term.head == "forIn"
    body, initial, swept = (part.text for part in term.parts[:: -1 if is_for else 1])
    # Lean's own name for the variables that a `for` changes.
    body = substituted(body, {"__s": names.new("state")})
    call = f"({term.text}).run" if is_for else term.text
    acc = names.new("acc")
    # What is said of the result gives a numeral its type.
    claim = f"∀ {acc}, {acc} = {call} → ({target.replace(call, acc)})"
    if not (seen := await inspected(goal, claim, f"intro {acc}")):
        return None
    type_ = seen[0].bindings[-1].type
    if type_ == "Nat" and initial.isdigit():
        # That is also what a numeral is taken for when nothing says otherwise.
        start, whole = f"({initial} : Int)", operand(swept)
        signed = f"Id.run (forIn {whole} {start} _)" if is_for else f"List.foldl _ {start} {whole}"
        type_ = "Int" if await goal.probe.after(f"conv => pattern {signed}") else type_
    counters, rest, (empty, one_more) = sweep(swept, names)
    at_end, at_turn = _RULES[term.head]
    general = f"List.foldl ({body}) {acc} {rest}"
    turn = [going_on(2)]
    if is_for:
        general = f"Id.run (forIn {rest} {acc} {body})"
        if "ForInStep.done" in body:
            turn = [BRANCHES, "all_goals simp only [pure_bind] at run", where_it_goes_on(2)]
        elif re.search(r"\b(?:if|match) ", body):
            turn = [BRANCHES, f"all_goals {going_on(2)}"]
    induction = by_turns_left(
        [*counters, acc],
        [f"rw [{empty}, {at_end}] at run"],
        [f"rw [{one_more}, {at_turn}] at run", *turn],
    )
    variables = (*counters.values(), Variable(acc, type_, initial))
    paths = (Path((), body),), (Path((), acc),)
    return Loop(call, general, type_, variables, *paths, induction, swept=swept)


def sweep(swept: str, names: Names) -> tuple[dict[str, Variable], str, tuple[str, str]]:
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


def going_on(variables: int) -> str:
    """What is used up would only distract `grind`."""
    return f"apply ih {'_ ' * variables}run <;> clear ih run"


def where_it_goes_on(variables: int) -> str:
    return f"all_goals first | {going_on(variables)} | clear ih"


def by_turns_left(
    variables: Sequence[str], end: Sequence[str], turn: Sequence[str]
) -> tuple[str, ...]:
    position, left, *others = variables
    return (
        f"induction {left} generalizing {' '.join([position, *others])}",
        *("case' zero =>", *(f"  {line}" for line in end)),
        *(f"case' succ {left} ih =>", *(f"  {line}" for line in turn)),
    )


def tag_of(printed: PrintedGoal) -> str:
    return printed.text.split()[1].rpartition(".")[2] if printed.text.startswith("case ") else ""


def conjuncts(term: Term) -> Iterator[Term]:
    if sides := term.sides("∧"):
        for side in sides:
            yield from conjuncts(side)
    else:
        yield term
