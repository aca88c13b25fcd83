"""Corrects the steps of a draft that fail, and changes nothing else."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agent.graph.results import Result
from agent.provers.interface import Advanced, Effort, State
from agent.provers.outline import Step
from agent.task import Task
from agent.tools.automation import automation
from agent.tools.proofaug import close_holes
from agent.tools.race import in_turn
from agent.tools.semi_proof import Kept, SemiProof, find_semi_proof, keep

_MEND_SECONDS = 3


async def fill(task: Task, semi: SemiProof, effort: Effort) -> Result:
    """Automation on the holes of the mended draft, and then on those of the draft as it was."""
    variants = [better := await mended(task, semi), *([semi] if semi != better else [])]
    return await in_turn(partial(close_holes, task, v, automation(effort)) for v in variants)


async def mended(task: Task, semi: SemiProof) -> SemiProof:
    if not any(hole.failed for hole in semi.holes()):
        return semi
    return await find_semi_proof(task, semi.start, semi.draft, mend=mend)


async def mend(task: Task, state: State, step: Step, message: str) -> Sequence[Kept] | None:
    """The first of the advisor's corrections that runs."""
    for steps in await task.document.advisor.mends(state, step, message):
        kept: list[Kept] = []
        for new in steps:
            before = kept[-1].outcome.state if kept else state
            if before.done:
                return kept
            outcome = await task.step(before, new, _MEND_SECONDS)
            if not isinstance(outcome, Advanced):
                break
            kept.append(keep(new if kept else replace(new, lead=step.lead), outcome, "mend"))
        else:
            return kept
    return None


async def mend_or_skip(task: Task, state: State, step: Step, message: str) -> Sequence[Kept]:
    return await mend(task, state, step, message) or ()
