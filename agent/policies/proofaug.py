"""ProofAug: the semi-proof of each draft, automation on its holes, and back-off."""

from functools import partial

from agent.graph.results import GaveUp, Result
from agent.provers.interface import Effort
from agent.task import Task
from agent.tools.automation import automation
from agent.tools.drafts import each_semi_proof
from agent.tools.proofaug import augment
from agent.tools.race import in_turn
from agent.tools.semi_proof import SemiProof


async def prove(task: Task) -> Result:
    result = await each_semi_proof(task, _attempt)
    if isinstance(result, GaveUp):
        # Back-off ends at the theorem itself, also where there was no draft.
        return await automation(Effort.DEEP)(task, task.hole)
    return result


async def _attempt(task: Task, semi: SemiProof) -> Result:
    efforts = task.run.preset.efforts
    return await in_turn(partial(augment, task, semi, automation(effort)) for effort in efforts)
