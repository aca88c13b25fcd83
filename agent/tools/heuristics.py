"""Keeps a fault in one heuristic from ending the run. Nothing is trusted to a heuristic."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from agent.provers.interface import State
from agent.provers.outline import Step
from agent.task import Task

FAULTS = (
    *(ArithmeticError, AssertionError, AttributeError, LookupError),
    *(RuntimeError, TypeError, ValueError, re.error),
)
"""What a term that we did not foresee can raise. A prover's or a budget's errors pass."""


@contextmanager
def heuristic(task: Task, name: str) -> Iterator[None]:
    """A fault in the block is logged, and ends only the block."""
    try:
        yield
    except* FAULTS as faults:
        task.log.warning("method_failed", method=name, message=repr(faults.exceptions[0]))


async def corrections(task: Task, state: State, step: Step, message: str) -> list[Sequence[Step]]:
    """The advisor's, for a step that has failed."""
    with heuristic(task, "corrections"):
        return [*await task.document.advisor.mends(state, step, message)]
    return []
