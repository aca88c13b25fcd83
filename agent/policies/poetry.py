"""POETRY: a sketch that checks at this level, and then each of its `sorry`s in turn."""

from functools import partial

from agent.graph.results import Closed, GaveUp, Result
from agent.provers.interface import Effort
from agent.task import Hole, Task
from agent.tools.automation import automation
from agent.tools.drafts import each_semi_proof
from agent.tools.proofaug import try_hole
from agent.tools.race import in_turn
from agent.tools.semi_proof import SemiProof


async def prove(task: Task) -> Result:
    return await in_turn(
        partial(each_semi_proof, round, _descend, prompt="level") for round in task.rounds()
    )


async def _descend(task: Task, sketch: SemiProof) -> Result:
    if broken := [hole for hole in sketch.holes() if hole.failed]:
        return GaveUp(broken[0].message or "a sketch that does not check")
    proofs = {}
    for hole in sketch.holes():
        if not isinstance(result := await try_hole(task, hole, _next_level), Closed):
            return GaveUp("a sketch with a claim that stayed open")
        proofs[hole.state] = result
    return sketch.filled(proofs).assemble(task)


async def _next_level(task: Task, hole: Hole) -> Result:
    result = await automation(Effort.QUICK)(task, hole)
    if isinstance(result, GaveUp) and task.depth < task.settings.max_depth:
        return await task.spawn(task, hole, prove)
    return result
