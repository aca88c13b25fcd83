"""The fast stepper: commands run on states that the ML service stores."""

import secrets
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import anyio

from agent.provers.interface import Crashed, Failed, State, TimedOut
from agent.provers.isabelle.process.server import Lost
from agent.provers.isabelle.process.service import Service
from agent.provers.isabelle.process.stepper import Answer, Expected, Ran, Stepper
from agent.provers.isabelle.setup.toolchain import Toolchain

CACHED_STATES = 400


class StateStepper(Stepper):
    def __init__(
        self,
        connect: Callable[[], Awaitable[Service]],
        service: Service,
        toolchain: Toolchain,
        folder: Path,
        header: str,
        patience: float,
    ) -> None:
        """`connect` gives a service after a crash. `patience` limits each step of a replay."""
        super().__init__(State(secrets.token_hex(16), text=header), toolchain)
        self.import_errors, self.lacks = service.import_errors, service.lacks
        self._connect, self._service = connect, service
        self._folder, self._patience = folder, patience
        self._held: OrderedDict[str, None] = OrderedDict()
        self._pinned: dict[str, bool] = {self.root.id: False}
        """Whether the service holds it now."""
        self._rebuilding = anyio.Lock(fast_acquire=True)

    async def run(self, state: State, limit: float) -> Ran | Failed | TimedOut:
        assert state.parent is not None
        text = self._symbols.encode(state.text)
        try:
            answer = await self._ask("run", limit, state.parent, state.id, text)
        except anyio.get_cancelled_exc_class():
            if not self._holds(state):
                self._service.send("forget", state.id)
            raise
        if answer.status == "ok":
            self._hold(state)
        return self._outcome(answer, limit)

    def expect(self, steps: Sequence[Expected]) -> None:
        """A step costs no more alone than with others."""

    def pin(self, state: State) -> None:
        self._pinned[state.id] = self._holds(state)
        self._held.pop(state.id, None)

    async def sledgehammer(self, state: State, limit: float, without: Sequence[str]) -> list[str]:
        # Its own limit covers the provers, and not choosing facts or replaying a proof.
        answer = await self._ask("sledgehammer", 1.5 * limit + 5, state, f"{limit:g}", *without)
        return answer.fields["message"]

    async def provers(self) -> list[str]:
        return (await self._query("provers", self.root))["prover"]

    def close(self) -> None:
        self._service.send("forget", *self._held, *self._pinned)

    def _hashed(self, value: str) -> str:
        return value

    async def _ask(self, question: str, limit: float, state: State, *arguments: str) -> Answer:
        """A request that meets a dead process is made once more, on a new one."""
        for last_try in (False, True):
            try:
                if not self._service.alive or not self._holds(state):
                    async with self._rebuilding:
                        await self._rebuild(state)
                self._hold(state)
                return await self._service.request(question, limit, state.id, *arguments)
            except Lost as lost:
                if last_try:
                    raise Crashed(str(lost)) from lost
        raise AssertionError

    async def _rebuild(self, state: State) -> None:
        if not self._service.alive:
            self._service = await self._connect()
            self._held.clear()
            self._pinned = dict.fromkeys(self._pinned, False)
        missing: list[State] = []
        ancestor: State | None = state
        while ancestor and not self._holds(ancestor):
            missing.append(ancestor)
            ancestor = ancestor.parent
        for step in reversed(missing):
            text = self._symbols.encode(step.text)
            if step.parent:
                request = "run", self._patience, step.parent.id, step.id, text
            else:
                request = "begin", self._patience, step.id, str(self._folder), text
            answer = await self._service.request(*request)
            if answer.status != "ok":
                raise Crashed("".join(answer.fields["message"]) or "a step timed out when replayed")
            self._hold(step)

    def _holds(self, state: State) -> bool:
        return state.id in self._held or self._pinned.get(state.id, False)

    def _hold(self, state: State) -> None:
        if state.id in self._pinned:
            self._pinned[state.id] = True
            return
        self._held[state.id] = None
        self._held.move_to_end(state.id)
        if len(self._held) > CACHED_STATES:
            self._service.send("forget", self._held.popitem(last=False)[0])
