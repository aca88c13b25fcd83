"""Lean's language server for one document, which is edited in place and never saved.

`lean --server` is a supervisor that hands each open file to a `lean --worker`. We start that
ourselves: the supervisor reads the cross-references of every library module at each start, which
takes ten times as long as the worker's own start even with no Mathlib, and serves nothing we ask.
"""

import tempfile
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
import psutil
from anyio.abc import Process

from agent import launcher
from agent.failure import plain_errors
from agent.provers.lean.process.errors import Died
from agent.provers.lean.process.replies import Span
from agent.provers.lean.process.sandbox import sandbox_prefix
from agent.provers.lean.process.server.connection import Connection, Refused
from agent.provers.lean.process.server.messages import Diagnostic, Positions
from agent.provers.lean.setup.project import Context

_NEW_IMPORTS = 2
"""The exit status of a worker whose imports were edited: it cannot unload the old ones."""
_STDERR_TAIL = 600
_WATCH_SECONDS = 0.03


class LanguageServer:
    """The process starts with the first edit, and with the first one after it has ended.

    Each request raises `Died` if it ends meanwhile. Any call may be cancelled.
    """

    def __init__(self, scratch: Path, *, sandboxed: bool) -> None:
        self.text = ""
        self._scratch = scratch
        self._sandbox = sandbox_prefix(scratch, sandboxed)
        self._running: tuple[Process, Connection] | None = None
        self._context: Context | None = None
        # Old releases name the module after a file that exists.
        (document := scratch / "Document.lean").touch()
        self._uri = document.as_uri()
        self._version = 0
        self._positions = Positions("")
        self._diagnostics: list[Mapping[str, Any]] = []
        self._pending: list[Mapping[str, Any]] | None = None

    async def edit(self, context: Context, text: str) -> None:
        """Lean gives up what it was checking, and goes on from the first changed tactic.

        Other imports cost a new process.
        """
        if not self.serves(context):
            await self.stop()
        self.text, self._context, self._positions = text, context, Positions(text)
        self._diagnostics, self._pending = [], None
        self._version += 1
        if self._running:
            document = {"uri": self._uri, "version": self._version}
            change = {"textDocument": document, "contentChanges": [{"text": text}]}
            await self._running[1].notify("textDocument/didChange", change)
        else:
            await self._start(context)

    def serves(self, context: Context) -> bool:
        """Whether its process runs, and has these imports."""
        alive = self._running is not None and self._running[1].is_open
        return alive and self._context is not None and self._context.imports == context.imports

    async def stop(self) -> None:
        """Ends the process, also one that ignores interrupts."""
        running, self._running = self._running, None
        if running:
            with anyio.CancelScope(shield=True):
                await launcher.stop(running[0])
                await running[1].closed()

    async def checked(self) -> tuple[Diagnostic, ...]:
        """Waits for the end of the check."""
        params = {"uri": self._uri, "version": self._version}
        await self._request("textDocument/waitForDiagnostics", params)
        self._pending = []
        return self.diagnostics

    async def checked_unless(self, expired: Callable[[], bool]) -> tuple[Diagnostic, ...] | None:
        """None as soon as `expired` says so, which is asked many times a second."""

        async def watch() -> None:
            while not expired():
                await anyio.sleep(_WATCH_SECONDS)
            group.cancel_scope.cancel()

        found = None
        with plain_errors():
            async with anyio.create_task_group() as group:
                group.start_soon(watch)
                found = await self.checked()
                group.cancel_scope.cancel()
        return found

    @property
    def is_importing(self) -> bool:
        assert self._context is not None
        header = self._context.header
        header_end = self.text.find(header) + len(header)
        return self._pending is None or any(start < header_end for start, _ in self.pending)

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Those so far, in the order of their arrival."""
        return tuple(Diagnostic.read(said, self._positions) for said in self._diagnostics)

    @property
    def pending(self) -> tuple[Span, ...]:
        """The stretches that are not checked yet. Recent releases check proofs side by side."""
        if self._pending is None:
            return ((0, len(self.text)),)
        spans = (self._positions.span(part["range"]) for part in self._pending)
        # An empty one stands at the head of a theorem for as long as its proof runs.
        return tuple((start, end) for start, end in spans if start < end)

    async def hover(self, offset: int) -> str:
        answer = await self._at("textDocument/hover", offset)
        return answer["contents"]["value"] if answer else ""

    async def completions(self, offset: int) -> tuple[str, ...]:
        answer = await self._at("textDocument/completion", offset)
        return tuple(item["label"] for item in answer["items"])

    def processes(self) -> list[psutil.Process]:
        """The launcher's guard, and what runs under it."""
        if self._running and self._running[0].returncode is None:
            return launcher.process_tree(self._running[0].pid)
        return []

    async def _start(self, context: Context) -> None:
        imports = context.imports
        # By default Lean waits 200 ms after each edit before it says anything.
        lean = [str(imports.toolchain.lean), "--worker", "-Dserver.reportDelayMs=0"]
        environment = {
            **imports.environment,
            "TMPDIR": str(self._scratch),
            # Steps run on any thread, and glibc would keep the peak of each thread's own heap.
            "MALLOC_ARENA_MAX": "1",
            # With no Lake to call, it builds nothing, and takes the build's paths and options.
            "LAKE": str(self._scratch / "no-lake"),
        }
        try:
            with anyio.CancelScope(shield=True), (self._scratch / "stderr").open("wb") as errors:
                process = await launcher.start(
                    [*self._sandbox, *lean, *context.arguments],
                    cwd=imports.root,
                    env=environment,
                    stderr=errors,
                )
        except OSError as error:
            raise Died(f"Lean does not start: {error}") from error
        connection = Connection(process, self._notified, self._stderr_tail)
        self._running = process, connection
        await connection.tell("initialize", {"capabilities": {}})
        document = {"uri": self._uri, "version": self._version, "languageId": "lean4"}
        opened = {"textDocument": {**document, "text": self.text}, "dependencyBuildMode": "never"}
        await connection.notify("textDocument/didOpen", opened)

    async def _at(self, method: str, offset: int) -> Any:
        position = self._positions.position(offset)
        return await self._request(
            method, {"textDocument": {"uri": self._uri}, "position": position}
        )

    async def _request(self, method: str, params: object) -> Any:
        if not (self._running and self._context):
            raise Died("Lean has been stopped")
        process, connection = self._running
        try:
            return await connection.request(method, params)
        except Refused as refusal:
            raise Died(f"Lean refuses {method}: {refusal}") from refusal
        except Died:
            with anyio.move_on_after(5):
                await process.wait()
            await self.stop()
            if process.returncode != _NEW_IMPORTS:
                raise
        await self._start(self._context)
        return await self._running[1].request(method, params)

    def _notified(self, method: str, params: Any) -> None:
        if method == "textDocument/publishDiagnostics":
            if params.get("version") == self._version:
                self._diagnostics = params["diagnostics"]
        elif method == "$/lean/fileProgress":
            current = params["textDocument"].get("version") == self._version
            self._pending = params["processing"] if current else self._pending

    def _stderr_tail(self) -> str:
        said = (self._scratch / "stderr").read_bytes()
        return said[-_STDERR_TAIL:].decode(errors="replace").strip()


@asynccontextmanager
async def open_server(*, sandboxed: bool) -> AsyncIterator[LanguageServer]:
    with tempfile.TemporaryDirectory(prefix="agent-lean-") as scratch:
        server = LanguageServer(Path(scratch), sandboxed=sandboxed)
        try:
            yield server
        finally:
            await server.stop()
