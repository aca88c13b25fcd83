"""What the methods before ProofAug do with a draft: check it, or fill its gaps and no more."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agent.graph.data import Lesson, Named
from agent.graph.results import GaveUp, Result
from agent.task import Draft, Task
from agent.tools.as_written import as_written
from agent.tools.ask import ask_for_code
from agent.tools.automation import automation
from agent.tools.drafts import draft_of, each_draft, semi_proof_of
from agent.tools.helping import Attempt
from agent.tools.prompting.reading import Reading
from agent.tools.proofaug import close_holes
from agent.tools.race import in_turn


async def check(task: Task, draft: Draft) -> Result:
    """The draft as it is written."""
    semi = await semi_proof_of(task, draft)
    if holes := semi.holes():
        failure = GaveUp(holes[0].message or "the draft leaves a goal open")
        return await as_written(task, draft, patient=True) or failure
    return semi.assemble(task)


async def fill_gaps(task: Task, draft: Draft) -> Result:
    """Automation for each `sorry` and each method that fails. Every claim has to stand."""
    semi = await semi_proof_of(task, draft)
    for block in semi.blocks():
        if block.hole and any(step.slots for step in block.dropped):
            return GaveUp(block.message or "the draft leaves a goal open")
    if not semi.kept and not semi.dropped:
        return GaveUp("the draft has no step")
    efforts = task.run.preset.efforts
    return await in_turn(partial(close_holes, task, semi, automation(e)) for e in efforts)


async def given_drafts(task: Task, attempt: Attempt) -> Result:
    """The file's own and the user's."""
    return await each_draft(replace(task, samples=0), attempt)


def samples_left(task: Task, prompt: str) -> int:
    """For `new_draft`. A search that starts again, after the final check, gets no fresh ones."""
    return task.samples - len(_answers(task, prompt)) if task.run.model else 0


def _answers(task: Task, prompt: str) -> list[Named]:
    return task.knowledge.answers.setdefault(f"{prompt}, one by one", [])


async def new_draft(
    task: Task, attempt: Attempt, prompt: str, lessons: Sequence[Lesson] = (), informal: str = ""
) -> Result:
    """One draft, for a prompt that is like no earlier one."""
    read: list[Reading] = []
    await ask_for_code(task, 1, read.append, prompt=prompt, lessons=lessons, informal=informal)
    texts = [Named(reading.proof, task.goal.names, code=reading.code) for reading in read]
    _answers(task, prompt).extend(texts)
    if not any(answer.text for answer in texts):
        return GaveUp("the model gave no proof" if texts else "drafts, until none was left to ask")
    draft = await draft_of(task, texts[0], "model")
    return await given_drafts(replace(task, drafts=(draft,)), attempt)
