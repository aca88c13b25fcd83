"""Tries one round of the prover's methods on one hole, and counts what each costs and wins."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from math import inf

import anyio

from agent.graph.results import Closed, GaveUp, Result
from agent.provers.interface import Advanced, Crashed, Effort, State
from agent.provers.methods import Candidate, Inquiry
from agent.provers.minimise import Minimiser
from agent.provers.outline import Step
from agent.provers.recipe import Recipe
from agent.tally import MethodCount
from agent.task import Hole, Task
from agent.tools.heuristics import heuristic
from agent.tools.race import racing
from agent.tools.reuse import work_once

_ALONE_SECONDS = 1
"""A round that takes longer gets every core."""
_GRACE_SECONDS = 2
"""To finish minimising a proof that was found just before its time ran out."""


async def hammer(task: Task, hole: Hole, effort: Effort) -> Result:
    goal, key = await task.theorem.locate(hole.state)
    if task.attempt:
        task.run.graph.need(task.attempt, key)

    async def work() -> Result:
        log = task.log.bind(key=key, goal=goal.text, effort=effort.name.lower())
        log.info("hammer_started")
        with task.attempting(key, "hammer", effort=effort.name.lower()) as (_, end):
            result = end(await _try_round(task, hole, key, effort))
        log.info("hammer", proof=result.proof if isinstance(result, Closed) else None)
        return result

    return await work_once(task, hole.state, goal, key, f"hammer {effort} {hole.failed}", (), work)


async def first_recipe(task: Task, hole: Hole, method: str, recipes: Iterable[Recipe]) -> Result:
    """The first that closes the hole, without the parts that it can spare."""
    _, key = await task.theorem.locate(hole.state)
    round = _Round(task, hole.state, key, Effort.STRUCTURAL)
    for recipe in recipes:
        if proof := await round.attempt(Candidate(method, recipe)):
            return proof
    return GaveUp(method)


async def _try_round(task: Task, hole: Hole, key: str, effort: Effort) -> Result:
    queue: Iterator[Candidate] = iter(())
    async with task.run.prover_turns:
        advisor, avoid = task.document.advisor, task.theorem.avoid
        with heuristic(task, effort.name.lower()):
            queue = iter(await advisor.candidates(hole.state, effort, hole.failed, avoid))
    round = _Round(task, hole.state, key, effort)

    async def worker() -> Result:
        for candidate in queue:
            if proof := await round.attempt(candidate):
                return proof
        return GaveUp(f"automation, up to the {effort.name.lower()} round")

    # In order where methods are fast, so that the plainest one wins and none is run in vain.
    async with racing() as race:
        with anyio.CancelScope() as waiting:

            async def first() -> Result:
                result = await worker()
                waiting.cancel()
                return result

            race.start(first)
            await anyio.sleep(_ALONE_SECONDS)
            for _ in range(task.settings.jobs - 1 if effort > Effort.QUICK else 0):
                race.start(worker)
    return race.result


@dataclass
class _Round:
    """A turn at the prover lasts from an inquiry to its first recipe, and from a win to the end
    of minimising. Otherwise a proof that is found could wait for other work until time is up."""

    task: Task
    state: State
    key: str
    effort: Effort
    tried: set[str] = field(default_factory=set)

    async def attempt(self, candidate: Candidate) -> Closed | None:
        method, offer = candidate.method, candidate.offer
        turn = self.task.run.prover_turns
        if isinstance(offer, Inquiry):
            return await self._inquire(method, offer)
        if not self._may_win(offer):
            return None
        async with turn:
            return await self._run(method, offer, inf)

    async def _inquire(self, method: str, inquiry: Inquiry) -> Closed | None:
        turn, recipes = self.task.run.prover_turns, list[Recipe]()
        seconds = inquiry.seconds

        async def run_next() -> Closed | None:
            nonlocal seconds
            started = anyio.current_time()
            proof = await self._run(method, recipes.pop(0), seconds)
            seconds -= anyio.current_time() - started
            return proof

        async with turn:
            with self._timing(method), heuristic(self.task, method), suppress(Crashed):
                recipes += filter(self._may_win, await inquiry.recipes())
            if not recipes:
                self._count(method, MethodCount(tries=1))
            proof = await run_next() if recipes else None
        while not proof and recipes and seconds > 0:
            async with turn:
                proof = await run_next()
        return proof

    def _may_win(self, recipe: Recipe) -> bool:
        """Each text is tried once in a round, for the first method that offers it."""
        if (text := recipe.text) in self.tried:
            return False
        self.tried.add(text)
        known = self.task.theorem.steps.known(self.state, Step((text,)), recipe.limit)
        return known is None or isinstance(known, Advanced)

    async def _run(self, method: str, recipe: Recipe, seconds: float) -> Closed | None:
        task, state, started = self.task, self.state, anyio.current_time()
        self._count(method, MethodCount(tries=1))
        with self._timing(method):
            step, limit = Step((recipe.text,)), min(seconds, recipe.limit)
            outcome = await task.theorem.steps.run(state, step, limit, task.log)
            if not (isinstance(outcome, Advanced) and outcome.state.done):
                return None
            took = anyio.current_time() - started
            minimiser = Minimiser(task.document.session, state, recipe, outcome, took)
            try:
                with suppress(Crashed):
                    await minimiser.run()
            except anyio.get_cancelled_exc_class():
                self._keep_in_reserve(minimiser)
                raise
        if proof := self._closed(recipe, minimiser.best):
            self._count(method, MethodCount(wins=1))
        return proof

    def _keep_in_reserve(self, minimiser: Minimiser) -> None:
        async def shorten() -> Closed | None:
            with anyio.move_on_after(_GRACE_SECONDS), suppress(Crashed):
                await minimiser.run()
            return self._closed(minimiser.recipe, minimiser.best)

        progress, proof = self.task.theorem.progress, self._closed(minimiser.recipe, minimiser.best)
        if proof and not progress.reserve(self.state):
            progress.add_reserve(self.state, proof, shorten)

    def _closed(self, recipe: Recipe, outcome: Advanced) -> Closed | None:
        if (self.key, proof := outcome.found or recipe.text) in self.task.theorem.refused:
            return None
        return Closed(proof, frozenset({"hammer"}), outcome.uses, self.task.depth)

    @contextmanager
    def _timing(self, method: str) -> Iterator[None]:
        started = anyio.current_time()
        try:
            yield
        finally:
            self._count(method, MethodCount(seconds=anyio.current_time() - started))

    def _count(self, method: str, count: MethodCount) -> None:
        self.task.theorem.tally.add(f"{self.effort.name.lower()}/{method}", count)
