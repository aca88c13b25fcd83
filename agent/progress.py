"""How far one search has come. This is what it delivers when its clock stops it."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from agent.graph.results import Closed
from agent.provers.interface import State
from agent.provers.outline import Block


@dataclass(frozen=True)
class Snapshot:
    """A semi-proof, with the proof of each hole that has one by now."""

    text: str
    holes: tuple[State, ...]
    """Those that are still open."""
    steps: int


Shorten = Callable[[], Awaitable[Closed | None]]
Semi = Callable[[Mapping[State, Closed]], Snapshot]
"""A semi-proof, as the function that fills its holes with some proofs."""


class Progress:
    def __init__(self) -> None:
        self._semis: defaultdict[State, list[Semi]] = defaultdict(list)
        self._proofs: dict[State, Closed] = {}
        self._reserves: dict[State, Closed] = {}
        self._shorten: dict[State, Shorten] = {}
        self.corrected: dict[tuple[State, Block], Block] = {}
        """Each draft, with the corrections that have been made to it so far."""
        self.uncorrectable: set[tuple[State, bool]] = set()
        """The failures for which none was found, and whether earlier steps were looked at."""

    def add_semi_proof(self, start: State, semi: Semi) -> None:
        self._semis[start].append(semi)

    def add_proof(self, hole: State, proof: Closed) -> Closed:
        """Gives the first proof of that hole, which all the drafts around it share."""
        return self._proofs.setdefault(hole, proof)

    def add_reserve(self, start: State, proof: Closed, shorten: Shorten | None = None) -> None:
        """A whole proof, to deliver if the search for a better one is stopped."""
        if shorten:
            self._shorten[start] = shorten
        elif self._reserves.get(start) is not proof:
            self._shorten.pop(start, None)
        self._reserves[start] = proof

    async def final_reserve(self, start: State) -> Closed | None:
        """One whose minimising was cut short first gets a moment to finish that."""
        if shorten := self._shorten.get(start):
            self._reserves[start] = await shorten() or self._reserves[start]
            self._shorten.pop(start, None)
        return self.reserve(start)

    def snapshots(self, start: State) -> list[Snapshot]:
        return [semi(self._proofs) for semi in self._semis[start]]

    def proof(self, hole: State) -> Closed | None:
        return self._proofs.get(hole)

    @property
    def holes_closed(self) -> int:
        return len(self._proofs)

    def reserve(self, start: State) -> Closed | None:
        return self._reserves.get(start)
