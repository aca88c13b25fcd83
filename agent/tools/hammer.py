"""The prover's own automation, tried on one hole."""

from contextlib import suppress
from math import inf

import anyio

from agent.graph.results import Closed, GaveUp, Result
from agent.provers.interface import Advanced, Crashed, Effort, State
from agent.provers.methods import Candidate, Inquiry
from agent.provers.minimise import minimise
from agent.provers.outline import Step
from agent.task import Hole, Task, locate
from agent.tools.race import racing
from agent.tools.reuse import pursue

_ALONE_SECONDS = 1
"""A round that takes longer gets every core."""


async def hammer(task: Task, hole: Hole, effort: Effort) -> Result:
    """One round of automation."""
    goal, key = await locate(task.theorem, hole.state)
    if task.attempt:
        task.run.graph.need(task.attempt, key)

    async def work() -> Result:
        log = task.log.bind(key=key, goal=goal.text, effort=effort.name.lower())
        log.info("hammer_started")
        with task.attempting(key, "hammer", effort=effort.name.lower()) as (_, end):
            result = end(await _try_methods(task, hole, key, effort))
        log.info("hammer", proof=result.proof if isinstance(result, Closed) else None)
        return result

    return await pursue(task, hole.state, goal, key, f"hammer {effort} {hole.failed}", (), work)


async def _try_methods(task: Task, hole: Hole, key: str, effort: Effort) -> Result:
    async with task.run.prover_turns:
        avoid = task.theorem.avoid
        candidates = await task.document.advisor.candidates(hole.state, effort, hole.failed, avoid)
    queue, tried = iter(candidates), set[str]()

    async def worker() -> Result:
        for candidate in queue:
            if proof := await _try(task, hole.state, key, candidate, tried):
                return proof
        return GaveUp(f"automation, up to the {effort.name.lower()} round")

    # In order where methods are fast, so that the plainest one wins and none is run in vain.
    async with racing() as race:
        with anyio.CancelScope() as waiting:

            async def first() -> Result:
                result = await worker()
                waiting.cancel()
                return result

            race.start(first)
            await anyio.sleep(_ALONE_SECONDS)
            for _ in range(task.settings.jobs - 1 if effort > Effort.QUICK else 0):
                race.start(worker)
    return race.result


async def _try(
    task: Task, state: State, key: str, candidate: Candidate, tried: set[str]
) -> Closed | None:
    offer, recipes, seconds = candidate.offer, [], inf
    if isinstance(offer, Inquiry):
        with suppress(Crashed):
            async with task.run.prover_turns:
                recipes, seconds = [*await offer.recipes()], offer.seconds
    else:
        recipes = [offer]
    for recipe in recipes:
        if seconds <= 0 or recipe.text in tried:
            continue
        tried.add(recipe.text)
        started = anyio.current_time()
        outcome = await task.step(state, Step((recipe.text,)), min(seconds, recipe.limit))
        seconds -= (took := anyio.current_time() - started)
        if isinstance(outcome, Advanced) and outcome.state.done:
            with suppress(Crashed):
                async with task.run.prover_turns:
                    outcome = await minimise(task.document.session, state, recipe, outcome, took)
            proof = outcome.found or recipe.text
            if (key, proof) not in task.theorem.refused:
                return Closed(proof, frozenset({"hammer"}), outcome.uses, task.depth)
    return None
