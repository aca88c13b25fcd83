"""The stock prover's word on a text, at the cost of checking it only from its first change on.

Where a release has them, `lean` itself goes on from a snapshot. Otherwise, and for short texts, its
language server does. Neither runs a step of any search.
"""

import shutil
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import anyio

from agent.provers.extent import FEW_LINES
from agent.provers.lean.checking.plain import (
    Message,
    PlainLean,
    Run,
    is_strict,
    reads_its_surroundings,
)
from agent.provers.lean.process.errors import Died
from agent.provers.lean.process.server.pool import Servers, ServerWorker, open_servers
from agent.provers.lean.setup.project import Context, Imports
from agent.provers.lean.setup.toolchain import Toolchain, run
from agent.provers.lean.syntax.fence import may_run_code
from agent.provers.text import common_length
from agent.source import Source

Warm = Callable[[], Awaitable[Run]]
"""It stands in for a run of plain `lean` from the first line."""


@dataclass(frozen=True)
class _Snapshot:
    context: Context
    source: Source
    file: Path


class WarmLean:
    def __init__(self, servers: Servers, scratch: Path, limit: float) -> None:
        """`limit` is for one command."""
        self.servers, self._scratch, self._limit = servers, scratch, limit
        self._last: Imports | None = None
        self._accepted: tuple[Context, Source] | None = None
        self._snapshot: _Snapshot | None = None
        """Just one, since each takes tens of megabytes."""
        self._has_snapshots: dict[Toolchain, bool] = {}
        self._exposed: dict[ServerWorker, Path] = {}
        """The file whose code each server may have run."""

    def check_of(self, plain: PlainLean, source: Source) -> Warm | None:
        """None where nothing is to be saved, as in the first check with these imports."""
        context, text = plain.context, source.text
        again, self._last = self._last == context.imports, context.imports
        if reads_its_surroundings(text):
            return None
        if self._accepted == (context, source):
            return _accepting
        running = [w.server.text for w in self.servers.workers if w.server.serves(context)]
        # The server knows neither the file's place nor its module's name, which linters may read.
        can_serve = not (is_strict(context, text) or "\r" in text)
        served = max((common_length(text, old) for old in running if can_serve), default=0)
        snapshot = self._snapshot_for(context, source)
        if snapshot and common_length(text, snapshot.source.text) >= served:
            return partial(self._from_snapshot, plain, source, snapshot)
        # The server saves loading the imports, and takes twice as long for each new line.
        saves = bool(context.modules) or text.count("\n", served) <= FEW_LINES
        serves = can_serve and saves and (again or running)
        return partial(self._by_server, context, source) if serves else None

    def note_accepted(self, context: Context, source: Source) -> None:
        """The stock prover has had no objection to this text, which is often opened again."""
        self._accepted = context, source

    async def prepare(self, plain: PlainLean, source: Source, limit: float) -> None:
        """For the texts that start with this one."""
        context, old = plain.context, self._snapshot_for(plain.context, source)
        if reads_its_surroundings(source.text) or (old and old.source.text.startswith(source.text)):
            return
        if not await self._takes_snapshots(context.imports.toolchain):
            if not is_strict(context, source.text):
                await self._by_server(context, source)
            return
        file = Path(tempfile.mkdtemp(dir=self._scratch), "snapshot")
        unwanted: Path | None = file
        try:
            flags = [f"--incr-save={file}", *([f"--incr-load={old.file}"] if old else [])]
            with anyio.move_on_after(limit):
                if not (await plain.run_in(file.parent, source, *flags)).failure:
                    unwanted = self._snapshot.file if self._snapshot else None
                    self._snapshot = _Snapshot(context, source, file)
        finally:
            if unwanted:
                shutil.rmtree(unwanted.parent, ignore_errors=True)

    def _snapshot_for(self, context: Context, source: Source) -> _Snapshot | None:
        found = self._snapshot
        fits = found and found.context == context and found.source.path == source.path
        return found if fits else None

    async def _takes_snapshots(self, toolchain: Toolchain) -> bool:
        if toolchain not in self._has_snapshots:
            said = (await run([toolchain.lean, "--help"], None)).stdout
            self._has_snapshots[toolchain] = "--incr-load" in said
        return self._has_snapshots[toolchain]

    async def _from_snapshot(self, plain: PlainLean, source: Source, snapshot: _Snapshot) -> Run:
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            return await plain.run_in(Path(folder), source, f"--incr-load={snapshot.file}")

    async def _by_server(self, context: Context, source: Source) -> Run:
        async with self.servers.lend(context, source.path) as worker:
            if self._exposed.get(worker, source.path) != source.path:
                await worker.server.stop()
                del self._exposed[worker]
            if may_run_code(source.text):
                self._exposed[worker] = source.path
            said = None
            with suppress(Died):
                said = await worker.load(context, source.text, self._limit, each=True)
            worker.load_seconds = 0
        if said is None:
            return Run(failure="Lean's server gives no verdict")
        return Run(tuple(map(Message.of, said)))


async def _accepting() -> Run:
    return Run()


@asynccontextmanager
async def open_warm_lean(size: int, limit: float, *, sandboxed: bool) -> AsyncIterator[WarmLean]:
    with tempfile.TemporaryDirectory(prefix="agent-lean-") as scratch:
        async with open_servers(size, sandboxed=sandboxed) as servers:
            yield WarmLean(servers, Path(scratch), limit)
