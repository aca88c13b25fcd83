"""The default policy. This file is its whole schedule: all that it tries, in order.

A round of `hammer` runs the methods that `ROUNDS` lists in a back end's `automation/methods.py`.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import anyio

from agent.graph.results import Closed, GaveUp, Refuted, Result
from agent.provers.interface import Effort
from agent.task import Closer, Draft, Hole, Task
from agent.tools.as_written import as_written
from agent.tools.automation import automation
from agent.tools.closers.hammer import hammer
from agent.tools.closers.plugins import installed_tools
from agent.tools.closers.refute import counterexample
from agent.tools.closers.splits import split
from agent.tools.drafts import each_draft, each_semi_proof, semi_proof_of
from agent.tools.erp import erp
from agent.tools.feedback import feedback
from agent.tools.lemmas.stage import LemmaSearch
from agent.tools.prompting.prompts import whole_proof_prompt
from agent.tools.proofaug import augment, close_holes, try_hole
from agent.tools.race import Work, first_of, in_turn, within
from agent.tools.repair.mending import fill, mended
from agent.tools.repair.pooling import pool
from agent.tools.repair.rounds import free_repairs, give_up_steps
from agent.tools.semi_proof import SemiProof, find_semi_proof
from agent.tools.stalling import unless_stalled

QUICK, STRUCTURAL, DEEP = Effort.QUICK, Effort.STRUCTURAL, Effort.DEEP
SEARCH = Effort.SEARCH
_REPAIR_SECONDS = 4
"""Between an answer with errors and the request that tells the model of them."""
_POOL_SECONDS = 2
_GLANCE_SECONDS = 1.2
"""For a counterexample, before methods that would have closed the goal in that time."""
_SEARCH_SECONDS = 8
"""Enough for the search round on one hole."""
_TRIES_FOR_A_HELPER = 3
_ANSWERS_ONE_BY_ONE = 8
"""For a chat model, which gains more from hearing its errors than from a second sample."""


async def prove(task: Task) -> Result:
    if other := task.run.preset.in_place_of_auto:
        return await other(task)
    return await in_turn(_for_a_goal(task))


def _for_a_goal(task: Task) -> Iterator[Work]:
    started, lemmas = anyio.current_time(), LemmaSearch(task)
    if task.drafts and not task.run.model and not task.parent:
        task.theorem.steps.hurry(task.document.language.haste_seconds)
    yield _without_model(task, QUICK)
    if task.run.model and task.samples:
        # Most false goals fail at their first values. The quick round shows the prover's pace.
        glance = max(task.document.language.glance_seconds, 3 * (anyio.current_time() - started))
        yield partial(within, glance, partial(counterexample, task, task.hole))
        if task.drafts:
            yield partial(within, _REPAIR_SECONDS, _without_model(task, STRUCTURAL))
        yield partial(_ask_and_tell, task, lemmas)
    yield from _slower(task, lemmas, started)
    with_children: list[Work] = [partial(_with_children, part) for part in task.rounds()]
    if task.parent:
        yield from with_children
    elif not task.run.model:
        task.theorem.steps.hurry()
        yield _without_model(task, DEEP)
    elif task.settings.jobs > 1:
        # The prover would be idle while the model writes.
        yield partial(first_of, [partial(in_turn, with_children), _without_model(task, DEEP)])
    else:
        yield from [*with_children[:1], _without_model(task, DEEP), *with_children[1:]]


def _without_model(task: Task, effort: Effort) -> Work:
    if not task.drafts:
        return partial(automation(effort), task, task.hole)
    attempt = partial(_for_a_given_draft, effort=effort)
    return partial(each_semi_proof, replace(task, samples=0), attempt, teach=effort is QUICK)


def _slower(task: Task, lemmas: LemmaSearch, started: float) -> Iterator[Work]:
    # Under --deadline a target may have far less than its time-out.
    timeout = min(task.settings.timeout, anyio.current_effective_deadline() - started)
    # An author's steps are mended before they are given up for a plan.
    if not task.drafts and task.theorem.effort > QUICK:
        programs = partial(hammer, task, task.hole, Effort.PROGRAMS)
        yield partial(within, timeout * 0.75, programs)
        yield lemmas
    if not task.run.model and not task.parent and task.theorem.effort is DEEP:
        half_time = started + timeout / 2
        yield partial(_glance, task, task.hole, timeout)
        if lemmas.is_promising:
            yield partial(within, timeout / 10, _without_model(task, STRUCTURAL))
            yield partial(within, half_time - anyio.current_time(), partial(lemmas, patient=True))
        patience = min(timeout / 3, half_time - anyio.current_time())
        patience = timeout / 5 if task.theorem.target.errors else patience
        yield partial(_structural_or_search, task, lemmas, patience, timeout)
    yield partial(counterexample, task, task.hole)
    yield _without_model(task, STRUCTURAL)
    if not task.parent and task.theorem.effort is DEEP:
        yield partial(lemmas, patient=True)
        yield partial(counterexample, task, task.hole, patient=True)
    if len(task.drafts) > 1:
        yield partial(pool, task)


async def _glance(task: Task, hole: Hole, timeout: float | None = None) -> Result:
    timeout = task.settings.timeout if timeout is None else timeout
    seconds = min(_GLANCE_SECONDS, task.document.language.glance_seconds, timeout / 16)
    return await counterexample(task, hole, seconds=seconds)


async def _structural_or_search(
    task: Task, lemmas: LemmaSearch, patience: float, timeout: float
) -> Result:
    """On hard holes the structural round outlasts the time-out, so all else gets a turn in it."""
    progress = task.theorem.progress

    async def in_reserve(seconds: float, work: Work) -> None:
        proof = progress.reserve(task.state) or await within(seconds, work)
        if isinstance(proof, Closed):
            progress.add_reserve(task.state, proof)

    async def for_a_draft(task: Task, semi: SemiProof) -> Result:
        # Where a step has failed, a claim may be wrong or needless.
        if is_doubtful := any(hole.failed for hole in semi.holes()):
            await in_reserve(timeout / 6, partial(give_up_steps, task, semi, QUICK))
        whole = await mended(task, semi)
        failed = (hole for hole in whole.holes() if hole.failed and not progress.proof(hole.state))
        if isinstance(
            await in_turn(partial(_glance, task, hole, timeout) for hole in failed), Refuted
        ):
            return await within(timeout / 2, partial(give_up_steps, task, semi, STRUCTURAL))
        on_holes = partial(close_holes, task, whole, _search)
        result = await unless_stalled(task, max(_SEARCH_SECONDS, timeout / 4), on_holes)
        if is_doubtful and isinstance(result, GaveUp):
            afresh = (partial(hammer, task, task.hole, effort) for effort in (STRUCTURAL, SEARCH))
            await in_reserve(timeout / 5, partial(in_turn, afresh))
        return result

    result = await unless_stalled(task, patience, _without_model(task, STRUCTURAL))
    if not isinstance(result, GaveUp):
        return result
    if not task.drafts:
        return await progress.final_reserve(task.state) or await _search(task, task.hole)
    # A proof that has run out of time once already has had its wait.
    if not task.theorem.target.slow:
        task.theorem.steps.hurry()
    on_drafts = partial(each_semi_proof, replace(task, samples=0), for_a_draft, teach=False)
    return await in_turn([lemmas, on_drafts])


async def _search(task: Task, hole: Hole) -> Result:
    return await hammer(task, hole, SEARCH)


async def _ask_and_tell(task: Task, lemmas: LemmaSearch) -> Result:
    """Each round hears of the last one's errors. The slow work goes on while the model thinks."""
    answered = 0
    result: Result = GaveUp("nothing to try")
    is_chat = whole_proof_prompt(task.settings) == "chat"
    for part in task.rounds(singly=_ANSWERS_ONE_BY_ONE * is_chat):
        slow = [*_slower(task, lemmas, anyio.current_time())]
        slow += [] if task.parent else [_without_model(task, DEEP)]
        if answered:
            earlier = replace(task, drafts=(), samples=answered)
            slow.insert(0, partial(each_draft, earlier, _at_leisure, teach=False))
        result = await each_draft(
            replace(part, drafts=()),
            partial(_on_arrival, asked=task),
            feedback=True,
            skip=answered,
            meanwhile=partial(in_turn, slow),
            may_spawn=task.may_spawn,
        )
        if isinstance(result, GaveUp):
            result = await within(_POOL_SECONDS, partial(pool, task))
        if not isinstance(result, GaveUp):
            break
        answered = min(part.samples, len(task.knowledge.answers["draft"]))
    return result


async def _on_arrival(task: Task, draft: Draft, asked: Task) -> Result:
    """The goal of `task` is the one that was `asked` about, or that of a helper."""
    semis = [semi := await semi_proof_of(task, draft)]
    if not semi.holes():
        return semi.assemble(task)

    async def repair() -> Result:
        semis.append(await mended(task, semi))
        return await free_repairs(task, semi)

    # A sketch has no error to hear of. It leaves its holes to automation, and then to children.
    is_sketch = all(not block.hole or _is_left_open(block) for block in semi.blocks())
    if is_sketch and semi.kept:
        result = await _for_a_models_draft(task, semi)
    elif is_sketch and task.key != asked.key and asked.may_spawn:
        # Each start of the child asks once more, and tells of the errors so far.
        tries = range(1, min(_TRIES_FOR_A_HELPER, asked.child_samples) + 1)
        parents = (replace(asked, theorem=task.theorem, child_samples=n) for n in tries)
        result = await in_turn(partial(try_hole, p, task.hole, erp(QUICK)) for p in parents)
    else:
        result = await within(_REPAIR_SECONDS, repair)
    return GaveUp(await feedback(task, draft, semis)) if isinstance(result, GaveUp) else result


def _is_left_open(block: SemiProof) -> bool:
    return block.draft.rest is not None and not block.message


async def _at_leisure(task: Task, draft: Draft) -> Result:
    semi = await find_semi_proof(task, task.state, draft.block)
    result = await free_repairs(task, semi)
    if isinstance(result, GaveUp):
        return await as_written(task, draft, patient=True) or result
    return result


async def close_hole(task: Task, hole: Hole, effort: Effort) -> Result:
    """Each round up to `effort`. This is what `automation` does, in every policy."""
    methods: Closer = partial(hammer, effort=STRUCTURAL)
    refutation: Closer = counterexample
    rounds: dict[Effort, list[Closer]] = {
        QUICK: [partial(hammer, effort=QUICK)],
        STRUCTURAL: [
            # A claim whose proof has failed may well be false, and a model waits to hear that.
            *([_glance] if hole.failed and task.run.model else []),
            methods,
            refutation,
            *installed_tools(),
            partial(split, most=6, effort=QUICK),
        ],
        DEEP: [
            _search,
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
    shorter = await task.theorem.progress.final_reserve(task.state) or await in_turn(
        partial(give_up_steps, task, semi, level) for level in levels
    )
    if not isinstance(shorter, Closed):
        return result
    if holes_first:
        task.theorem.progress.add_reserve(task.state, shorter)
        if isinstance(filled := await fill(task, semi, DEEP), Closed):
            return filled
    return shorter


async def _with_children(task: Task) -> Result:
    result = await each_semi_proof(task, _for_a_models_draft, feedback=True)
    if isinstance(result, GaveUp):
        slow = await each_draft(replace(task, drafts=()), _at_leisure, teach=False)
        result = slow if isinstance(slow, Closed) else result
    pooled = await pool(task) if isinstance(result, GaveUp) else result
    return pooled if isinstance(pooled, Closed) else result


async def _for_a_models_draft(task: Task, semi: SemiProof) -> Result:
    """Every repair that is free, and only then children."""
    children = partial(augment, task, await mended(task, semi), erp(STRUCTURAL))
    return await in_turn([partial(free_repairs, task, semi), children])
