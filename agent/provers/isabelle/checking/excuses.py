"""Marks the targets that fail for a cause outside their proofs, so that no search starts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from agent.provers.interface import State, Target
from agent.provers.isabelle.checking.causes import UNDEFINED_FACT, Loss
from agent.provers.isabelle.checking.errors import all_errors
from agent.provers.isabelle.checking.free_names import free_names
from agent.provers.isabelle.checking.scan import Scan, Unproved

_REFUTE_SECONDS = 10
_OF_A_CONSTANT = re.compile(r"_def$|\.(?:simps|induct|intros|cases|elims)$")


async def with_causes(scan: Scan) -> list[Unproved]:
    """The scan's targets. One that must not be searched has an error that says why, and any
    other has each error of its proof."""
    found: list[Unproved] = []
    is_false: dict[State, bool] = {}

    async def cause_of(failing: Unproved) -> str | None:
        def needs(loss: Loss) -> bool:
            return scan.vocabulary.needs(loss, failing.commands, failing.failure)

        for line, loss in scan.losses:
            if line <= failing.target.line and needs(loss):
                return loss.cause
        # A typo often leaves a statement well-formed, and makes it false.
        for state, loss in _lemmas(scan.unproved[: len(found)]):
            if needs(loss):
                if state not in is_false:
                    is_false[state] = bool(await scan.stepper.refute(state, _REFUTE_SECONDS))
                if is_false[state]:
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
                target = replace(target, unknown=(constant,))
                error = f"`{constant}` is not defined, and the proof needs its `{fact and fact[1]}`"
            elif unproved.failure and (cause := await cause_of(unproved)):
                error = f"it needs {cause}"
            elif target.errors and not _is_undecided(scan, target):
                place = scan.source, scan.stepper, unproved.state, unproved.commands
                target = replace(target, errors=await all_errors(*place, target.errors[0]))
        found.append(
            Unproved(replace(target, error=error)) if error else replace(unproved, target=target)
        )
    return found


async def false_statements(scan: Scan) -> list[Loss]:
    """Among those whose proofs fail, for the files that import this one."""
    lemmas = _lemmas(unproved for unproved in scan.unproved if unproved.failure)
    return [loss for state, loss in lemmas if await scan.stepper.refute(state, _REFUTE_SECONDS)]


def _is_undecided(scan: Scan, target: Target) -> bool:
    return any(d.undecided for d in scan.ledger.declarations if d.id == target.id)


def _lemmas(targets: Iterable[Unproved]) -> Iterator[tuple[State, Loss]]:
    """The state after each lemma's statement, and the `Loss` to report if it is false."""
    for lemma in targets:
        if lemma.state and lemma.commands[0].kind == "thy_goal_stmt" and not lemma.abandoned:
            cause = f"the false statement at line {lemma.target.line}"
            yield lemma.state, Loss.of(lemma.commands[0], cause)
