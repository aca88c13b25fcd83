"""The prover's own automation, tried on one hole."""

import anyio

from agent.graph.results import Closed, GaveUp, Result
from agent.provers.interface import Advanced, Effort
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
        methods = await task.document.automation(hole.state, effort, hole.failed, avoid)
    queue = iter(methods)

    async def worker() -> Result:
        for method in queue:
            outcome = await task.step(hole.state, Step((method.text,)), method.limit)
            if isinstance(outcome, Advanced) and outcome.state.done:
                proof = outcome.found or method.text
                if (key, proof) not in task.theorem.refused:
                    return Closed(proof, frozenset({"hammer"}), outcome.uses, task.depth)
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
