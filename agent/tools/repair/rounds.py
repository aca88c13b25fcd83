"""The repairs of a draft that cost no call, from those that change least."""

from functools import partial

from agent.graph.results import Result
from agent.provers.interface import Effort
from agent.task import Task
from agent.tools.automation import automation
from agent.tools.proofaug import augment
from agent.tools.race import in_turn
from agent.tools.repair.mending import fill, mended
from agent.tools.repair.pruning import prune
from agent.tools.semi_proof import SemiProof


async def free_repairs(task: Task, semi: SemiProof) -> Result:
    repairs, efforts = (fill, give_up_steps), Effort.STRUCTURAL.rounds
    return await in_turn(partial(repair, task, semi, e) for e in efforts for repair in repairs)


async def give_up_steps(task: Task, semi: SemiProof, effort: Effort) -> Result:
    back_off = partial(augment, task, await mended(task, semi), automation(effort))
    return await in_turn(
        [back_off] if effort is Effort.DEEP else [partial(prune, task, semi, effort), back_off]
    )
