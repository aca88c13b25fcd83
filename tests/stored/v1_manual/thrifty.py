# thrifty.py
from functools import partial

from agent.graph.results import GaveUp, Result
from agent.provers.interface import Effort
from agent.task import Task
from agent.tools.automation import automation
from agent.tools.drafts import each_semi_proof
from agent.tools.proofaug import augment


async def prove(task: Task) -> Result:
    quick = automation(Effort.QUICK)
    result = await quick(task, task.hole)
    if isinstance(result, GaveUp):
        return await each_semi_proof(task, partial(augment, close=quick))
    return result
