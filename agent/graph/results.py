"""The three ways in which work on a goal ends."""

from collections.abc import Iterable
from dataclasses import dataclass

from agent.provers.helper import Helper


@dataclass(frozen=True)
class Closed:
    """Each step of a proof ran. Only the final check can make more of that."""

    proof: str
    by: frozenset[str] = frozenset()
    """The tools and remedies that made it."""
    uses: frozenset[str] = frozenset()
    """The ids of the targets that it rests on."""
    depth: int = 0
    """Of the deepest agent in it."""
    reused: int = 0
    """How many of its goals were closed from the graph."""
    pieces: frozenset[tuple[str, str]] = frozenset()
    """The key and proof of each goal in it that the graph holds."""
    helpers: tuple[Helper, ...] = ()
    """The declarations that it needs above its theorem, each below those that it uses."""

    def including(self, parts: Iterable["Closed"]) -> "Closed":
        every = [self, *parts]
        return Closed(
            self.proof,
            by=frozenset().union(*(part.by for part in every)),
            uses=frozenset().union(*(part.uses for part in every)),
            depth=max(part.depth for part in every),
            reused=sum(part.reused for part in every),
            pieces=frozenset().union(*(part.pieces for part in every)),
            helpers=(*dict.fromkeys(helper for part in every for helper in part.helpers),),
        )


@dataclass(frozen=True)
class Refuted:
    counterexample: str


@dataclass(frozen=True)
class GaveUp:
    reason: str
    """What was tried, in words that a person or a model can use."""


Result = Closed | Refuted | GaveUp
