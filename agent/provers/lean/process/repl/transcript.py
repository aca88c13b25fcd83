"""The requests that bring any worker to any site of a file, with each target above it holed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from agent.provers.lean.process.repl.worker import Worker
from agent.provers.lean.process.replies import Reply, Report
from agent.provers.lean.process.stepper import IMPORT_SECONDS


@dataclass(frozen=True)
class Entry:
    request: Mapping[str, object]
    sites: tuple[str, ...] = ()
    """The ids of the states that its holes capture."""


@dataclass
class Transcript:
    file: int
    limit: float
    """For one command."""
    entries: list[Entry] = field(default_factory=list)
    needed: dict[str, int] = field(default_factory=dict)
    """How many entries lead to each site."""
    farthest: int = 0
    """How many lead to the last site so far."""
    replayed: bool = False
    """A second process has gone through it."""

    def add(self, worker: Worker, entry: Entry, report: Report | None = None) -> None:
        """Records what this worker has just done."""
        self.entries.append(entry)
        self.needed |= dict.fromkeys(entry.sites, len(self.entries))
        if entry.sites:
            self.farthest = len(self.entries)
        self._advance(worker, entry, report)
        worker.progress[self.file] = len(self.entries)

    def replay(self, worker: Worker, count: int, checkpoint: Callable[[bool], None]) -> None:
        for done in range(worker.progress.get(self.file, 0), count):
            checkpoint(False)
            self.replayed = True
            entry = self.entries[done]
            request = {**entry.request, "file": self.file, "report": False}
            if done:
                self._advance(worker, entry, worker.ask(Report, self.limit, request))
            else:
                worker.ask(Reply, IMPORT_SECONDS, request)
            worker.progress[self.file] = done + 1

    def _advance(self, worker: Worker, entry: Entry, report: Report | None) -> None:
        if report and entry.sites:
            handles = (hole.handle for hole in report.holes)
            worker.sites.setdefault(self.file, {}).update(zip(entry.sites, handles, strict=False))
