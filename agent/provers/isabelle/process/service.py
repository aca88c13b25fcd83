"""The connection to our ML service: loading it beside a set of imports, and its requests."""

import asyncio
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from agent.errors import BadInput, Unavailable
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


def _offering(service: str, key: str) -> str:
    return f'ML \\<open>{service}.offer "{key}" \\<^theory>\\<close>'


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


@dataclass(frozen=True, eq=False)
class Attached:
    """A project's imports, as a service holds them."""

    service: "Service"
    project: Project
    key: str
    import_errors: Sequence[str]


class Service:
    """Our ML is compiled once, beside the first imports, and then serves all of the session's."""

    def __init__(
        self, server: Server, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self.name = ""
        """Of its ML structure, which every theory can see."""
        self._attached: dict[tuple[str, ...], Attached] = {}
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
            name, key = f"Agent_Service_{secrets.token_hex(4)}", secrets.token_hex(8)
            body = SERVICE.commands(scratch) + " ".join(
                [
                    f"ML_export \\<open>structure {name} = Agent_Service\\<close>",
                    _offering(name, key),
                    f"ML \\<open>{name}.start {ml_string(str(socket))}\\<close>",
                ]
            )
            async with server.turn:
                theory = scratch / f"Agent_{secrets.token_hex(4)}.thy"
                nodes = await check_beside_imports(server, project, theory, body)
            lacks = SERVICE.lacking(nodes[-1], FIRST_LINE)
            with anyio.move_on_after(_GRACE_SECONDS):
                service = await connected
                service.name, service.lacks = name, lacks
                service._keep(project, key, nodes)
                group.start_soon(service._receive)
                return service
            raise NotConnected("our ML service did not connect")
        finally:
            listener.close()
            socket.unlink(missing_ok=True)

    def serves(self, project: Project) -> bool:
        """What did not compile beside some imports may compile beside others."""
        is_current = self._server.generation == self._generation
        return is_current and (not self.lacks or project.imports in self._attached)

    async def attach(self, project: Project, scratch: Path) -> Attached:
        """Raises `Lost` if the service has ended."""
        if (known := self._attached.get(project.imports)) and known.project == project:
            return known
        key = secrets.token_hex(8)
        async with self._server.turn:
            theory, body = scratch / f"Agent_{key}.thy", _offering(self.name, key)
            nodes = await check_beside_imports(self._server, project, theory, body)
        if self._server.generation != self._generation or not self.alive:
            self.close()
            raise Lost("Isabelle's ML process ended")
        for error in nodes[-1].errors:
            raise Unavailable(f"Our ML cannot be reached beside these imports: {error.message}")
        return self._keep(project, key, nodes)

    def _keep(self, project: Project, key: str, nodes: list[Node]) -> Attached:
        if old := self._attached.get(project.imports):
            self.send("withdraw", old.key)
        self._attached[project.imports] = Attached(self, project, key, errors_in_imports(nodes))
        return self._attached[project.imports]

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
