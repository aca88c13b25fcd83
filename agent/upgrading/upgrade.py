"""Takes one project through its files in import order, in a working copy."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import anyio

from agent.errors import BadInput, Unavailable
from agent.provers.interface import digest
from agent.provers.upgrader import Complaint, Upgrader, moved
from agent.provers.working_copy import WorkingCopy
from agent.record.result import TheoremResult
from agent.record.upgrade_result import EditResult, PlaceResult
from agent.settings import Settings
from agent.solving.files import Job, read_files
from agent.source import Source
from agent.upgrading.checkpoints import Checkpoint, Checkpoints
from agent.upgrading.proofs import ProofSearch
from agent.upgrading.revision import Revision, compatible
from agent.upgrading.trials import Trials

_NO_TERMS = {"deadline", "jobs", "in_place", "output", "partial", "summary", "runs_dir"}
"""The settings on which it does not depend what can be mended."""


@dataclass
class File:
    saved: Source
    """The user's own, as the run has found it."""
    name: Path
    """As it is shown."""
    state: Checkpoint
    reached: bool = False
    fault: str | None = None
    """Why it could not be checked."""
    is_usable: bool = False
    """Importing files can see it, or its stand-in."""
    imports: Sequence[Checkpoint] = ()
    """Of the project's files that it imports, directly or not."""

    def output(self, settings: Settings) -> str:
        return (self.state.partial if settings.partial else None) or self.state.mended


@dataclass
class Upgrade:
    upgrader: Upgrader
    search: ProofSearch
    copy: WorkingCopy
    checkpoints: Checkpoints
    files: dict[Path, File]
    """Those of all projects of the run, by their paths in the working copy, in import order."""
    searches: bool = True
    """False leaves the proofs that no suggestion mends, for a run that only lists them."""
    builds: bool = False
    build_errors: str | None = None
    """Of the last build, where no file has an error that would explain them."""
    _was_sound: bool = False
    """It built as the user had it."""
    _lessons: Counter[str] = field(default_factory=Counter)

    async def make(self) -> None:
        """A stop ends it at once, except in a search, which first checks what it has found."""
        stop, log = self.search.stop, self.search.run.log
        with stop.watching(anyio.CancelScope()) as starting, starting:
            jobs = await self._start()
        if starting.cancelled_caught:
            return
        for number, job in enumerate(jobs, 1):
            if stop.cause:
                break
            file = self.files[job.source.path]
            if not self.builds:
                log.info("file_started", file=str(file.name), number=number, of=len(jobs))
            try:
                await self._visit(file, job)
            except BadInput as error:
                file.reached, file.fault = True, self.copy.in_users_words(str(error))
                log.warning("file_ended", file=str(file.name), error=file.fault)
            if self._was_sound and file.state.places:
                self._take_back(jobs)
                return
        await self._finish(jobs)

    async def _start(self) -> list[Job]:
        configured = await self.upgrader.configuration()
        for path, changes in configured.items():
            state = self._take(path).state
            if state.mended == state.original:
                revision = Revision.of(Source.read(path)).with_changes(compatible(changes))
                state.mended, state.edits = revision.source.saved, [*revision.edits]
            self._take(path).reached = True
            self._save(path, state.mended)
            self.checkpoints.keep(self._take(path).saved.path, state)
        paths = [*await self.upgrader.files()]
        plain = self._settings.model_copy(update={"output": None, "in_place": False})
        for path in paths:
            self._take(path).reached = False
        jobs = read_files(paths, plain) if paths else []
        for job in jobs:
            self.files[job.source.path] = self.files.pop(job.source.path)
            self._save(job.source.path, self.files[job.source.path].state.mended)
        if not any(configured.values()):
            self._announce("Building the project as it is")
            self.builds = await self.upgrader.build() is None
            states = [self.files[job.source.path].state for job in jobs]
            self._was_sound = self.builds and all(s.mended == s.original for s in states)
        return jobs

    def _take(self, path: Path) -> File:
        if path not in self.files:
            original = self.copy.original(path)
            if path.resolve() != path:
                self.copy.take(original)
            name = original.relative_to(Path.cwd()) if Path.cwd() in original.parents else original
            saved = Source(original, Source.read(path).saved)
            self.files[path] = File(saved, name, self.checkpoints.of(saved))
        return self.files[path]

    async def _visit(self, file: File, job: Job) -> None:
        imports = [other for path, other in self.files.items() if path in job.imports]
        if blocked := [other.name for other in imports if not other.is_usable]:
            raise BadInput(f"It was not checked, since its import {blocked[0]} does not load.")
        file.imports = [other.state for other in imports]
        texts = (other.state.stand_in or other.state.mended for other in imports)
        terms = digest(self._settings.model_dump_json(exclude=_NO_TERMS), *texts)
        if file.state.terms != terms:
            await self._mend(file, job.source.path)
            if file.reached and self.searches and not self.search.stop.cause:
                file.state.terms = terms
            if file.state.places or file.state.edits:
                self.checkpoints.keep(file.saved.path, file.state)
        else:
            file.reached = True
        state = file.state
        file.is_usable = bool(state.stand_in) or not state.is_broken
        self._save(job.source.path, state.stand_in or state.mended)

    async def _mend(self, file: File, path: Path) -> None:
        state, stop = file.state, self.search.stop
        original = Source(path, state.original)
        revision = Revision(original, original, (*state.edits,))
        revision = revision.with_text(Source(path, state.mended))
        trials = None
        with stop.watching(anyio.CancelScope()) as trying, trying:
            said = await self.upgrader.complaints(revision.source)
            trials = Trials(self.upgrader, revision, said, self._lessons)
            if said or not self.builds:
                await trials.make()
        if not trials:
            if made := compatible(self.upgrader.made_so_far(revision.source)):
                revision = revision.with_changes(made)
                state.mended, state.edits = revision.source.saved, [*revision.edits]
            return
        state.partial = state.stand_in = None
        state.places = [place for place in state.places if place.mended]
        state.theorems = [theorem for theorem in state.theorems if theorem.proof]
        self._note(file, trials)
        holed = trials.revision.source
        errors = [c for c in trials.complaints if c.breaks and c.in_proof]
        if errors and self.searches and not (stop.cause or self._was_sound):
            holed = await self._search(file, trials, errors)
        if state.is_broken:
            with stop.watching(anyio.CancelScope()) as holing, holing:
                stand_in = await self.upgrader.stand_in(holed)
                state.stand_in = stand_in.saved if stand_in else None

    async def _search(self, file: File, trials: Trials, errors: Sequence[Complaint]) -> Source:
        """Gives the text with a hole for each proof that stays open."""
        state, source = file.state, trials.revision.source
        self._save(source.path, source.saved)
        known: list[EditResult] = [e for other in self.files.values() for e in other.state.edits]
        try:
            solved, answered = await self.search.mend(
                str(file.name), source, errors, known, file.imports
            )
        except (BadInput, Unavailable) as error:
            # The search's prover may fail on a file that the build takes. The others go on.
            self._announce(f"{file.name}: {self.copy.in_users_words(str(error))}")
            return source
        state.theorems += [
            self._as_authored(theorem, file, trials.revision) for theorem in solved.theorems
        ]
        trials.revision = trials.revision.with_text(solved.output)
        edits = trials.revision.history[-1]
        trials.complaints = [
            replace(c, offset=moved((c.offset, c.offset), edits)[1], place=moved(c.place, edits))
            for c in trials.complaints
            if c not in answered
        ]
        # An error outside the proofs may have come from one of them.
        if edits and any(c.breaks and not c.in_proof for c in trials.complaints):
            trials.complaints = await self.upgrader.complaints(solved.output)
        if solved.partial != solved.output:
            state.partial = solved.partial.saved
        self._note(file, trials)
        return solved.holed

    def _as_authored(self, theorem: TheoremResult, file: File, revision: Revision) -> TheoremResult:
        line = revision.original_line(revision.source.offset_at(theorem.line, 0))
        return theorem.model_copy(update={"file": str(file.name), "line": line})

    def _note(self, file: File, trials: Trials) -> None:
        state, revision, source = file.state, trials.revision, trials.revision.source
        trials.note_errors()
        left: dict[int, Complaint] = {}
        for complaint in sorted(trials.complaints, key=lambda complaint: complaint.in_proof):
            if complaint.breaks:
                left.setdefault(trials.line_of(complaint.place), complaint)
        places = {place.start: place for place in state.places}
        for start, first in (trials.broken | left).items():
            places[start] = PlaceResult(
                start=start,
                line=source.line_at(first.offset) if start in left else start,
                cause=first.cause,
                message=self.copy.in_users_words(first.message),
                in_proof=first.in_proof,
                mended=start not in left,
                candidates=[*first.candidates, *trials.rivals.get(start, ())],
            )
        state.places = [places[start] for start in sorted(places)]
        state.mended, state.edits, file.reached = source.saved, [*revision.edits], True

    async def _finish(self, jobs: Sequence[Job]) -> None:
        files = [self.files[job.source.path] for job in jobs]
        if any(file.fault or file.state.is_broken or not file.reached for file in files):
            self.builds = False
        elif not self.builds or any(f.state.mended != f.saved.saved for f in files):
            await self.build()
        if self._was_sound and not self.builds and not self.search.stop.cause:
            self._take_back(jobs)

    def _take_back(self, jobs: Sequence[Job]) -> None:
        """A project that builds is not broken for the sake of a warning."""
        self._announce("The deprecated names stay, since their successors break the build")
        for path in (job.source.path for job in jobs):
            file = self.files[path]
            file.state = Checkpoint(original=file.state.original, mended=file.state.original)
            file.fault, file.reached = None, True
            self.checkpoints.keep(file.saved.path, file.state)
            self._save(path, file.state.mended)
        self.builds, self.build_errors = True, None

    async def build(self) -> None:
        self._announce("Building the project with the changes")
        self.builds = False
        with self.search.stop.watching(anyio.CancelScope()) as building, building:
            self.build_errors = await self.upgrader.build()
            self.builds = self.build_errors is None

    def _save(self, path: Path, text: str) -> None:
        if path.read_bytes() != text.encode():
            Source(path, text).write(path)

    def _announce(self, line: str) -> None:
        self.search.run.log.info("notice", message=line)

    @property
    def _settings(self) -> Settings:
        return self.search.run.settings
