"""Work on a goal through the graph: replay its proof, await its agent, or skip a known failure."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

import anyio

from agent.graph.data import Named, Solution, Strength
from agent.graph.results import Closed, GaveUp, Refuted, Result
from agent.graph.store import Lemma
from agent.provers.interface import Goal, Language, State
from agent.task import Task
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
        task.run.store.add(key, Named(proof.proof, goal.names))
        if "model" in proof.by:
            # What automation finds by itself teaches a model nothing.
            target = task.theorem.target
            whole = any(site.whole and site.state == state for site in target.sites)
            lemma = Lemma(target.statement if whole else goal.text, proof.proof)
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
        known = [Named(solution.closed.proof, solution.names) for solution in solutions]
        proof = next((p for p in known + stored if p.text not in replayed), None)
        if proof is None:
            return None
        replayed.add(proof.text)
        if (key, proof.text) in theorem.refused:
            continue
        draft = await task.document.syntax.outline(
            renamed(proof, goal.names, task.document.language)
        )
        semi = await find_semi_proof(task, state, draft)
        if not semi.holes():
            closed = semi.assemble(task)
            task.log.info("goal_reused", key=key, goal=goal.text, proof=closed.proof)
            run.graph.mark_reuse(task.attempt, key)
            closed = replace(closed, by=frozenset({"reuse"}), reused=1)
            closed = replace(closed, pieces=frozenset({(key, proof.text)}))
            return _publish(task, state, goal, key, closed)
        if proof not in known and all(block.conclusive for block in semi.blocks()):
            run.store.drop(key, proof.text)
