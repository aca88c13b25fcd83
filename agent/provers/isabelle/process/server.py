"""An Isabelle server of our own with one session, which is started again if it dies."""

import asyncio
import json
import re
import secrets
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
import psutil
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream
from isabelle_client import IsabelleClient, get_isabelle_client
from isabelle_client.data_models import IsabelleResponseType as Reply
from isabelle_client.socket_communication import get_response_from_isabelle
from pydantic import BaseModel

from agent import launcher
from agent.errors import BadInput, Unavailable
from agent.provers.interface import Announce
from agent.provers.isabelle.setup.installation import Installation
from agent.provers.isabelle.setup.project import SessionSpec

# The defaults suit a person who types, and cost two seconds a check.
_OPTIONS = [
    "headless_consolidate_delay=0.02",
    "headless_check_delay=0.02",
    "headless_watchdog_timeout=0",
    "editor_input_delay=0",
    "editor_output_delay=0.01",
    "editor_execution_delay=0",
    "editor_consolidate_delay=0.02",
]
_WATCH_SECONDS = 0.5
_USER_MISTAKES = re.compile(r"Undefined session|Bad parent session|Duplicate session|ROOT")


class Lost(Exception):
    """The server or its ML process has ended."""


class Rejected(Exception):
    """The server refused a command."""


class Position(BaseModel):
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
    theory_name: str
    status: NodeStatus
    messages: list[Message]

    @property
    def errors(self) -> list[Message]:
        return [message for message in self.messages if message.kind == "error"]

    @property
    def complete(self) -> bool:
        """The server's own `ok` also holds for a theory that it never ran."""
        return not (self.status.unprocessed or self.status.running or self.status.canceled)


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


class Server:
    def __init__(self, installation: Installation, spec: SessionSpec, announce: Announce) -> None:
        self.installation, self.spec, self._announce = installation, spec, announce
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
        self._folders: dict[str, Path] = {}

    async def ensure_started(self) -> None:
        """Call it while holding `turn`."""
        if self._process and self._process.returncode is None and self._session and self._ml_runs():
            return
        try:
            await self._start()
        except (Lost, Unavailable) as error:
            # It may have been killed. A heap that does not build would only take as long again.
            if "build failed" in str(error):
                raise
            await self._start()

    def _ml_runs(self) -> bool:
        with suppress(psutil.Error):
            return self._ml is not None and self._ml.status() != psutil.STATUS_ZOMBIE
        return False

    async def _start(self) -> None:
        await self.stop()
        self.generation += 1
        self._announce(f"Starting Isabelle with {self.spec.logic}")
        name = f"proof-agent-{secrets.token_hex(6)}"
        self._process = await launcher.start([self.installation.program, "server", "-n", name])
        assert self._process.stdout is not None
        output, said = BufferedByteReceiveStream(self._process.stdout), ""
        try:
            while not (line := (await output.receive_until(b"\n", 2**16)).decode()).startswith(
                "server "
            ):
                said += line + "\n"
        except anyio.IncompleteRead as error:
            raise Unavailable(f"`isabelle server` did not start:\n{said}".strip()) from error
        self._client = get_isabelle_client(line)
        arguments = {
            "session": self.spec.logic,
            "dirs": [str(folder) for folder in self.spec.dirs],
            "include_sessions": self.spec.includes,
            "options": _OPTIONS,
            "verbose": True,
        }
        try:
            self._session = (await self._call("session_start", arguments, self._building))[
                "session_id"
            ]
        except Rejected as error:
            if _USER_MISTAKES.search(str(error)):
                raise BadInput(
                    f"{error}\nCheck the theory's imports, or name the folder of that session's "
                    "ROOT file with --session-dir."
                ) from error
            raise Unavailable(f"Isabelle cannot start {self.spec.logic}:\n{error}") from error
        self.has_started = True
        self._ml = _ml_process(self._process.pid)

    async def stop(self) -> None:
        process, self._process, self._session, self._folders = self._process, None, "", {}
        if process:
            await launcher.stop(process)

    async def check(self, theory: Path, imported: Sequence[Path] = ()) -> list[Node]:
        """Check a theory and its imports, while holding `turn`. Its own node is the last."""
        session = {"session_id": self._session}
        files = [theory, *imported]
        if any(self._folders.get(file.stem, file.parent) != file.parent for file in files):
            await self._call("purge_theories", {**session, "all": True}, asynchronous=False)
            self._folders = {}
        self._folders |= {file.stem: file.parent for file in files}

        def loading(note: dict[str, Any]) -> None:
            if re.match(r"Loading \d\d+ theories", note.get("message", "")):
                self._announce(f"{note['message']} (a heap with them, as --session, saves this)")

        arguments = {**session, "theories": [str(theory.with_suffix(""))]}
        reply = await self._while_ml_runs(self._call("use_theories", arguments, loading))
        nodes = [Node.model_validate(node) for node in reply["nodes"]]
        return sorted(nodes, key=lambda node: Path(node.node_name).name == theory.name)

    async def _while_ml_runs(self, call: Awaitable[dict[str, Any]]) -> dict[str, Any]:
        """The server goes on waiting for an ML process that has died."""
        task = asyncio.ensure_future(call)
        try:
            while not task.done() and self._ml_runs():
                await asyncio.wait([task], timeout=_WATCH_SECONDS)
            if not self._ml_runs():
                raise Lost("Isabelle's ML process ended")
            return task.result()
        finally:
            if not task.cancel() and not task.cancelled():
                task.exception()  # or asyncio prints it

    def _building(self, note: dict[str, Any]) -> None:
        message = note.get("message", "")
        if message.startswith("Building "):
            self._announce(f"{message} This heap is built once, and can take many minutes.")
        elif message.startswith("Finished ") or (": theory " in message and "%" not in message):
            self._announce(message)

    async def _call(
        self,
        command: str,
        arguments: dict[str, Any],
        on_note: Callable[[dict[str, Any]], None] = lambda note: None,
        *,
        asynchronous: bool = True,
    ) -> dict[str, Any]:
        """The client's own call shows no progress, and cancelling needs this same connection."""
        assert self._client is not None
        writer, task = None, None
        try:
            reader, writer = await asyncio.open_connection(self._client.address, self._client.port)
            writer.write(f"{self._client.password}\n{command} {json.dumps(arguments)}\n".encode())
            await get_response_from_isabelle(reader)
            while True:
                reply = await get_response_from_isabelle(reader)
                body: Any = reply.response_body
                if reply.response_type in (Reply.ERROR, Reply.FAILED):
                    task = None
                    raise Rejected(body.get("message") if isinstance(body, dict) else body)
                if reply.response_type is Reply.NOTE:
                    on_note(body)
                elif reply.response_type is Reply.OK and asynchronous:
                    task = body["task"]
                else:
                    task = None
                    return dict(body)
        except (OSError, ValueError, EOFError) as error:
            raise Lost("the Isabelle server ended") from error
        finally:
            if writer:
                with suppress(OSError):
                    writer.write(f"cancel {json.dumps({'task': task})}\n".encode() if task else b"")
                writer.close()
