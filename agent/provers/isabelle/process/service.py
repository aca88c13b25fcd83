"""The connection to our ML service: loading it beside a set of imports, and its requests."""

import asyncio
import secrets
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from agent.errors import BadInput
from agent.provers.isabelle.process.server import Lost, Node, Rejected, Server, Timed
from agent.provers.isabelle.process.sources import SERVICE
from agent.provers.isabelle.process.stepper import Answer, isar_string, ml_string
from agent.provers.isabelle.setup.project import Project

FIRST_LINE = 3
"""Of the body that `check_beside_imports` is given."""
_GRACE_SECONDS = 15
"""Past its limit, a request has this long to stop by itself. Garbage collection counts."""


class NotConnected(Lost):
    """The service compiles, and has not been heard from."""


@dataclass
class _Pending:
    arrived: anyio.Event = field(default_factory=anyio.Event)
    answer: Answer | None = None


async def check_beside_imports(
    server: Server,
    project: Project,
    theory: Path,
    body: str,
    timed: Timed = lambda file: False,
    keywords: str = "",
) -> list[Node]:
    """Check a theory of ours that has the project's imports, while holding the server's turn."""
    imports = " ".join(map(isar_string, project.imports_in(theory.parent)))
    header = f"theory {theory.stem} imports {imports}\n{keywords} begin"
    theory.write_text(f"{header}\n{body}\nend\n", "utf-8")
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
        self.lacks: list[str] = []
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
            start = f"Agent_Service.start \\<^theory> {ml_string(str(socket))}"
            body = f"{SERVICE.commands(scratch)}ML \\<open>{start}\\<close>"
            async with server.turn:
                theory = scratch / f"Agent_{secrets.token_hex(4)}.thy"
                nodes = await check_beside_imports(server, project, theory, body)
            lacks = SERVICE.lacking(nodes[-1], FIRST_LINE)
            with anyio.move_on_after(_GRACE_SECONDS):
                service = await connected
                service.import_errors, service.lacks = errors_in_imports(nodes), lacks
                group.start_soon(service._receive)
                return service
            raise NotConnected("our ML service did not connect")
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
                    return Answer.read("timeout")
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
                id, *reply = (chunk.decode(errors="replace") for chunk in data)
                if pending := self._pending.get(id):
                    pending.answer = Answer.read(*reply)
                    pending.arrived.set()
        except (OSError, EOFError):
            if self.alive:
                await self._kill()
        finally:
            self.close()
            for pending in self._pending.values():
                pending.arrived.set()
