"""The task tree of one theorem: its agents, their children, and the clock."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import anyio

from agent.budget import Budget
from agent.graph.data import Named
from agent.graph.results import Closed, GaveUp, Refuted, Result
from agent.progress import Snapshot
from agent.provers.interface import Crashed, Site, State, digest
from agent.task import Draft, Hole, Policy, Task, Theorem
from agent.tools.drafts import draft_of
from agent.tools.race import all_of
from agent.tools.reuse import work_once

_DESCRIBE_SECONDS = 2
"""After the clock has stopped a search, for the goals that it has not looked at."""


@dataclass(frozen=True)
class Found:
    proofs: Mapping[Site, Closed]

    @property
    def whole(self) -> Closed:
        text = "\n".join(closed.proof for closed in self.proofs.values())
        return Closed(text).including(self.proofs.values())


@dataclass(frozen=True)
class Unfinished:
    reason: str
    texts: Mapping[Site, str]
    """The best text for each site that got anywhere: a proof or a semi-proof."""
    goals: tuple[str, ...] = ()


Ending = Found | Refuted | Unfinished


async def search(
    theorem: Theorem, drafts: Sequence[str], seconds: float, clock: anyio.CancelScope | None = None
) -> Ending:
    """Run one agent for each site of a target. Cancel `clock` to get what it has so far."""
    sites = theorem.target.sites
    results: dict[Site, Result] = {}
    keys: dict[Site, str] = {}

    async def prove(site: Site) -> None:
        # A person's draft, like a model's, may bring its statement or its `by` with it.
        document, statement = theorem.document, theorem.target.statement if site.whole else ""
        given = [Named(document.language.proof_in(d, statement), (), code=d) for d in drafts]
        own = (Draft(site.draft, "file"),) if site.draft else ()
        try:
            _, keys[site] = await theorem.locate(site.state)
            results[site] = await _agent(theorem, None, Hole(site.state), None, own, given)
        except* Crashed as crashes:
            results[site] = GaveUp(f"the prover crashed: {crashes.exceptions[0]}")

    with clock or anyio.CancelScope(), anyio.move_on_after(seconds):
        await all_of(partial(prove, site) for site in sites)

    proofs, reasons = {}, []
    for site in sites:
        result = results.get(site) or GaveUp(
            f"no proof in {seconds:.0f} s{_fate_of(drafts, theorem, keys.get(site))}"
        )
        if isinstance(result, GaveUp):
            result = await theorem.progress.final_reserve(site.state) or result
        match result:
            case Closed() as closed:
                proofs[site] = closed
            case Refuted() as refuted if site.whole:
                return refuted
            case Refuted(values):
                reasons.append(f"the goal at one of its holes is false: {values}")
            case GaveUp(reason):
                reasons.append(reason)
    return await _unfinished(theorem, proofs, reasons[0]) if reasons else Found(proofs)


def _fate_of(drafts: Sequence[str], theorem: Theorem, key: str | None) -> str:
    """Whoever gave a draft wants to hear where it failed, and its lemmas are in no semi-proof."""
    lessons = theorem.run.graph.knowledge(key).lessons if key else []
    return "".join(f"\nOf the draft:\n{x.problem}" for x in lessons if x.draft in drafts)


async def _unfinished(theorem: Theorem, proofs: Mapping[Site, Closed], reason: str) -> Unfinished:
    def merit(snapshot: Snapshot) -> tuple[bool, bool, int, int]:
        false = any(theorem.counterexamples.known(hole) for hole in snapshot.holes)
        return snapshot.steps > 0, not false, -len(snapshot.holes), snapshot.steps

    texts = {site: closed.proof for site, closed in proofs.items()}
    holes: list[State] = []
    for site in theorem.target.sites:
        if site not in proofs:
            if best := max(theorem.progress.snapshots(site.state), key=merit, default=None):
                texts[site] = best.text
            holes += best.holes if best else [site.state]
    with anyio.move_on_after(_DESCRIBE_SECONDS), suppress(Crashed):
        for hole in holes:
            await theorem.goals.describe(hole)
    goals = tuple(goal.text for hole in holes if (goal := theorem.goals.known(hole)))
    return Unfinished(reason, texts, goals)


async def task_at(theorem: Theorem, hole: Hole) -> Task:
    """For work that no policy directs. It may ask no model."""
    goal, key = await theorem.locate(hole.state)
    number, log = next(theorem.run.task_numbers), theorem.run.log
    return Task(theorem, hole, goal, key, number, None, 0, 0, 0, theorem.budget, log, _spawn)


async def _spawn(parent: Task, hole: Hole, policy: Policy | None = None) -> Result:
    return await _agent(parent.theorem, parent, hole, policy)


async def _agent(
    theorem: Theorem,
    parent: Task | None,
    hole: Hole,
    policy: Policy | None,
    drafts: tuple[Draft, ...] = (),
    given: Sequence[Named] = (),
) -> Result:
    run, settings = theorem.run, theorem.run.settings
    goal, key = await theorem.locate(hole.state)
    number = next(run.task_numbers)
    afresh = run.preset.child is not None
    if parent and afresh:
        key = digest(key, str(number))
        run.graph.goal(key, goal.text, theorem=theorem.target.name)
    elif parent and (_repeats_ancestor(parent, key, goal.key) or not _may_wait(parent, key)):
        return GaveUp("nothing more, since this is a goal that is being proved already")

    depth = parent.depth + 1 if parent else 0
    children = settings.samples if settings.child_samples is None else settings.child_samples
    if parent:
        children = parent.child_samples
    # A claim is a target of its own in a copy of the file, but part of its parent's theorem.
    log = (
        parent.log
        if parent
        else run.log.bind(theorem=theorem.target.name, line=theorem.target.line)
    )
    task = Task(
        theorem,
        hole,
        goal,
        key,
        number,
        parent,
        depth,
        samples=children if parent else settings.samples,
        child_samples=children,
        budget=Budget(parent.budget if parent else theorem.budget),
        log=log.bind(task=number, parent=parent and parent.number, depth=depth),
        spawn=_spawn,
    )
    drafts += (*[await draft_of(task, text, "given") for text in given],)
    task = replace(task, drafts=drafts)
    if parent and parent.attempt and afresh:
        run.graph.need(parent.attempt, key)
    policy = policy or run.policy
    # Another agent's failure says nothing of an agent that has drafts of its own.
    kind = f"{policy.__module__} {bool(run.model)} {number if drafts else ''}{hole.hint}"
    strength = task.samples, children, settings.max_depth - depth, theorem.effort
    work = partial(_run_policy, task, policy)
    return await work_once(parent or task, hole.state, goal, key, kind, strength, work)


def _repeats_ancestor(task: Task | None, key: str, meaning: str | None) -> bool:
    while task and task.key != key and not (meaning and task.goal.key == meaning):
        task = task.parent
    return task is not None


def _may_wait(parent: Task, key: str) -> bool:
    if parent.attempt:
        return parent.run.graph.need(parent.attempt, key)
    with parent.attempting(parent.key, "spawn") as (inner, _):
        return _may_wait(inner, key)


async def _run_policy(task: Task, policy: Policy) -> Result:
    started = anyio.current_time()
    claim = {"lemma": task.hole.lemma, "origin": task.hole.origin} if task.hole.lemma else {}
    task.log.info("task_started", key=task.key, goal=task.goal.text, **claim)
    ending: dict[str, object] = {"status": "cancelled"}
    try:
        result = await policy(task)
        match result:
            case Closed():
                result = replace(result, depth=max(result.depth, task.depth))
                ending = {"status": "closed", "by": sorted(result.by), "proof": result.proof}
            case Refuted(values):
                ending = {"status": "false", "counterexample": values}
            case GaveUp(reason):
                ending = {"status": "gave up", "reason": reason}
        return result
    finally:
        seconds = round(anyio.current_time() - started, 3)
        task.log.info("task_ended", **ending, calls=task.budget.spent.model_calls, seconds=seconds)
