"""Runs the steps of one theory, each at most once, and answers what names mean there."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import anyio

from agent.provers.interface import Failed, State, TimedOut
from agent.provers.isabelle.process.stepper import HOLE_ORACLE, Oracle, Ran, Stepper
from agent.provers.isabelle.upgrading.old_syntax import CLOSE, OPEN
from agent.provers.isabelle.upgrading.steps import Outcome


@dataclass
class Runner:
    stepper: Stepper
    limit: float
    """For a step as its author wrote it."""
    _outcomes: dict[State, Ran | Failed | TimedOut] = field(default_factory=dict)
    _seconds: dict[State, float] = field(default_factory=dict)
    _finished: list[Ran] | None = None
    _facts: list[str] = field(default_factory=list)

    async def run(self, state: State, text: str, limit: float | None = None) -> Outcome:
        """Commands, or one antiquotation of prose."""
        if not text.strip():
            return state
        if text.startswith(("@{", "\\<^")):
            text = f"text {OPEN}{text}{CLOSE}"
        after, limit = state.after(text), limit or self.limit
        known = self._outcomes.get(after)
        if known is None or (isinstance(known, TimedOut) and known.seconds < limit):
            started = anyio.current_time()
            known = self._outcomes[after] = await self.stepper.run(after, limit)
            self._seconds[after] = anyio.current_time() - started
        if isinstance(known, Ran) and self._finished is not None:
            self._finished.append(known)
        return after if isinstance(known, Ran) else known

    @contextmanager
    def watching_holes(self, stated: State) -> Iterator[set[Oracle]]:
        """In the end it has those above a theorem on which the goals rest that were closed."""
        holes, self._finished = set[Oracle](), []
        try:
            yield holes
            above = {state.id for state in _ancestry(stated)}
            inside = {state.id for state in self._outcomes} - above
            oracles = (oracle for ran in self._finished for oracle in ran.oracles or ())
            holes.update(o for o in oracles if o.name == HOLE_ORACLE and o.tag not in inside)
        finally:
            self._finished = None

    def seconds(self, state: State, text: str) -> float:
        """How long that has taken there."""
        return self._seconds.get(state.after(text), 0)

    def in_proof(self, state: State) -> bool:
        ran = self._outcomes.get(state)
        return isinstance(ran, Ran) and ran.in_proof

    def takes_method(self, state: State) -> bool:
        ran = self._outcomes.get(state)
        return isinstance(ran, Ran) and ran.backward

    async def facts(self, state: State) -> list[str]:
        """Their long names. A release changes only the library's, so they are asked for once."""
        self._facts = self._facts or await self.stepper.fact_names(state)
        return self._facts

    async def known(self, state: State, facts: Sequence[str]) -> list[str]:
        """Those that exist. Each may have attributes."""
        names = [re.sub(r" ?\[.*", "", fact) for fact in facts]
        found = await self.stepper.known_facts(state, names) if names else []
        return [fact for fact, name in zip(facts, names, strict=True) if name in found]


def _ancestry(state: State | None) -> Iterator[State]:
    while state:
        yield state
        state = state.parent
