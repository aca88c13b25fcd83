"""ProofAug with recursion: a child agent runs this same policy on each hole that stays open."""

from dataclasses import replace
from functools import partial

from agent.graph.results import GaveUp, Result
from agent.provers.interface import Effort
from agent.task import Task
from agent.tools.automation import automation
from agent.tools.closers.refute import counterexample
from agent.tools.drafts import each_semi_proof
from agent.tools.erp import erp
from agent.tools.proofaug import augment, close_holes
from agent.tools.race import in_turn


async def prove(task: Task) -> Result:
    attempt = partial(augment, close=erp(Effort.STRUCTURAL))
    if not task.run.preset.feedback:
        result = await each_semi_proof(task, attempt)
    elif isinstance(result := await counterexample(task, task.hole), GaveUp):
        result = await in_turn(
            partial(each_semi_proof, round, attempt, feedback=True) for round in task.rounds()
        )
    if isinstance(result, GaveUp) and task.parent is None:
        last = await automation(Effort.DEEP)(task, task.hole)
        return result if isinstance(last, GaveUp) else last
    return result


async def continue_once(task: Task) -> Result:
    """The paper's child: one continuation, with its failing methods handed to automation."""
    attempt = partial(close_holes, close=automation(Effort.PAPER))
    return await each_semi_proof(replace(task, samples=1), attempt)
