"""Corrects the steps of a draft that fail, and changes nothing else."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agent.graph.results import Closed, Result
from agent.provers.interface import Advanced, Effort, State
from agent.provers.outline import Step
from agent.task import Task
from agent.tools.automation import automation
from agent.tools.heuristics import corrections
from agent.tools.proofaug import close_holes
from agent.tools.race import in_turn
from agent.tools.repair.least_change import least_change
from agent.tools.semi_proof import Kept, SemiProof, find_semi_proof, keep

_MEND_SECONDS = 3
_MOST_SECONDS = 15
_WORTH_KEEPING = 2
"""So many failing steps are not given up to quick automation before earlier ones are revised."""


async def fill(task: Task, semi: SemiProof, effort: Effort) -> Result:
    """Automation on the holes of the mended draft, and then on those of the draft as it was."""
    drafts = [semi]
    if task.drafts and not task.parent:
        seconds = min(_MOST_SECONDS, task.settings.timeout / 4)
        at_stake = _WORTH_KEEPING if effort is Effort.QUICK else 0
        drafts.insert(0, await least_change(task, semi, seconds, at_stake))
    drafts.insert(0, await mended(task, drafts[0]))

    async def close(draft: SemiProof) -> Result:
        result = await close_holes(task, draft, automation(effort))
        if isinstance(result, Closed) and draft.draft != semi.draft:
            return replace(result, by=result.by | {"mend"})
        return result

    if drafts[0] != semi:
        task.theorem.progress.add_semi_proof(
            semi.start, partial(drafts[0].snapshot, task.document.syntax)
        )
    different = [draft for number, draft in enumerate(drafts) if draft not in drafts[:number]]
    return await in_turn(partial(close, draft) for draft in different)


async def mended(task: Task, semi: SemiProof) -> SemiProof:
    """With the first correction that runs of each step that fails."""
    if corrected := task.theorem.progress.corrected.get((semi.start, semi.draft)):
        semi = await find_semi_proof(task, semi.start, corrected)
    if not any(hole.failed for hole in semi.holes()):
        return semi
    return await find_semi_proof(task, semi.start, semi.draft, mend=mend)


async def mend(task: Task, state: State, step: Step, message: str) -> Sequence[Kept] | None:
    """The first of the advisor's corrections that runs."""
    for steps in await corrections(task, state, step, message):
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
