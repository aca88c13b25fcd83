"""Takes a run through its files: each is opened, solved and delivered, and again where needed.

A file is visited again for each turn that a deadline gives it, and when its imports have changed.
Each visit starts from the text that the user saved, so lines and diffs are always about that.
"""

import math
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial

import anyio

from agent.errors import BadInput, Unavailable
from agent.provers import back_end_for
from agent.provers.extent import Asked
from agent.provers.interface import Document, Prover
from agent.provers.text import common_length
from agent.record.folder import RunFolder
from agent.record.result import FaultResult, FileResult, Status, TheoremResult
from agent.solving.case import Case
from agent.solving.delivery import Delivery
from agent.solving.document import Solver
from agent.solving.extent import NeedsTheRest, first_target_line, opened_as_needed, preparing
from agent.solving.files import Job
from agent.solving.first_try import abridged, opened_abridged
from agent.solving.memory import Memory
from agent.solving.provers import Provers
from agent.solving.selection import Selection
from agent.solving.stamps import Stamps
from agent.solving.stop import Stop
from agent.solving.turns import Turn, turns
from agent.source import Source
from agent.supervisor import Found
from agent.task import Run

_MOST_CHANGES = 2
"""How often a file is solved again because its imports keep changing."""


@dataclass
class File:
    job: Job
    number: int
    delivery: Delivery
    result: FileResult
    theorems: list[TheoremResult] = field(default_factory=list)
    cases: dict[str, Case] = field(default_factory=dict)
    tried: dict[str, Case] = field(default_factory=dict)
    """Those that a first try has proved in vain. They stand in if a stop allows no new search."""
    refuted: frozenset[str] = frozenset()
    unavailable: Unavailable | None = None
    """How its prover failed in its last visit. Another file's may still work."""
    stamps: Stamps = field(default_factory=Stamps)
    """Of its imports, as its last visit began."""
    below: str = ""
    """What a visit has left out, and has then found that it needs."""
    holed: Source | None = None
    """Its output, with a hole for each proof that is open."""

    @classmethod
    def of(cls, job: Job, number: int, folder: RunFolder) -> "File":
        name = str(job.source.path)
        result = FileResult(file=name, output=name, reached=False)
        return cls(job, number, Delivery(job.source, folder, number), result)

    @property
    def waiting(self) -> int:
        """How many of its targets could use more time."""
        return sum(case.wants_time for case in self.cases.values())

    @property
    def imports_changed(self) -> bool:
        return bool(self.stamps.changed())


@dataclass(frozen=True)
class Visits:
    files: Sequence[File]
    run: Run
    provers: Provers
    drafts: Sequence[str]
    stop: Stop
    memory: Memory | None = None

    async def make(self) -> None:
        first, *later = all_turns = turns(self.stop.due)
        if len(self.files) == 1:
            await self._visit(self.files[0], all_turns, is_first=True)
        else:
            for file in self.files:
                # A file that is not open yet counts as one target.
                await self._visit(file, [replace(first, elsewhere=len(self._after(file)))])
            for turn in later:
                for file in self.files:
                    if self._is_outdated(file) or (file.waiting and not self.stop.cause):
                        elsewhere = sum(other.waiting for other in self._after(file))
                        await self._visit(file, [replace(turn, elsewhere=elsewhere)])
        for _ in range(_MOST_CHANGES):
            for file in filter(self._is_outdated, self.files):
                await self._visit(file, all_turns[-1:])
        for file in self.files:
            if file.imports_changed:
                self._fail(file, "Its imports keep changing. Run this again when they are saved.")

    def _after(self, file: File) -> Sequence[File]:
        return self.files[file.number + 1 :]

    def _imports_of(self, file: File) -> list[File]:
        return [other for other in self.files if other.job.resolved in file.job.imports]

    def _refuted_for(self, file: File) -> frozenset[str]:
        return frozenset().union(*(other.refuted for other in self._imports_of(file)))

    def _is_outdated(self, file: File) -> bool:
        rests_on = {name for theorem in file.theorems for name in theorem.depends_on}
        return file.imports_changed or bool(rests_on & self._refuted_for(file))

    async def _visit(
        self, file: File, turns: Sequence[Turn], *, is_first: bool = False, widened: bool = False
    ) -> None:
        # A verdict that no longer holds is mended even after a stop.
        must = bool(file.cases) and (widened or self._is_outdated(file))
        name, log = file.result.file, self.run.log
        if self.stop.cause and not must:
            file.stamps = Stamps()
            return
        log.info("file_started", file=name, number=file.number + 1, of=len(self.files))
        opened, file.unavailable = False, None
        try:
            with (
                anyio.CancelScope() as opening,
                nullcontext() if must else self.stop.watching(opening),
            ):
                prover = await self._prepare(file)
                if is_first and await self._first_try(file, prover, turns[0], opening):
                    log.info("file_ended", file=name)
                    return
                async with (
                    self._imports_built(file, prover),
                    self._opened(file, prover) as document,
                ):
                    self.stop.spare(opening)
                    if len(self.files) == 1 and not file.result.reached:
                        Selection(self.run.settings).require_in(document)
                    opened = True
                    await self._solve(file, prover, document, turns)
        except NeedsTheRest:
            await self._visit(file, turns[-1:], widened=True)
        except (BadInput, Unavailable) as error:
            if isinstance(error, Unavailable):
                file.unavailable = error
            elif opened or (len(self.files) == 1 and not file.result.reached):
                raise
            # One bad file must not cost a project's run its other files.
            self._fail(file, str(error))
            log.warning("file_ended", file=name, error=str(error))
        else:
            log.info("file_ended", file=name)

    async def _first_try(
        self, file: File, prover: Prover, turn: Turn, opening: anyio.CancelScope
    ) -> bool:
        """Whether that has solved the file, which has to be the only one."""
        source, settings = file.job.source, self.run.settings
        if not (short := await abridged(prover, source, settings)):
            return False
        solved = None
        # What goes wrong with that text says nothing of the real one.
        with suppress(BadInput, Unavailable):
            async with opened_abridged(prover, short, source, settings) as document:
                if document:
                    self.stop.spare(opening)
                    solver = self._solver(file, prover, document)
                    solved = solver if await solver.solve_abridged(turn) else None
        if solved and not file.imports_changed:
            self._deliver(file, solved)
            return True
        file.tried = {id: case for id, case in file.cases.items() if isinstance(case.ending, Found)}
        file.cases = {}
        self.run.graph.invalidate()
        if not file.tried:
            self.stop.watch(opening)
        return False

    def _imports_built(self, file: File, prover: Prover) -> AbstractAsyncContextManager[None]:
        """One file is checked in the user's own build. Several get what they need."""
        if len(self.files) == 1:
            return nullcontext()
        source = file.job.source
        seen = {other.job.resolved: other.holed for other in self._imports_of(file) if other.holed}
        return back_end_for(source.path).imports_built(
            source, seen, prover, self.run.settings, self.provers.announce
        )

    @asynccontextmanager
    async def _opened(self, file: File, prover: Prover) -> AsyncIterator[Document]:
        source, settings = file.job.source, self.run.settings
        opening = prover.open(source, settings.theorems)
        # A file that another one imports has to be checked as a whole.
        if len(self.files) == 1 and not file.below:
            asked, suffices = Asked(settings.theorems, settings.lines), Selection(settings)
            opening = opened_as_needed(prover, source, asked, suffices.require_in)
        line = first_target_line(source, settings, prover.language.holes[0])
        async with preparing(prover, source, line, settings) as stop_preparing, opening as document:
            await stop_preparing()
            yield document

    async def _prepare(self, file: File) -> Prover:
        source, settings = file.job.readable(), self.run.settings
        back_end, changed = back_end_for(source.path), file.imports_changed
        if changed:
            self.run.graph.invalidate()
            for case in file.cases.values():
                case.forget_failures()
        file.stamps = Stamps()  # for a file whose imports cannot be found
        file.stamps = Stamps.of(back_end.sources_under(source, settings))
        prover = await self.provers.for_file(source.path)
        if any(other.delivery.rewritten for other in self._imports_of(file)):
            await back_end.rebuild_imports(source, file.job.imports, self.provers.announce)
        return prover

    def _solver(self, file: File, prover: Prover, document: Document) -> Solver:
        name, path = file.result.file, file.job.source.path
        run = replace(self.run, store=self.run.store.of_project(back_end_for(path).project(path)))
        refuted, paths = self._refuted_for(file), [other.job.resolved for other in self.files]
        solver = Solver(run, prover, document, self.drafts, self.stop, refuted, paths)
        targets = Selection(run.settings).targets(document)
        if self.memory and run.settings.in_place:
            # An editor may save a proof that is half typed, and a repair would write over it.
            failing = document.examination.failing
            targets = [target for target in targets if target.id not in failing]
        solver.take(targets, file.cases or (file.tried if self.stop.cause else {}))
        file.cases, solver.below = solver.cases, file.below
        solver.whole = file.job.source if document.source != file.job.source else None
        if self.memory:
            self.memory.recall(document, file.stamps, solver.cases.values())
            solver.on_ending = partial(self.memory.note, document, file.stamps)
        run.log.info("file_opened", file=name, targets=len(solver.cases))
        return solver

    async def _solve(
        self, file: File, prover: Prover, document: Document, turns: Sequence[Turn]
    ) -> None:
        solver, faults = self._solver(file, prover, document), []
        try:
            await solver.solve(turns)
        except NeedsTheRest:
            whole = file.job.source.text
            file.below = whole[common_length(whole, document.source.text) :]
            raise
        except (BadInput, Unavailable) as error:
            faults.append(FaultResult(line=1, message=str(error)))
            file.unavailable = error if isinstance(error, Unavailable) else None
        if file.imports_changed:
            self.provers.announce(f"An import of {file.result.file} has changed meanwhile.")
            for case in file.cases.values():
                case.withdraw("an import changed while it was being solved")
        self._deliver(file, solver, faults)

    def _deliver(self, file: File, solver: Solver, faults: Sequence[FaultResult] = ()) -> None:
        name, path, solved = file.result.file, file.job.source.path, solver.solved()
        file.theorems, file.refuted, file.holed = solved.theorems, solved.refuted, solved.holed
        first_diff = not file.result.diff
        file.result = file.delivery.deliver(solved, self.run.settings, self.provers.announce)
        file.result.faults += faults
        if self.memory and file.delivery.rewritten:
            self.memory.saved[path] = file.delivery.rewritten.saved
        imported = any(file.job.resolved in later.job.imports for later in self._after(file))
        if imported and first_diff and file.result.diff and not file.delivery.rewritten:
            self.provers.announce(
                f"Files that import {name} may see its holes. --in-place gives them its proofs."
            )

    def _fail(self, file: File, message: str) -> None:
        """No verdict of an earlier visit stands when the file cannot be checked as it is now."""
        file.result.reached, file.result.faults = True, [FaultResult(line=1, message=message)]
        file.refuted = frozenset()
        for case in file.cases.values():
            case.tried_for = math.inf
        for theorem in file.theorems:
            if theorem.status not in (Status.OPEN, Status.ERROR):
                theorem.status, theorem.message = Status.OPEN, "it could not be checked again"
                theorem.semi_proof, theorem.proof = theorem.proof, None
                theorem.counterexample, theorem.depends_on = None, []
