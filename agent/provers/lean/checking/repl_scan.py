"""Has the REPL check a file command by command. One that fails is run again with holes."""

import re
import time
from bisect import bisect_left
from collections.abc import Callable, Mapping
from typing import TypeVar

from agent.errors import Unavailable
from agent.provers.interface import digest
from agent.provers.lean.checking.locating import Located, Patch
from agent.provers.lean.checking.scan import Scan, has_own_hole
from agent.provers.lean.process.errors import Died, Hung, Rejected
from agent.provers.lean.process.repl.transcript import Entry as Request
from agent.provers.lean.process.repl.transcript import Transcript
from agent.provers.lean.process.repl.worker import Worker
from agent.provers.lean.process.replies import Begun, Ended, Report, Span
from agent.provers.lean.process.stepper import IMPORT_SECONDS
from agent.provers.lean.setup.project import Context
from agent.provers.patience import Patience
from agent.provers.text import column, line_before
from agent.source import Source

T = TypeVar("T")

_NEXT_TOKEN = re.compile(r"\S")


class Inconclusive(Exception):
    """A final check with `async_replay` has to be made again, with a verdict for each command."""


class ReplScan(Scan):
    def __init__(
        self,
        source: Source,
        context: Context,
        transcript: Transcript,
        patience: Patience,
        *,
        final: bool,
        hurried: bool,
        async_replay: bool,
    ) -> None:
        super().__init__(source, context, patience, final=final, hurried=hurried)
        self.transcript = transcript
        self.async_replay = async_replay
        """The kernel replays while Lean elaborates, and gives one verdict for the whole file."""
        self._reached = 0
        """The end of the last command."""

    def run(self, worker: Worker, checkpoint: Callable[[bool], None]) -> None:
        self._worker, self._checkpoint = worker, checkpoint
        opened = time.monotonic()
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
        self._spent = time.monotonic() - opened
        self._conclude(imported.axioms, ended)

    def _end(self, seconds_so_far: float) -> Ended:
        request = {"op": "end", "file": self.transcript.file}
        if not self.async_replay:
            return self._repeating(lambda: self._worker.ask(Ended, self.transcript.limit, request))
        try:
            # The kernel may not have replayed anything yet.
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
            "behind": self.async_replay,
            "file": self.transcript.file,
        }
        try:
            begun = self._repeating(lambda: self._worker.ask(Begun, IMPORT_SECONDS, request))
        except Rejected as error:
            self._worker.reset()
            raise self._bad_imports(str(error)) from error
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

    def _command(self, offset: int | None, *, patient: bool = False) -> tuple[bool, int | None]:
        """Gives whether the file has ended, and where it goes on after a syntax error."""
        step = {"op": "next", "offset": offset, "elaborate": True}
        skip = {**step, "elaborate": False}
        index = bisect_left(self._starts, self._reached)
        limit = self._limit if patient else self._limit_for(index)
        first = (limit and self._report(step, None, limit)) or self._report(skip, None)
        if first is None:
            raise Died("it ends each time that it reads a command")
        if self._starts[index : index + 1] == [first.span[0]]:
            self._note_time(index, limit, first)
        elif first.timed_out and limit < self._limit:
            return self._again(offset)
        strays = [p for p in first.problems if p.syntactic and p.offset < first.span[0]]
        for stray in strays[:1]:
            self._fault(stray.offset, stray.message)
        problems = tuple(p for p in first.problems if p not in strays)
        first = first.model_copy(update={"problems": problems})
        if first.last:
            for problem in problems:
                self._fault(problem.offset, problem.message)
            return True, None

        first = self._apart_from_what_follows(first, skip)
        problems = first.problems
        syntactic = any(problem.syntactic for problem in problems)
        self.written += () if syntactic else first.written
        holed = not self.final and has_own_hole(first.constants)
        if not (first.timed_out or problems or holed):
            self._reached = first.span[1]
            self._record_checked(first.span, first.written, first.constants)
            self.transcript.add(self._worker, Request(step))
            return False, None

        span = self._extent(first.span) if syntactic else first.span
        found = self._locate(first, span, lambda patch: self._attempt(patch, skip))
        if not isinstance(found, Located) and index in self._slow:
            self._slow.remove(index)
            return self._again(offset)
        self._reached = span[1]
        if isinstance(found, Located):
            patch = found.patch
            states = [digest(str(self.transcript.file), str(cut.outer)) for cut in patch.cuts]
            self.transcript.add(self._worker, Request(skip))
            self.transcript.add(self._worker, Request(_redo(patch), tuple(states)), found.report)
            self._record_holed(first, span, found, found.report.constants, states)
        else:
            self._record_broken(first, span, found, self._recovered(first, span, skip).constants)
        if not syntactic:
            return False, None
        following = _NEXT_TOKEN.search(self._code, span[1])
        return False, following.start() if following else len(self._code)

    def _again(self, offset: int | None) -> tuple[bool, int | None]:
        """What was stopped early is no proof that a search could replace."""
        self._worker.progress.pop(self.transcript.file, None)
        return self._command(offset, patient=True)

    def _apart_from_what_follows(self, first: Report, skip: Mapping[str, object]) -> Report:
        """The REPL blames a command for text after it that is no command, if that is indented.

        At the command's own margin it is a misspelt keyword, and a fault of its own.
        """
        errors = [problem.offset for problem in first.problems if problem.syntactic]
        if first.timed_out or not errors or min(errors) < first.span[1]:
            return first
        before = line_before(self._code, min(errors))
        if before.strip() or len(before) > column(self._code, first.span[0]):
            return first
        # To drop the error would not do: it keeps the kernel's refusal out of the report.
        alone = self._attempt(Patch(self.source.text, first.span, ()), skip)
        if alone.timed_out or any(problem.syntactic for problem in alone.problems):
            return first
        return alone.model_copy(update={"span": first.span})

    def _extent(self, parsed: Span) -> Span:
        """All of a command with a syntax error, by layout: the parser has stopped at the error."""
        start = parsed[0]
        return start, next((c.span[1] for c in self.commands if c.span[1] > start), start)

    def _report(
        self, request: Mapping[str, object], skip: Mapping[str, object] | None, limit: float = 0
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
                report = self._worker.ask(Report, limit or self._limit, {**request, **extra})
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

    def _recovered(self, first: Report, span: Span, skip: Mapping[str, object]) -> Report:
        """No holes mend it, so later commands see what Lean's own recovery makes of it."""
        patch = Patch(self.source.text, (span[0], span[0]) if first.timed_out else span, ())
        report = self._attempt(patch, skip)
        if report.timed_out:
            patch = Patch(self.source.text, (span[0], span[0]), ())
            report = self._attempt(patch, skip)
        self.transcript.add(self._worker, Request(skip))
        self.transcript.add(self._worker, Request(_redo(patch)))
        return report


def _redo(patch: Patch) -> dict[str, object]:
    return {"op": "redo", "text": patch.text, "holes": patch.holes}
