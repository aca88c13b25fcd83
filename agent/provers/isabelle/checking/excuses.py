"""Sorts out the targets whose fault lies elsewhere than in their proofs."""

import re
from dataclasses import replace

from agent.provers.isabelle.checking.causes import UNDEFINED_FACT, Loss
from agent.provers.isabelle.checking.free_names import free_names
from agent.provers.isabelle.checking.scan import Scan, Unproved

_REFUTE_SECONDS = 10
_OF_A_CONSTANT = re.compile(r"_def$|\.(?:simps|induct|intros|cases|elims)$")


async def with_causes(scan: Scan) -> list[Unproved]:
    """The scan's targets. One that must not be searched has an error that says why."""
    found: list[Unproved] = []
    is_false: dict[str, bool] = {}

    async def cause_of(failing: Unproved) -> str | None:
        def needs(loss: Loss) -> bool:
            return scan.vocabulary.needs(loss, failing.commands, failing.failure)

        for line, loss in scan.losses:
            if line <= failing.target.line and needs(loss):
                return loss.cause
        # A typo often leaves a statement well-formed, and makes it false.
        for above in scan.unproved[: len(found)]:
            id, line = above.target.id, above.target.line
            if above.state and above.commands[0].kind == "thy_goal_stmt" and not above.abandoned:
                loss = Loss.of(above.commands[0], f"the false statement at line {line}")
                if needs(loss):
                    if id not in is_false:
                        is_false[id] = bool(await scan.stepper.refute(above.state, _REFUTE_SECONDS))
                    if is_false[id]:
                        return loss.cause
        return None

    for unproved in scan.unproved:
        target, error = unproved.target, None
        if unproved.state:
            variables = await scan.stepper.variables(unproved.state)
            names = free_names(unproved.commands[0], variables)
            target = replace(target, unknown=names.unknown, doubtful=names.doubtful)
            fact = UNDEFINED_FACT.search(unproved.failure)
            constant, is_own = _OF_A_CONSTANT.subn("", fact[1] if fact else "")
            if is_own and constant in dict(variables):
                error = f"`{constant}` is not defined, and the proof needs its `{fact and fact[1]}`"
            elif unproved.failure and (cause := await cause_of(unproved)):
                error = f"it needs {cause}"
        found.append(
            Unproved(replace(target, error=error)) if error else replace(unproved, target=target)
        )
    return found
