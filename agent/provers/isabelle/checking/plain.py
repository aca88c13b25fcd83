"""Isabelle's own check of a whole text, without any of our ML.

A scan runs commands one by one. It leaves out what stands around the theory, formal comments and
searches such as `quickcheck`, and any of them can fail a build.
"""

import secrets
from contextlib import suppress
from pathlib import Path

from agent.provers.interface import Crashed, Fault
from agent.provers.isabelle.checking.scan import Scan
from agent.provers.isabelle.process.server import Lost, Rejected, Server, Stalled
from agent.provers.isabelle.setup.mirror import mirrored
from agent.provers.isabelle.setup.project import Project
from agent.provers.isabelle.syntax.header import read_header
from agent.source import Source

_TRIES = 4


async def plain_faults(server: Server, scan: Scan, scratch: Path) -> list[Fault]:
    """Those of the scanned text. It is the file's own, unless the scan found that to fail."""
    source, project = scan.source, scan.imports.project
    file = _copy_of(source, project, scratch)
    lost, faults = 0, [Fault(1, "Isabelle did not reach the end of the theory")]
    for _ in range(_TRIES):
        # The server may answer from the file's last version, so each text prints its own mark.
        mark = f"mark{secrets.token_hex(8)}"
        text = scan.text_as_run(f'prop "PROP {mark}" ')
        try:
            async with server.turn:
                _write(file, Source(source.path, text), project, scratch)
                await server.ensure_started()
                node = (await server.check(file, lambda running: running == file))[-1]
        except Stalled:
            return [Fault(1, f"a command runs for more than {server.limit:g} s in a plain check")]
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


async def check_ahead(server: Server, source: Source, project: Project, scratch: Path) -> None:
    """A later plain check goes on from where its text first differs from this one."""
    file = _copy_of(source, project, scratch)

    async def check() -> None:
        _write(file, source, project, scratch)
        await server.check(file)

    with suppress(Lost, Rejected):
        await server.turn.when_free(check)


async def withdraw(server: Server, source: Source, project: Project, scratch: Path) -> None:
    """Ends a command that `check_ahead` has left running."""
    file = _copy_of(source, project, scratch)
    with suppress(Lost, Rejected):
        async with server.turn:
            _write(file, source.cut(read_header(source).end), project, scratch)
            await server.check(file, at_once=True)


def _copy_of(source: Source, project: Project, scratch: Path) -> Path:
    own = source.path.resolve()
    return mirrored(scratch / "plain", own.with_stem(project.own_name(own.stem)), source.text)


def _write(file: Path, source: Source, project: Project, scratch: Path) -> None:
    own = Source(source.path.resolve(), source.text)
    file.write_text(project.copied(own, project.imports_in(scratch)), "utf-8")


def _told(message: str, file: Path, source: Source, project: Project) -> str:
    message = message.replace(str(file), str(source.path)).replace("\\<^here>", "")
    return project.in_users_words(message.replace(str(file.parent), str(source.path.parent)))
