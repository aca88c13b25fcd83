"""Stops work that has closed no hole for a while, so that other work gets a turn in time."""

import anyio

from agent.graph.results import GaveUp, Result
from agent.task import Task
from agent.tools.race import Work

_LEAST_SECONDS, _MOST_SECONDS = 1, 20
_LOOKS = 10


async def unless_stalled(task: Task, seconds: float, work: Work) -> Result:
    """What `work` has tried stays in the caches, so a second run goes on from where it stopped."""
    progress = task.theorem.progress
    seconds = min(max(_LEAST_SECONDS, seconds), _MOST_SECONDS)
    result: Result = GaveUp("automation, until it closed no more holes")

    async def watch() -> None:
        closed, quiet = progress.holes_closed, 0
        while quiet < _LOOKS:
            await anyio.sleep(seconds / _LOOKS)
            quiet = quiet + 1 if closed == progress.holes_closed else 0
            closed = progress.holes_closed
        group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        group.start_soon(watch)
        result = await work()
        group.cancel_scope.cancel()
    return result
