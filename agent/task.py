"""What an agent has to work with: its goal, its theorem, and the means that a run shares."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Protocol

import anyio

from agent.budget import Budget
from agent.caches import CounterexampleCache, GoalCache, StepCache
from agent.copies import Copies
from agent.graph.data import AttemptState, Knowledge, ProofGraph
from agent.graph.results import Closed, Result
from agent.graph.store import Store
from agent.models.sampler import Sampler
from agent.progress import Progress
from agent.provers.helper import Helper
from agent.provers.interface import Document, Effort, Goal, Outcome, State, Target, digest
from agent.provers.outline import Block, Step
from agent.record.events import Log
from agent.settings import Settings
from agent.tally import Tally

Policy = Callable[["Task"], Awaitable[Result]]
"""What to try on one goal."""
Closer = Callable[["Task", "Hole"], Awaitable[Result]]
"""Tries to close one hole: automation, a child agent, or one after the other."""


@dataclass(frozen=True)
class Hole:
    state: State
    failed: str = ""
    """The text of the draft that stood here, if any did."""
    message: str = ""
    """What the prover said to it."""
    lemma: str = ""
    """If it is a whole claim, the name of that."""
    origin: str = ""
    """Where such a claim came from."""
    hint: str = ""
    """What an agent tells the child that it hands this goal to."""


@dataclass(frozen=True)
class Draft:
    block: Block
    origin: str
    """`file`, `given` or `model`, or the tool that wrote it."""
    helpers: tuple[Helper, ...] = ()
    code: str = ""
    """The text that it was read from, whose lines feedback speaks of."""
    line: int = 0
    """How many lines of that stand above its own declaration."""
    left_out: tuple[str, ...] = ()
    """As in `Proposal`."""


class Spawn(Protocol):
    async def __call__(self, parent: "Task", hole: Hole, policy: Policy | None = None) -> Result:
        """Run a child agent on a hole, by default with the run's policy."""
        ...


@dataclass(frozen=True)
class Preset:
    """The limits and methods of a run. `presets.py` has each preset."""

    close_hole: Callable[["Task", Hole, Effort], Awaitable[Result]]
    """Automation on one hole, up to an effort."""
    efforts: tuple[Effort, ...]
    """The passes over a draft's holes. Each hole gets one before any gets the next."""
    in_place_of_auto: Policy | None
    child: Policy | None
    """What each child runs, afresh even on a goal that was met before. None: the run's policy."""
    reuse: bool
    """Whether equal goals may share their proofs."""
    holes_in_order: bool
    """A draft's holes are tried one at a time, until one stays open."""
    feedback: bool
    """`erp` first looks for a counterexample, and asks in rounds that hear of earlier failures."""
    as_written: bool
    """An answer keeps its helpers as declarations, and is also run whole if a step of it fails."""
    author_step_share: float
    """Of the time-out, for each step of the file's own draft, which may be slow and right."""
    looping_share: float
    """Of the time-out. Once steps of drafts have looped for so long, the others get little time."""
    seeks_independence: bool
    """A proof that rests on an open lemma leads to a search for one that does not."""


@dataclass(frozen=True)
class Run:
    settings: Settings
    preset: Preset
    policy: Policy
    log: Log
    graph: ProofGraph
    store: Store
    model: Sampler | None
    budget: Budget
    prover_turns: anyio.CapacityLimiter
    task_numbers: Iterator[int] = field(default_factory=lambda: count(1))
    claims: dict[str, tuple[int, str, Closed]] = field(default_factory=dict)
    """Those that are proved, by a digest of their file, scope and text, and of those beneath:
    the line of the theorem that made each, its key in the graph, and its proof."""
    helper_names: dict[Path, frozenset[str]] = field(default_factory=dict)
    """Those in each file's output, which may not be in the file itself yet."""


@dataclass(frozen=True)
class Theorem:
    """One search for one target: its terms, which are fixed, and what its agents share."""

    run: Run
    document: Document
    target: Target
    budget: Budget
    avoid: frozenset[str] = frozenset()
    """The targets that its proof must not rest on."""
    refused: frozenset[tuple[str, str]] = frozenset()
    """The pieces of its proofs that the final check turned down."""
    effort: Effort = Effort.DEEP
    """The last round of automation that it may make."""
    tally: Tally = field(default_factory=Tally)
    copies: Copies | None = None
    """Opens the file again with helpers in it. Without it, a proof can have none."""
    helpers: tuple[Helper, ...] = ()
    """Those that have been put into `document`, which is then such a copy."""
    progress: Progress = field(default_factory=Progress, init=False)
    in_copies: "dict[tuple[str, str], Theorem]" = field(default_factory=dict, init=False)
    """The searches that serve this one, by the name of a copy and the id of a target in it."""

    @cached_property
    def steps(self) -> StepCache:
        return StepCache(self.document.session, self.avoid)

    @cached_property
    def goals(self) -> GoalCache:
        return GoalCache(self.document.session)

    @cached_property
    def counterexamples(self) -> CounterexampleCache:
        return CounterexampleCache(self.document.session)

    async def locate(self, state: State) -> tuple[Goal, str]:
        """The goal at a state, and its key in the graph. Without reuse, a key is just a place."""
        goal = await self.goals.describe(state)
        # A proof that is found below helpers may hold nowhere else.
        shared = self.run.settings.reuse and self.run.preset.reuse and not self.helpers
        key = goal.key if shared and goal.key else self.place_of(state)
        self.run.graph.goal(key, goal.text, theorem=self.target.name)
        return goal, key

    def place_of(self, state: State) -> str:
        return digest(
            str(self.document.source.path), self.target.id, state.id, *map(repr, self.helpers)
        )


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
        """Run a step when the prover has a turn free, unless its outcome is known."""
        if known := self.theorem.steps.known(state, step, limit):
            return known
        async with self.run.prover_turns:
            return await self.theorem.steps.run(state, step, limit, self.log)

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

    @property
    def may_spawn(self) -> bool:
        """Whether a child could ask the model about one of its goals."""
        return bool(self.run.model and self.child_samples) and self.depth < self.settings.max_depth

    def rounds(self, singly: int = 0) -> Iterator["Task"]:
        """This task with 1, 2, 4… samples, so that no hard hole spends before the rest had a turn.

        Up to `singly`, each has one sample more than the last. A child is started again by each
        round of its parent, and so has just one.
        """
        width = 1
        while self.parent is None and self.run.model and width < self.samples:
            yield replace(self, samples=width, child_samples=min(width, self.child_samples))
            width += 1 if width < singly else width
        yield self
