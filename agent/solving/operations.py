"""The operations, at a place in a user's file. The MCP server and the Python API both use these."""

import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from agent.errors import BadInput, Unavailable
from agent.failure import plain_errors
from agent.provers.interface import Crashed, Document, Fault, Target
from agent.record.result import ProverError
from agent.settings import Settings
from agent.solving.places import Place, Places
from agent.solving.workspace import Workspace
from agent.source import MAX_BYTES, Source
from agent.task import Hole, Task
from agent.tools.operations import questions
from agent.tools.operations.questions import Told, clipped

File = str | os.PathLike[str]
AUTOMATION_SECONDS = 30
_MOST_ERRORS = 20


class Reply(BaseModel):
    text: str
    """All of it, in few words."""
    proof: str | None = None
    """Text that closes the goal. Its steps have run, and it has had no final check."""
    counterexample: str | None = None
    errors: list[ProverError] = []


class Operations:
    """Each takes a file, and `text` in place of what is saved there. None of them writes."""

    def __init__(self, workspace: Workspace, settings_for: Callable[[Path], Settings]) -> None:
        self._workspace, self._settings_for = workspace, settings_for
        self._places = Places(workspace)

    async def errors(self, file: File, *, text: str | None = None) -> Reply:
        """What the prover has against a file, and the lines of its holes."""
        source = source_of(file, text)
        settings = self._settings_for(source.path)
        with plain_errors():
            async with self._workspace.open(source, settings) as document:
                faults = {*document.examination.faults}
                for target in document.targets:
                    faults |= {*await self._faults(document, target, settings)}
        errors = [ProverError(line=f.line, column=f.column, message=f.message) for f in faults]
        errors.sort(key=lambda error: (error.line, error.column, error.message))
        lines = [f"{source.path.name}:{e.line}:{e.column}: {clipped(e.message)}" for e in errors]
        if len(lines) > _MOST_ERRORS:
            lines[_MOST_ERRORS:] = [f"And {len(lines) - _MOST_ERRORS} more."]
        holed = (t for t in document.targets if not (t.errors or t.error))
        if holes := [f"{t.name} (line {t.line})" for t in holed]:
            lines.append(f"Not proved yet: {', '.join(holes)}.")
        return Reply(text="\n".join(lines) or "No error, and no hole.", errors=errors)

    async def _faults(self, document: Document, target: Target, settings: Settings) -> list[Fault]:
        if not target.errors:
            return [Fault(target.line, target.error)] if target.error else []
        if document.language.guesses_steps or target.error:
            return [*target.errors]
        # Its scan has stopped at the proof's first error.
        source, known = document.source, {error.line for error in target.errors}
        spots = await self._places.spots(document, target, settings)
        faults = (Fault.at(source, spot.offset, spot.error) for spot in spots if spot.error)
        later = [fault for fault in faults if fault.line > max(known)]
        return [*target.errors, *later]

    async def goal(
        self, file: File, line: int, *, column: int | None = None, text: str | None = None
    ) -> Reply:
        """The goal before the step, or at the hole, on a line."""
        return await _ask(self._at(file, text, line, column), questions.goal)

    async def try_steps(
        self,
        file: File,
        line: int,
        steps: Sequence[str],
        *,
        column: int | None = None,
        text: str | None = None,
    ) -> Reply:
        """What each of several proofs or first steps makes of that goal."""
        each = [steps] if isinstance(steps, str) else steps
        ask = partial(questions.try_steps, steps=each)
        return await _ask(self._at(file, text, line, column), ask)

    async def automation(
        self,
        file: File,
        line: int,
        *,
        column: int | None = None,
        text: str | None = None,
        timeout: float = AUTOMATION_SECONDS,
    ) -> Reply:
        """A proof of that goal with no model, or a counterexample."""
        if not timeout > 0:
            raise BadInput("timeout has to be a positive number of seconds.")
        ask = partial(questions.automate, seconds=timeout)
        return await _ask(self._at(file, text, line, column), ask)

    async def counterexample(
        self, file: File, line: int, *, column: int | None = None, text: str | None = None
    ) -> Reply:
        """Values at which that goal is false."""
        return await _ask(self._at(file, text, line, column), questions.refute)

    async def declaration(
        self, file: File, names: Sequence[str], *, text: str | None = None
    ) -> Reply:
        """The statement or definition of each name, as the end of the file sees it."""
        each = [names] if isinstance(names, str) else names
        return await _ask(self._at_the_end(file, text), partial(questions.declarations, names=each))

    async def search(
        self, file: File, *, name: str = "", pattern: str = "", text: str | None = None
    ) -> Reply:
        """The theorems of the file and its imports that fit the parts of a name, and a pattern."""
        ask = partial(questions.search, name=name, pattern=pattern)
        return await _ask(self._at_the_end(file, text), ask)

    def _at(
        self, file: File, text: str | None, line: int, column: int | None
    ) -> AbstractAsyncContextManager[Place]:
        source = source_of(file, text)
        return self._places.at(source, line, column, self._settings_for(source.path))

    def _at_the_end(self, file: File, text: str | None) -> AbstractAsyncContextManager[Place]:
        source = source_of(file, text)
        return self._places.at_the_end(source, self._settings_for(source.path))


def source_of(file: File, text: str | None) -> Source:
    if text is None:
        return Source.read(Path(file))
    if len(saved := text.encode(errors="replace")) > MAX_BYTES:
        raise BadInput(f"The text is over the limit of {MAX_BYTES >> 20} MB. Split it.")
    return Source(Path(file), saved.decode())


def to_solve(file: File, text: str | None, settings: Settings) -> Path | Source:
    if text is not None and settings.in_place:
        raise BadInput("in_place is for a saved file. Save the text, or take the diff.")
    return Path(file) if text is None else source_of(file, text)


async def _ask(
    finding: AbstractAsyncContextManager[Place], ask: Callable[[Task, Hole], Awaitable[Told]]
) -> Reply:
    try:
        with plain_errors():
            async with finding as place:
                told = await ask(place.task, place.task.hole)
    except Crashed as crash:
        raise Unavailable(f"The prover crashed on this, and starts again: {crash}") from crash
    text, proof = place.note + told.text, told.proof
    if proof and proof.uses:
        names = {d.id: d.name for d in place.task.document.examination.declarations}
        holes = ", ".join(sorted(names.get(id, id) for id in proof.uses))
        text += f"\nThat rests on {holes}, which is not proved."
    return Reply(
        text=text, proof=proof.proof if proof else None, counterexample=told.counterexample
    )
