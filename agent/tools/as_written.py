"""Takes an answer that the plain prover accepts, also where its steps fail one by one."""

from agent.graph.results import Closed
from agent.provers.helper import mentions
from agent.provers.interface import Advanced
from agent.provers.outline import Step
from agent.task import Draft, Task
from agent.tools.helping import copy_with, takes_helpers
from agent.tools.semi_proof import STEP_SECONDS, find_semi_proof

_SHARE_FOR_A_SLOW_STEP = 1 / 4


async def as_written(task: Task, draft: Draft, *, patient: bool = False) -> Closed | None:
    """Only if `patient` does it wait again for a step that has run out of time."""
    blocks = [draft.block, *(slot for step in draft.block.walk() for slot in step.slots)]
    complete = draft.block.steps and not any(block.rest for block in blocks)
    if not (complete and task.run.preset.as_written and draft.origin in ("model", "given")):
        return None
    if any(step.refused for step in draft.block.walk()):
        return None
    text, guessed = task.document.syntax.render(draft.block), task.document.language.guesses_steps
    recurs = guessed and takes_helpers(task) and mentions(text, task.theorem.target.name)
    if recurs and (proof := await _in_the_file(task, text)):
        return proof
    semi, limit = await find_semi_proof(task, task.state, draft.block), float(STEP_SECONDS)
    if not semi.holes():
        return None
    if not all(block.conclusive for block in semi.blocks()):
        if not patient:
            return None
        limit = max(limit, _SHARE_FOR_A_SLOW_STEP * task.settings.timeout)
        if not (semi := await find_semi_proof(task, task.state, draft.block, limit)).holes():
            return semi.assemble(task)
    outcome = await task.step(task.state, Step((text,)), limit) if guessed else None
    if isinstance(outcome, Advanced) and outcome.state.done:
        return Closed(text, uses=outcome.uses, depth=task.depth)
    return None


async def _in_the_file(task: Task, proof: str) -> Closed | None:
    """A proof that calls its own theorem is more than its steps: it has to terminate."""
    theorem, syntax = task.theorem, task.document.helpers
    assert syntax and theorem.copies
    if await syntax.refusal(syntax.lemma("whole", "True", proof)):
        return None
    async with theorem.copies.open(copy_with(task, (), proof), theorem.target.name) as copy:
        if isinstance(copy.outcome, str):
            return None
        declarations = copy.outcome.examination.declarations
    own = next((d for d in declarations if d.id == theorem.target.id), None)
    if not own or own.error or {own.id, *theorem.avoid} & {*own.holes}:
        return None
    return Closed(proof, uses=frozenset(own.holes), depth=task.depth)
