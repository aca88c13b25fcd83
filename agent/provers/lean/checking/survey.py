"""Checks a file command by command. Each troubled one is run again with holes, and stays so."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from agent.errors import BadInput, Unavailable
from agent.provers.interface import Examination, Fault, digest
from agent.provers.lean.checking.ledger import Entry, Ledger
from agent.provers.lean.checking.locating import Located, Patch, Unlocated, extent, locate
from agent.provers.lean.process.errors import Died, Hung, Rejected
from agent.provers.lean.process.repl.transcript import IMPORT_SECONDS, Transcript
from agent.provers.lean.process.repl.transcript import Entry as Request
from agent.provers.lean.process.repl.worker import Worker
from agent.provers.lean.process.replies import Begun, Ended, Region, Report, Span, Written
from agent.provers.lean.setup.project import Context
from agent.provers.lean.syntax.lexer import masked
from agent.source import Source

T = TypeVar("T")

_NEXT_TOKEN = re.compile(r"\S")
_THEOREMS = ("theorem", "lemma", "example")
TIMED_OUT = "it does not check within --check-timeout"
_PRELUDE = "`prelude`, which lets a file define what the kernel takes on trust"


class Inconclusive(Exception):
    """A final check that ran `behind` has to be made again, with a verdict for each command."""


@dataclass(frozen=True)
class Trouble:
    """A declaration that needs a proof."""

    entry: Entry
    written: Written | None
    cuts: tuple[tuple[Region, str], ...] = ()
    """Each with the id of its state."""
    error: str | None = None


@dataclass
class Survey:
    source: Source
    context: Context
    transcript: Transcript
    final: bool
    """The final check replays each constant through the kernel, and needs no states."""
    behind: bool = False
    """That replay runs beside the elaborator, and can then only confirm the file as a whole."""
    troubles: list[Trouble] = field(default_factory=list)
    written: list[Written] = field(default_factory=list)
    """The declarations that parse."""
    examination: Examination = field(default_factory=lambda: Examination(()))

    def __post_init__(self) -> None:
        self.ledger = Ledger(self.source)
        self._code = masked(self.source.text)
        self._faults: list[Fault] = []
        self._broken: set[str] = set()

    def run(self, worker: Worker, checkpoint: Callable[[bool], None]) -> None:
        self._worker, self._checkpoint = worker, checkpoint
        try:
            imported = self._begin()
            started = time.monotonic()
            offset: int | None = None
            while True:
                last, offset = self._command(offset)
                if last:
                    break
            ended = self._end(time.monotonic() - started)
        except (Died, Rejected) as error:
            raise Unavailable(
                f"Lean cannot check {self.source.path}: {error}. Does plain `lean` check it, and"
                " is there memory to spare?"
            ) from error
        oracles = [f"the compiled replacement of {name}" for name in sorted(ended.replaced)]
        declarations = self.ledger.declarations(oracles, ended.equations)
        if "prelude" in masked(self.context.header).split():
            oracles.append(_PRELUDE)
            declarations = tuple(replace(d, axioms=(*d.axioms, _PRELUDE)) for d in declarations)
        self.examination = Examination(
            declarations,
            tuple(self._faults),
            frozenset({*imported.axioms, *self.ledger.axioms, *oracles}),
            self.context.modules,
        )

    def _end(self, seconds_so_far: float) -> Ended:
        request = {"op": "end", "file": self.transcript.file}
        if not self.behind:
            return self._repeating(lambda: self._worker.ask(Ended, self.transcript.limit, request))
        try:
            # The second pass may have all of the first still before it.
            ended = self._worker.ask(Ended, self.transcript.limit + seconds_so_far, request)
        except Died as error:
            raise Inconclusive from error
        # A process that took over from a lost one may have made other constants.
        if not ended.accepted_all or self.transcript.replayed:
            raise Inconclusive
        return ended

    def _begin(self) -> Begun:
        request = {
            "op": "begin",
            "text": self.source.text,
            "path": str(self.source.path.absolute()),
            "setup": self.context.setup,
            "replay": self.final,
            "behind": self.behind,
            "file": self.transcript.file,
        }
        try:
            begun = self._repeating(lambda: self._worker.ask(Begun, IMPORT_SECONDS, request))
        except Rejected as error:
            self._worker.reset()
            root = self.context.imports.root
            remedy = (
                f"Correct the import, or add its package and run `lake update` in {root}."
                if root
                else "Correct the import, or move the file into a Lake project that provides it"
                " (`lake new NAME math` makes one with Mathlib)."
            )
            reason = str(error).partition("\n")[0]
            raise BadInput(f"The imports of {self.source.path} fail: {reason}. {remedy}") from error
        self.transcript.add(self._worker, Request(request))
        return begun

    def _repeating(self, ask: Callable[[], T]) -> T:
        """Once more on a new process, if this one has died."""
        try:
            self.transcript.replay(self._worker, len(self.transcript.entries), self._checkpoint)
            return ask()
        except Died:
            self.transcript.replay(self._worker, len(self.transcript.entries), self._checkpoint)
            return ask()

    def _command(self, offset: int | None) -> tuple[bool, int | None]:
        """Gives whether the file has ended, and where it goes on after a syntax error."""
        step = {"op": "next", "offset": offset, "elaborate": True}
        skip = {**step, "elaborate": False}
        first = self._report(step, None) or self._report(skip, None)
        if first is None:
            raise Died("it ends each time that it reads a command")
        strays = [p for p in first.problems if p.syntactic and p.offset < first.span[0]]
        self._faults += [Fault(self.source.line_at(p.offset), p.message) for p in strays[:1]]
        problems = tuple(p for p in first.problems if p not in strays)
        first = first.model_copy(update={"problems": problems})
        if first.last:
            self._faults += [Fault(self.source.line_at(p.offset), p.message) for p in problems]
            return True, None

        if not any(problem.syntactic for problem in problems):
            self.written += first.written
        error = TIMED_OUT if first.timed_out else problems[0].message if problems else None
        holed = not self.final and any(constant.has_sorry for constant in first.constants)
        if not (error or holed):
            self.ledger.add(first.constants, None)
            self.transcript.add(self._worker, Request(step))
            return False, None

        syntactic = any(problem.syntactic for problem in problems)
        span = extent(self._code, first) if syntactic else first.span
        found = locate(self.source.text, span, first, lambda patch: self._attempt(patch, skip))
        if isinstance(found, Located) and any(hole.goals for hole in found.report.holes):
            self._holed(found, error, skip)
        else:
            if isinstance(found, Located) or not (error or self._has_hole(first)):
                found = Unlocated(error or "", problems[0].offset if problems else span[0], False)
            self._as_written(first, span, found, error, skip)
        if not syntactic:
            return False, None
        following = _NEXT_TOKEN.search(self._code, span[1])
        return False, following.start() if following else len(self._code)

    def _unseen(self, span: Span) -> str:
        """Lean's first complaint seldom names a tab, or a character that the reader cannot see."""
        for offset in range(*span):
            if not (found := self._code[offset]).isprintable() and found != "\n":
                name = "a tab" if found == "\t" else f"the invisible character U+{ord(found):04X}"
                return f" (line {self.source.line_at(offset)} has {name}, which Lean rejects)"
        return ""

    @staticmethod
    def _has_hole(report: Report) -> bool:
        return any(region.kind in ("term", "tactic") for region in report.regions)

    def _report(
        self, request: Mapping[str, object], skip: Mapping[str, object] | None
    ) -> Report | None:
        """None if the command hangs, or ends the process twice. `skip` steps onto that command."""
        extra = {"file": self.transcript.file, "report": True}
        for _ in range(2):
            lost = self.transcript.file not in self._worker.progress
            self.transcript.replay(self._worker, len(self.transcript.entries), self._checkpoint)
            self._checkpoint(True)
            try:
                if lost and skip:
                    self._worker.ask(Report, self.transcript.limit, {**skip, **extra})
                report = self._worker.ask(Report, self.transcript.limit, {**request, **extra})
            except Hung:
                return None
            except Died:
                continue
            self._checkpoint(False)
            return report
        return None

    def _attempt(self, patch: Patch, skip: Mapping[str, object]) -> Report:
        report = self._report(_redo(patch), skip)
        if report is None:
            return Report(
                span=(0, 0), last=False, problems=(), written=(), regions=(), constants=(),
                timed_out=True,
            )  # fmt: skip
        # So that the handles of a guess that is not kept go when the file does.
        guesses = {f"guess {hole.handle}": hole.handle for hole in report.holes}
        self._worker.sites.setdefault(self.transcript.file, {}).update(guesses)
        return patch.restored(report)

    def _holed(self, found: Located, error: str | None, skip: Mapping[str, object]) -> None:
        patch, report = found.patch, found.report
        states = [digest(str(self.transcript.file), str(cut.outer)) for cut in patch.cuts]
        self.transcript.add(self._worker, Request(skip))
        self.transcript.add(self._worker, Request(_redo(patch), tuple(states)), report)
        entries = self.ledger.add(report.constants, None)
        if error and not entries:
            self._faults.append(Fault(self.source.line_at(patch.cuts[0].outer[0]), error))
        reached = [
            (cut, state)
            for cut, state, hole in zip(patch.cuts, states, report.holes, strict=True)
            if hole.goals
        ]
        for entry in entries:
            cuts = tuple(item for item in reached if _holder(entries, item[0].outer[0]) is entry)
            if not cuts:
                continue
            self.ledger.blame(entry, error)
            beneath = self.ledger.reached([entry.constant or ""])
            blockers = [e.declaration for e in beneath if e.declaration.id in self._broken]
            blocked = (
                f"its statement needs {blockers[0].name} (line {blockers[0].line}), which is broken"
                if blockers
                else None
            )
            written = _written_at(report, entry.span)
            self.troubles.append(Trouble(entry, written, () if blocked else cuts, blocked))

    def _as_written(
        self,
        first: Report,
        span: Span,
        why: Unlocated,
        error: str | None,
        skip: Mapping[str, object],
    ) -> None:
        """No holes mend it, so later commands see what Lean's own recovery makes of it."""
        patch = Patch(self.source.text, (span[0], span[0]) if first.timed_out else span, ())
        report = self._attempt(patch, skip)
        if report.timed_out:
            patch = Patch(self.source.text, (span[0], span[0]), ())
            report = self._attempt(patch, skip)
        self.transcript.add(self._worker, Request(skip))
        self.transcript.add(self._worker, Request(_redo(patch)))
        if error:
            why = replace(why, message=why.message + self._unseen(span))
        message = why.message if error else None
        entries = self.ledger.add(report.constants, message)
        for written in first.written if message else ():
            if not any(_written_at(first, entry.span) == written for entry in entries):
                whole = (written.span[0], span[1]) if len(first.written) == 1 else written.span
                statement = self.source.text[written.start : (written.value or whole[::-1])[0]]
                name = written.name or written.keyword
                entries.append(self.ledger.add_broken(name, whole, statement, why.message))
        targets = 0
        for entry in entries:
            place = _written_at(first, entry.span)
            theorem = place is not None and place.keyword in _THEOREMS
            if (message and theorem) or (
                why.data and entry.declaration.id in entry.declaration.holes
            ):
                self.troubles.append(Trouble(entry, place, error=why.message))
                targets += 1
        if message:
            self._broken |= {entry.declaration.id for entry in entries}
            if not targets:
                self._faults.append(Fault(self.source.line_at(why.offset), message))


def _redo(patch: Patch) -> dict[str, object]:
    return {"op": "redo", "text": patch.text, "holes": patch.holes}


def _holder(entries: list[Entry], offset: int) -> Entry:
    before = [entry for entry in entries if entry.span[0] <= offset]
    return max(before, key=lambda entry: entry.span[0]) if before else entries[0]


def _written_at(report: Report, span: Span) -> Written | None:
    return next((w for w in reversed(report.written) if w.span[0] <= span[0]), None)
