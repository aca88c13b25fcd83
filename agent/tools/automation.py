"""Closes a hole with no model, by the run's preset. `policies/auto.py` has the default order."""

from agent.graph.results import Result
from agent.provers.interface import Effort
from agent.task import Closer, Hole, Task


def automation(effort: Effort) -> Closer:
    """Every round up to `effort`, or up to the most that this search may make."""

    async def close(task: Task, hole: Hole) -> Result:
        return await task.run.preset.close_hole(task, hole, min(effort, task.theorem.effort))

    return close
