"""A draft as a tree of steps, in a form that every prover shares.

A block proves one goal, step by step. A step may state further goals (`have`, a bullet, a case),
and has a slot for each, which holds a block again. A hole is a block that stops early.

A proof that stands alone is text with its first line at column 0 and its other lines indented
relative to that. In this form proofs are stored, offered by automation and put into holes.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

MAX_NESTING = 40
MAX_STEPS = 5000


@dataclass(frozen=True)
class Step:
    parts: tuple[str, ...]
    """Its own text, as written, around its slots: one part more than there are slots."""
    slots: tuple["Block", ...] = ()
    lead: str = ""
    """The layout and comments before it."""
    refused: str | None = None
    """Why the fence keeps this step from the prover. Running it fails, with this message."""

    @property
    def text(self) -> str:
        """For messages and hints."""
        return "…".join(self.parts)

    @property
    def first_line(self) -> str:
        return self.text.strip().partition("\n")[0]


@dataclass(frozen=True)
class Rest:
    """What takes the place of a block's remaining steps."""

    lead: str = ""
    proof: str | None = None
    """A proof that stands alone, or None while this is a hole."""


@dataclass(frozen=True)
class Block:
    steps: tuple[Step, ...] = ()
    rest: Rest | None = None
    """A block that the draft itself ends with a hole has `Rest(lead, None)` here."""
    style: str = ""
    """The back end's note on how a proof is written at this place, such as in a term."""

    def cut(self, index: int, proof: str | None) -> "Block":
        """The first `index` steps, and then `proof` where the next one stood."""
        follower = self.steps[index] if index < len(self.steps) else self.rest
        rest = Rest(follower.lead if follower else "", proof)
        return replace(self, steps=self.steps[:index], rest=rest)

    def walk(self) -> Iterator[Step]:
        for step in self.steps:
            yield step
            for slot in step.slots:
                yield from slot.walk()
