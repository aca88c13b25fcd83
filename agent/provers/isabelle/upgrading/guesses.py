"""Turns a `guess` into the `obtain` that states what it found."""

import re
from dataclasses import replace

from agent.provers.interface import State
from agent.provers.isabelle.syntax.closing import methods_in
from agent.provers.isabelle.upgrading.records import Records
from agent.provers.isabelle.upgrading.steps import Step

GUESS_IS_GONE = "The improper proof command 'guess' is no longer"
_METHODS = {".": "this", "..": "standard"}


def is_guess(step: Step) -> bool:
    return step.name == "have" and step.text.startswith("guess")


async def as_obtain(records: Records, state: State, step: Step) -> Step:
    """Its proof runs on an unknown thesis, and leaves what that would follow from.

    The step is unchanged if that fails, or if this release still has `guess`.
    """
    evidence = records.news.cite(GUESS_IS_GONE)
    goal = await records.runner.run(state, 'have "guessed_thesis"')
    for inner in step.proof:
        if not evidence or not isinstance(goal, State):
            return step
        _, goal = await records.run(goal, replace(inner, text=_without_closing(inner)))
    if not evidence or not isinstance(goal, State):
        return step
    written = step.text.removeprefix("guess").strip()
    names = [word for word in re.sub(r'::\s*("[^"]*"|\S+)', "", written).split() if word != "and"]
    found = await records.runner.stepper.evidence("obtained", goal, *names)
    if not found["fact"]:
        return step
    others = found["variable"][len(names) :]
    variables = (" and " if "::" in written else " ").join(filter(None, [written, *others]))
    facts = " ".join(f'"{fact}"' for fact in found["fact"])
    return step.becoming(f"obtain {variables} where {facts}", evidence)


def _without_closing(step: Step) -> str:
    if step.name == "by":
        return " ".join(f"apply {step.text[start:end]}" for start, end in methods_in(step.text))
    if step.name in _METHODS:
        return f"apply {_METHODS[step.name]}"
    return "" if step.name == "done" else step.text
