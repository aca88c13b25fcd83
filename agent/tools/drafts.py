"""Runs one attempt on each draft of a goal: the given ones, those paid for before, and new ones."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from agent.graph.data import Lesson, Named
from agent.graph.results import Closed, GaveUp, Result
from agent.task import Draft, Task
from agent.tools.ask import ask
from agent.tools.race import racing
from agent.tools.reuse import renamed
from agent.tools.semi_proof import STEP_SECONDS, SemiProof, find_semi_proof


async def each_draft(
    task: Task,
    attempt: Callable[[Task, Draft], Awaitable[Result]],
    *,
    prompt: str = "draft",
    feedback: bool = False,
) -> Result:
    """Attempt the task's own drafts and `task.samples` of the model's, until one succeeds.

    Answers stay with the goal, so a later round or another agent asks only for those it lacks.
    With `feedback`, the prompt says how earlier drafts failed.
    """
    knowledge = task.knowledge
    answers = knowledge.answers.setdefault(prompt, [])

    async def on_draft(draft: Draft) -> Result:
        text = task.document.syntax.render(draft.block)
        with task.attempting(task.key, draft.origin, draft=text) as (inner, end):
            result = end(await attempt(inner, draft))
        if isinstance(result, Closed):
            return replace(result, by=result.by | {draft.origin})
        if isinstance(result, GaveUp) and result is not SEEN_BEFORE:
            knowledge.lessons = [old for old in knowledge.lessons if old.draft != text]
            knowledge.lessons.append(Lesson(text, result.reason))
        return result

    async def on_answer(answer: Named) -> Result:
        if not answer.text.strip():
            return GaveUp("the model gave no proof")
        text = renamed(answer, task.goal.names, task.document.language)
        block = await task.document.syntax.outline(text)
        return await on_draft(Draft(block, "model"))

    async with racing() as race:

        def receive(text: str) -> None:
            answers.append(Named(text, task.goal.names))
            race.start(partial(on_answer, answers[-1]))

        for draft in task.drafts:
            race.start(partial(on_draft, draft))
        for answer in answers[: task.samples]:
            race.start(partial(on_answer, answer))
        if task.run.model and len(answers) < task.samples:
            lessons = knowledge.lessons if feedback else []
            await ask(task, task.samples - len(answers), receive, prompt=prompt, lessons=lessons)
    return race.result


SEEN_BEFORE = GaveUp("drafts whose semi-proofs stayed open")


async def each_semi_proof(
    task: Task,
    attempt: Callable[[Task, SemiProof], Awaitable[Result]],
    *,
    prompt: str = "draft",
    feedback: bool = False,
) -> Result:
    """`each_draft`, on the semi-proofs. One that an earlier draft has given is skipped."""
    seen: set[str] = set()

    async def on_draft(task: Task, draft: Draft) -> Result:
        semi = await semi_proof_of(task, draft)
        text = task.document.syntax.render(semi.outline())
        if text in seen:
            return SEEN_BEFORE
        seen.add(text)
        return await attempt(task, semi)

    return await each_draft(task, on_draft, prompt=prompt, feedback=feedback)


async def semi_proof_of(task: Task, draft: Draft) -> SemiProof:
    """Algorithm 1 on the task's own goal, with the result put on record."""
    share = task.run.preset.author_step_share if draft.origin == "file" else 0
    limit = max(STEP_SECONDS, share * task.settings.timeout)
    semi = await find_semi_proof(task, task.state, draft.block, limit)
    record(task, semi, draft.origin)
    return semi


def record(task: Task, semi: SemiProof, origin: str) -> None:
    text = task.document.syntax.render(semi.outline())
    messages = [hole.message for hole in semi.holes() if hole.message]
    if task.attempt:
        task.run.graph.digraph.nodes[task.attempt].update(semi_proof=text, messages=messages)
    task.log.info(
        "semi_proof", origin=origin, text=text, holes=len(semi.holes()), messages=messages
    )
    task.theorem.progress.add_semi_proof(task.state, partial(semi.snapshot, task.document.syntax))
