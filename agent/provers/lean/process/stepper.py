"""What the search asks of Lean, and what both steppers answer."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Protocol

from agent.provers.interface import State
from agent.provers.lean.process.replies import (
    DescribedGoal,
    Fits,
    Library,
    Profile,
    Resolved,
    StatementParts,
)

IMPORT_SECONDS = 1800
"""The limit on loading the imports of a file."""
BEFORE_EQUATION = "\n| "
"""In the text of a declaration, after its signature."""


@dataclass(frozen=True)
class Slot:
    """A `sorry` in a step."""

    offset: int
    block: bool
    """It stands for all the goals there, and not for the first alone."""
    draft: str | None
    """What runs in its place if its goal cannot be solved on its own. None if that is refused."""
    term: bool = False


@dataclass(frozen=True)
class Reached:
    """The goals that a slot was reached with."""

    goals: tuple[int, ...]
    """Their number at each visit: `<;>` runs one text on several goals."""
    inlined: bool = False
    """Its draft has run in place."""


@dataclass(frozen=True)
class Move:
    """A step as Lean takes it. Encoded, it is the `text` of the states that it leads to."""

    text: str
    slots: tuple[Slot, ...] = ()

    @classmethod
    def decoded(cls, text: str) -> "Move":
        source, slots = json.loads(text)
        return cls(source, tuple(Slot(*slot) for slot in slots))

    def states(
        self, before: State, goals: Sequence[int], reached: Sequence[Reached]
    ) -> tuple[State, tuple[State, ...]]:
        """The state after it, and each slot's. They record only the drafts that Lean needed."""
        slots = [
            astuple(slot if met.inlined or not met.goals else replace(slot, draft=None))
            for slot, met in zip(self.slots, reached, strict=True)
        ]
        text = json.dumps([self.text, slots], ensure_ascii=False)
        return before.after(text, done=not any(goals)), tuple(
            before.after(text, slot=number, done=not met.goals)
            for number, met in enumerate(reached)
        )


@dataclass(frozen=True)
class Moved:
    state: State
    slots: tuple[State, ...]
    goals: tuple[int, ...]
    """How many are left, each time that the step has run."""
    uses: tuple[str, ...]
    """Constants of the file, beneath which lies every hole that the step rests on."""
    notes: tuple[str, ...]
    """Its information messages, such as "Try this"."""


class Stepper(Protocol):
    """One holed file. Each call may raise `Rejected`, `Hung` or `Crashed`, and be cancelled."""

    async def move(self, state: State, move: Move, limit: float) -> Moved: ...

    async def describe(self, state: State, limit: float) -> Sequence[DescribedGoal]: ...

    async def profile(self, state: State, limit: float) -> Profile: ...

    async def parses(self, state: State, texts: Sequence[str], limit: float) -> frozenset[str]:
        """Those of the texts that are tactics here."""
        ...

    async def resolve(self, state: State, names: Sequence[str], limit: float) -> Sequence[Resolved]:
        """What names in a draft stand for, or the nearest that exist."""
        ...

    async def library(self, state: State, limit: float) -> Library:
        """What the imports have for the first goal."""
        ...

    async def fits(self, state: State, favoured: Sequence[str], most: int, limit: float) -> Fits:
        """The theorems and definitions that can act on the first goal, if this stepper can tell.

        One whose last name is `favoured` is likelier to be among the `most` theorems.
        """
        ...

    async def export(self, state: State, depth: int, limit: float) -> str | None:
        """The first goal as `provers/exported.py` reads it, if this stepper can tell it.

        Names are written as they are outside the `depth` innermost namespaces.
        """

    async def search(
        self, state: State, words: Sequence[str], pattern: str, most: int, limit: float
    ) -> Sequence[str]:
        """The theorems that have each word in their name, and the pattern in their statement."""
        ...

    async def declarations(self, state: State, names: Sequence[str], limit: float) -> Sequence[str]:
        """For each name: its signature with any definition, or an empty text."""
        ...

    async def refute(self, state: State, limit: float) -> str | None:
        """Values at which the kernel has found each fact of a goal true, and its target false."""
        ...

    # The audit asks the rest, at a state whose goal is a whole theorem.

    async def parts(self, state: State, limit: float) -> StatementParts: ...

    async def refute_statement(self, state: State, limit: float) -> str | None:
        """As `refute`, and it may put in the functions that the hypotheses define."""
        ...

    async def is_safe(self, state: State, operation: int, limit: float) -> bool:
        """Whether an operation of its `parts` is proved to be exact."""
        ...

    async def inexact_at(self, state: State, operation: int, limit: float) -> str | None: ...
