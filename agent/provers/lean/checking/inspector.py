"""The processes that run `Inspector.lean`. They run nothing of the files that they read."""

import json
import re
import tempfile
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream
from filelock import AsyncFileLock

from agent import launcher
from agent.errors import Unavailable
from agent.provers.lean.checking.plain import environment
from agent.provers.lean.process.errors import Died
from agent.provers.lean.process.sandbox import sandbox_prefix
from agent.provers.lean.setup.project import Context, Imports
from agent.provers.lean.setup.toolchain import ASK_SECONDS, Toolchain, run
from agent.provers.steppers import cache_entry

ANSWER = "answer "
"""It starts the line that counts. Lean's own warnings come on the same stream."""

_PACKAGE = Path(__file__).parent.parent
_SOURCES = ("Shape.lean", "Basis.lean", "Inspector.lean")
_MODULE = "ProofAgentInspector"
_MAX_ANSWER = 2**31
_MAX_BYTES = 2**28
"""Of compiled files that one process may have read: it cannot let go of them."""


class Inspector:
    """It loads Lean's own library and one set of imports, which takes longer than most files."""

    def __init__(self, imports: Imports, folder: Path, sandbox: launcher.Command) -> None:
        self.imports = imports
        self.folder = folder
        """With the program."""
        self.command: launcher.Command = [imports.toolchain.lean, "--run", folder / "Main.lean"]
        self._sandbox = sandbox
        self._running: tuple[Process, BufferedByteReceiveStream] | None = None
        self._bytes = 0

    async def start(self, header: str | None = None) -> tuple[Process, BufferedByteReceiveStream]:
        """With the `header` of the files to come, a new process loads their imports at once."""
        if not self._running:
            command = [*self._sandbox, *self.command, "describe"]
            with anyio.CancelScope(shield=True):
                process = await launcher.start(command, env=environment(self.imports, self.folder))
                assert process.stdout is not None
                self._running, self._bytes = (process, BufferedByteReceiveStream(process.stdout)), 0
                if header is not None:
                    with suppress(anyio.BrokenResourceError, OSError):
                        await _send(process, [[header]])
        assert self._running is not None
        return self._running

    async def describe(self, parts: Sequence[Path], only: Collection[str]) -> str:
        """Raises `Died`, if a new process ends too."""
        try:
            with suppress(Died):
                return await self._describe(parts, only)
            await self.stop()
            return await self._describe(parts, only)
        except BaseException:
            # The next request must not get this one's answer.
            await self.stop()
            raise

    async def _describe(self, parts: Sequence[Path], only: Collection[str]) -> str:
        if self._bytes > _MAX_BYTES:
            await self.stop()
        process, output = await self.start()
        self._bytes += sum(part.stat().st_size for part in parts)
        said = ""
        try:
            await _send(process, [[*map(str, parts)], [*only]])
            while True:
                line = (await output.receive_until(b"\n", _MAX_ANSWER)).decode(errors="replace")
                if line.startswith(ANSWER):
                    return line.removeprefix(ANSWER)
                said = line or said
        except (anyio.IncompleteRead, anyio.BrokenResourceError, OSError) as error:
            raise Died(said) from error

    async def stop(self) -> None:
        running, self._running = self._running, None
        if running:
            await launcher.stop(running[0])


async def _send(process: Process, request: list[list[str]]) -> None:
    assert process.stdin is not None
    await process.stdin.send(f"{json.dumps(request, ensure_ascii=False)}\n".encode())


class Inspectors:
    def __init__(self, kept: int, sandbox: launcher.Command) -> None:
        self._kept = kept
        self._sandbox = sandbox
        self._idle: list[Inspector] = []

    @asynccontextmanager
    async def lend(self, context: Context) -> AsyncIterator[Inspector]:
        """Its process starts at once, and so loads while the file is being compiled."""
        imports = context.imports
        if inspector := next((idle for idle in self._idle if idle.imports == imports), None):
            self._idle.remove(inspector)
        else:
            inspector = Inspector(imports, await prepared(imports.toolchain), self._sandbox)
        try:
            await inspector.start(context.header)
            yield inspector
        finally:
            self._idle.append(inspector)
            await self.keep(self._kept)

    async def keep(self, count: int) -> None:
        while len(self._idle) > count:
            await self._idle.pop(0).stop()


@asynccontextmanager
async def open_inspectors(kept: int, *, sandboxed: bool) -> AsyncIterator[Inspectors]:
    with tempfile.TemporaryDirectory(prefix="agent-lean-") as scratch:
        inspectors = Inspectors(kept, sandbox_prefix(Path(scratch), sandboxed))
        try:
            yield inspectors
        finally:
            await inspectors.keep(0)


async def prepared(toolchain: Toolchain) -> Path:
    """A folder with the inspector as Lean has elaborated it. That needs no C compiler."""
    texts = [next(_PACKAGE.rglob(name)).read_text("utf-8") for name in _SOURCES]
    program = "\n".join(["import Lean", *(re.sub(r"(?m)^import .*", "", t) for t in texts)])
    name = f"inspector-{toolchain.version}"
    folder = cache_entry(name, str(toolchain.root), toolchain.commit, program)
    if folder.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        async with AsyncFileLock(folder.with_name(f"{folder.name}.lock"), timeout=2 * ASK_SECONDS):
            if not folder.exists():
                with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                    (await _elaborated(toolchain, program, Path(scratch, "made"))).rename(folder)
    except OSError as error:
        raise Unavailable(
            f"Cannot write in {folder.parent}: {error.strerror or error}. Make room there, or set"
            " XDG_CACHE_HOME to a folder that can be written."
        ) from error
    return folder


async def _elaborated(toolchain: Toolchain, program: str, folder: Path) -> Path:
    folder.mkdir()
    (folder / f"{_MODULE}.lean").write_text(program, "utf-8")
    (folder / "Main.lean").write_text(f"import {_MODULE}\n", "utf-8")
    command = [str(toolchain.lean), "-o", f"{_MODULE}.olean", f"{_MODULE}.lean"]
    result = await run(command, folder, toolchain.environment)
    if result.returncode:
        errors = [line for line in result.stdout.splitlines() if "error" in line]
        raise Unavailable(
            f"The final check does not run on Lean {toolchain.version}, so nothing can be affirmed"
            f" there: {(errors or [result.stdout.strip()])[0]}\nPlease report this, with that line."
        )
    return folder
