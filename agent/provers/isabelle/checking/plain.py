"""Isabelle's own check of a text, in which our ML runs no command.

A scan runs commands one by one. It leaves out what stands around the theory, formal comments and
searches such as `quickcheck`, and any of them can fail a build.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agent.provers.interface import Crashed, Fault
from agent.provers.isabelle.checking.checkpoints import Checkpoints
from agent.provers.isabelle.checking.scan import Scan
from agent.provers.isabelle.process.history import History
from agent.provers.isabelle.process.server import Lost, Rejected, Server, Stalled
from agent.provers.isabelle.setup.mirror import mirrored
from agent.provers.isabelle.setup.project import Project
from agent.source import Edit, Source

_TRIES = 4


async def plain_faults(
    server: Server, scan: Scan, scratch: Path, history: History | None
) -> list[Fault]:
    """Those of the scanned text. It is the file's own, unless the scan found that to fail.

    With a `history`, the check goes on from an earlier one. Such a check can only agree with the
    scan: where it objects, one of the whole text decides.
    """
    project, text, commands = scan.imports.project, scan.text_as_run(), scan.commands
    check = PlainCheck(server, project, scratch, scan.source, scan.text_as_run, server.limit)
    try:
        if history:
            if text != scan.source.text:
                commands = await scan.stepper.commands(text)
            checkpoints = Checkpoints(Source(check.file, text), commands, history)
            if checkpoints.edits() and await check.accepts(checkpoints):
                return []
        return await check.faults()
    except Stalled:
        return [Fault(1, f"a command runs for more than {server.limit:g} s in a plain check")]


@dataclass(frozen=True)
class PlainCheck:
    """Each check raises `Stalled` when a command runs past the `limit`."""

    server: Server
    project: Project
    scratch: Path
    source: Source
    text_with: Callable[[str], str]
    """The text to check, with a command before its `end`."""
    limit: float

    @cached_property
    def file(self) -> Path:
        own = self.source.path.resolve()
        named = own.with_stem(self.project.own_name(own.stem))
        return mirrored(self.scratch / "plain", named, self.source.text)

    async def accepts(self, checkpoints: Checkpoints) -> bool:
        accepted = False
        try:
            accepted = not await self.faults(checkpoints.edits())
        finally:
            checkpoints.close(accepted=accepted)
        return accepted

    async def faults(self, edits: Sequence[Edit] = ()) -> list[Fault]:
        server, project, file = self.server, self.project, self.file
        lost, faults = 0, [Fault(1, "Isabelle did not reach the end of the theory")]
        for _ in range(_TRIES):
            # The server may answer from the file's last version, so each text prints its own mark.
            mark = f"mark{secrets.token_hex(8)}"
            text = Source(self.source.path.resolve(), self.text_with(f'prop "PROP {mark}" '))
            try:
                async with server.turn:
                    copy = project.copied(text.patched(edits), project.imports_in(self.scratch))
                    file.write_text(copy, "utf-8")
                    await server.ensure_started()
                    nodes = await server.check(file, lambda path: path == file, limit=self.limit)
            except Rejected as error:
                return [Fault(1, self._told(str(error)))]
            except Lost as error:
                await server.stop()
                if (lost := lost + 1) == 2:
                    raise Crashed(str(error)) from error
                continue
            node = nodes[-1]
            found = [Fault(e.pos.line or 1, self._told(e.message)) for e in node.errors]
            if node.complete and any(mark in message.message for message in node.messages):
                return found
            faults = found[:1] or faults
        return faults

    def _told(self, message: str) -> str:
        file, own = self.file, self.source.path
        message = message.replace(str(file), str(own)).replace("\\<^here>", "")
        return self.project.in_users_words(message.replace(str(file.parent), str(own.parent)))
