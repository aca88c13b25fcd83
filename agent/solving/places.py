"""Finds the goal at a line of a file, also inside a proof that checks."""

from collections import OrderedDict
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import anyio

from agent.budget import Budget
from agent.errors import BadInput
from agent.provers import back_end_for
from agent.provers.interface import Advanced, Document, State, Target
from agent.provers.notation import Command
from agent.provers.outline import Block
from agent.settings import Settings
from agent.solving.assembly import unrecorded_run
from agent.solving.workspace import Workspace
from agent.source import Edit, Source
from agent.supervisor import task_at
from agent.task import Hole, Task, Theorem
from agent.tools.semi_proof import STEP_SECONDS

_MOST_KEPT = 16
_SCRATCH = "proof_agent_scratch"


@dataclass(frozen=True)
class Spot:
    """Where a step or a hole of a proof starts, and the state before it."""

    offset: int
    state: State
    is_open: bool = False
    """A hole stands here, or a step that fails."""
    error: str = ""


@dataclass(frozen=True)
class Place:
    task: Task
    note: str = ""
    """Set where this is not quite the place that was asked for."""


class Places:
    """What a prover has said of a theorem is kept, so that no step of it runs twice."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._theorems: OrderedDict[tuple[int, str], Theorem] = OrderedDict()

    @asynccontextmanager
    async def at(
        self, source: Source, line: int, column: int | None, settings: Settings
    ) -> AsyncIterator[Place]:
        if not 1 <= line <= source.line_at(len(source.text)):
            raise BadInput(f"{source.path} has no line {line}.")
        async with AsyncExitStack() as stack:
            opened = self._workspace.open
            document = await stack.enter_async_context(opened(source, settings, line=line))
            if target := next((t for t in document.targets if t.line <= line <= t.last_line), None):
                spots = await self.spots(document, _workable(target), settings)
            else:
                holed, start, proof = _with_a_hole(source, line)
                first = source.line_at(start)
                document = await stack.enter_async_context(opened(holed, settings, line=first))
                around = (t for t in document.targets if t.line <= first <= t.last_line)
                target = _workable(next(around, None))
                task = await self.task(document, target, target.sites[0].state, settings)
                block = await document.syntax.outline(document.language.proof_in(proof, ""))
                spots = await _spots(task, block, source.text, start)
            spot, note = _chosen(spots, source, line, column)
            task = await self.task(document, target, spot.state, settings)
            yield Place(task, note)

    @asynccontextmanager
    async def at_the_end(self, source: Source, settings: Settings) -> AsyncIterator[Place]:
        """A goal that sees all of the file, for questions about names."""
        async with self._workspace.open(source, settings) as whole:
            if not whole.helpers:
                raise BadInput(f"{whole.language.title} cannot be asked about names.")
            commands = back_end_for(source.path).notation.commands(source.text)
            *_, (last, start) = (c for c in _located(commands) if c[0].text.split()[:1] != ["end"])
            end, lemma = start + len(last.text), whole.helpers.lemma(_SCRATCH, "True").text
            longer = source.patched([Edit(end, end, f"\n\n{lemma}\n\n")])
            async with self._workspace.open(longer, settings) as document:
                # A broken command at the end may have swallowed it.
                if not (usable := [t for t in document.targets if t.sites and not t.error]):
                    raise BadInput(f"Correct the errors at the end of {source.path} first.")
                task = await self.task(document, usable[-1], usable[-1].sites[0].state, settings)
                yield Place(task)

    async def spots(self, document: Document, target: Target, settings: Settings) -> list[Spot]:
        spots = []
        for site in target.sites:
            task = await self.task(document, target, site.state, settings)
            spots += await _spots(task, site.draft or Block(), document.source.text, site.start)
        return spots

    async def task(
        self, document: Document, target: Target, state: State, settings: Settings
    ) -> Task:
        key = id(document), target.id
        if key not in self._theorems:
            # One turn more than automation takes, so that a quick question finds one free.
            run = unrecorded_run(settings, anyio.CapacityLimiter(settings.jobs + 1))
            self._theorems[key] = Theorem(run, document, target, Budget(run.budget))
            if len(self._theorems) > _MOST_KEPT:
                self._theorems.popitem(last=False)
        self._theorems.move_to_end(key)
        return await task_at(self._theorems[key], Hole(state))


def _workable(target: Target | None) -> Target:
    if not target:
        raise BadInput("This proof cannot be taken apart. Put a `sorry` where you want the goal.")
    if target.error or not target.sites:
        raise BadInput(f"{target.name} has no goal to work on: {target.error}")
    return target


def _located(commands: Iterator[Command]) -> Iterator[tuple[Command, int]]:
    start = 0
    for command in commands:
        yield command, start
        start += len(command.text)


def _with_a_hole(source: Source, line: int) -> tuple[Source, int, str]:
    """The file with a hole for the proof at a line, where that proof starts, and its text."""
    back_end = back_end_for(source.path)
    commands = _located(back_end.notation.commands(source.text))
    *_, (command, offset) = (found for found in commands if found[0].line <= line)
    if command.name is None:
        raise BadInput(f"Line {line} of {source.path} is in no theorem.")
    if not (proof := back_end.notation.cut(command.text)[1]):
        _workable(None)
    start = offset + command.text.rindex(proof)
    hole = Edit(start, start + len(proof), back_end.language.holes[0])
    return source.patched([hole]), start, proof


async def _spots(task: Task, draft: Block, text: str, position: int) -> list[Spot]:
    """In the order of the text, as far as the steps run."""
    spots, hole = list[Spot](), task.document.language.holes[0]

    def passed(written: str) -> int:
        """Moves past the next occurrence of some text, in any layout, and gives its start."""
        nonlocal position
        starts = []
        for word in written.split():
            if (found := text.find(word, position, position + 400)) >= 0:
                starts.append(found)
                position = found + len(word)
        return min(starts, default=position)

    async def walk(state: State | None, block: Block) -> None:
        for step in block.steps:
            passed(step.lead)
            start = passed(step.parts[0])
            outcome = (
                await task.step(state, step, STEP_SECONDS) if state and not state.done else None
            )
            ran = outcome if isinstance(outcome, Advanced) else None
            if state and outcome:
                error = "" if isinstance(outcome, Advanced) else outcome.message
                spots.append(Spot(start, state, not ran, error))
            for number, slot in enumerate(step.slots):
                await walk(ran.slots[number] if ran else None, slot)
                passed(step.parts[number + 1])
            state = ran.state if ran else None
        end = position
        if block.rest or not block.steps:
            passed(block.rest.lead if block.rest else "")
            end = passed(hole)
        if state and not state.done:
            spots.append(Spot(end, state, is_open=bool(block.rest or not block.steps)))

    await walk(task.state, draft)
    return spots


def _chosen(spots: list[Spot], source: Source, line: int, column: int | None) -> tuple[Spot, str]:
    """Of several on a line: one that is open, or else the first where a proof can start."""
    here = [spot for spot in spots if source.line_at(spot.offset) == line]
    if here and column is None:
        return min(here, key=lambda spot: (not spot.is_open, not spot.state.takes_hole)), ""
    offset = source.offset_at(line, max(0, (column or 1) - 1))
    spot = next((s for s in reversed(spots) if s.offset <= offset), spots[0])
    spot = here[0] if here and spot not in here else spot
    if spot.error and spot not in here:
        return spot, f"This is at line {source.line_at(spot.offset)}, whose step fails.\n"
    return spot, ""
