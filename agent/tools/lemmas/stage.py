"""The search for lemmas as a stage of a policy: plan, have the prover confirm, and plan again."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import anyio
from anyio import to_thread

from agent.graph.results import Closed, GaveUp, Result
from agent.provers.helper import mentions
from agent.provers.interface import Effort, digest
from agent.provers.terms import Problem
from agent.tally import MethodCount
from agent.task import Draft, Task
from agent.tools.helping import replay, takes_helpers
from agent.tools.heuristics import FAULTS
from agent.tools.lemmas.confirming import Confirmer
from agent.tools.lemmas.effort import Meter, Spent
from agent.tools.lemmas.nodes import Clause, Kind, parts_of
from agent.tools.lemmas.planner import Planner
from agent.tools.lemmas.rewriting import called_by, recurs
from agent.tools.lemmas.theory import Theory, Unreadable
from agent.tools.lemmas.wording import Wording

T = TypeVar("T")
_GLANCE, _PATIENT = 1_200_000, 10_000_000
"""The planner's work, in the units of `Meter`."""
_MOST_PLANS = 3, 8
_FAILURE = GaveUp("a search for lemmas")


class LemmaSearch:
    """For one goal. A `patient` search goes on from where the first has stopped."""

    def __init__(self, task: Task) -> None:
        self._task, self._meter, self._plans = task, Meter(), 0
        self._confirmer: Confirmer | None = None
        self._is_read = False

    @property
    def is_promising(self) -> bool:
        """It has begun, and the user's own functions recur, or are the step of a fold.

        The library has its own lemmas.
        """
        reached = self._confirmer.planner.theory.reached if self._confirmer else []
        steps = {called for s in reached if s.kind is Kind.CLOSURE for called in called_by(s)}
        return any(s.source and not s.source.library and (recurs(s) or s in steps) for s in reached)

    async def __call__(self, *, patient: bool = False) -> Result:
        try:
            return await self._search(patient)
        # Nothing rests on this stage, and the others may still prove the goal.
        except* FAULTS as faults:
            self._confirmer, self._is_read = None, True
            self._task.log.warning("planner_failed", message=repr(faults.exceptions[0]))
        return _FAILURE

    async def _search(self, patient: bool) -> Result:
        task = self._task
        if not self._is_read:
            self._confirmer, self._is_read = await self._begun(), True
        if not (confirmer := self._confirmer) or not (patient or self.is_promising):
            return _FAILURE
        planner, depth = confirmer.planner, self._depth()
        self._meter.limit = _PATIENT if patient and self.is_promising else _GLANCE
        while self._plans < _MOST_PLANS[patient]:
            if not (proof := await self._planning(partial(planner.plan, depth))):
                break
            self._plans += 1
            confirmer.effort = Effort.STRUCTURAL if self._plans > 2 else Effort.QUICK
            result = await confirmer.confirm(proof)
            for claim in confirmer.proved:
                _remember(task, planner.theory, claim)
            if isinstance(result, Closed) and result.helpers and not takes_helpers(task):
                result = await _inlined(task, result)
            if isinstance(result, Closed):
                return result
        return _FAILURE

    def _depth(self) -> int:
        """Claims are stated above the theorem, so only its own agent can make any."""
        task, target = self._task, self._task.theorem.target
        site = next((site for site in target.sites if site.state == task.state), None)
        able = task.theorem.copies and task.document.helpers and target.seat
        if able and site and (site.whole or takes_helpers(task)):
            return task.settings.max_depth - task.depth
        return 0

    async def _begun(self) -> Confirmer | None:
        task = self._task
        if not task.document.terms:
            return None
        async with task.run.prover_turns:
            problem = await task.document.terms.export(task.state)
        if not problem or not problem.functions:
            return None
        try:
            theory = Theory(_as_allowed(task, problem))
        except (Unreadable, RecursionError):
            return None
        if not any(symbol.source and recurs(symbol) for symbol in theory.reached):
            return None
        keys = {_key(theory.problem, s.name) for s in theory.reached if s.source}
        earlier = [claim for key in sorted(keys) for claim in task.run.store.claims(key)]
        hints = [c for claim in earlier for c in theory.instances(claim)]
        return Confirmer(task, Planner(theory, self._meter, hints if task.settings.reuse else ()))

    async def _planning(self, work: Callable[[], T]) -> T | None:
        """In a thread, so that the clock and the other agents go on. It takes a prover's turn."""

        def within_limit() -> T | None:
            try:
                return work()
            except Spent:
                return None

        async with self._task.run.prover_turns:
            started, found = anyio.current_time(), None
            self._meter.check = anyio.from_thread.check_cancelled
            try:
                return (found := await to_thread.run_sync(within_limit))
            finally:
                count = MethodCount(1, int(found is not None), anyio.current_time() - started)
                self._task.theorem.tally.add("lemmas/planning", count)


def _as_allowed(task: Task, problem: Problem) -> Problem:
    """Without the lemmas that the proof must not rest on."""
    declared = task.document.examination.declarations
    barred = [d.name for d in declared if task.theorem.avoid & {d.id, *d.holes}]
    facts = (f for f in problem.facts if not any(mentions(f.name, name) for name in barred))
    return replace(problem, facts=(*facts,))


def _key(problem: Problem, symbol: str) -> str:
    return digest(repr(problem.functions[symbol]))


def _remember(task: Task, theory: Theory, claim: Clause) -> None:
    """Under the function that is made of the others."""
    heads = [call.head for call in parts_of(claim.terms, Kind.FUNCTION) if call.head.source]
    if task.settings.reuse and (top := max(heads, key=lambda head: head.level, default=None)):
        task.run.store.add_claim(_key(theory.problem, top.name), Wording(theory, claim).claim)


async def _inlined(task: Task, closed: Closed) -> Result:
    """With its helpers as steps of the proof."""
    document, target = task.document, task.theorem.target
    assert document.helpers and target.seat
    declared = document.helpers.declared(document.source.text[target.seat.start : target.seat.end])
    if not declared:
        return GaveUp("lemmas cannot be written into the proof of a theorem with no name")
    own = document.helpers.with_proof(declared[-1], closed.proof)
    code = "\n\n".join(helper.text for helper in (*closed.helpers, own))
    block = await document.syntax.outline(document.language.proof_in(code, target.statement))
    result = await replay(task, Draft(block, "lemmas"))
    if isinstance(result, Closed):
        return replace(closed, proof=result.proof, uses=result.uses, helpers=())
    return result
