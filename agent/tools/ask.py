"""Asks the model about a task's goal: for drafts, for next steps, or for a proof in words."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from agent.graph.data import Lesson
from agent.models.interface import Answer
from agent.provers.brief import Brief
from agent.provers.interface import Crashed, Goal, State
from agent.task import Task
from agent.tools.helping import takes_helpers
from agent.tools.prompting.library import relevant_lemmas
from agent.tools.prompting.prompts import Material, write_prompt
from agent.tools.prompting.reading import Asked, Reading, proof_of, read, split_reasoning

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
    await ask_for_code(
        task, count, lambda r: receive(r.proof), prompt=prompt, lessons=lessons, informal=informal
    )


async def ask_for_code(
    task: Task,
    count: int,
    receive: Callable[[Reading], None],
    *,
    prompt: str,
    lessons: Sequence[Lesson] = (),
    informal: str = "",
    asked: Callable[[], None] | None = None,
    may_spawn: bool = False,
) -> None:
    """`ask`, with the code around each proof. `asked` is called when the prompt is ready."""
    material = await material_for(task, task.state, task.goal, as_a_lemma=takes_helpers(task))
    about = material.statement if material.so_far is None else material.goal
    material = replace(
        material,
        informal=informal,
        failed=task.hole.failed,
        message=task.hole.message,
        lessons=tuple(lessons[-_LESSONS:]),
        lemmas=relevant_lemmas(task, about),
        may_spawn=may_spawn,
    )
    wanted = _asked(task, material)
    if asked and task.budget.calls_left != 0:
        asked()
    await _sample(task, prompt, material, count, lambda _, answer: receive(read(answer, wanted)))


async def ask_for_steps(
    task: Task, state: State, goal: Goal, count: int
) -> list[tuple[str, float | None]]:
    """Text that may come next at a state, with its log-probability where the server gives one."""
    material = replace(
        await material_for(task, state, goal), so_far=task.document.session.proof_so_far(state)
    )
    answers: dict[int, Answer] = {}
    await _sample(task, "step", material, count, answers.__setitem__, logprobs=True)
    asked = _asked(task, material)
    return [(proof_of(answers[i], asked), answers[i].logprob) for i in sorted(answers)]


async def ask_for_informal_proof(task: Task) -> str | None:
    """None when the budget has run out."""
    answers: dict[int, Answer] = {}
    material = await material_for(task, task.state, task.goal)
    await _sample(task, "informal", material, 1, answers.__setitem__)
    return split_reasoning(answers.popitem()[1])[0].strip() if answers else None


async def material_for(
    task: Task, state: State, goal: Goal, *, as_a_lemma: bool = False
) -> Material:
    """With `as_a_lemma`, a child whose goal is a whole declaration is asked for it as such."""
    document, target = task.document, task.theorem.target
    path = state.path()
    site = next(site for at in reversed(path) for site in target.sites if site.state == at)
    whole = (as_a_lemma or task.parent is None) and site.whole and site.state == state
    text = document.source.text
    start = -1 if site.whole else text.rfind(target.statement, 0, site.start)
    brief = Brief(definitions=goal.definitions)
    if document.guide and task.run.model and task.budget.calls_left != 0:
        avoid = {t.name.rpartition(".")[2] for t in document.targets if t.id in task.theorem.avoid}
        async with task.run.prover_turns:
            with suppress(Crashed):
                brief = await document.guide.brief(target, state, goal, avoid)
    return Material(
        document.language,
        document.header,
        target.statement,
        goal.text,
        so_far=None if whole else document.session.proof_so_far(state),
        written=text[start : site.start].rstrip() if start >= 0 else "",
        definitions=brief.definitions,
        comment=target.comment,
        brief=brief,
        may_define=whole and takes_helpers(task),
        meaning=goal.definitions,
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
