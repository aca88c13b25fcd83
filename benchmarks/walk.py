"""Runs a draft's steps as Algorithm 1 does, for the benchmarks that time steps."""

import time

from agent.provers.interface import Advanced, Document, State
from agent.provers.outline import Block
from agent.tools.semi_proof import STEP_SECONDS


async def walk(document: Document, state: State, block: Block) -> list[float]:
    """The seconds that each step took."""
    seconds = []
    for step in block.steps:
        if state.done:
            break
        started = time.monotonic()
        outcome = await document.session.step(state, step, STEP_SECONDS)
        seconds.append(time.monotonic() - started)
        if not isinstance(outcome, Advanced):
            break
        for start, slot in zip(outcome.slots, step.slots, strict=True):
            seconds += await walk(document, start, slot)
        state = outcome.state
    return seconds
