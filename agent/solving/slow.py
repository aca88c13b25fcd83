"""The rule for a proof that has run for 30 s: replace it if that is ten times faster."""

from contextlib import suppress
from dataclasses import replace

from agent.provers import patience
from agent.provers.interface import Advanced, Crashed, Document, Examination, Target
from agent.provers.outline import Step
from agent.record.result import FaultResult
from agent.supervisor import Found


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
