"""Runs requests on states. A worker that lacks a state gets it by replaying the steps to it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from agent.provers.interface import Crashed, State
from agent.provers.lean.process.errors import Died, Hung, Rejected
from agent.provers.lean.process.pool import Pool
from agent.provers.lean.process.replies import Reply, Stepped
from agent.provers.lean.process.transcript import Transcript
from agent.provers.lean.process.worker import Worker
from agent.provers.lean.setup.project import Imports

R = TypeVar("R", bound=Reply)
T = TypeVar("T")


@dataclass(frozen=True)
class Slot:
    offset: int
    block: bool
    draft: str | None


@dataclass(frozen=True)
class Move:
    """A step as the REPL takes it. It is the `text` of the states that it leads to."""

    text: str
    slots: tuple[Slot, ...] = ()

    def encoded(self, stepped: Stepped) -> str:
        """A slot's draft counts only if Lean has needed it."""
        holes = [
            [slot.offset, slot.block, slot.draft if hole.inlined or not hole.goals else None]
            for slot, hole in zip(self.slots, stepped.holes, strict=True)
        ]
        return json.dumps([self.text, holes], ensure_ascii=False)

    @classmethod
    def decoded(cls, text: str) -> "Move":
        source, holes = json.loads(text)
        return cls(source, tuple(Slot(*hole) for hole in holes))


@dataclass(frozen=True)
class Moved:
    state: State
    slots: tuple[State, ...]
    reply: Stepped


class Stepper:
    def __init__(
        self, pool: Pool, imports: Imports, transcript: Transcript, *, trust_compiler: bool
    ) -> None:
        self._pool = pool
        self._imports = imports
        self._transcript = transcript
        self._trust_compiler = trust_compiler

    async def move(self, state: State, move: Move, limit: float) -> Moved:
        """Raises `Rejected`, `Hung` or `Crashed`."""
        return await self._on(state, lambda w, handle: self._move(w, handle, state, move, limit))

    async def ask(
        self, state: State, reply: type[R], limit: float, request: Mapping[str, object]
    ) -> R:
        return await self._on(state, lambda w, at: w.ask(reply, limit, {**request, "state": at}))

    async def _on(self, state: State, action: Callable[[Worker, int], T]) -> T:
        path = state.path()
        file, needed = self._transcript.file, self._transcript.needed[path[0].id]

        def job(worker: Worker, checkpoint: Callable[[bool], None]) -> T:
            failure: Exception | None = None
            for _ in range(2):
                try:
                    handle = self._reach(worker, path, checkpoint)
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
            return (file, state.id) in worker.handles, worker.progress.get(file, 0) >= needed

        return await self._pool.run(self._imports, job, prefer)

    def _reach(self, worker: Worker, path: list[State], checkpoint: Callable[[bool], None]) -> int:
        transcript = self._transcript
        keys = [(transcript.file, state.id) for state in path]
        known = next((n for n in range(len(path) - 1, 0, -1) if keys[n] in worker.handles), 0)
        if known:
            worker.handles.move_to_end(keys[known])
            handle = worker.handles[keys[known]]
        else:
            transcript.replay(worker, transcript.needed[path[0].id], checkpoint)
            if path[0].id not in worker.sites.get(transcript.file, {}):
                raise Died("the file no longer checks in time")
            handle = worker.sites[transcript.file][path[0].id]
        for before, state in zip(path[known:], path[known + 1 :], strict=False):
            checkpoint(False)
            reply = self._move(
                worker, handle, before, Move.decoded(state.text), transcript.limit
            ).reply
            handle = (reply.after if state.slot is None else reply.holes[state.slot]).handle
        return handle

    def _move(self, worker: Worker, handle: int, state: State, move: Move, limit: float) -> Moved:
        request = {
            "op": "step",
            "state": handle,
            "text": move.text,
            "holes": [vars(slot) for slot in move.slots],
            "trusting": self._trust_compiler,
        }
        reply = worker.ask(Stepped, limit, request)
        text = move.encoded(reply)
        after = state.after(text, done=not any(reply.after.goals))
        slots = tuple(
            state.after(text, slot=number, done=not hole.goals)
            for number, hole in enumerate(reply.holes)
        )
        for reached, kept in zip((*slots, after), (*reply.holes, reply.after), strict=True):
            worker.hold((self._transcript.file, reached.id), kept.handle)
        return Moved(after, slots, reply)
