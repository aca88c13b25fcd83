"""Isabelle's own check of a whole text, without any of our ML.

A scan runs commands one by one. It leaves out what stands around the theory, formal comments and
searches such as `quickcheck`, and any of them can fail a build.
"""

import secrets
from collections.abc import Sequence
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
    source, own = scan.source, scan.source.path.resolve()
    own_name = scan.imports.project.own_name(own.stem)
    file = mirrored(scratch / "plain", own.with_stem(own_name), source.text)
    try:
        if history and await _is_accepted_warm(server, scan, scratch, file, history):
            return []
        return await _faults(server, scan, scratch, file)
    except Stalled:
        return [Fault(1, f"a command runs for more than {server.limit:g} s in a plain check")]


async def _is_accepted_warm(
    server: Server, scan: Scan, scratch: Path, file: Path, history: History
) -> bool:
    text, commands = scan.text_as_run(), scan.commands
    if text != scan.source.text:
        commands = await scan.stepper.commands(text)
    checkpoints, accepted = Checkpoints(Source(file, text), commands, history), False
    if edits := checkpoints.edits():
        try:
            accepted = not await _faults(server, scan, scratch, file, edits)
        finally:
            checkpoints.close(accepted=accepted)
    return accepted


async def _faults(
    server: Server, scan: Scan, scratch: Path, file: Path, edits: Sequence[Edit] = ()
) -> list[Fault]:
    """`edits` are to the text as it was run."""
    source, project = scan.source, scan.imports.project
    lost, faults = 0, [Fault(1, "Isabelle did not reach the end of the theory")]
    for _ in range(_TRIES):
        # The server may answer from the file's last version, so each text prints its own mark.
        mark = f"mark{secrets.token_hex(8)}"
        text = Source(source.path.resolve(), scan.text_as_run(f'prop "PROP {mark}" '))
        try:
            async with server.turn:
                copy = project.copied(text.patched(edits), project.imports_in(scratch))
                file.write_text(copy, "utf-8")
                await server.ensure_started()
                node = (await server.check(file, lambda running: running == file))[-1]
        except Rejected as error:
            return [Fault(1, _told(str(error), file, source, project))]
        except Lost as error:
            await server.stop()
            if (lost := lost + 1) == 2:
                raise Crashed(str(error)) from error
            continue
        found = [
            Fault(e.pos.line or 1, _told(e.message, file, source, project)) for e in node.errors
        ]
        if node.complete and any(mark in message.message for message in node.messages):
            return found
        faults = found[:1] or faults
    return faults


def _told(message: str, file: Path, source: Source, project: Project) -> str:
    message = message.replace(str(file), str(source.path)).replace("\\<^here>", "")
    return project.in_users_words(message.replace(str(file.parent), str(source.path.parent)))
