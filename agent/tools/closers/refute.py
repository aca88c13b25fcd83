"""Looks for a counterexample, so that nothing is spent on a goal that is false."""

from agent.graph.results import GaveUp, Refuted
from agent.task import Hole, Task

_SECONDS = 3
_PATIENT_SECONDS = 6


async def counterexample(
    task: Task, hole: Hole, *, patient: bool = False, seconds: float = 0
) -> Refuted | GaveUp:
    """None is taken from the graph: each place confirms its own.

    `patient` repeats a search that ran out of time, with more. `seconds` sets the limit itself.
    """
    cache = task.theorem.counterexamples
    limit = seconds or (_PATIENT_SECONDS if patient else _SECONDS)
    if not cache.is_settled(hole.state, limit):
        goal, key = await task.theorem.locate(hole.state)
        async with task.run.prover_turns:
            found = await cache.search(hole.state, limit)
        if found:
            task.run.graph.knowledge(key).counterexample = found
            task.log.info("goal_refuted", key=key, goal=goal.text, counterexample=found)
    values = cache.known(hole.state)
    return Refuted(values) if values else GaveUp("quick automation")
