"""Skips the steps that cannot be mended and drops the claims that stay open."""

from dataclasses import replace

from agent.graph.results import GaveUp, Result
from agent.provers.interface import Effort
from agent.provers.outline import Block
from agent.task import Task
from agent.tools.automation import automation
from agent.tools.proofaug import try_each_hole
from agent.tools.repair.mending import mend_or_skip
from agent.tools.semi_proof import Kept, SemiProof, find_semi_proof

_DROPS = 3


async def prune(task: Task, semi: SemiProof, effort: Effort) -> Result:
    """All that was proved stays."""
    draft, failure = semi.draft, GaveUp("nothing to drop")
    for _ in range(_DROPS):
        pruned = await find_semi_proof(task, semi.start, draft, mend=mend_or_skip)
        filled, failures = await try_each_hole(task, pruned, automation(effort))
        if not failures:
            proof = filled.assemble(task)
            return replace(proof, by=proof.by | {"drop"})
        shorter, failure = _without_open_claims(filled), failures[0]
        if len([*shorter.walk()]) >= len([*draft.walk()]):
            break
        draft = shorter
    return failure


def _without_open_claims(semi: SemiProof) -> Block:
    """The draft less each side claim whose own block stays open. The rest may do without it.

    The last claim of a block stays, since that is mostly the one that proves its goal.
    """
    claims = [kept for kept in semi.kept if kept.slots]
    last = claims[-1] if claims and not semi.hole and not _is_followed(claims[-1]) else None
    steps = [
        replace(kept.step, slots=tuple(map(_without_open_claims, kept.slots)))
        for kept in semi.kept
        if kept is last or len(kept.slots) != 1 or not kept.slots[0].is_open
    ]
    if steps and semi.kept:
        steps[0] = replace(steps[0], lead=semi.kept[0].step.lead)
    return replace(semi.draft, steps=(*steps, *semi.dropped))


def _is_followed(claim: Kept) -> bool:
    """Whether further steps work on the goal after this claim, rather than only closing a block."""
    return claim.outcome.state.takes_hole and not claim.outcome.state.done
