"""Closes the goals that an author's methods now leave, one by one, and keeps those methods."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

import anyio

from agent.provers.interface import State
from agent.provers.isabelle.automation.inquirer import suggestion_in
from agent.provers.isabelle.syntax.closing import methods_in
from agent.provers.isabelle.upgrading.runner import Runner

_MOST_GOALS = 8
_CLOSER_SECONDS = 1
_REPLAY_SECONDS = 4
_HAMMER_SECONDS = 10


@dataclass(frozen=True)
class Leftovers:
    runner: Runner
    deadline: float
    definitions: Sequence[str] = ()
    """Facts that these goals may need."""

    async def finish(self, state: State, opening: Sequence[str]) -> list[str] | None:
        """The commands of a whole proof, from those of the `opening` that have led to `state`."""
        commands = [*opening]
        for _ in range(_MOST_GOALS):
            if not (found := await anext(self.closers(state), None)):
                return None
            commands.append(found[0])
            state = found[1]
            if "by" in found[0].split():
                return _joined(commands)
            if isinstance(await self.runner.run(state, "done"), State):
                return _joined([*commands[:-1], _as_closing(found[0])])
        return None

    async def closers(self, state: State) -> AsyncIterator[tuple[str, State]]:
        """Commands that prove the first goal, each with the state after it."""
        methods = ["blast", "force", *(f"(force simp: {fact})" for fact in self.definitions)]
        for text in (f"apply {method}" for method in methods):
            if isinstance(after := await self.runner.run(state, text, _CLOSER_SECONDS), State):
                yield text, after
        if (left := min(self.deadline - anyio.current_time(), _HAMMER_SECONDS)) >= 1:
            messages = await self.runner.stepper.sledgehammer(state, left, ())
            for text in filter(None, map(suggestion_in, messages)):
                if isinstance(after := await self.runner.run(state, text, _REPLAY_SECONDS), State):
                    yield text, after


def _as_closing(command: str) -> str:
    before, _, method = command.rpartition("apply ")
    return f"{before}by {method}"


def _joined(commands: list[str]) -> list[str]:
    match commands:
        case [first, last] if last.startswith("by ") and len(methods_in(last)) == 1:
            return [f"{_as_closing(first)} {last.removeprefix('by ')}"]
    return commands
