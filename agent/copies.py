"""The copies of a file, with helpers put in, that one search keeps open at its prover."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import count

import anyio
from anyio.abc import TaskGroup

from agent.errors import BadInput, Unavailable
from agent.provers.interface import Document, Prover
from agent.source import Source

_MOST_IDLE = 8


@dataclass
class Copy:
    name: str
    """Another each time that a text is opened, since states belong to one opening."""
    outcome: Document | str = "it was closed"
    """The open copy, or why there is none."""
    ready: anyio.Event = field(default_factory=anyio.Event)
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    users: int = 0


class Copies:
    """An opening goes on when its asker is cancelled, so that the next asker finds it done."""

    def __init__(self, prover: Prover, group: TaskGroup) -> None:
        self._prover, self._group = prover, group
        self._open: dict[Source, Copy] = {}
        self._numbers = count(1)

    @asynccontextmanager
    async def open(self, source: Source, theorem: str) -> AsyncIterator[Copy]:
        if not (copy := self._open.pop(source, None)):
            idle = [text for text, other in self._open.items() if not other.users]
            for text in idle[:-_MOST_IDLE]:
                self._open.pop(text).scope.cancel()
            copy = Copy(str(next(self._numbers)))
            self._group.start_soon(self._hold, source, theorem, copy)
        self._open[source] = copy
        copy.users += 1
        try:
            await copy.ready.wait()
            yield copy
        finally:
            copy.users -= 1

    async def _hold(self, source: Source, theorem: str, copy: Copy) -> None:
        with copy.scope:
            try:
                async with self._prover.open(source, [theorem]) as copy.outcome:
                    copy.ready.set()
                    await anyio.sleep_forever()
            # The file itself has opened, so it is the helpers that the prover cannot take.
            except* (BadInput, Unavailable) as errors:
                copy.outcome = str(errors.exceptions[0])
                copy.ready.set()


@asynccontextmanager
async def open_copies(prover: Prover) -> AsyncIterator[Copies]:
    async with anyio.create_task_group() as group:
        yield Copies(prover, group)
        group.cancel_scope.cancel()
