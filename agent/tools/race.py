"""Concurrent work on one goal, where the first proof cancels the rest."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from typing import TypeVar

import anyio
from anyio.abc import TaskGroup

from agent.graph.results import Closed, GaveUp, Refuted, Result

Work = Callable[[], Awaitable[Result]]
T = TypeVar("T")


class Race:
    def __init__(self, group: TaskGroup) -> None:
        self._group = group
        self.result: Result = GaveUp("nothing to try")

    def start(self, work: Work) -> None:
        self._group.start_soon(self._run, work)

    def stop(self) -> None:
        self._group.cancel_scope.cancel()

    async def _run(self, work: Work) -> None:
        result = await work()
        if isinstance(self.result, GaveUp):
            self.result = result
        if isinstance(result, Closed | Refuted):
            self._group.cancel_scope.cancel()


@asynccontextmanager
async def racing() -> AsyncIterator[Race]:
    """A proof or a counterexample also cancels the body of the block. Read `result` after it."""
    async with anyio.create_task_group() as group:
        yield Race(group)


async def first_of(works: Iterable[Work]) -> Result:
    async with racing() as race:
        for work in works:
            race.start(work)
    return race.result


async def in_turn(works: Iterable[Work]) -> Result:
    """`first_of`, one at a time."""
    result: Result = GaveUp("nothing to try")
    for work in works:
        if not isinstance(result := await work(), GaveUp):
            break
    return result


async def within(seconds: float, work: Work) -> Result:
    with anyio.move_on_after(seconds):
        return await work()
    return GaveUp(f"automation for {seconds:g} s")


async def all_of(works: Iterable[Callable[[], Awaitable[T]]]) -> list[T]:
    results: dict[int, T] = {}

    async def run(index: int, work: Callable[[], Awaitable[T]]) -> None:
        results[index] = await work()

    async with anyio.create_task_group() as group:
        for index, work in enumerate(works):
            group.start_soon(run, index, work)
    return [results[index] for index in sorted(results)]
