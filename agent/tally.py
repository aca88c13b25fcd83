"""Tries, wins and seconds by method, which show where a search's time goes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class MethodCount:
    tries: int = 0
    """The recipes that were run."""
    wins: int = 0
    """The goals that it closed, also in drafts that came to nothing."""
    seconds: float = 0
    """Of the prover, with its questions and with minimising, and without waiting for a turn."""

    def __add__(self, other: "MethodCount") -> "MethodCount":
        seconds = round(self.seconds + other.seconds, 3)
        return MethodCount(self.tries + other.tries, self.wins + other.wins, seconds)


class Tally:
    def __init__(self) -> None:
        self._counts: dict[str, MethodCount] = {}

    def add(self, method: str, count: MethodCount) -> None:
        self._counts[method] = self._counts.get(method, MethodCount()) + count

    @property
    def counts(self) -> dict[str, MethodCount]:
        """The costliest first."""
        return dict(sorted(self._counts.items(), key=lambda item: -item[1].seconds))


def summed(counts: Iterable[Mapping[str, MethodCount]]) -> dict[str, MethodCount]:
    tally = Tally()
    for by_method in counts:
        for method, count in by_method.items():
            tally.add(method, count)
    return tally.counts
