"""The default: the file's draft, automation, then the model's drafts with ERP and feedback."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from agent.graph.results import Closed, GaveUp, Result
from agent.policies import erp as paper_method
from agent.provers.interface import Effort
from agent.task import Task
from agent.tools.automation import automation
from agent.tools.drafts import each_semi_proof
from agent.tools.erp import erp
from agent.tools.pooling import pool
from agent.tools.proofaug import augment
from agent.tools.race import Work, first_of, in_turn
from agent.tools.refute import refute
from agent.tools.repair import fill, mended, rework
from agent.tools.semi_proof import SemiProof


async def prove(task: Task) -> Result:
    if task.settings.paper:
        return await paper_method.prove(task)
    return await in_turn(_stages(task))


def _stages(task: Task) -> Iterator[Work]:
    given = replace(task, samples=0)

    async def counterexample(again: bool = False) -> Result:
        return await refute(task, task.state, again=again) or GaveUp("quick automation")

    def without_model(effort: Effort) -> Work:
        if task.drafts:
            return partial(each_semi_proof, given, partial(_repair, effort=effort))
        return partial(automation(effort), task, task.hole)

    yield without_model(Effort.QUICK)
    yield counterexample
    yield without_model(Effort.STRUCTURAL)
    if not task.parent:
        yield partial(counterexample, again=True)
    if len(task.drafts) > 1:
        yield partial(pool, task)
    rounds: list[Work] = [partial(_round, part) for part in task.rounds()]
    if task.parent:
        yield from rounds
    elif not task.run.model:
        yield without_model(Effort.DEEP)
    elif task.settings.jobs > 1:
        # The prover would be idle while the model writes.
        yield partial(first_of, [partial(in_turn, rounds), without_model(Effort.DEEP)])
    else:
        yield from [*rounds[:1], without_model(Effort.DEEP), *rounds[1:]]


async def _repair(task: Task, semi: SemiProof, effort: Effort) -> Result:
    """An author's steps are given up only when the holes alone have had their turn."""
    result = await fill(task, semi, effort)
    if not isinstance(result, GaveUp) or effort is Effort.QUICK:
        return result
    only_holes = not any(hole.failed for hole in semi.holes())
    # Where no step fails, the deepest search of the holes is likelier than a new structure.
    most = Effort.QUICK if only_holes and effort is not Effort.DEEP else effort
    reworked = task.theorem.fallbacks.get(task.state) or await in_turn(
        partial(rework, task, semi, level) for level in Effort if Effort.QUICK <= level <= most
    )
    if not isinstance(reworked, Closed):
        return result
    if only_holes and effort is not Effort.DEEP:
        task.theorem.fallbacks[task.state] = reworked
        if isinstance(filled := await fill(task, semi, Effort.DEEP), Closed):
            return filled
    return reworked


async def _round(task: Task) -> Result:
    result = await each_semi_proof(task, _recurse, feedback=True)
    pooled = await pool(task) if isinstance(result, GaveUp) else result
    return pooled if isinstance(pooled, Closed) else result


async def _recurse(task: Task, semi: SemiProof) -> Result:
    """Every remedy that is free, and only then children."""
    efforts = Effort.QUICK, Effort.STRUCTURAL
    free = [partial(remedy, task, semi, effort) for effort in efforts for remedy in (fill, rework)]
    children = partial(augment, task, await mended(task, semi), erp(Effort.STRUCTURAL))
    return await in_turn([*free, children])
