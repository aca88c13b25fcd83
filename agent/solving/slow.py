"""The rule for a proof that has run for 30 s: replace it if that is ten times faster."""

from contextlib import suppress
from dataclasses import replace

from agent.provers import patience
from agent.provers.interface import (
    Advanced,
    Crashed,
    Document,
    Examination,
    State,
    Target,
    TimedOut,
)
from agent.provers.outline import Block, Step
from agent.record.result import FaultResult
from agent.supervisor import Found

_STEP_SECONDS = 1.5


async def is_much_faster(document: Document, found: Found) -> bool:
    """A proof with helpers cannot be timed apart from the file, and so does not count."""
    if found.whole.helpers:
        return False
    limit = patience.SLOW_SECONDS / patience.SPEED_UP / len(found.proofs)
    with suppress(Crashed):
        for site, closed in found.proofs.items():
            outcome = await document.session.step(site.state, Step((closed.proof,)), limit)
            if not isinstance(outcome, Advanced):
                return False
        return True
    return False


async def fails_anyway(document: Document, target: Target) -> bool:
    """Whether a slow proof also has a hole, a failing step or a false claim. No wait helps it."""
    session = document.session

    async def fails(state: State, block: Block) -> bool:
        for step in block.steps:
            if step.refused or state.done:
                return False
            outcome = await session.step(state, step, _STEP_SECONDS)
            if isinstance(outcome, TimedOut):
                return bool(await session.refute(state, _STEP_SECONDS))
            if not isinstance(outcome, Advanced):
                return outcome.conclusive
            for start, slot in zip(outcome.slots, step.slots, strict=True):
                if await fails(start, slot):
                    return True
            state = outcome.state
        return block.rest is not None

    with suppress(Crashed):
        for site in () if document.language.guesses_steps else target.sites:
            # A step may need the value that an earlier one, now a hole, gives to an unknown.
            is_fixed = (await session.describe(site.state)).key is not None
            if site.draft and is_fixed and await fails(site.state, site.draft):
                return True
    return False


def has_checked(target: Target, checked: Examination) -> bool:
    """Of a text that has the author's own proof of it."""
    own = (d for d in checked.declarations if d.id == target.id)
    return any(not d.error and d.id not in d.holes for d in own)


def after_waiting(target: Target, checked: Examination) -> Target:
    """With the error that its proof has when it gets the whole limit."""
    said = (d.error for d in checked.declarations if d.id == target.id and d.error)
    errors = (replace(first, message=error) for error in said for first in target.errors[:1])
    return replace(target, errors=(*errors,))


def unexpected_errors(opened: Examination, checked: Examination) -> list[FaultResult]:
    failing = opened.failing
    new = [(d.line, d.error) for d in checked.declarations if d.error and d.id not in failing]
    new += [(fault.line, fault.message) for fault in checked.faults[len(opened.faults) :]]
    return [FaultResult(line=line, message=message) for line, message in new]
