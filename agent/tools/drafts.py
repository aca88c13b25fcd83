"""Runs one attempt on each draft of a goal: the given ones, those paid for before, and new ones."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

import anyio

from agent.graph.data import Lesson, Named
from agent.graph.results import Closed, GaveUp, Result
from agent.provers.helper import Proposal, mentions
from agent.task import Draft, Task
from agent.tools.as_written import as_written
from agent.tools.ask import ask_for_code
from agent.tools.helping import (
    Attempt,
    admitted,
    line_of,
    takes_helpers,
    with_earlier,
    with_helpers,
)
from agent.tools.prompting.reading import Reading
from agent.tools.race import Work, racing
from agent.tools.reuse import renamed
from agent.tools.semi_proof import STEP_SECONDS, SemiProof, find_semi_proof


async def each_draft(
    task: Task,
    attempt: Attempt,
    *,
    prompt: str = "draft",
    feedback: bool = False,
    teach: bool = True,
    skip: int = 0,
    meanwhile: Work | None = None,
    may_spawn: bool = False,
) -> Result:
    """Attempt the task's own drafts and `task.samples` of the model's, until one succeeds.

    Answers stay with the goal, so a later round or another agent asks only for those it lacks.
    The first `skip` of them are not attempted. With `feedback`, the prompt says how earlier drafts
    failed, and with `teach`, later prompts can say how these did. `meanwhile` runs from the
    request until the first answer. With `may_spawn`, the prompt says that holes go to children.
    """
    knowledge = task.knowledge
    answers = knowledge.answers.setdefault(prompt, [])

    async def whole_first(task: Task, draft: Draft) -> Result:
        return await as_written(task, draft) or await attempt(task, draft)

    async def on_draft(draft: Draft) -> Result:
        text = task.document.syntax.render(draft.block)
        with task.attempting(task.key, draft.origin, draft=text) as (inner, end):
            result = end(await with_helpers(inner, draft, whole_first, keep=feedback))
        if isinstance(result, Closed):
            return replace(result, by=result.by | {draft.origin})
        if isinstance(result, GaveUp) and result is not SEEN_BEFORE and teach:
            lesson = Lesson(draft.code or text, "\n\n".join([*draft.left_out, result.reason]))
            knowledge.lessons = [old for old in knowledge.lessons if old.draft != lesson.draft]
            knowledge.lessons.append(lesson)
        return result

    async def on_answer(answer: Named) -> Result:
        if not answer.text.strip():
            return GaveUp("the model gave no proof")
        return await on_draft(await draft_of(task, answer, "model"))

    async def until_an_answer(work: Work) -> Result:
        with waiting:
            return await work()
        return race.result

    waiting = anyio.CancelScope()
    async with racing() as race:

        def receive(reading: Reading) -> None:
            waiting.cancel()
            answers.append(Named(reading.proof, task.goal.names, code=reading.code))
            race.start(partial(on_answer, answers[-1]))

        for draft in task.drafts:
            race.start(partial(on_draft, draft))
        for answer in answers[skip : task.samples]:
            race.start(partial(on_answer, answer))
        if task.run.model and (count := task.samples - len(answers)) > 0:
            lessons = knowledge.lessons if feedback else []
            asked = partial(race.start, partial(until_an_answer, meanwhile)) if meanwhile else None
            await ask_for_code(
                task,
                count,
                receive,
                prompt=prompt,
                lessons=lessons,
                asked=asked,
                may_spawn=may_spawn,
            )
            waiting.cancel()
    return race.result


async def draft_of(task: Task, text: Named, origin: str) -> Draft:
    """With its lemmas as helpers, where its code states the theorem and they may be."""
    document, target = task.document, task.theorem.target
    whole = any(site.whole and site.state == task.state for site in target.sites)
    proposal, line = Proposal(text.text), 0
    if document.helpers and whole and takes_helpers(task):
        is_bare = text.code.lstrip().startswith(text.text.partition("\n")[0])
        states = mentions(text.code, target.name) or not is_bare
        if states and (found := await document.helpers.read(text.code, target)):
            proposal, line = found, (line_of(text.code, target.statement) or 1) - 1
        if helpers := with_earlier(task, proposal.helpers):
            proposal = await admitted(task, replace(proposal, helpers=helpers))
    proof = renamed(replace(text, text=proposal.proof), task.goal.names, document.language)
    block = await document.syntax.outline(proof)
    return Draft(block, origin, proposal.helpers, text.code, line, proposal.left_out)


SEEN_BEFORE = GaveUp("drafts whose semi-proofs stayed open")


async def each_semi_proof(
    task: Task,
    attempt: Callable[[Task, SemiProof], Awaitable[Result]],
    *,
    prompt: str = "draft",
    feedback: bool = False,
    teach: bool = True,
) -> Result:
    """`each_draft`, on the semi-proofs. One that an earlier draft has given is skipped."""
    seen: set[tuple[str, str]] = set()

    async def on_draft(task: Task, draft: Draft) -> Result:
        semi = await semi_proof_of(task, draft)
        text = task.document.syntax.render(semi.outline())
        # A draft with helpers has several parts, and one that is proved may serve another draft.
        if (task.key, text) in seen and not task.theorem.helpers:
            return SEEN_BEFORE
        seen.add((task.key, text))
        return await attempt(task, semi)

    return await each_draft(task, on_draft, prompt=prompt, feedback=feedback, teach=teach)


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
