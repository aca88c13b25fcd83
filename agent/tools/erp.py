"""Efficient Recursive Proving: a hole that automation cannot close goes to a child agent."""

from agent.graph.results import GaveUp, Result
from agent.provers.interface import Effort
from agent.task import Closer, Hole, Task
from agent.tools.automation import automation


def erp(effort: Effort) -> Closer:
    """Automation up to `effort`, which looks for a counterexample too, and then a child."""

    async def close(task: Task, hole: Hole) -> Result:
        result = await automation(effort)(task, hole)
        if not isinstance(result, GaveUp) or not task.may_spawn:
            return result
        return await task.spawn(task, hole, task.run.preset.child)

    return close
