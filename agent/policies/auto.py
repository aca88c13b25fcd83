"""The default policy. This file is its whole schedule: all that it tries, in order.

A round of `hammer` runs the methods that `ROUNDS` lists in a back end's `automation/methods.py`.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from agent.graph.results import Closed, GaveUp, Result
from agent.provers.interface import Effort
from agent.task import Closer, Hole, Task
from agent.tools.automation import automation
from agent.tools.closers.hammer import hammer
from agent.tools.closers.plugins import installed_tools
from agent.tools.closers.refute import counterexample
from agent.tools.closers.splits import split
from agent.tools.drafts import each_semi_proof
from agent.tools.erp import erp
from agent.tools.proofaug import augment
from agent.tools.race import Work, first_of, in_turn
from agent.tools.repair.mending import fill, mended
from agent.tools.repair.pooling import pool
from agent.tools.repair.pruning import prune
from agent.tools.semi_proof import SemiProof

QUICK, STRUCTURAL, DEEP = Effort.QUICK, Effort.STRUCTURAL, Effort.DEEP


async def prove(task: Task) -> Result:
    if other := task.run.preset.in_place_of_auto:
        return await other(task)
    return await in_turn(_for_a_goal(task))


def _for_a_goal(task: Task) -> Iterator[Work]:
    def without_model(effort: Effort) -> Work:
        if not task.drafts:
            return partial(automation(effort), task, task.hole)
        attempt = partial(_for_a_given_draft, effort=effort)
        return partial(each_semi_proof, replace(task, samples=0), attempt)

    yield without_model(QUICK)
    yield partial(counterexample, task, task.hole)
    yield without_model(STRUCTURAL)
    if not task.parent and task.theorem.effort is DEEP:
        yield partial(counterexample, task, task.hole, patient=True)
    if len(task.drafts) > 1:
        yield partial(pool, task)
    with_model: list[Work] = [partial(_for_a_round_of_samples, part) for part in task.rounds()]
    if task.parent:
        yield from with_model
    elif not task.run.model:
        yield without_model(DEEP)
    elif task.settings.jobs > 1:
        # The prover would be idle while the model writes.
        yield partial(first_of, [partial(in_turn, with_model), without_model(DEEP)])
    else:
        yield from [*with_model[:1], without_model(DEEP), *with_model[1:]]


async def close_hole(task: Task, hole: Hole, effort: Effort) -> Result:
    """Each round up to `effort`. This is what `automation` does, in every policy."""
    methods: Closer = partial(hammer, effort=STRUCTURAL)
    refutation: Closer = counterexample
    rounds: dict[Effort, list[Closer]] = {
        QUICK: [partial(hammer, effort=QUICK)],
        STRUCTURAL: [
            # A claim is likelier to be false where a proof of it has failed.
            *([refutation, methods] if hole.failed else [methods, refutation]),
            *installed_tools(),
            partial(split, most=6, effort=QUICK),
        ],
        DEEP: [
            partial(hammer, effort=DEEP),
            partial(split, most=3, effort=STRUCTURAL),
            partial(split, most=3, effort=DEEP),
        ],
    }
    closers = (closer for level in effort.rounds for closer in rounds[level])
    result = await in_turn(partial(closer, task, hole) for closer in closers)
    return GaveUp(f"{effort.name.lower()} automation") if isinstance(result, GaveUp) else result


async def _for_a_given_draft(task: Task, semi: SemiProof, effort: Effort) -> Result:
    """An author's steps are given up only when the holes alone have had their turn."""
    result = await fill(task, semi, effort)
    if not isinstance(result, GaveUp) or effort is QUICK:
        return result
    # Where no step fails, the deep round on the holes is likelier than a new structure.
    holes_first = effort is not DEEP and not any(hole.failed for hole in semi.holes())
    levels = (QUICK if holes_first else effort).rounds
    shorter = task.theorem.progress.reserve(task.state) or await in_turn(
        partial(_give_up_steps, task, semi, level) for level in levels
    )
    if not isinstance(shorter, Closed):
        return result
    if holes_first:
        task.theorem.progress.add_reserve(task.state, shorter)
        if isinstance(filled := await fill(task, semi, DEEP), Closed):
            return filled
    return shorter


async def _give_up_steps(task: Task, semi: SemiProof, effort: Effort) -> Result:
    back_off = partial(augment, task, await mended(task, semi), automation(effort))
    return await in_turn(
        [back_off] if effort is DEEP else [partial(prune, task, semi, effort), back_off]
    )


async def _for_a_round_of_samples(task: Task) -> Result:
    result = await each_semi_proof(task, _for_a_models_draft, feedback=True)
    pooled = await pool(task) if isinstance(result, GaveUp) else result
    return pooled if isinstance(pooled, Closed) else result


async def _for_a_models_draft(task: Task, semi: SemiProof) -> Result:
    """Every repair that is free, and only then children."""
    repairs = fill, _give_up_steps
    free = [partial(repair, task, semi, level) for level in STRUCTURAL.rounds for repair in repairs]
    children = partial(augment, task, await mended(task, semi), erp(STRUCTURAL))
    return await in_turn([*free, children])
