"""What an agent has to work with: its goal, its theorem, and the means that a run shares."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Protocol

import anyio

from agent.budget import Budget
from agent.graph.data import AttemptState, Knowledge, ProofGraph
from agent.graph.results import Closed, Result
from agent.graph.store import Store
from agent.models.sampler import Sampler
from agent.provers.interface import (
    Advanced,
    Crashed,
    Document,
    Failed,
    Goal,
    Outcome,
    State,
    Target,
    TimedOut,
    digest,
)
from agent.provers.outline import Block, Step
from agent.record.events import Log
from agent.settings import Settings

Policy = Callable[["Task"], Awaitable[Result]]
"""What to try on one goal."""


@dataclass(frozen=True)
class Hole:
    state: State
    failed: str = ""
    """The text of the draft that stood here, if any did."""
    message: str = ""
    """What the prover said to it."""


@dataclass(frozen=True)
class Draft:
    block: Block
    origin: str
    """`file`, `given` or `model`, or the tool that wrote it."""


class Spawn(Protocol):
    async def __call__(self, parent: "Task", hole: Hole, policy: Policy | None = None) -> Result:
        """Run a child agent on a hole, by default with the run's policy."""
        ...


@dataclass(frozen=True)
class Run:
    settings: Settings
    policy: Policy
    log: Log
    graph: ProofGraph
    store: Store
    model: Sampler | None
    budget: Budget
    prover_turns: anyio.CapacityLimiter
    task_numbers: Iterator[int] = field(default_factory=lambda: count(1))


@dataclass
class Theorem:
    """What the agents of one search for one target share."""

    run: Run
    document: Document
    target: Target
    budget: Budget
    avoid: frozenset[str] = frozenset()
    """The targets that its proof must not rest on."""
    refused: frozenset[tuple[str, str]] = frozenset()
    """The pieces of its proofs that the final check turned down."""
    closed: dict[State, Closed] = field(default_factory=dict)
    """The holes closed so far, whatever became of the drafts around them."""
    fallbacks: dict[State, Closed] = field(default_factory=dict)
    """For a site, a proof to deliver if the search for a better one finds none in time."""
    progress: dict[State, list["Progress"]] = field(default_factory=dict)
    outcomes: dict[tuple[object, ...], Outcome] = field(default_factory=dict)
    goals: dict[State, Goal] = field(default_factory=dict)
    refutations: dict[State, str | None] = field(default_factory=dict)
    cut_short: set[State] = field(default_factory=set)
    """Those whose search for a counterexample did not come to its end."""


@dataclass(frozen=True)
class Standing:
    """A semi-proof with every hole filled that has been closed."""

    text: str
    holes: tuple[State, ...]
    steps: int


Progress = Callable[[], Standing]


@dataclass(frozen=True)
class Task:
    """One agent. Tools pass copies of it around, for one attempt or one round of samples."""

    theorem: Theorem
    hole: Hole
    goal: Goal
    key: str
    """Of its goal in the graph."""
    number: int
    parent: "Task | None"
    depth: int
    samples: int
    """The most drafts that it may ask the model for."""
    child_samples: int
    budget: Budget
    log: Log
    spawn: Spawn
    drafts: tuple[Draft, ...] = ()
    """Those that it starts with: the file's own, and the user's."""
    attempt: str | None = None
    """The node of the graph that goals met from here belong to."""

    @property
    def run(self) -> Run:
        return self.theorem.run

    @property
    def settings(self) -> Settings:
        return self.run.settings

    @property
    def document(self) -> Document:
        return self.theorem.document

    @property
    def state(self) -> State:
        return self.hole.state

    @property
    def knowledge(self) -> Knowledge:
        return self.run.graph.knowledge(self.key)

    async def step(self, state: State, step: Step, limit: float) -> Outcome:
        """Run a step in turn. None runs twice on one state, unless it gets more time."""
        if step.refused:
            return Failed(step.refused)
        request = state, step.parts, step.slots
        outcome = self.theorem.outcomes.get(request)
        if outcome is None or (isinstance(outcome, TimedOut) and outcome.seconds < limit):
            try:
                async with self.run.prover_turns:
                    outcome = await self.document.session.step(state, step, limit)
            except Crashed as crash:
                self.log.info("step_lost", step=step.text, message=str(crash))
                outcome = Failed(f"the prover crashed: {crash}")
            self.theorem.outcomes[request] = outcome
        if isinstance(outcome, Advanced) and outcome.uses & self.theorem.avoid:
            return Failed("this rests on a lemma that is not proved")
        return outcome

    @contextmanager
    def attempting(
        self, key: str, by: str, **facts: object
    ) -> Iterator[tuple["Task", Callable[[Result], Result]]]:
        """Open an attempt at a goal. Gives the task to work with, and the function that ends it."""
        graph = self.run.graph
        attempt = graph.begin(key, by=by, task=self.number, depth=self.depth, **facts)
        ending: tuple[AttemptState, str | None] = AttemptState.CANCELLED, None

        def end(result: Result) -> Result:
            nonlocal ending
            proved = isinstance(result, Closed)
            ending = (
                AttemptState.PROVED if proved else AttemptState.FAILED,
                result.proof if isinstance(result, Closed) else None,
            )
            return result

        try:
            yield replace(self, attempt=attempt), end
        finally:
            graph.end(attempt, *ending)

    def rounds(self) -> Iterator["Task"]:
        """This task with 1, 2, 4… samples, so that no hard hole spends before the rest had a turn.

        A child is started again by each round of its parent, and so has just one.
        """
        width = 1
        while self.parent is None and self.run.model and width < self.samples:
            yield replace(self, samples=width, child_samples=min(width, self.child_samples))
            width *= 2
        yield self


async def locate(theorem: Theorem, state: State) -> tuple[Goal, str]:
    """The goal at a state, and its key in the graph. Without reuse, a key is just a place."""
    if state not in theorem.goals:
        theorem.goals[state] = await theorem.document.session.describe(state)
    goal, settings = theorem.goals[state], theorem.run.settings
    shared = settings.reuse and not settings.paper
    key = goal.key if shared and goal.key else place_of(theorem, state)
    theorem.run.graph.goal(key, goal.text, theorem=theorem.target.name)
    return goal, key


def place_of(theorem: Theorem, state: State) -> str:
    return digest(str(theorem.document.source.path), theorem.target.id, state.id)
