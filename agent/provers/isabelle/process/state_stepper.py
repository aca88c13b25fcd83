"""The fast stepper: commands run on states that the ML service stores."""

from collections import OrderedDict, defaultdict
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import anyio

from agent.provers.interface import Crashed, Failed, State, TimedOut
from agent.provers.isabelle.process.history import History
from agent.provers.isabelle.process.server import Lost
from agent.provers.isabelle.process.service import Attached, Service
from agent.provers.isabelle.process.stepper import QUERY_SECONDS, Answer, Expected, Ran, Stepper
from agent.provers.isabelle.setup.toolchain import Toolchain

CACHED_STATES = 400
"""And `_PER_STEP` more for each step of the longest row, whose slots are looked at after it."""
_PER_STEP = 4
_OF_SCANS = frozenset({"statement", "variables", "fixed"})


class StateStepper(Stepper):
    def __init__(
        self,
        connect: Callable[[], Awaitable[Attached]],
        history: History,
        toolchain: Toolchain,
        folder: Path,
        patience: float,
    ) -> None:
        """`connect` gives a service after a crash. `patience` limits each step of a replay."""
        super().__init__(history.root, toolchain)
        self._connect, self.history = connect, history
        self.import_errors, self.lacks = history.attached.import_errors, self._service.lacks
        self._folder, self._patience = folder, patience
        self._held: OrderedDict[str, int] = OrderedDict()
        """The states of searches, the least recently used first, each with its number of steps."""
        self._pinned: set[str] = set()
        self._longest = 0
        self._rebuilding = anyio.Lock(fast_acquire=True)
        self.pin(self.root)

    async def run(self, state: State, limit: float) -> Ran | Failed | TimedOut:
        # No search may put a value of its own in the place of a scan's.
        answer = self._scanned(state, "run") or await self._run(state, limit)
        return self._outcome(answer, limit)

    async def check(self, state: State, limit: float) -> Ran | Failed | TimedOut:
        self.pin(state)
        answer = self._scanned(state, "run") or await self._run(state, limit)
        if answer.status == "ok" or any(answer.fields["message"]):
            self.history.answers.setdefault(state.id, {})["run"] = answer
        return self._outcome(answer, limit)

    async def _run(self, state: State, limit: float) -> Answer:
        assert state.parent is not None
        text = self._symbols.encode(state.text)
        was_held = state.id in self._held
        # Beforehand, so that no other stepper has it forgotten meanwhile. If this is cancelled,
        # it may have got there all the same, and has to be forgotten with the others.
        self._hold(state)
        answer = await self._ask("run", limit, state.parent, state.id, text)
        if answer.status == "ok":
            self._hold(state)
            self.history.present.add(state.id)
        elif state.id in self._held and not was_held:
            del self._held[state.id]
            self.history.release([state.id])
        return answer

    async def _query(
        self, question: str, state: State, *arguments: str
    ) -> defaultdict[str, list[str]]:
        if arguments or question not in _OF_SCANS or not self._scanned(state, "run"):
            return await super()._query(question, state, *arguments)
        if not (answer := self._scanned(state, question)):
            answer = await self._ask(question, QUERY_SECONDS, state)
            if answer.status == "ok" and state.id in self.history.answers:
                self.history.answers[state.id][question] = answer
        return answer.fields

    def _scanned(self, state: State, question: str) -> Answer | None:
        answers = self.history.answers if self._service.alive else {}
        return answers.get(state.id, {}).get(question)

    @property
    def _service(self) -> Service:
        return self.history.attached.service

    def expect(self, steps: Sequence[Expected]) -> None:
        """A step costs no more alone than with others."""

    def pin(self, state: State) -> None:
        if state.id not in self._pinned:
            self._pinned.add(state.id)
            self.history.use(state.id)

    async def sledgehammer(
        self, state: State, limit: float, without: Sequence[str], likely: Sequence[str] = ()
    ) -> list[str]:
        # Its own limit covers the provers, and not choosing facts or replaying a proof.
        facts = " ".join(likely), *without
        answer = await self._ask("sledgehammer", 1.5 * limit + 5, state, f"{limit:g}", *facts)
        return answer.fields["message"]

    async def provers(self) -> list[str]:
        return (await self._query("provers", self.root))["prover"]

    def close(self) -> None:
        self.history.release(self._held)
        self.history.retire(self._pinned)
        self._held, self._pinned = OrderedDict(), set()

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
            attached = await self._connect()
            if attached is not self.history.attached:
                self.history.restart(attached)
        missing: list[State] = []
        ancestor: State | None = state
        while ancestor and not self._holds(ancestor):
            missing.append(ancestor)
            ancestor = ancestor.parent
        for step in reversed(missing):
            text = self._symbols.encode(step.text)
            if step.parent:
                request: tuple[str, ...] = "run", step.parent.id, step.id, text
            else:
                request = "begin", step.id, self.history.attached.key, str(self._folder), text
            answer = await self._service.request(request[0], self._patience, *request[1:])
            if answer.status != "ok":
                raise Crashed("".join(answer.fields["message"]) or "a step timed out when replayed")
            self._hold(step)
            self.history.present.add(step.id)

    def _holds(self, state: State) -> bool:
        return state.id in self.history.present

    def _hold(self, state: State) -> None:
        if state.id in self._pinned:
            return
        if state.id not in self._held:
            steps = self._held[state.id] = 1 + self._held.get((state.parent or state).id, 0)
            self._longest = max(self._longest, steps)
            self.history.use(state.id)
        self._held.move_to_end(state.id)
        if len(self._held) > CACHED_STATES + _PER_STEP * self._longest:
            self.history.release([self._held.popitem(last=False)[0]])
