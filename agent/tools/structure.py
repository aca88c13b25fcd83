"""Structural search: one induction or case split, then automation on each case."""

from dataclasses import replace
from functools import partial

from agent.graph.results import Closed, GaveUp, Result
from agent.task import Hole, Task, locate
from agent.tools.proofaug import Closer
from agent.tools.race import in_turn
from agent.tools.semi_proof import find_semi_proof


async def split(task: Task, hole: Hole, close: Closer, most: int) -> Result:
    """Try the `most` likeliest splits."""
    _, key = await locate(task.theorem, hole.state)

    async def attempt(text: str) -> Result:
        draft = await task.document.syntax.outline(text)
        semi = await find_semi_proof(task, hole.state, draft)
        if not semi.kept:
            return GaveUp("no split applies")
        with task.attempting(key, "split", draft=text) as (inner, end):
            # The last case is mostly the hard one, and so the first to show a wrong split.
            for case in reversed(semi.holes()):
                result = await close(inner, replace(case, failed=hole.failed))
                if not isinstance(result, Closed):
                    return end(GaveUp("automation, inductions and case splits"))
                task.theorem.closed[case.state] = result
            proof = semi.assemble(inner)
            assert proof is not None
            return end(replace(proof, by=proof.by | {"split"}))

    texts = await task.document.advisor.splits(hole.state)
    return await in_turn(partial(attempt, text) for text in texts[:most])
