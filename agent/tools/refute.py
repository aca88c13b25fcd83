"""Looks for a counterexample, so that nothing is spent on a goal that is false."""

import anyio

from agent.graph.results import Refuted
from agent.provers.interface import Crashed, State
from agent.task import Task, locate

_SECONDS = 3


async def refute(task: Task, state: State, *, again: bool = False) -> Refuted | None:
    """A counterexample is never taken from the graph: each place confirms its own.

    `again` repeats a search that ran out of time, with more.
    """
    known, cut_short = task.theorem.refutations, task.theorem.cut_short
    if state not in known or (again and not known[state] and state in cut_short):
        goal, key = await locate(task.theorem, state)
        try:
            async with task.run.prover_turns:
                started, limit = anyio.current_time(), _SECONDS * (2 if again else 1)
                known[state] = await task.document.session.refute(state, limit)
                if anyio.current_time() - started >= limit:
                    cut_short.add(state)
        except Crashed:
            known[state] = None
            cut_short.add(state)
        if known[state]:
            task.run.graph.knowledge(key).counterexample = known[state]
            task.log.info("goal_refuted", key=key, goal=goal.text, counterexample=known[state])
    values = known[state]
    return Refuted(values) if values else None
