"""Audits files, folders and problem sets on warm provers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import anyio

from agent.errors import AgentError, BadInput
from agent.evaluation.audit.checks import findings
from agent.evaluation.audit.result import AuditResult, TheoremAudit, Unread
from agent.evaluation.problems import Problem, read_problems
from agent.failure import plain_errors
from agent.provers import suffixes
from agent.provers.interface import Crashed
from agent.provers.statements import Statements
from agent.settings import Settings
from agent.solving.files import read_files
from agent.solving.provers import Provers
from agent.source import Source


@dataclass
class Subject:
    """A file, or a row of a problem set, and what its audit has found."""

    source: Source
    file: str
    name: str | None = None
    line: int | None = None
    """A row's name and line stand for those of its theorem, which is the last in `source`."""
    imports: Sequence[str] = ()
    theorems: list[TheoremAudit] = field(default_factory=list)
    errors: list[Unread] = field(default_factory=list)
    failure: AgentError | None = None
    finished: bool = False

    def complain(self, message: str, name: str | None = None, line: int | None = None) -> None:
        self.errors.append(
            Unread(name=self.name or name, file=self.file, line=self.line or line, message=message)
        )


def read_subjects(
    paths: Sequence[Path], settings: Settings, prover: str | None, split: str | None
) -> list[Subject]:
    """All that can be refused before any prover starts."""
    subjects: list[Subject] = []
    for path in dict.fromkeys(paths):
        if path.is_dir() or path.suffix in suffixes():
            if split or prover:
                raise BadInput(f"--split and --prover choose rows, and {path} is no problem set.")
            sources = (job.readable() for job in read_files([path], settings))
            subjects += [Subject(source, str(source.path)) for source in sources]
        else:
            problems = [p for p in read_problems(path, prover) if split in (None, p.split)]
            if not problems:
                raise BadInput(f"{path} has no problem in the split '{split}'.")
            subjects += [_row(problem, path) for problem in problems]
    return subjects


def _row(problem: Problem, path: Path) -> Subject:
    line = int(problem.origin.rpartition(":")[2])
    imports = problem.imports
    return Subject(problem.source(), str(path), problem.name, line, imports)


async def audit(
    subjects: Sequence[Subject], provers: Provers, jobs: int, limit: float
) -> AuditResult:
    """One that cannot be opened is listed among the errors, unless none can."""
    # Rows with the same imports need no new start of their prover, nor often do those with fewer.
    queue = enumerate(sorted(subjects, key=lambda s: (-len(s.imports), [*s.imports])), 1)

    async def work(queue: Iterator[tuple[int, Subject]]) -> None:
        for number, subject in queue:
            prover = await provers.for_file(subject.source.path)
            try:
                with plain_errors():
                    async with prover.statements(subject.source) as file:
                        await _audit(subject, file, limit)
            except AgentError as error:
                subject.failure = error
                subject.complain(str(error))
            subject.finished = True
            kinds = {f.kind: None for theorem in subject.theorems for f in theorem.findings}
            said = ", ".join([*kinds, *["error"] * bool(subject.errors)]) or "no finding"
            provers.announce(f"[{number}/{len(subjects)}] {subject.name or subject.file}: {said}")

    async with anyio.create_task_group() as group:
        for _ in range(jobs):
            group.start_soon(work, queue)
    failures = [subject.failure for subject in subjects if subject.failure]
    if failures and len(failures) == len(subjects):
        raise failures[0]
    return result_so_far(subjects, limit)


def result_so_far(subjects: Sequence[Subject], limit: float) -> AuditResult:
    return AuditResult(
        seconds_each=limit,
        unfinished=sum(not subject.finished for subject in subjects),
        theorems=[theorem for subject in subjects for theorem in subject.theorems],
        errors=[error for subject in subjects for error in subject.errors],
    )


async def _audit(subject: Subject, file: Statements, limit: float) -> None:
    for line, message in file.faults:
        subject.complain(f"a command is broken: {message}", line=line)
    if subject.name and not file.theorems:
        subject.complain("the prover finds no theorem in it")
    for theorem in file.theorems[-1:] if subject.name else file.theorems:
        complain = partial(subject.complain, name=theorem.name, line=theorem.line)
        try:
            found = await findings(file, theorem, limit, complain)
        except Crashed as crash:
            complain(str(crash))
            continue
        name, line = subject.name or theorem.name, subject.line or theorem.line
        subject.theorems.append(
            TheoremAudit(name=name, file=subject.file, line=line, findings=found)
        )
