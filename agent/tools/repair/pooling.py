"""Puts together what different drafts of one goal have proved."""

import re
from dataclasses import replace
from functools import partial

from agent.graph.results import Closed, GaveUp, Result
from agent.provers.interface import Effort, Language
from agent.provers.outline import Block, Step
from agent.task import Task
from agent.tools.repair.mending import mend_or_skip
from agent.tools.repair.pruning import prune
from agent.tools.semi_proof import find_semi_proof

_MOST_DRAFTS = 8
_MOST_CLAIMS = 16
_WORD = re.compile(r"[\w']+")


async def pool(task: Task) -> Result:
    """The draft with the most proved claims, after those that the other drafts have proved."""
    snapshots = task.theorem.progress.snapshots(task.state)
    texts = [*dict.fromkeys(snapshot.text for snapshot in snapshots)][-_MOST_DRAFTS:]
    if len(texts) < 2:
        return GaveUp("nothing to pool")
    drafts = [await task.document.syntax.outline(text) for text in texts]
    language = task.document.language
    proved = partial(_proved, language)
    base, *others = sorted(drafts, key=lambda draft: -len(proved(draft)))
    own = {claim.text for claim in proved(base)}
    taken = set(_WORD.findall(task.theorem.target.statement + task.document.syntax.render(base)))
    borrowed: dict[str, Step] = {}
    for number, other in enumerate(others, 2):
        # A borrowed claim must not hide a fact that the draft cites.
        new = [claim for claim in proved(other) if claim.text not in own]
        clashes = taken & {head["label"] for c in new if (head := language.claim.match(c.text))}
        text = _relabelled(task.document.syntax.render(other), clashes, number)
        claims = proved(await task.document.syntax.outline(text))
        borrowed |= {claim.text: claim for claim in claims if claim.text not in own}
    if not borrowed:
        return GaveUp("nothing to pool")

    place = base.steps.index(proved(base)[0])
    lead = base.steps[place].lead
    lead = lead[lead.rfind("\n") :] if "\n" in lead else "\n"
    claims = [replace(claim, lead=lead) for claim in borrowed.values()][:_MOST_CLAIMS]
    following = replace(base.steps[place], lead=lead)
    steps = (*base.steps[:place], *claims, following, *base.steps[place + 1 :])
    semi = await find_semi_proof(task, task.state, replace(base, steps=steps), mend=mend_or_skip)
    result = await prune(task, semi, Effort.QUICK)
    return replace(result, by=result.by | {"pool"}) if isinstance(result, Closed) else result


def _relabelled(text: str, labels: set[str], number: int) -> str:
    return _WORD.sub(lambda word: f"{word[0]}_{number}" if word[0] in labels else word[0], text)


def _proved(language: Language, draft: Block) -> list[Step]:
    """Its outermost claims that have no hole, and that no fact is chained into."""

    def is_whole(step: Step) -> bool:
        return all(not slot.rest and all(map(is_whole, slot.steps)) for slot in step.slots)

    return [step for step in draft.steps if language.claim.match(step.text) and is_whole(step)]
