"""Runs requests on states. A worker that lacks a state gets it by replaying the steps to it."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

from agent.provers.interface import Crashed, State
from agent.provers.lean.process.errors import Died, Hung, Rejected
from agent.provers.lean.process.repl.pool import Pool
from agent.provers.lean.process.repl.transcript import Transcript
from agent.provers.lean.process.repl.worker import Worker
from agent.provers.lean.process.replies import (
    Counterexample,
    Described,
    DescribedGoal,
    Exported,
    Fits,
    Library,
    Profile,
    Reply,
    Resolutions,
    Resolved,
    Safety,
    StatementParts,
    Stepped,
    Texts,
)
from agent.provers.lean.process.stepper import Move, Moved, Reached
from agent.provers.lean.setup.project import Imports

R = TypeVar("R", bound=Reply)
T = TypeVar("T")


class ReplStepper:
    def __init__(
        self, pool: Pool, imports: Imports, transcript: Transcript, *, trust_compiler: bool
    ) -> None:
        self._pool = pool
        self._imports = imports
        self._transcript = transcript
        self._trust_compiler = trust_compiler

    async def move(self, state: State, move: Move, limit: float) -> Moved:
        return (await self._on(state, lambda w, at: self._move(w, at, state, move, limit)))[0]

    async def describe(self, state: State, limit: float) -> Sequence[DescribedGoal]:
        return (await self._ask(state, Described, limit, op="describe")).goals

    async def profile(self, state: State, limit: float) -> Profile:
        return await self._ask(state, Profile, limit, op="profile")

    async def parses(self, state: State, texts: Sequence[str], limit: float) -> frozenset[str]:
        return frozenset((await self._ask(state, Texts, limit, op="parses", texts=texts)).texts)

    async def resolve(self, state: State, names: Sequence[str], limit: float) -> Sequence[Resolved]:
        return (await self._ask(state, Resolutions, limit, op="names", names=names)).names

    async def library(self, state: State, limit: float) -> Library:
        return await self._ask(state, Library, limit, op="library")

    async def fits(self, state: State, favoured: Sequence[str], most: int, limit: float) -> Fits:
        return await self._ask(state, Fits, limit, op="fits", favoured=favoured, most=most)

    async def export(self, state: State, depth: int, limit: float) -> str | None:
        return (await self._ask(state, Exported, limit, op="export", depth=depth)).problem

    async def search(
        self, state: State, words: Sequence[str], pattern: str, most: int, limit: float
    ) -> Sequence[str]:
        query = {"words": words, "pattern": pattern, "most": most}
        return (await self._ask(state, Texts, limit, op="search", **query)).texts

    async def declarations(self, state: State, names: Sequence[str], limit: float) -> Sequence[str]:
        return (await self._ask(state, Texts, limit, op="declarations", names=names)).texts

    async def refute(self, state: State, limit: float) -> str | None:
        return (await self._ask(state, Counterexample, limit, op="refute")).values

    async def parts(self, state: State, limit: float) -> StatementParts:
        return await self._audit(state, StatementParts, limit, "read")

    async def refute_statement(self, state: State, limit: float) -> str | None:
        return (await self._audit(state, Counterexample, limit, "refute")).values

    async def is_safe(self, state: State, operation: int, limit: float) -> bool:
        return (await self._audit(state, Safety, limit, "safe", operation)).safe

    async def inexact_at(self, state: State, operation: int, limit: float) -> str | None:
        return (await self._audit(state, Counterexample, limit, "inexact", operation)).values

    async def _audit(
        self, state: State, reply: type[R], limit: float, question: str, number: int = 0
    ) -> R:
        return await self._ask(state, reply, limit, op="audit", question=question, number=number)

    async def _ask(self, state: State, reply: type[R], limit: float, **request: object) -> R:
        return await self._on(state, lambda w, at: w.ask(reply, limit, {**request, "state": at}))

    async def _on(self, state: State, action: Callable[[Worker, int], T]) -> T:
        file, needed = self._transcript.file, self._transcript.needed[state.start.id]

        def job(worker: Worker, checkpoint: Callable[[bool], None]) -> T:
            failure: Exception | None = None
            for _ in range(2):
                try:
                    handle = self._reach(worker, state, checkpoint)
                except (Died, Rejected) as error:
                    failure = error
                    worker.reset()
                    continue
                checkpoint(True)
                try:
                    return action(worker, handle)
                except Hung:
                    raise
                except Died as error:
                    failure = error
            raise Crashed(str(failure))

        def prefer(worker: Worker) -> tuple[bool, ...]:
            return (file, state.id) in worker.handles, self._transcript.held_by(worker) >= needed

        return await self._pool.run(self._imports, job, prefer)

    def _reach(self, worker: Worker, state: State, checkpoint: Callable[[bool], None]) -> int:
        transcript, path = self._transcript, [state]
        while (key := (transcript.file, path[-1].id)) not in worker.handles and path[-1].parent:
            path.append(path[-1].parent)
        path.reverse()
        if path[0].parent:
            worker.handles.move_to_end(key)
            handle = worker.handles[key]
        else:
            transcript.replay(worker, transcript.needed[path[0].id], checkpoint)
            if path[0].id not in (sites := worker.files[transcript.file].sites):
                raise Died("the file no longer checks in time")
            handle = sites[path[0].id]
        for before, after in pairwise(path):
            checkpoint(False)
            _, reply = self._move(
                worker, handle, before, Move.decoded(after.text), transcript.limit
            )
            handle = (reply.after if after.slot is None else reply.holes[after.slot]).handle
        return handle

    def _move(
        self, worker: Worker, handle: int, state: State, move: Move, limit: float
    ) -> tuple[Moved, Stepped]:
        request = {
            "op": "step",
            "state": handle,
            "text": move.text,
            "holes": [vars(slot) for slot in move.slots],
            "trusting": self._trust_compiler,
        }
        reply = worker.ask(Stepped, limit, request)
        met = [Reached(hole.goals, hole.inlined) for hole in reply.holes]
        after, slots = move.states(state, reply.after.goals, met)
        for reached, kept in zip((*slots, after), (*reply.holes, reply.after), strict=True):
            worker.hold((self._transcript.file, reached.id), kept.handle, reached.steps)
        return Moved(after, slots, reply.after.goals, reply.uses, reply.notes), reply
