"""Has the REPL check a file command by command. One that fails is run again with holes."""

import re
import time
from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

from agent.errors import Unavailable
from agent.provers.interface import digest
from agent.provers.lean.checking.inheritance import Checked, inheritance
from agent.provers.lean.checking.locating import Located, Patch
from agent.provers.lean.checking.scan import Scan, has_own_hole
from agent.provers.lean.process.errors import Died, Hung, Rejected
from agent.provers.lean.process.repl.transcript import Transcript
from agent.provers.lean.process.repl.worker import Entry, Worker
from agent.provers.lean.process.replies import Begun, Ended, Report, Span
from agent.provers.lean.setup.project import Context
from agent.provers.lean.syntax.keywords import ONLY_COMMANDS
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
        file: int,
        patience: Patience,
        *,
        final: bool,
        hurried: bool,
        async_replay: bool,
    ) -> None:
        super().__init__(source, context, patience, final=final, hurried=hurried)
        self.async_replay = async_replay
        """The kernel replays while Lean elaborates, and gives one verdict for the whole file."""
        opening = {
            "op": "begin",
            "text": source.text,
            "path": str(source.path.absolute()),
            "setup": context.setup,
            "replay": final,
            "asyncReplay": async_replay,
        }
        self.transcript = Transcript(file, self._limit, opening)
        self._reached = 0
        """The end of the last command."""

    def head_start(self, worker: Worker) -> tuple[int]:
        return (len(inheritance(worker, self.transcript.opening)),)

    def run(self, worker: Worker, checkpoint: Callable[[bool], None]) -> None:
        self._worker, self._checkpoint = worker, checkpoint
        try:
            imported = self._begin()
            offset: int | None = None
            while True:
                last, offset = self._command(offset)
                if last:
                    break
            ended = self._end()
        except (Died, Rejected) as error:
            raise Unavailable(
                f"Lean cannot check {self.source.path}: {error}. Does plain `lean` check it, and"
                " is there memory to spare?"
            ) from error
        self._conclude(imported.axioms, ended)

    def _end(self) -> Ended:
        transcript, worker = self.transcript, self._worker
        request = {"op": "end", "file": transcript.file, "after": len(transcript.entries)}
        if not self.async_replay:
            return self._repeating(lambda: worker.ask(Ended, self._limit, request))
        try:
            # The kernel may not have replayed anything yet.
            ended = worker.ask(Ended, self._limit + self._spent, request)
        except Died as error:
            raise Inconclusive from error
        # A process that took over from a lost one may have made other constants.
        if not ended.accepted_all or worker.files[transcript.file].replayed:
            raise Inconclusive
        return ended

    def _begin(self) -> Begun:
        """Takes over what the worker has checked of an earlier version."""
        started, worker = time.monotonic(), self._worker
        for entry in inheritance(worker, self.transcript.opening):
            self.transcript.inherit(entry)
            if isinstance(entry.outcome, Checked):
                self._record(entry.outcome)
        try:
            try:
                begun = self.transcript.begin(worker)
            except Died:
                begun = self.transcript.begin(worker)
        except Rejected as error:
            worker.reset()
            raise self._bad_imports(str(error)) from error
        self._spent += time.monotonic() - started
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
        started = time.monotonic()
        step = {"op": "next", "offset": offset, "elaborate": True}
        skip = {**step, "elaborate": False}
        index = bisect_left(self._starts, self._reached)
        limit = self._limit if patient else self._limit_for(index)
        first = (limit and self._report(step, None, limit)) or self._report(skip, None)
        if first is None:
            raise Died("it ends each time that it reads a command")
        if is_foreseen := self._starts[index : index + 1] == [first.span[0]]:
            self._note_time(index, limit, first)
        elif first.timed_out and limit < self._limit:
            return self._command(offset, patient=True)
        lasting = not (first.timed_out or any(problem.syntactic for problem in first.problems))
        strays = [p for p in first.problems if p.syntactic and p.offset < first.span[0]]
        for stray in strays[:1]:
            self._fault(stray.offset, stray.message)
        problems = tuple(p for p in first.problems if p not in strays)
        first = first.model_copy(update={"problems": problems})
        if first.last:
            for problem in problems:
                self._fault(problem.offset, problem.message)
            return True, None

        checked = self._settled(*self._apart_from_what_follows(first, skip), skip)
        if index in self._slow and not isinstance(checked.found, Located):
            # What was stopped early is no proof that a search could replace.
            self._slow.remove(index)
            return self._command(offset, patient=True)
        is_command = is_foreseen and (lasting or first.written)
        checked = replace(
            checked,
            seconds=time.monotonic() - started,
            lasting=lasting,
            decided=not self.async_replay,
            keyword_end=self._keyword_end(index) if is_command else None,
        )
        self._keep(checked, step, skip)
        self._record(checked)
        if not any(problem.syntactic for problem in checked.first.problems):
            return False, None
        following = _NEXT_TOKEN.search(self._code, checked.span[1])
        return False, following.start() if following else len(self._code)

    def _settled(self, first: Report, alone: Patch | None, skip: Mapping[str, object]) -> Checked:
        """Leaves the worker after the command, with holes in it if it needs them."""
        holed = not self.final and has_own_hole(first.constants)
        if not (first.timed_out or first.problems or holed):
            return Checked(first, first.span, patch=alone)
        syntactic = any(problem.syntactic for problem in first.problems)
        span = self._extent(first.span) if syntactic else first.span
        found = self._locate(first, span, lambda patch: self._attempt(patch, skip))
        if not isinstance(found, Located):
            return Checked(first, span, found, *self._recovered(first, span, skip))
        states = [digest(str(self.transcript.file), str(cut.outer)) for cut in found.patch.cuts]
        return Checked(first, span, found, found.patch, found.report, (*states,))

    def _keep(
        self, checked: Checked, step: Mapping[str, object], skip: Mapping[str, object]
    ) -> None:
        if checked.patch:
            self.transcript.add(self._worker, Entry(skip))
        request = _redo(checked.patch) if checked.patch else step
        self.transcript.add(self._worker, Entry(request, checked.states, checked), checked.report)

    def _record(self, checked: Checked) -> None:
        first, span, found = checked.first, checked.span, checked.found
        self._reached, self._spent = span[1], self._spent + checked.seconds
        self.written += () if any(p.syntactic for p in first.problems) else first.written
        constants = (checked.report or first).constants
        if found is None:
            self._record_checked(span, first.written, constants)
        elif isinstance(found, Located):
            self._record_holed(first, span, found, constants, checked.states)
        else:
            self._record_broken(first, span, found, constants)

    def _keyword_end(self, index: int) -> int | None:
        command = self.commands[index]
        if command.keyword not in ONLY_COMMANDS:
            return None
        found = re.compile(rf"(?<![\w.]){command.keyword}\s").search(self._code, *command.span)
        return found.end() - 1 if found else None

    def _apart_from_what_follows(
        self, first: Report, skip: Mapping[str, object]
    ) -> tuple[Report, Patch | None]:
        """The REPL blames a command for text after it that is no command, if that is indented.

        At the command's own margin it is a misspelt keyword, and a fault of its own. The command
        is then run alone, as the patch.
        """
        errors = [problem.offset for problem in first.problems if problem.syntactic]
        if first.timed_out or not errors or min(errors) < first.span[1]:
            return first, None
        before = line_before(self._code, min(errors))
        if before.strip() or len(before) > column(self._code, first.span[0]):
            return first, None
        # To drop the error would not do: it keeps the kernel's refusal out of the report.
        alone = self._attempt(patch := Patch(self.source.text, first.span, ()), skip)
        if alone.timed_out or any(problem.syntactic for problem in alone.problems):
            return first, None
        return alone.model_copy(update={"span": first.span}), patch

    def _extent(self, parsed: Span) -> Span:
        """All of a command with a syntax error, by layout: the parser has stopped at the error."""
        start = parsed[0]
        return start, next((c.span[1] for c in self.commands if c.span[1] > start), start)

    def _report(
        self, request: Mapping[str, object], skip: Mapping[str, object] | None, limit: float = 0
    ) -> Report | None:
        """None if the command hangs, or ends the process twice. `skip` steps onto that command."""
        count = len(self.transcript.entries)
        extra = {"file": self.transcript.file, "report": True, "after": count}
        for _ in range(2):
            lost = self.transcript.file not in self._worker.files
            self.transcript.replay(self._worker, count, self._checkpoint)
            self._checkpoint(True)
            try:
                if lost and skip:
                    self._worker.ask(Report, self.transcript.limit, {**skip, **extra})
                asked = {**request, **extra, "after": count + bool(skip)}
                report = self._worker.ask(Report, limit or self._limit, asked)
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
        self._worker.files[self.transcript.file].sites.update(guesses)
        return patch.restored(report)

    def _recovered(
        self, first: Report, span: Span, skip: Mapping[str, object]
    ) -> tuple[Patch, Report]:
        """No holes mend it, so later commands see what Lean's own recovery makes of it."""
        patch = Patch(self.source.text, (span[0], span[0]) if first.timed_out else span, ())
        report = self._attempt(patch, skip)
        if report.timed_out:
            patch = Patch(self.source.text, (span[0], span[0]), ())
            report = self._attempt(patch, skip)
        return patch, report


def _redo(patch: Patch) -> dict[str, object]:
    return {"op": "redo", "text": patch.text, "holes": patch.holes}
