"""The connection to our ML service: loading it beside a set of imports, and its requests."""

import asyncio
import secrets
import shutil
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count, product
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from agent.errors import BadInput
from agent.provers.isabelle.process.server import Lost, Node, Rejected, Server, Timed
from agent.provers.isabelle.process.stepper import ML, PARSERS, grouped, isar_string, ml_string
from agent.provers.isabelle.setup.project import Project

RELEASES = ("compatibility/release_2025.ML", "compatibility/release_2026.ML")
_SOURCES = (
    *("syntax/commands.ML", "checking/terms.ML", "process/steps.ML", "checking/goals.ML"),
    *("automation/instances.ML", "automation/survey.ML", "automation/library.ML"),
    *("automation/search.ML", "audit/values.ML", "audit/operations.ML", "audit/audit.ML"),
    "process/service.ML",
)
_GRACE_SECONDS = 15
"""Past its limit, a request has this long to stop by itself. Garbage collection counts."""


class NotLoaded(Exception):
    """Our ML does not compile on this release, or in this logic."""


@dataclass(frozen=True)
class Answer:
    status: str
    fields: defaultdict[str, list[str]]


@dataclass
class _Pending:
    arrived: anyio.Event = field(default_factory=anyio.Event)
    answer: Answer | None = None


async def check_beside_imports(
    server: Server, project: Project, theory: Path, body: str, timed: Timed = lambda file: False
) -> list[Node]:
    """Check a theory of ours that has the project's imports, while holding the server's turn."""
    imports = " ".join(map(isar_string, project.imports_in(theory.parent)))
    theory.write_text(f"theory {theory.stem} imports {imports}\nbegin\n{body}\nend\n", "utf-8")
    await server.ensure_started()
    try:
        nodes = await server.check(theory, timed)
    except Rejected as error:
        raise _missing_import(project.in_users_words(str(error))) from error
    for complaint in nodes[-1].errors:
        if complaint.pos.line <= 1:
            raise _missing_import(project.in_users_words(complaint.message))
    return nodes


def _missing_import(message: str) -> BadInput:
    cause = message.split("\nThe error(s) above")[0]
    if cause.startswith("No such file"):
        cause = f"There is no theory {Path(cause.split(chr(34))[1]).stem}"
    return BadInput(
        f"An import cannot be loaded. {cause}.\nPut the theory beside the file, write it as "
        "Session.Theory, or name its session's folder with --session-dir."
    )


def errors_in_imports(nodes: list[Node]) -> list[str]:
    return [
        f"the import {node.node_name} fails at line {error.pos.line}: {error.message}"
        for node in nodes[:-1]
        for error in node.errors[:1]
    ]


class Service:
    def __init__(
        self, server: Server, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self.import_errors: list[str] = []
        self._server, self._generation = server, server.generation
        self._reader, self._writer = reader, writer
        self._pending: dict[str, _Pending] = {}
        self._ids = count()

    @classmethod
    async def load(
        cls, server: Server, project: Project, scratch: Path, group: TaskGroup
    ) -> "Service":
        connected: asyncio.Future[Service] = asyncio.get_running_loop().create_future()
        socket = scratch / secrets.token_hex(4)
        listener = await asyncio.start_unix_server(
            lambda reader, writer: connected.set_result(cls(server, reader, writer)), socket
        )
        try:
            complaints = []
            for parser, release in product(PARSERS, RELEASES):
                # Copies, since a path that Isabelle accepts has few kinds of character.
                shutil.copytree(ML, scratch, dirs_exist_ok=True)
                body = "".join(f'ML_file "{name}"\n' for name in (parser, release, *_SOURCES))
                body += (
                    f"ML \\<open>Agent_Service.start \\<^theory> {ml_string(str(socket))}\\<close>"
                )
                async with server.turn:
                    theory = scratch / f"Agent_{secrets.token_hex(4)}.thy"
                    nodes = await check_beside_imports(server, project, theory, body)
                if not nodes[-1].errors:
                    with anyio.move_on_after(_GRACE_SECONDS):
                        service = await connected
                        service.import_errors = errors_in_imports(nodes)
                        group.start_soon(service._receive)
                        return service
                    raise NotLoaded("it did not connect")
                complaints.append(nodes[-1].errors[0].message)
            raise NotLoaded(" ".join(complaints[0].split()))
        finally:
            listener.close()
            socket.unlink(missing_ok=True)

    @property
    def alive(self) -> bool:
        return not self._writer.is_closing()

    async def request(self, operation: str, limit: float, state: str, *arguments: str) -> Answer:
        id = str(next(self._ids))
        pending = self._pending[id] = _Pending()
        try:
            if self.alive:
                self.send(id, operation, f"{limit:.3f}", state, *arguments)
                with anyio.move_on_after(limit + _GRACE_SECONDS) as overdue:
                    await pending.arrived.wait()
                if overdue.cancelled_caught:
                    await self._kill()
                    return Answer("timeout", grouped([]))
            if pending.answer is None:
                raise Lost("Isabelle's ML process ended")
            return pending.answer
        finally:
            if self._pending.pop(id).answer is None:
                self.send("cancel", id)

    def send(self, *chunks: str) -> None:
        data = [chunk.encode(errors="replace") for chunk in chunks]
        if self.alive:
            self._writer.write(
                b"%b\n%b" % (b",".join(b"%d" % len(d) for d in data), b"".join(data))
            )

    def close(self) -> None:
        self._writer.close()

    async def _kill(self) -> None:
        self.close()
        if self._server.generation == self._generation:
            await self._server.stop()

    async def _receive(self) -> None:
        try:
            while line := await self._reader.readuntil():
                data = [await self._reader.readexactly(int(size)) for size in line.split(b",")]
                id, status, *rest = (chunk.decode(errors="replace") for chunk in data)
                if pending := self._pending.get(id):
                    pending.answer = Answer(
                        status, grouped(zip(rest[::2], rest[1::2], strict=True))
                    )
                    pending.arrived.set()
        except (OSError, EOFError):
            if self.alive:
                await self._kill()
        finally:
            self.close()
            for pending in self._pending.values():
                pending.arrived.set()
