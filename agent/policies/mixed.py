"""The paper's cumulative strategy: the samples are shared out over prompts and policies."""

from dataclasses import replace
from functools import partial

from agent.graph.results import Result
from agent.policies import dsp, erp, feedback, proofaug
from agent.provers.interface import Effort
from agent.task import Policy, Task
from agent.tools import erp as recursion
from agent.tools.drafts import each_semi_proof
from agent.tools.proofaug import augment
from agent.tools.race import in_turn


async def prove(task: Task) -> Result:
    if task.parent:
        return await erp.prove(task)
    strategies: list[Policy] = [proofaug.prove, _erp_on_another_prompt, dsp.prove, feedback.prove]
    share, extra = divmod(task.samples, len(strategies))
    return await in_turn(
        partial(strategy, replace(task, samples=share + (place < extra)))
        for place, strategy in enumerate(strategies)
    )


async def _erp_on_another_prompt(task: Task) -> Result:
    prompt = "informal-first" if task.settings.chats else "zero-shot"
    attempt = partial(augment, close=recursion.erp(Effort.STRUCTURAL))
    return await each_semi_proof(task, attempt, prompt=prompt)
