"""Structural search: one induction or case split, then the hammer on each case."""

from dataclasses import replace
from functools import partial

from agent.graph.results import Closed, GaveUp, Result
from agent.provers.interface import Effort
from agent.task import Hole, Task
from agent.tools.closers.hammer import first_recipe, hammer
from agent.tools.heuristics import heuristic
from agent.tools.race import in_turn
from agent.tools.reuse import work_once
from agent.tools.semi_proof import find_semi_proof


async def shortest(task: Task, hole: Hole, by_cases: Closed) -> Closed:
    """That proof, or one step that does for all its cases."""
    if not (recipes := task.document.one_liners(by_cases.proof)):
        return by_cases
    task.theorem.progress.add_reserve(hole.state, by_cases)
    short = await first_recipe(task, hole, "in one line", recipes)
    return replace(short, by=by_cases.by) if isinstance(short, Closed) else by_cases


async def split(task: Task, hole: Hole, most: int, effort: Effort) -> Result:
    """Try the `most` likeliest splits, with each round up to `effort` on their cases."""
    goal, key = await task.theorem.locate(hole.state)

    async def attempt(text: str) -> Result:
        semi = await find_semi_proof(task, hole.state, await task.document.syntax.outline(text))
        if not semi.kept:
            return GaveUp("no split applies")
        with task.attempting(key, "split", draft=text) as (inner, end):
            proofs = {}
            # The last case is mostly the hard one, and so the first to show a wrong split.
            for case in reversed(semi.holes()):
                hinted = replace(case, failed=hole.failed)
                result = await in_turn(partial(hammer, inner, hinted, e) for e in effort.rounds)
                if not isinstance(result, Closed):
                    return end(GaveUp("automation, inductions and case splits"))
                proofs[case.state] = result
            proof = await shortest(inner, hole, semi.filled(proofs).assemble(inner))
            return end(replace(proof, by=proof.by | {"split"}))

    async def work() -> Result:
        texts = list[str]()
        with heuristic(task, "splits"):
            texts += await task.document.advisor.splits(hole.state)
        return await in_turn(partial(attempt, text) for text in texts[:most])

    return await work_once(task, hole.state, goal, key, f"split {effort} {hole.failed}", (), work)
