"""Opens a file only as far as a question needs, and starts the final check beside the search."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import anyio

from agent.errors import BadInput
from agent.failure import plain_errors
from agent.provers.extent import FEW_LINES, Asked
from agent.provers.interface import Document, Prover
from agent.settings import Settings
from agent.source import Source

_SOON_SECONDS = 0.3
"""A warm file is opened, and an easy hole proved, within this. To prepare would only delay that."""


class NeedsTheRest(Exception):
    """A proof has helpers, which the text below it can see."""


@asynccontextmanager
async def opened_as_needed(
    prover: Prover, source: Source, asked: Asked, suffices: Callable[[Document], object]
) -> AsyncIterator[Document]:
    """The whole file, if `suffices` raises `BadInput` for its start.

    So too if that has a fault, which may come from ending it in the wrong place.
    """
    if (asked.names or asked.lines) and source.text.count("\n") > FEW_LINES:
        start = await prover.shortened(source, asked)
        if start != source:
            async with prover.open(start, asked.names) as document:
                is_enough = False
                with suppress(BadInput):
                    suffices(document)
                    is_enough = not document.examination.faults
                if is_enough:
                    yield document
                    return
    async with prover.open(source, asked.names) as document:
        yield document


@asynccontextmanager
async def preparing(
    prover: Prover, source: Source, line: int, settings: Settings
) -> AsyncIterator[Callable[[], Awaitable[None]]]:
    """Until the block ends, or calls what this gives. With one job, no core is free for it."""
    scope, ended = anyio.CancelScope(), anyio.Event()

    async def prepare() -> None:
        with scope:
            if settings.jobs > 1 and line > FEW_LINES:
                await anyio.sleep(_SOON_SECONDS)
                await prover.prepare(source, line)
        ended.set()

    async def stop() -> None:
        scope.cancel()
        await ended.wait()

    with plain_errors():
        async with anyio.create_task_group() as group:
            group.start_soon(prepare)
            yield stop
            scope.cancel()


def first_target_line(source: Source, settings: Settings, hole: str) -> int:
    """A guess from the text alone, or 0."""
    words = [name.rpartition(".")[2] for name in settings.theorems]
    found = (source.text.find(word) for word in words or [hole] * (not settings.lines))
    return min([*settings.lines, *(source.line_at(n) for n in found if n >= 0)], default=0)
