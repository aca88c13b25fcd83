"""Which targets the user asked for, and whether each name and line that they gave selects one."""

import difflib
from collections.abc import Sequence
from pathlib import Path

from agent.errors import BadInput
from agent.provers.interface import Declaration, Document, Target
from agent.settings import Settings
from agent.solving.files import Job
from agent.solving.provers import Provers
from agent.source import Source

_NEAREST = 3


def answers_to(declaration: Target | Declaration, name: str) -> bool:
    return f".{declaration.name}".endswith(f".{name}")


class Selection:
    def __init__(self, settings: Settings) -> None:
        self._names, self._lines = settings.theorems, settings.lines
        self._missing_names, self._missing_lines = [*self._names], [*self._lines]
        self._declared: set[str] = set()
        self._targets: list[tuple[Path, Target]] = []

    def targets(self, document: Document) -> list[Target]:
        if not self._names and not self._lines:
            return list(document.targets)
        return [
            target
            for target in document.targets
            if any(answers_to(target, name) for name in self._names)
            or any(_distance(target, line) == 0 for line in self._lines)
        ]

    def look_in(self, document: Document) -> None:
        declared: list[Target | Declaration] = [*document.targets]
        declared += document.examination.declarations
        self._declared |= {declaration.name for declaration in declared}
        self._targets += [(document.source.path, target) for target in document.targets]
        self._missing_names = [
            name for name in self._missing_names if not any(answers_to(d, name) for d in declared)
        ]
        self._missing_lines = [
            line
            for line in self._missing_lines
            if all(_distance(t, line) for t in document.targets)
        ]

    def excuse(self, job: Job) -> None:
        """What is missing may well be in this file, which cannot be opened. The run says why."""
        names, lines = self._likely_in(job.source)
        self._missing_names = [n for n in self._missing_names if not (job.error or n in names)]
        self._missing_lines = [n for n in self._missing_lines if not (job.error or n in lines)]

    def require(self) -> None:
        for name in self._missing_names:
            close = difflib.get_close_matches(name, self._declared, 1)
            advice = f"Did you mean '{close[0]}'?" if close else "--dry-run lists the targets."
            raise BadInput(f"There is no theorem '{name}'. {advice}")
        for line in self._missing_lines:
            nearest = sorted(self._targets, key=lambda found: _distance(found[1], line))[:_NEAREST]
            places = ", ".join(f"{target.name} at {path}:{target.line}" for path, target in nearest)
            advice = f"The nearest: {places}." if places else "No proof is missing or fails."
            raise BadInput(f"There is no target at line {line}. {advice}")

    def require_in(self, document: Document) -> None:
        self.look_in(document)
        self.require()

    async def require_among(self, jobs: Sequence[Job], provers: Provers) -> None:
        """Before any file is written. It opens files until each name and line is found."""
        for job in sorted(jobs, key=lambda job: not any(self._likely_in(job.source))):
            if not (missing := [*self._missing_names, *(f"line {n}" for n in self._missing_lines)]):
                return
            provers.announce(f"Looking for {', '.join(missing)} in {job.source.path}")
            try:
                source = job.readable()
                async with (await provers.for_file(source.path)).open(source, self._names) as file:
                    self.look_in(file)
            except BadInput:
                self.excuse(job)
        self.require()

    def _likely_in(self, source: Source) -> tuple[list[str], list[int]]:
        names = [name for name in self._missing_names if name.rpartition(".")[2] in source.text]
        last = source.line_at(len(source.text))
        return names, [line for line in self._missing_lines if 1 <= line <= last]


def _distance(target: Target, line: int) -> int:
    return max(0, target.line - line, line - target.last_line)
