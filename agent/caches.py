"""What the prover has told one search, so that it is asked nothing twice.

Each cache is filled by its own methods alone.
"""

from math import inf

import anyio

from agent.provers.interface import (
    Advanced,
    Crashed,
    Failed,
    Goal,
    Outcome,
    Session,
    State,
    TimedOut,
)
from agent.provers.outline import Step
from agent.record.events import Log

_SHORT_SECONDS = 3


class StepCache:
    """No step runs twice on one state, unless it gets more time."""

    def __init__(self, session: Session, avoid: frozenset[str]) -> None:
        """A step that rests on a target in `avoid` fails."""
        self._session, self._avoid = session, avoid
        self._outcomes: dict[tuple[object, ...], Outcome] = {}
        self._lost = 0.0
        """Seconds that went to steps of drafts that ran out of time."""
        self._haste = inf

    def hurry(self, seconds: float = inf) -> None:
        """Sets the most that a step of a draft gets from now on."""
        self._haste = seconds

    async def run_drafted(
        self, state: State, step: Step, limit: float, log: Log, allowance: float
    ) -> Outcome:
        """`run`, with a short limit once steps that loop have used up the `allowance`."""
        limit = min(limit, self._haste, _SHORT_SECONDS if self._lost >= allowance else inf)
        if outcome := self.known(state, step, limit):
            return outcome
        outcome = await self.run(state, step, limit, log)
        self._lost += limit if isinstance(outcome, TimedOut) and limit < self._haste else 0
        return outcome

    def known(self, state: State, step: Step, limit: float) -> Outcome | None:
        if step.refused:
            return Failed(step.refused)
        outcome = self._outcomes.get((state, step.parts, step.slots))
        return None if isinstance(outcome, TimedOut) and outcome.seconds < limit else outcome

    async def run(self, state: State, step: Step, limit: float, log: Log) -> Outcome:
        """The caller holds a turn at the prover."""
        if outcome := self.known(state, step, limit):
            return outcome
        try:
            outcome = await self._session.step(state, step, limit)
        except Crashed as crash:
            log.warning("step_lost", step=step.text, message=str(crash))
            outcome = Failed(f"the prover crashed: {crash}", conclusive=False)
        if isinstance(outcome, Advanced) and outcome.uses & self._avoid:
            outcome = Failed("this rests on a lemma that is not proved", conclusive=False)
        self._outcomes[state, step.parts, step.slots] = outcome
        return outcome


class GoalCache:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._goals: dict[State, Goal] = {}

    def known(self, state: State) -> Goal | None:
        return self._goals.get(state)

    async def describe(self, state: State) -> Goal:
        if state not in self._goals:
            self._goals[state] = await self._session.describe(state)
        return self._goals[state]


class CounterexampleCache:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._values: dict[State, str] = {}
        self._searched: dict[State, float] = {}
        """The limit that each search had, or infinity if it came to its end."""

    def known(self, state: State) -> str | None:
        return self._values.get(state)

    def is_settled(self, state: State, limit: float) -> bool:
        """Whether a search with this limit would find nothing new."""
        return state in self._values or self._searched.get(state, 0) >= limit

    async def search(self, state: State, limit: float) -> str | None:
        """The caller holds a turn at the prover."""
        started = anyio.current_time()
        try:
            values = await self._session.refute(state, limit)
            ended = anyio.current_time() - started < limit
        except Crashed:
            values, ended = None, False
        self._searched[state] = float("inf") if ended else limit
        if values:
            self._values[state] = values
        return values
