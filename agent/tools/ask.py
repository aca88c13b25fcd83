"""Asks the model about a task's goal: for drafts, for next steps, or for a proof in words."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from agent.graph.data import Lesson
from agent.models.interface import Answer
from agent.provers.interface import Goal, State
from agent.task import Task
from agent.tools.prompting.library import relevant_lemmas
from agent.tools.prompting.prompts import Material, write_prompt
from agent.tools.prompting.reading import Asked, proof_of, split_reasoning

_LESSONS = 3


async def ask(
    task: Task,
    count: int,
    receive: Callable[[str], None],
    *,
    prompt: str,
    lessons: Sequence[Lesson] = (),
    informal: str = "",
) -> None:
    """Hand each stand-alone proof to `receive` as it arrives. A lost sample is an empty text.

    Fewer than `count` arrive when the budget runs out.
    """
    material = _material(task, task.state, task.goal)
    about = material.statement if material.so_far is None else material.goal
    material = replace(
        material,
        informal=informal,
        failed=task.hole.failed,
        message=task.hole.message,
        lessons=tuple(lessons[-_LESSONS:]),
        lemmas=relevant_lemmas(task, about),
    )
    asked = _asked(task, material)
    await _sample(task, prompt, material, count, lambda _, answer: receive(proof_of(answer, asked)))


async def ask_for_steps(
    task: Task, state: State, goal: Goal, count: int
) -> list[tuple[str, float | None]]:
    """Text that may come next at a state, with its log-probability where the server gives one."""
    material = replace(
        _material(task, state, goal), so_far=task.document.session.proof_so_far(state)
    )
    answers: dict[int, Answer] = {}
    await _sample(task, "step", material, count, answers.__setitem__, logprobs=True)
    asked = _asked(task, material)
    return [(proof_of(answers[i], asked), answers[i].logprob) for i in sorted(answers)]


async def ask_for_informal_proof(task: Task) -> str | None:
    """None when the budget has run out."""
    answers: dict[int, Answer] = {}
    await _sample(task, "informal", _material(task, task.state, task.goal), 1, answers.__setitem__)
    return split_reasoning(answers.popitem()[1])[0].strip() if answers else None


def _material(task: Task, state: State, goal: Goal) -> Material:
    document, target = task.document, task.theorem.target
    path = state.path()
    site = next(site for at in reversed(path) for site in target.sites if site.state == at)
    whole = task.parent is None and site.whole and site.state == state
    text = document.source.text
    start = -1 if site.whole else text.rfind(target.statement, 0, site.start)
    return Material(
        document.language,
        document.header,
        target.statement,
        goal.text,
        so_far=None if whole else document.session.proof_so_far(state),
        written=text[start : site.start].rstrip() if start >= 0 else "",
        definitions=goal.definitions,
        comment=target.comment,
    )


def _asked(task: Task, material: Material) -> Asked:
    return Asked(material.language, task.theorem.target.name, material.statement, material.so_far)


async def _sample(
    task: Task,
    name: str,
    material: Material,
    count: int,
    receive: Callable[[int, Answer], None],
    *,
    logprobs: bool = False,
) -> None:
    model, left = task.run.model, task.budget.calls_left
    if model is None:
        return
    if left is not None and left < count:
        count, task.theorem.budget.refused = left, True
    if count > 0:
        prompt = write_prompt(
            name, material, task.settings, model.prompt_bytes, model.answer_tokens
        )
        prompt = replace(prompt, logprobs=logprobs)
        await model.sample(prompt, count, task.budget, task.log.bind(prompt=name), receive)
