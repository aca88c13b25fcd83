"""Lets one call at a time use a server. Work that is only done ahead of time gives way."""

from collections.abc import Awaitable, Callable

import anyio


class Turn:
    def __init__(self) -> None:
        self._lock = anyio.Lock()
        self._yielding: set[anyio.CancelScope] = set()

    async def __aenter__(self) -> None:
        for scope in self._yielding:
            scope.cancel()
        await self._lock.acquire()

    async def __aexit__(self, *_: object) -> None:
        self._lock.release()

    async def when_free(self, work: Callable[[], Awaitable[object]]) -> None:
        """It is cancelled whenever another wants the turn, and then started again."""
        while True:
            with anyio.CancelScope() as scope:
                self._yielding.add(scope)
                try:
                    async with self._lock:
                        await work()
                    return
                finally:
                    self._yielding.remove(scope)
