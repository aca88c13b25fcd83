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
from agent.provers.lean.process.sandbox import memory_share, private_bytes
from agent.provers.lean.process.server.client import LanguageServer, open_server
from agent.provers.lean.process.server.messages import Diagnostic
from agent.provers.lean.setup.project import Context

IMPORT_SECONDS = 1800
_LEAST_GRACE, _MOST_GRACE = 0.5, 5
"""A tactic that nobody waits for may go on as long as a new process would take, within these."""
_WATCH_SECONDS = 1
_SAMPLE_SECONDS = 0.02


@dataclass(eq=False)
class Seat:
    """A place in the pool."""

    server: LanguageServer
    subject: Hashable = None
    """The declaration that its document ends with, once all above that is checked."""
    claimed: Hashable = None
    """The one that it was last lent for."""
    load_seconds: float = 0
    """What it took to get there, and so what another subject would throw away."""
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
        self.seats = [Seat(server) for server in servers]
        self.memory_limit = memory_share(len(servers))
        self._returned = anyio.Event()
        self._chores: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def lend(self, context: Context, subject: Hashable) -> AsyncIterator[Seat]:
        # Those who have been woken come first.
        await anyio.lowlevel.checkpoint()
        while not isinstance(seat := self._choose(context, subject), Seat):
            with anyio.move_on_after(seat):
                await self._returned.wait()
        seat.idle_since, seat.claimed = None, subject
        if not seat.server.serves(context):
            seat.subject = None
        try:
            yield seat
        finally:
            if seat.resting:
                chore = asyncio.create_task(self._recover(seat))
                self._chores.add(chore)
                chore.add_done_callback(self._chores.discard)
            else:
                self._take_back(seat)

    async def diagnostics(
        self, context: Context, text: str, limit: float
    ) -> tuple[Diagnostic, ...] | None:
        """Of a whole text, or None after `limit` seconds beyond its imports. Raises `Died`."""
        async with self.lend(context, context.header) as seat:
            found = await seat.load(context, text, limit)
            seat.load_seconds = 0
            return found

    def _choose(self, context: Context, subject: Hashable) -> Seat | float:
        """A seat, or how long to wait before asking again.

        To move a server to another declaration means to check all that lies between. So while the
        subject has a seat, it takes another's only after that has lain idle for as long.
        """
        now = time.monotonic()
        idle = {s: s.idle_since + s.load_seconds for s in self.seats if s.idle_since is not None}
        own = [seat for seat in self.seats if seat.claimed == subject]
        if ready := [seat for seat in own if seat in idle]:
            return max(ready, key=lambda seat: seat.idle_since or 0)
        if free := [seat for seat, due in idle.items() if due <= now or not own]:
            return min(free, key=lambda s: (idle[s] > now, not s.server.serves(context), idle[s]))
        return min(idle.values(), default=math.inf) - now

    async def _recover(self, seat: Seat) -> None:
        try:
            await seat.interrupt()
        finally:
            self._take_back(seat)

    def _take_back(self, seat: Seat) -> None:
        seat.idle_since = time.monotonic()
        self._returned.set()
        self._returned = anyio.Event()

    async def _watch_memory(self) -> None:
        while True:
            await anyio.sleep(_WATCH_SECONDS)
            for seat in self.seats:
                if private_bytes(processes := seat.server.processes()) > self.memory_limit:
                    with suppress(psutil.Error):
                        processes[0].terminate()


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
