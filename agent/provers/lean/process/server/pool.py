"""Lends language servers to jobs, and bounds them in number and in memory."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Hashable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

import anyio
import anyio.lowlevel
import psutil

from agent.provers.lean.process.errors import Died
from agent.provers.lean.process.sandbox import MEMORY_WATCH_SECONDS, end_if_over, memory_share
from agent.provers.lean.process.server.client import LanguageServer, open_server
from agent.provers.lean.process.server.messages import Diagnostic
from agent.provers.lean.process.stepper import IMPORT_SECONDS
from agent.provers.lean.setup.project import Context

_LEAST_GRACE, _MOST_GRACE = 0.5, 5
"""A tactic that nobody waits for may go on as long as a new process would take, within these."""
_SAMPLE_SECONDS = 0.02


@dataclass(eq=False)
class ServerWorker:
    """One language server of the pool, with what it has loaded."""

    server: LanguageServer
    subject: Hashable = None
    """The declaration that its document ends with, once all above that is checked."""
    claimed: Hashable = None
    """The declaration that it was last lent for."""
    load_seconds: float = 0
    """The time that it took to load `subject`, which is lost if it moves to another."""
    longest_load: float = 0
    idle_since: float | None = 0
    resting: tuple[Context, str, float] | None = None
    """Set while a tactic may be running: a text without it, and how long that takes to check."""

    async def load(
        self, context: Context, text: str, limit: float, *, each: bool = False
    ) -> tuple[Diagnostic, ...] | None:
        """None if it takes longer than `limit`, not counting imports. `each`: for one command."""
        server, self.subject = self.server, None
        await server.edit(context, text)
        started = since = time.monotonic()
        last = server.pending

        def expired() -> bool:
            nonlocal since, last
            now = time.monotonic()
            if server.is_importing:
                since = now
                return now - started > IMPORT_SECONDS
            if each and server.pending != last:
                since, last = now, server.pending
            return now - since > limit

        found = await server.checked_unless(expired)
        self.load_seconds = time.monotonic() - started
        self.longest_load = max(self.longest_load, self.load_seconds)
        if found is None:
            await server.stop()
        return found

    async def interrupt(self) -> None:
        """An edit asks the tactic that it removes to stop. Not every tactic listens."""
        assert self.resting is not None
        (context, text, seconds), self.resting = self.resting, None
        if not self.server.serves(context):
            return
        grace = min(max(self.longest_load, _LEAST_GRACE), _MOST_GRACE)
        with suppress(Died), anyio.move_on_after(seconds + grace):
            await self.server.edit(context, text)
            await self.server.checked()
            while await _is_computing(self.server.processes()[-1:]):
                pass
            return
        await self.server.stop()


async def _is_computing(processes: list[psutil.Process]) -> bool:
    def spent() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    with suppress(psutil.Error):
        before = spent()
        await anyio.sleep(_SAMPLE_SECONDS)
        # On a busy machine a thread may only be waiting for its turn. Linux can tell.
        threads = (psutil.Process(t.id) for process in processes for t in process.threads())
        return spent() > before or any(t.status() == psutil.STATUS_RUNNING for t in threads)
    return False


class Servers:
    def __init__(self, servers: list[LanguageServer]) -> None:
        self.workers = [ServerWorker(server) for server in servers]
        self.memory_limit = memory_share(len(servers))
        self._returned = anyio.Event()
        self._chores: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def lend(self, context: Context, subject: Hashable) -> AsyncIterator[ServerWorker]:
        # Yield once, so that tasks that were already waiting choose first.
        await anyio.lowlevel.checkpoint()
        while not isinstance(worker := self._choose(context, subject), ServerWorker):
            with anyio.move_on_after(worker):
                await self._returned.wait()
        worker.idle_since, worker.claimed = None, subject
        if not worker.server.serves(context):
            worker.subject = None
        try:
            yield worker
        finally:
            if worker.resting:
                chore = asyncio.create_task(self._recover(worker))
                self._chores.add(chore)
                chore.add_done_callback(self._chores.discard)
            else:
                self._take_back(worker)

    def _choose(self, context: Context, subject: Hashable) -> ServerWorker | float:
        """A worker, or how long to wait before asking again.

        To move a server to another declaration means to check all that lies between. So while the
        subject has a worker, it takes another's only after that has lain idle for as long.
        """
        now = time.monotonic()
        idle = {s: s.idle_since + s.load_seconds for s in self.workers if s.idle_since is not None}
        own = [worker for worker in self.workers if worker.claimed == subject]
        if ready := [worker for worker in own if worker in idle]:
            return max(ready, key=lambda worker: worker.idle_since or 0)
        if free := [worker for worker, due in idle.items() if due <= now or not own]:
            return min(free, key=lambda s: (idle[s] > now, not s.server.serves(context), idle[s]))
        return min(idle.values(), default=math.inf) - now

    async def _recover(self, worker: ServerWorker) -> None:
        try:
            await worker.interrupt()
        finally:
            self._take_back(worker)

    def _take_back(self, worker: ServerWorker) -> None:
        worker.idle_since = time.monotonic()
        self._returned.set()
        self._returned = anyio.Event()

    async def _watch_memory(self) -> None:
        while True:
            await anyio.sleep(MEMORY_WATCH_SECONDS)
            for worker in self.workers:
                end_if_over(worker.server.processes(), self.memory_limit)


@asynccontextmanager
async def open_servers(size: int, *, sandboxed: bool) -> AsyncIterator[Servers]:
    """No process starts before it is needed."""
    async with AsyncExitStack() as stack:
        opened = [open_server(sandboxed=sandboxed) for _ in range(size)]
        servers = Servers([await stack.enter_async_context(server) for server in opened])
        servers._chores.add(asyncio.create_task(servers._watch_memory()))
        try:
            yield servers
        finally:
            for chore in servers._chores:
                chore.cancel()
            with anyio.CancelScope(shield=True):
                await asyncio.wait(servers._chores)
