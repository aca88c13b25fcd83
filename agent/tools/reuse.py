"""Work on a goal through the graph: replay its proof, await its agent, or skip a known failure."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

import anyio

from agent.graph.data import Named, Solution, Strength
from agent.graph.results import Closed, GaveUp, Refuted, Result
from agent.graph.store import Lemma
from agent.provers.comments import without_comments
from agent.provers.helper import Proposal
from agent.provers.interface import Goal, Language, State
from agent.task import Draft, Task
from agent.tools.helping import admitted, replay, takes_helpers, with_helpers
from agent.tools.semi_proof import find_semi_proof


async def work_once(
    task: Task,
    state: State,
    goal: Goal,
    key: str,
    kind: str,
    strength: Strength,
    work: Callable[[], Awaitable[Result]],
) -> Result:
    """Do `work` on a goal, unless the graph knows its outcome or another task is finding it out.

    Work of one `kind` runs once at a time. A waiter takes over from an owner that is cancelled
    or out of budget, since neither leaves a failure behind.
    """
    knowledge = task.run.graph.knowledge(key)
    kind = repr((kind, sorted(task.theorem.avoid), sorted(task.theorem.refused)))
    replayed: set[str] = set()
    while True:
        if proof := await _replay_known(task, state, goal, key, replayed):
            return proof
        if failure := knowledge.failure(kind, strength):
            return failure
        if kind not in knowledge.running:
            break
        task.log.info("goal_awaited", key=key)
        await knowledge.running[kind].wait()

    knowledge.running[kind] = anyio.Event()
    try:
        result = await work()
        match result:
            case Closed() if (key, result.proof) in task.theorem.refused:
                return GaveUp("the only proof found was refused by the final check")
            case Closed():
                return _publish(task, state, goal, key, result)
            case GaveUp() if not task.theorem.budget.refused:
                knowledge.failures.append((kind, strength, result))
            case Refuted():
                knowledge.counterexample = result.counterexample
        return result
    finally:
        knowledge.running.pop(kind).set()


def renamed(proof: Named, names: tuple[str, ...], language: Language) -> str:
    """The proof under the names that the goal has here. A wrong guess only fails the replay."""
    new = dict(zip(proof.names, names, strict=False))
    return language.identifier.sub(lambda name: new.get(name[0]) or name[0], proof.text)


def _publish(task: Task, state: State, goal: Goal, key: str, proof: Closed) -> Closed:
    proof = replace(proof, pieces=proof.pieces | {(key, proof.proof)})
    solution = Solution(proof, goal.names, task.theorem.place_of(state))
    solutions = task.run.graph.knowledge(key).solutions
    if solution not in solutions:
        solutions.append(solution)
    if key == goal.key:
        task.run.store.add(key, Named(proof.proof, goal.names, proof.helpers))
        if "model" in proof.by:
            # What automation finds by itself teaches a model nothing.
            target = task.theorem.target
            whole = any(site.whole and site.state == state for site in target.sites)
            above = "".join(f"{helper.text}\n\n" for helper in proof.helpers)
            lemma = Lemma(above + (target.statement if whole else goal.text), proof.proof)
            task.run.store.describe(key, task.document.language.name, lemma)
    return proof


async def _replay_known(
    task: Task, state: State, goal: Goal, key: str, replayed: set[str]
) -> Closed | None:
    theorem, run = task.theorem, task.run
    place = theorem.place_of(state)
    # A draft's own holes come first: a stored proof of the whole would overwrite its steps.
    if task.parent is None and task.attempt is None and task.drafts:
        return None
    while True:
        solutions = run.graph.knowledge(key).solutions
        for solution in solutions:
            if solution.place == place and not solution.closed.uses & theorem.avoid:
                return solution.closed
        stored = run.store.proofs(key) if key == goal.key else []
        known = [Named(s.closed.proof, s.names, s.closed.helpers) for s in solutions]
        proof = next((p for p in known + stored if p.text not in replayed), None)
        if proof is None:
            return None
        replayed.add(proof.text)
        if (key, proof.text) in theorem.refused:
            continue
        bare = _uncommented(proof, task.document.language)
        text = renamed(bare, goal.names, task.document.language)
        if bare.helpers:
            closed = await _with_its_helpers(task, state, Proposal(text, bare.helpers))
            # They may not fit this place, which says nothing against the proof.
            is_wrong = False
        else:
            semi = await find_semi_proof(task, state, await task.document.syntax.outline(text))
            closed = None if semi.holes() else semi.assemble(task)
            is_wrong = all(block.conclusive for block in semi.blocks())
        if closed:
            task.log.info("goal_reused", key=key, goal=goal.text, proof=closed.proof)
            run.graph.mark_reuse(task.attempt, key)
            closed = replace(closed, by=frozenset({"reuse"}), reused=1)
            closed = replace(closed, pieces=frozenset({(key, proof.text)}))
            return _publish(task, state, goal, key, closed)
        if is_wrong and proof not in known:
            run.store.drop(key, proof.text)


def _uncommented(proof: Named, language: Language) -> Named:
    """Its comments were written for another place, which may be in another project."""
    bare = partial(without_comments, lexer=language.enclosed)
    helpers = (
        replace(h, text=bare(h.text), statement=bare(h.statement), preamble=bare(h.preamble))
        for h in proof.helpers
    )
    return Named(bare(proof.text), proof.names, (*helpers,))


async def _with_its_helpers(task: Task, state: State, stored: Proposal) -> Closed | None:
    if state != task.state or not takes_helpers(task):
        return None
    proposal = await admitted(task, stored)
    draft = Draft(await task.document.syntax.outline(proposal.proof), "reuse", proposal.helpers)
    result = await with_helpers(replace(task, attempt=None), draft, replay)
    return result if isinstance(result, Closed) else None
