"""The requests that bring any worker to any site of a file, with each target above it holed."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from agent.provers.lean.process.repl.worker import Entry, Opened, Worker
from agent.provers.lean.process.replies import Begun, Report
from agent.provers.lean.process.stepper import IMPORT_SECONDS


@dataclass
class Transcript:
    """Versions of a file share the entries for what they have in common, as the same objects."""

    file: int
    limit: float
    """For one command."""
    opening: Mapping[str, object]
    """The request that begins the file."""
    entries: list[Entry] = field(default_factory=list)
    needed: dict[str, int] = field(default_factory=dict)
    """How many entries lead to each site."""
    farthest: int = 0
    """How many lead to the last site so far."""

    def inherit(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.needed |= dict.fromkeys(entry.sites, len(self.entries))
        if entry.sites:
            self.farthest = len(self.entries)

    def add(self, worker: Worker, entry: Entry, report: Report | None = None) -> None:
        """Records what this worker has just done."""
        self.inherit(entry)
        if opened := worker.files.get(self.file):
            opened.advance(entry, report)

    def held_by(self, worker: Worker) -> int:
        """How many of its entries the worker has run, for this file or another version."""
        return self._nearest(worker)[0]

    def begin(self, worker: Worker) -> Begun:
        """The worker goes on from the version that has most in common with this one."""
        count, other = self._nearest(worker)
        request = {**self.opening, "file": self.file, "from": [other, count] if count else None}
        begun = worker.ask(Begun, IMPORT_SECONDS, request)
        opened = worker.files[other].start(count) if count else Opened({})
        opened.opening, worker.files[self.file] = self.opening, opened
        return begun

    def replay(self, worker: Worker, count: int, checkpoint: Callable[[bool], None]) -> None:
        if self.file not in worker.files:
            checkpoint(False)
            self.begin(worker)
        opened = worker.files[self.file]
        for done in range(len(opened.entries), count):
            checkpoint(False)
            entry, opened.replayed = self.entries[done], True
            request = {**entry.request, "file": self.file, "after": done, "report": False}
            opened.advance(entry, worker.ask(Report, self.limit, request))

    def _nearest(self, worker: Worker) -> tuple[int, int]:
        def shared(theirs: list[Entry]) -> int:
            both = range(min(len(theirs), len(self.entries)))
            return bisect_left(both, True, key=lambda n: theirs[n] is not self.entries[n])

        held = [(shared(opened.entries), file) for file, opened in [*worker.files.items()]]
        return max(held, default=(0, 0))
