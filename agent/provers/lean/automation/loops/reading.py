"""What the readers of folds and of recursive functions share: questions to Lean, and tactics."""

import re
from collections.abc import Sequence

from agent.provers.lean.automation.loops.loop import Sweep, Variable, operand, plus
from agent.provers.lean.automation.names import Names
from agent.provers.lean.automation.situation import Situation
from agent.provers.lean.process.server.goals import PrintedGoal
from agent.provers.lean.process.server.terms import chunks, parse

BRANCHES = "repeat' split at run"


async def inspected(goal: Situation, claim: str, tactics: str) -> list[PrintedGoal]:
    """The goals that the tactics leave of a claim that is made only to be looked at."""
    probe = await goal.probe.after(f"refine absurd (?_ : {typeable(claim)}) ?_\n{tactics}")
    return (await probe.printed(typed=True))[:-1] if probe else []


def typeable(text: str) -> str:
    """Printed text, with what Lean leaves out and needs to read it again."""
    text = text.replace("⋯", "(by grind)")
    for term in parse(text).walk():
        if term.head in ("forIn", "match"):
            text = text.replace(f"({term.text}).run", f"(Id.run ({term.text}))")
    return text


def unchecked(text: str) -> str:
    """With `xs[i]!` for `xs[i]`, which can be written where no fact bounds `i`."""
    for _ in range(2):
        text = re.sub(r"(?<=[\w)'])(\[(?:[^\[\]]|\[[^\[\]]*\]!)*\])(?![!?])", r"\1!", text)
    return text


def is_condition(name: str, type_: str) -> bool:
    """Whether an entry of a goal is a fact that a case split has added."""
    return "✝" in name and bool(re.search(r"[=≠<≤>≥∈∣¬]", type_.replace("=>", "")))


def sweep(swept: str, names: Names) -> Sweep:
    i, n, term = names.new(*"ijl"), names.new(*"nm"), parse(swept)
    if term.head == "List.range'" and len(term.parts) == 2:
        start, length = (part.text for part in term.parts)
        difference = term.parts[1].sides("-")
        is_gap = difference and difference[1].text == start
        end = difference[0].text if difference and is_gap else plus(start, length)
        counters = Variable(i, "Nat", start, 1), Variable(n, "Nat", length, -1)
        rest = f"(List.range' {i} {n})"
        return Sweep(swept, *counters, rest, i, end, "List.range'_zero", "List.range'_succ")
    whole = operand(swept)
    counters = Variable(i, "Nat", "0", 1), Variable(n, "Nat", f"{whole}.length", -1)
    rules = "List.drop_of_length_le (by omega)", "List.drop_eq_getElem_cons (by omega)"
    rest, end = f"({whole}.drop {i})", f"{whole}.length"
    return Sweep(swept, *counters, rest, _element(swept, i), end, *rules)


def _element(swept: str, i: str) -> str:
    match chunks(swept):
        case [whole] if whole.endswith(".zipIdx"):
            return f"({whole.removesuffix('.zipIdx')}[{i}]!, {i})"
        case [first, second] if first.endswith(".zip"):
            return f"({first.removesuffix('.zip')}[{i}]!, {second}[{i}]!)"
    return f"{operand(swept)}[{i}]!"


def going_on(variables: int) -> str:
    """What is used up would only distract `grind`."""
    return f"apply ih {'_ ' * variables}run <;> clear ih run"


def where_it_goes_on(variables: int) -> str:
    return f"all_goals first | {going_on(variables)} | clear ih"


def by_turns_left(
    variables: Sequence[Variable], end: Sequence[str], turn: Sequence[str]
) -> tuple[str, ...]:
    position, left, *others = (x.name for x in variables)
    return (
        f"induction {left} generalizing {' '.join([position, *others])}",
        *("case' zero =>", *(f"  {line}" for line in end)),
        *(f"case' succ {left} ih =>", *(f"  {line}" for line in turn)),
    )


def tag_of(printed: PrintedGoal) -> str:
    return printed.text.split()[1].rpartition(".")[2] if printed.text.startswith("case ") else ""
