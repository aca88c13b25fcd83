"""The copies of a file, with helpers put in, that one search keeps open at its prover."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

import anyio

from agent.errors import BadInput, Unavailable
from agent.kept import KeptFiles
from agent.provers.interface import Document, Prover
from agent.source import Source


@dataclass(frozen=True)
class Copy:
    name: str
    """Another each time that a text is opened, since states belong to one opening."""
    outcome: Document | str
    """The open copy, or why there is none."""


class Copies:
    def __init__(self, prover: Prover, kept: KeptFiles) -> None:
        self._prover, self._kept = prover, kept

    @asynccontextmanager
    async def open(self, source: Source, theorem: str) -> AsyncIterator[Copy]:
        opening = partial(self._prover.open, source, [theorem])
        async with AsyncExitStack() as stack:
            try:
                number, document = await stack.enter_async_context(self._kept.open(source, opening))
                copy = Copy(str(number), document)
            # The file itself has opened, so it is the helpers that the prover cannot take.
            except (BadInput, Unavailable) as error:
                copy = Copy("", str(error))
            yield copy


@asynccontextmanager
async def open_copies(prover: Prover) -> AsyncIterator[Copies]:
    async with anyio.create_task_group() as group:
        yield Copies(prover, KeptFiles(group))
        group.cancel_scope.cancel()
