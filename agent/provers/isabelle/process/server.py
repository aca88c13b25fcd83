"""An Isabelle server of our own with one session, which is started again if it dies."""

import asyncio
import json
import re
import secrets
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import anyio
import psutil
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream
from isabelle_client import IsabelleClient, get_isabelle_client
from isabelle_client.data_models import ASYNCHRONOUS_FINAL_MESSAGES, Task
from isabelle_client.data_models import IsabelleResponseType as Reply
from isabelle_client.socket_communication import get_final_message, get_response_from_isabelle
from pydantic import BaseModel

from agent import launcher
from agent.errors import BadInput, Unavailable
from agent.provers.interface import Announce
from agent.provers.isabelle.setup.project import Project, SessionSpec
from agent.provers.isabelle.setup.toolchain import Toolchain

# The defaults suit a person who types, and cost two seconds a check.
_OPTIONS = [
    "headless_consolidate_delay=0.02",
    "headless_watchdog_timeout=0",
    "editor_input_delay=0",
    "editor_execution_delay=0",
    # Past this many, a command waits for a click.
    "editor_tracing_messages=0",
]
_DELAYS = "editor_output_delay", "editor_consolidate_delay", "headless_check_delay"
"""After each, the server goes through all commands of the theory."""
_WATCH_SECONDS = 0.5
_SETTLED_SECONDS = 3
_GREETING_SECONDS = 300
_TRIES_WHEN_LOCKED = 8
_SILENT_SECONDS = 600
"""For a command that is not the user's, and for a session that starts and builds nothing."""
_BUILDING_SECONDS = 3600
"""Between two theories of a heap that is being built."""
_USER_MISTAKES = re.compile(r"Undefined session|Bad parent session|Duplicate session|ROOT")

T = TypeVar("T")
Timed = Callable[[Path], bool]
"""Whether the limit on the user's commands holds for a theory's file."""


class Lost(Exception):
    """The server or its ML process has ended."""


class Rejected(Exception):
    """The server refused a command."""


class Stalled(Exception):
    """A command of the user's has run past its limit. The server was stopped to end it."""

    def __init__(self, file: Path) -> None:
        self.file = file


class _Settled(Exception):
    """All commands have run, and the server does not answer.

    It answers once each theory is consolidated, and now and then it misses the moment for that.
    """


class Position(BaseModel):
    """The client's own models demand every field of one release. These name only what we read."""

    line: int = 0
    file: str = ""


class Message(BaseModel):
    kind: str = ""
    message: str
    pos: Position = Position()


class NodeStatus(BaseModel):
    unprocessed: int
    running: int
    canceled: bool


class Node(BaseModel):
    node_name: str
    status: NodeStatus
    messages: list[Message]

    @property
    def errors(self) -> list[Message]:
        return [message for message in self.messages if message.kind == "error"]

    @property
    def complete(self) -> bool:
        """The server's own `ok` also holds for a theory that it never ran."""
        return not (self.status.unprocessed or self.status.running or self.status.canceled)


@dataclass
class _Watch:
    """Follows the notes of a call, to tell when it no longer gets anywhere."""

    silence: float = _SILENT_SECONDS
    heard: float = field(default_factory=anyio.current_time)
    nodes: dict[str, tuple[dict[str, Any], float]] = field(default_factory=dict)
    """The status of each theory, and since when it has had it."""

    def note(self, note: dict[str, Any]) -> None:
        now = anyio.current_time()
        self.heard = self.heard if "nodes_status" in note else now
        for node in note.get("nodes_status", ()):
            if self.nodes.get(node["node_name"], [None])[0] != node["status"]:
                self.nodes[node["node_name"]], self.heard = (node["status"], now), now

    def has_settled(self, theory: Path) -> bool:
        statuses = {Path(name).name: status for name, (status, _) in self.nodes.items()}
        return (
            bool(statuses.get(theory.name, {}).get("finished"))
            and not any(s["unprocessed"] or s["running"] for s, _ in self.nodes.values())
            and anyio.current_time() > self.heard + _SETTLED_SECONDS
        )

    def stuck_for(self, seconds: float) -> list[Path]:
        long_ago = anyio.current_time() - seconds
        nodes = self.nodes.items()
        return [Path(n) for n, (status, since) in nodes if status["running"] and since < long_ago]


def _ml_process(server: int) -> psutil.Process:
    """The largest Poly/ML beneath the server. A small one only gathers statistics."""
    sizes = {}
    with suppress(psutil.Error):
        for process in psutil.Process(server).children(recursive=True):
            with suppress(psutil.Error):
                if "poly" in process.name():
                    sizes[process] = process.memory_info().rss
    if not sizes:
        raise Lost("Isabelle's ML process ended")
    return max(sizes, key=sizes.__getitem__)


async def _drain(output: BufferedByteReceiveStream) -> None:
    """A server that logs would block once the pipe is full."""
    with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
        async for _ in output:
            pass


class Server:
    def __init__(
        self, toolchain: Toolchain, spec: SessionSpec, announce: Announce, limit: float
    ) -> None:
        """`limit` is for one command of the user's."""
        self.toolchain, self.spec, self._announce = toolchain, spec, announce
        self.limit = limit
        self.generation = 0
        """Counts its starts. Whatever was loaded in an earlier one is gone."""
        self.has_started = False
        """So the sessions of its `spec` exist."""
        self.turn = anyio.Lock()
        """Two theories of one name, checked at once, get each other's results."""
        self._process: Process | None = None
        self._client: IsabelleClient | None = None
        self._session = ""
        self._ml: psutil.Process | None = None
        self._draining: asyncio.Task[None] | None = None
        self._loaded: dict[Path, str] = {}
        """The digest of each file that an import may have read."""

    async def forget_changed(self, project: Project) -> None:
        """Isabelle checks an import again when its text changes, but not when its data does."""
        loads = {file: digest for theory in project.theories for file, digest in theory.loads}

        def has_changed() -> bool:
            return any(self._loaded.get(file, digest) != digest for file, digest in loads.items())

        # An opening with nothing to forget does not wait for a check.
        if has_changed():
            async with self.turn:
                if has_changed():
                    await self.stop()
                    self._loaded = {}
        self._loaded |= loads

    async def ensure_started(self) -> None:
        """Call it while holding `turn`."""
        if self._process and self._process.returncode is None and self._session and self._ml_runs():
            return
        try:
            await self._start()
        except (Lost, Unavailable) as error:
            # It may have been killed. A heap that does not build would only take as long again.
            if "build failed" in str(error) or "no progress" in str(error):
                raise
            await self._start()

    async def retrying(self, action: Callable[[], Awaitable[T]]) -> T:
        """An action that raises `Lost` stops the server, and is run once more."""
        try:
            return await action()
        except Lost:
            await self.stop()
        try:
            return await action()
        except Lost:
            await self.stop()
            raise

    def _ml_runs(self) -> bool:
        with suppress(psutil.Error):
            return self._ml is not None and self._ml.status() != psutil.STATUS_ZOMBIE
        return False

    async def _start(self) -> None:
        await self.stop()
        self.generation += 1
        self._announce(f"Starting Isabelle with {self.spec.logic}")
        output, line = await self._greeting()
        self._draining = asyncio.ensure_future(_drain(output))
        self._client = get_isabelle_client(line)
        arguments: dict[str, Any] = {
            "session": self.spec.logic,
            "dirs": [str(folder) for folder in self.spec.dirs],
            "include_sessions": self.spec.includes,
            "verbose": True,
        }
        delays = [f"{name}={0.015 if self.spec.steps else 0.06}" for name in _DELAYS]
        try:
            if self.spec.options:
                # A missing heap would be built with them, and the user's builds would take it.
                await self._with_builds("session_build", arguments)
            arguments["options"] = [*self.spec.options, *_OPTIONS, *delays]
            self._session = (await self._with_builds("session_start", arguments))["session_id"]
        except Rejected as error:
            if _USER_MISTAKES.search(str(error)):
                raise BadInput(
                    f"{error}\nCheck the theory's imports, or name the folder of that session's "
                    "ROOT file with --session-dir."
                ) from error
            raise Unavailable(f"Isabelle cannot start {self.spec.logic}:\n{error}") from error
        self.has_started = True
        assert self._process is not None
        self._ml = _ml_process(self._process.pid)

    async def _greeting(self) -> tuple[BufferedByteReceiveStream, str]:
        """All of a user's servers register in one database, and give up if it is locked."""
        for _ in range(_TRIES_WHEN_LOCKED):
            name = f"proof-agent-{secrets.token_hex(6)}"
            self._process = await launcher.start([self.toolchain.program, "server", "-n", name])
            assert self._process.stdout is not None
            output, said = BufferedByteReceiveStream(self._process.stdout), ""
            with suppress(anyio.IncompleteRead), anyio.move_on_after(_GREETING_SECONDS):
                while True:
                    line = (await output.receive_until(b"\n", 2**16)).decode()
                    if line.startswith("server "):
                        return output, line
                    said += line + "\n"
            await self.stop()
            if "SQLITE_BUSY" not in said:
                break
        raise Unavailable(f"`isabelle server` did not start:\n{said}".strip())

    async def stop(self) -> None:
        process, self._process, self._session = self._process, None, ""
        if self._draining:
            self._draining.cancel()
        if process:
            await launcher.stop(process)

    async def check(
        self,
        theory: Path,
        timed: Timed = lambda file: False,
        *,
        at_once: bool = False,
        limit: float | None = None,
    ) -> list[Node]:
        """Check a theory and its imports, while holding `turn`. Its own node is the last.

        Raises `Stalled` when a command in a `timed` file runs past the limit. With `at_once`, the
        nodes come as they stand, while the check may still go on.
        """
        watch = _Watch(max(self.limit, _SILENT_SECONDS) + _WATCH_SECONDS)

        def expand(nodes: Iterable[dict[str, Any]]) -> None:
            for node in nodes:
                node["node_name"] = self.toolchain.expanded(node["node_name"])

        def loading(note: dict[str, Any]) -> None:
            expand(note.get("nodes_status", ()))
            watch.note(note)
            if re.match(r"Loading \d\d+ theories", note.get("message", "")):
                self._announce(f"{note['message']} (a heap with them, as --session, saves this)")

        def verify() -> None:
            if not self._ml_runs():
                # The server would go on waiting for it.
                raise Lost("Isabelle's ML process ended")
            for file in watch.stuck_for(limit or self.limit):
                if timed(file):
                    raise Stalled(file)
            if not at_once and watch.has_settled(theory):
                raise _Settled

        arguments = {
            "session_id": self._session,
            "theories": [str(theory.with_suffix(""))],
            "nodes_status_delay": _WATCH_SECONDS,
            "check_limit": 1 if at_once else 0,
        }
        call = self._call("use_theories", arguments, loading)
        try:
            reply = await self._watched(call, watch, verify)
        except _Settled:
            return await self.check(theory, timed, at_once=True)
        expand(reply["nodes"])
        nodes = [Node.model_validate(node) for node in reply["nodes"]]
        return sorted(nodes, key=lambda node: Path(node.node_name).name == theory.name)

    async def _with_builds(self, command: str, arguments: dict[str, Any]) -> dict[str, Any]:
        watch = _Watch()

        def building(note: dict[str, Any]) -> None:
            watch.note(note)
            message = note.get("message", "")
            if message.startswith("Building "):
                watch.silence = _BUILDING_SECONDS
                self._announce(f"{message} This heap is built once, and can take many minutes.")
            elif message.startswith("Finished ") or (": theory " in message and "%" not in message):
                self._announce(message)

        return await self._watched(self._call(command, arguments, building), watch, lambda: None)

    async def _watched(
        self, call: Awaitable[dict[str, Any]], watch: _Watch, verify: Callable[[], None]
    ) -> dict[str, Any]:
        task = asyncio.ensure_future(call)
        try:
            while not task.done():
                await asyncio.wait([task], timeout=_WATCH_SECONDS)
                verify()
                if anyio.current_time() > watch.heard + watch.silence:
                    where = "".join(f" in {file.stem}" for file in watch.stuck_for(0)[:1])
                    raise Unavailable(
                        f"Isabelle made no progress{where} for {watch.silence:.0f} s."
                    )
            return task.result()
        except (Stalled, Unavailable):
            # Cancelling the call would leave the command running.
            await self.stop()
            raise
        finally:
            if not task.cancel() and not task.cancelled():
                task.exception()  # or asyncio prints it

    async def _call(
        self,
        command: str,
        arguments: dict[str, Any],
        on_note: Callable[[dict[str, Any]], None] = lambda note: None,
    ) -> dict[str, Any]:
        """The client's own call shows no progress, and cancelling needs this same connection."""
        assert self._client is not None
        writer, task = None, None
        try:
            reader, writer = await asyncio.open_connection(self._client.address, self._client.port)
            writer.write(f"{self._client.password}\n{command} {json.dumps(arguments)}\n".encode())
            await get_response_from_isabelle(reader)
            async for reply in get_final_message(reader, ASYNCHRONOUS_FINAL_MESSAGES):
                if reply.response_type is Reply.OK:
                    task = Task.model_validate(reply.response_body)
                elif reply.response_type is Reply.NOTE:
                    on_note(reply.response_body)
            task, body = None, reply.response_body
            if reply.response_type is not Reply.FINISHED:
                raise Rejected(body.get("message") if isinstance(body, dict) else body)
            return dict(body)
        except (OSError, ValueError, EOFError) as error:
            raise Lost("the Isabelle server ended") from error
        finally:
            if writer:
                with suppress(OSError):
                    writer.write(f"cancel {task.model_dump_json()}\n".encode() if task else b"")
                writer.close()
