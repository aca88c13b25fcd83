"""How far down a file has to be checked, if only some of its theorems are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.source import Source

FEW_LINES = 100
"""So much text is checked in passing. To leave it out, or to start on it early, saves little."""


@dataclass(frozen=True)
class Place:
    """A command, with its proof."""

    start: int
    end: int
    names: tuple[str, ...]
    is_theorem: bool
    """Nothing below it can tell one of its proofs from another."""


@dataclass(frozen=True)
class Asked:
    names: Sequence[str] = ()
    lines: Sequence[int] = ()

    def last_among(self, source: Source, places: Sequence[Place]) -> int | None:
        """The last that is asked for. None if the text below it has to be checked too."""
        last = max(self.theorems_among(source, places), default=None)
        is_far = last is not None and source.text.count("\n", places[last].end) > FEW_LINES
        return last if is_far else None

    def theorems_among(self, source: Source, places: Sequence[Place]) -> set[int]:
        """Those that are asked for, unless one is missing or is no plain theorem."""
        chosen = [
            [n for n, p in enumerate(places) if any(_answers(own, name) for own in p.names)]
            for name in self.names
        ]
        spans = [(source.line_at(place.start), source.line_at(place.end)) for place in places]
        chosen += [[n for n, (a, b) in enumerate(spans) if a <= line <= b] for line in self.lines]
        numbers = {number for some in chosen for number in some}
        return numbers if all(chosen) and all(places[n].is_theorem for n in numbers) else set()


def _answers(own: str, name: str) -> bool:
    """By the last part alone, since the rest is only a guess before the prover has run."""
    return own.rpartition(".")[2] == name.rpartition(".")[2]
