"""The provers of one process, each started when a file first needs it and then kept warm."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import anyio
from anyio.abc import TaskGroup, TaskStatus

from agent.launcher.environment import passing
from agent.provers import back_end_for, back_end_named
from agent.provers.interface import Announce, Prover
from agent.settings import Settings

_FIXED_AT_START = {"check_timeout", "trust_compiler", "session", "session_dirs"}
"""`jobs` is too, but its default moves with the free memory, and is no reason for a new start."""


@dataclass(frozen=True)
class _Held:
    prover: Prover
    stop: anyio.Event = field(default_factory=anyio.Event)
    stopped: anyio.Event = field(default_factory=anyio.Event)


class Provers:
    def __init__(self, group: TaskGroup, settings: Settings, announce: Announce) -> None:
        self._group, self._settings, self._announce = group, settings, announce
        self._started: dict[str, _Held] = {}
        self._starting = anyio.Lock()

    def announce(self, line: str) -> None:
        self._announce(line)

    @contextmanager
    def announcing(self, announce: Announce) -> Iterator[None]:
        """Progress messages go to the caller that holds the provers."""
        before, self._announce = self._announce, announce
        try:
            yield
        finally:
            self._announce = before

    async def for_file(self, path: Path) -> Prover:
        name = back_end_for(path).language.name
        async with self._starting:
            if name not in self._started:
                self._started[name] = await self._group.start(self._hold, name)
        return self._started[name].prover

    def serve(self, settings: Settings) -> bool:
        return all(getattr(settings, n) == getattr(self._settings, n) for n in _FIXED_AT_START)

    async def adopt(self, settings: Settings) -> None:
        """Between runs: stop the provers if they were started with other settings than these."""
        if not self.serve(settings):
            while self._started:
                _, held = self._started.popitem()
                held.stop.set()
                await held.stopped.wait()
        self._settings = settings

    async def _hold(self, name: str, *, task_status: TaskStatus[_Held]) -> None:
        async with back_end_named(name).start(self._settings, self.announce) as prover:
            task_status.started(held := _Held(prover))
            await held.stop.wait()
        held.stopped.set()


@asynccontextmanager
async def open_provers(settings: Settings, announce: Announce) -> AsyncIterator[Provers]:
    with passing(settings.pass_env, settings.api_key_env):
        async with anyio.create_task_group() as group:
            yield Provers(group, settings, announce)
            group.cancel_scope.cancel()
