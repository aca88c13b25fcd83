"""From cold, tries quick automation in an abridged file, before the real one has been opened.

An easy hole then costs little more than its final check. Anything else is left to the usual visit.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from agent.provers.extent import Asked
from agent.provers.interface import Document, Prover
from agent.settings import Settings
from agent.solving.selection import Selection
from agent.source import Source


async def abridged(prover: Prover, source: Source, settings: Settings) -> Source | None:
    """Only the default policy starts with quick automation."""
    is_default = settings.policy == "auto" and not settings.preset
    if not (is_default and (settings.theorems or settings.lines)):
        return None
    return await prover.abridged(source, Asked(settings.theorems, settings.lines))


@asynccontextmanager
async def opened_abridged(
    prover: Prover, short: Source, source: Source, settings: Settings
) -> AsyncIterator[Document | None]:
    """Its source is the real text, as far as that has to be checked. All else is a guess.

    Raises `BadInput` if it lacks what was asked for.
    """
    asked = Asked(settings.theorems, settings.lines)
    async with prover.open(short, asked.names) as document:
        Selection(settings).require_in(document)
        # A proof may fail there and nowhere else, and must then not be replaced.
        fails = document.examination.has_errors or any(t.error for t in document.targets)
        yield None if fails else replace(document, source=await prover.shortened(source, asked))
