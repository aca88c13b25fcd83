"""Ways to keep more of a draft than Algorithm 1 does: mend a step, skip it, or drop a claim."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from agent.graph.results import Closed
from agent.provers.interface import Advanced, State
from agent.provers.outline import Block, Step
from agent.task import Task
from agent.tools.semi_proof import Kept, SemiProof, keep

_MEND_SECONDS = 3


async def mend(task: Task, state: State, step: Step, message: str) -> Sequence[Kept] | None:
    """The first of the prover's corrections that runs."""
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


def without_open_claims(semi: SemiProof, closed: Mapping[State, Closed]) -> Block:
    """The draft less each side claim whose own block stays open. The rest may do without it.

    The last claim of a block stays, since that is mostly the one that proves its goal.
    """
    claims = [kept for kept in semi.kept if kept.slots]
    last = claims[-1] if claims and not semi.hole and not _is_followed(claims[-1]) else None

    def stays_open(block: SemiProof) -> bool:
        return block.hole is not None and block.hole.state not in closed

    steps = [
        replace(kept.step, slots=tuple(without_open_claims(s, closed) for s in kept.slots))
        for kept in semi.kept
        if kept is last or len(kept.slots) != 1 or not stays_open(kept.slots[0])
    ]
    if steps and semi.kept:
        steps[0] = replace(steps[0], lead=semi.kept[0].step.lead)
    return replace(semi.draft, steps=(*steps, *semi.dropped))


def _is_followed(claim: Kept) -> bool:
    """Whether further steps work on the goal after this claim, rather than only closing a block."""
    return claim.outcome.state.takes_hole and not claim.outcome.state.done
