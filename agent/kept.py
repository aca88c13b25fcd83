"""Keeps files open at their provers from one question to the next."""

from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from itertools import count

import anyio
from anyio.abc import TaskGroup

from agent.errors import AgentError, Unavailable
from agent.failure import plain_errors
from agent.provers.interface import Document

_MOST_IDLE = 8

Opening = Callable[[], AbstractAsyncContextManager[Document]]


@dataclass(eq=False)
class _Kept:
    number: int
    version: object
    outcome: Document | AgentError = field(default_factory=lambda: Unavailable("It was closed."))
    users: int = 0
    ready: anyio.Event = field(default_factory=anyio.Event)
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    closed: anyio.Event = field(default_factory=anyio.Event)


class KeptFiles:
    """An opening goes on when its asker is cancelled, so that asking again finds it done."""

    def __init__(self, group: TaskGroup) -> None:
        self._group = group
        self._current: dict[Hashable, _Kept] = {}
        """The least recently used first."""
        self._all: set[_Kept] = set()
        self._numbers = count(1)

    @asynccontextmanager
    async def open(
        self, key: Hashable, opening: Opening, version: object = None
    ) -> AsyncIterator[tuple[int, Document]]:
        """Each opening has a number of its own.

        A file that is kept in another `version`, as of its imports, is opened again.
        """
        kept = self._current.pop(key, None)
        if not kept or kept.version != version:
            self._all.add(kept := _Kept(next(self._numbers), version))
            self._group.start_soon(self._hold, kept, opening)
        self._current[key] = kept
        kept.users += 1
        try:
            await kept.ready.wait()
            if isinstance(kept.outcome, AgentError):
                if self._current.get(key) is kept:
                    del self._current[key]
                raise kept.outcome
            yield kept.number, kept.outcome
        finally:
            kept.users -= 1
            self._trim(_MOST_IDLE)

    async def close(self) -> None:
        """Waits for those that are in use."""
        self._current.clear()
        self._trim(0)
        while self._all:
            await next(iter(self._all)).closed.wait()

    def _trim(self, most_idle: int) -> None:
        idle = [key for key, kept in self._current.items() if not kept.users]
        for key in idle[: max(0, len(idle) - most_idle)]:
            del self._current[key]
        for kept in self._all - {*self._current.values()}:
            if not kept.users:
                kept.scope.cancel()

    async def _hold(self, kept: _Kept, opening: Opening) -> None:
        try:
            with kept.scope, plain_errors():
                async with opening() as kept.outcome:
                    kept.ready.set()
                    await anyio.sleep_forever()
        except AgentError as error:
            kept.outcome = error
        finally:
            self._all.discard(kept)
            kept.ready.set()
            kept.closed.set()
