"""Leaves the text above some theorems to Isabelle's own check, so that no scan has to run it.

In its place stands one command, which takes up the state that this check has come to there. A scan
of such a text knows nothing of what is above, so each hole or oracle there is a stranger's to it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agent.provers.extent import FEW_LINES, Asked
from agent.provers.isabelle.checking.checkpoints import Checkpoints
from agent.provers.isabelle.checking.plain import PlainCheck
from agent.provers.isabelle.process.server import Server, Stalled
from agent.provers.isabelle.process.state_stepper import StateStepper
from agent.provers.isabelle.setup.project import Project
from agent.provers.isabelle.syntax import extent
from agent.provers.isabelle.syntax.commands import HOLES, Command
from agent.provers.isabelle.syntax.header import read_header
from agent.source import Edit, Source


@dataclass(frozen=True)
class Abridger:
    server: Server
    project: Project
    scratch: Path
    stepper: StateStepper
    limit: float
    """For one command. What takes longer is left to a scan, which can stop it alone."""

    async def for_search(self, source: Source, asked: Asked) -> Source | None:
        """None unless each theorem asked for has a name and a hole, and all above them checks."""
        commands = await self.stepper.commands(source.text)
        chosen = extent.theorems(source, commands, asked)
        holes = [command.start for command in commands if command.name in HOLES]
        if not chosen or not all(
            all(place.names) and any(place.start <= hole < place.end for hole in holes)
            for place, _ in chosen
        ):
            return None
        start, depth = chosen[0][0].start, chosen[0][1]
        if source.line_at(start) <= FEW_LINES:
            return None
        # A checkpoint stands before a theorem, and the real one may not end.
        above = source.cut(start, 'lemma "PROP any_claim" oops' + "\nend" * depth)
        resume = await self._resuming(above, await self.stepper.commands(above.text), start)
        short = extent.shortened(source, commands, asked)
        return _resumed(short, start, depth, resume) if resume else None

    async def for_check(self, source: Source, names: Sequence[str]) -> Source | None:
        """None unless Isabelle's own check accepts all of the text."""
        commands = await self.stepper.commands(source.text)
        for place, depth in extent.theorems(source, commands, Asked(names))[:1]:
            if resume := await self._resuming(source, commands, place.start):
                return _resumed(source, place.start, depth, resume)
        return None

    async def _resuming(self, source: Source, commands: Sequence[Command], at: int) -> str | None:
        def text_with(command: str) -> str:
            return source.text[: commands[-1].start] + command + source.text[commands[-1].start :]

        check = PlainCheck(self.server, self.project, self.scratch, source, text_with, self.limit)
        text = Source(check.file, source.text)
        checkpoints = Checkpoints(text, commands, self.stepper.history, at)
        if commands[-1].name != "end" or not checkpoints.has(at):
            return None
        with suppress(Stalled):
            if await check.accepts(checkpoints):
                return checkpoints.resuming(at)
        return None


def _resumed(source: Source, start: int, depth: int, resume: str) -> Source | None:
    """No offset or line moves. The blocks are opened only so that a scan counts their `end`s."""
    body = read_header(source).end
    command = " context begin" * (depth - 1) + resume
    lines = "\n" * source.text.count("\n", body, start)
    margin = start - source.text.rfind("\n", 0, start) - 1
    room = start - body - len(lines) - margin
    edit = Edit(body, start, command.ljust(room) + lines + " " * margin)
    return source.patched([edit]) if len(command) <= room else None
