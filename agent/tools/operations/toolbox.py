"""The operations as a model's tools, on its worksheet. `prompts/agent/` describes them."""

import json
import tomllib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationError, validate_call

from agent.graph.results import Closed, GaveUp, Refuted, Result
from agent.models.interface import Answer, Call, Tool
from agent.provers.interface import Crashed
from agent.task import Hole, Policy, Task
from agent.tools.operations import questions
from agent.tools.operations.questions import Told, clipped
from agent.tools.operations.worksheet import Worksheet
from agent.tools.prompting.prompts import source_of
from agent.tools.prompting.reading import Asked, Reading, read
from agent.tools.race import all_of

_CHECK_SECONDS = 7
"""Of repair, between a text with errors and the report of them."""
_TRY_SECONDS = 4
_DEEP_SECONDS = 40


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _numbers(value: object) -> object:
    return " ".join(map(str, _listed(value))).replace(",", " ").split()


Texts = Annotated[list[str], BeforeValidator(_listed)]
Numbers = Annotated[list[int], BeforeValidator(_numbers)]


class _Misuse(Exception):
    """Its message goes to the model."""


@dataclass
class Toolbox:
    sheet: Worksheet
    asked: Asked
    child: Policy
    """What subgoal agents run."""
    surrender: GaveUp | None = None

    def __post_init__(self) -> None:
        task = self.sheet.task
        described = tomllib.loads(source_of("agent/tools.toml"))
        if not task.may_spawn:
            del described["spawn"]
        self.tools = tuple(_tool(name, **entry) for name, entry in described.items())

    @property
    def result(self) -> Result | None:
        return self.sheet.result or self.surrender

    async def run(self, call: Call) -> str:
        """A call that is wrong in any way costs only a reply that says how."""
        if not (tool := next((tool for tool in self.tools if tool.name == call.name), None)):
            names = ", ".join(tool.name for tool in self.tools)
            return f"There is no tool `{call.name[:40]}`. The tools are: {names}."
        usage = f"`{tool.name}` takes: {', '.join(tool.parameters['properties']) or 'nothing'}."
        try:
            given = json.loads(call.arguments.strip() or "{}").items()
        except (ValueError, AttributeError, RecursionError):
            return f"The arguments are malformed or cut off. {usage}"
        arguments = {name: value for name, value in given if value is not None}
        operation, reply = validate_call(getattr(self, f"_{tool.name}")), ""
        try:
            reply = await operation(**arguments)
        except* ValidationError as errors:
            reply = f"{_wrong_arguments(errors.exceptions[0])} {usage}"
        except* _Misuse as misuses:
            reply = str(misuses.exceptions[0])
        except* Crashed:
            reply = "The prover crashed on this, and has been started again."
        return reply

    async def _check(self, text: str) -> str:
        reading = read(Answer(text), self.asked)
        if not text.strip():
            raise _Misuse("The text is empty.")
        notes = await self.sheet.write(reading if reading.proof else Reading(text, text))
        await self.sheet.repair(_CHECK_SECONDS)
        return "\n\n".join([*notes, await self._standing()])

    async def _repair(self, seconds: int = _DEEP_SECONDS) -> str:
        await self.sheet.repair(min(seconds, _DEEP_SECONDS), deep=True)
        return await self._standing(briefly=True)

    async def _goal(self, goal: int | None = None) -> str:
        return (await questions.goal(*self._place(goal))).text

    async def _declaration(self, names: Texts) -> str:
        return (await questions.declarations(*self._anywhere(), names)).text

    async def _search(self, name: str = "", pattern: str = "") -> str:
        return (await questions.search(*self._anywhere(), name, pattern)).text

    async def _try(self, steps: Texts, goal: int | None = None) -> str:
        return await self._at(goal, partial(questions.try_steps, steps=steps, repair=_TRY_SECONDS))

    async def _automation(self, goal: int | None = None) -> str:
        return await self._at(goal, partial(questions.automate, seconds=_DEEP_SECONDS))

    async def _counterexample(self, goal: int | None = None) -> str:
        return await self._at(goal, questions.refute)

    async def _spawn(self, goals: Numbers = [], hint: str = "") -> str:  # noqa: B006 (it is copied)
        async def delegate(task: Task, hole: Hole) -> Told:
            # The goal may lie in a copy of the file, and it is this agent that waits for it.
            parent = replace(self.sheet.task, theorem=task.theorem)
            match await parent.spawn(parent, replace(hole, hint=hint), self.child):
                case Closed() as closed:
                    return Told("Proved, and kept.", closed)
                case Refuted(values):
                    return Told(f"It is false. Counterexample: {values}")
                case GaveUp(reason):
                    return Told(f"Not proved. Its agent says: {clipped(reason)}")

        async def on(number: int) -> str:
            task, hole = places[number]
            told = await delegate(task, hole)
            if told.proof:
                task.theorem.progress.add_proof(hole.state, told.proof)
            return f"Goal {number}: {told.text}"

        places = {number: self._place(number) for number in goals or self.sheet.open_goals()}
        replies = await all_of(partial(on, number) for number in places)
        return "\n".join([*replies, await self._after_closing()])

    async def _give_up(self, reason: str = "") -> str:
        self.surrender = GaveUp(
            f"the model gave up: {clipped(reason, 1200) or 'it gave no reason'}"
        )
        return "Ended."

    async def _at(self, goal: int | None, ask: Callable[[Task, Hole], Awaitable[Told]]) -> str:
        task, hole = self._place(goal)
        if not (told := await ask(task, hole)).proof:
            return told.text
        task.theorem.progress.add_proof(hole.state, told.proof)
        return f"{told.text}\n{await self._after_closing()}"

    async def _after_closing(self) -> str:
        await self.sheet.finish()
        return await self._standing(briefly=True)

    async def _standing(self, *, briefly: bool = False) -> str:
        if self.sheet.result:
            return "Done."
        if briefly and (left := self.sheet.open_goals()):
            return f"Still open: goal {', '.join(map(str, left))}."
        return await self.sheet.report()

    def _place(self, goal: int | None) -> tuple[Task, Hole]:
        left = self.sheet.open_goals()
        if goal is None and len(left) == 1:
            goal = left[0]
        if goal is None or goal not in left:
            cause = "Say which goal." if goal is None else f"Goal {goal} is not open."
            raise _Misuse(f"{cause} The open goals: {', '.join(map(str, left)) or 'none'}.")
        part, hole = self.sheet.goals[goal]
        return part.task, hole

    def _anywhere(self) -> tuple[Task, Hole]:
        """Below the lemmas so far, if a goal is open there."""
        task, left = self.sheet.task, self.sheet.open_goals()
        return self._place(left[-1]) if left else (task, task.hole)


def _wrong_arguments(error: Exception) -> str:
    wrong = error.errors()[:3] if isinstance(error, ValidationError) else []
    return " ".join(f"{'.'.join(map(str, e['loc']))[:40]}: {e['msg']}." for e in wrong)


def _tool(name: str, /, description: str, required: list[str], **parameters: Any) -> Tool:
    schema = {"type": "object", "properties": parameters, "required": required}
    return Tool(name, " ".join(description.split()), schema)
