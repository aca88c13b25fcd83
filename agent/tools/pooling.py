"""Puts together what different drafts of one goal have proved."""

from dataclasses import replace

from agent.graph.results import Closed, GaveUp, Result
from agent.provers.interface import Effort
from agent.provers.outline import Block, Step
from agent.task import Task
from agent.tools.remedies import mend_or_skip
from agent.tools.repair import prune
from agent.tools.semi_proof import find_semi_proof

_MOST_DRAFTS = 8
_MOST_CLAIMS = 16


async def pool(task: Task) -> Result:
    """The draft with the most proved claims, after those that the other drafts have proved."""
    progress = task.theorem.progress.get(task.state, [])
    texts = [*dict.fromkeys(standing().text for standing in progress)][-_MOST_DRAFTS:]
    if len(texts) < 2:
        return GaveUp("nothing to pool")
    drafts = [await task.document.outline(task.state, text) for text in texts]
    base, *others = sorted(drafts, key=lambda draft: -len(_proved(draft)))
    own = {claim.text for claim in _proved(base)}
    borrowed = {c.text: c for draft in others for c in _proved(draft) if c.text not in own}
    if not borrowed:
        return GaveUp("nothing to pool")

    place = base.steps.index(_proved(base)[0])
    lead = base.steps[place].lead
    lead = lead[lead.rfind("\n") :] if "\n" in lead else "\n"
    claims = [replace(claim, lead=lead) for claim in borrowed.values()][:_MOST_CLAIMS]
    following = replace(base.steps[place], lead=lead)
    steps = (*base.steps[:place], *claims, following, *base.steps[place + 1 :])
    semi = await find_semi_proof(task, task.state, replace(base, steps=steps), remedy=mend_or_skip)
    result = await prune(task, semi, Effort.QUICK)
    return replace(result, by=result.by | {"pool"}) if isinstance(result, Closed) else result


def _proved(draft: Block) -> list[Step]:
    """Its outermost claims that have no hole. One that does not fit elsewhere will be skipped."""

    def is_whole(step: Step) -> bool:
        return all(not slot.rest and all(map(is_whole, slot.steps)) for slot in step.slots)

    return [step for step in draft.steps if len(step.slots) == 1 and is_whole(step)]
