"""Ends a run's searches early. What they have found is still checked and delivered."""

import math
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import anyio

from agent.errors import Unavailable
from agent.record.result import Stopped


class Stop:
    def __init__(self) -> None:
        self.due = math.inf
        self.cause: Stopped | None = None
        self.failure: Unavailable | None = None
        self._waits: set[anyio.CancelScope] = set()

    def ask(self, cause: Stopped) -> None:
        self.cause = self.cause or cause
        for wait in self._waits:
            wait.cancel()

    def fail(self, error: Unavailable) -> None:
        self.failure = self.failure or error
        self.ask(Stopped.UNAVAILABLE)

    @asynccontextmanager
    async def after(self, seconds: float | None) -> AsyncIterator[None]:
        """Sets the deadline, and asks for the stop when it comes."""
        self.due = anyio.current_time() + (seconds or math.inf)

        async def wait() -> None:
            await anyio.sleep_until(self.due)
            self.ask(Stopped.DEADLINE)

        async with anyio.create_task_group() as group:
            group.start_soon(wait)
            yield
            group.cancel_scope.cancel()

    @contextmanager
    def watching(self, scope: anyio.CancelScope) -> Iterator[anyio.CancelScope]:
        """The stop cancels the scope, which the caller enters, unless `spare` has come first."""
        self.watch(scope)
        try:
            yield scope
        finally:
            self.spare(scope)

    def watch(self, scope: anyio.CancelScope) -> None:
        """Inside `watching`, it undoes `spare`."""
        self._waits.add(scope)
        if self.cause:
            scope.cancel()

    def spare(self, scope: anyio.CancelScope) -> None:
        self._waits.discard(scope)
