"""Scans a file with no REPL. Plain `lean` compiles it, and its server finds where holes must go.

What a declaration means and rests on is read from the compiled file alone. Messages and the layout
only say which commands to look at, and can add errors but take none away.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import anyio

from agent.errors import Unavailable
from agent.provers.interface import digest
from agent.provers.lean.checking.copying import Treatment, as_in_the_file, hole_text, holes, treated
from agent.provers.lean.checking.inspection import Inspection, inspect, second_opinion
from agent.provers.lean.checking.inspector import Inspector
from agent.provers.lean.checking.layout import Command
from agent.provers.lean.checking.locating import Located, Patch, Unlocated
from agent.provers.lean.checking.plain import Message, PlainLean
from agent.provers.lean.checking.probing import Prober, Stuck, failing
from agent.provers.lean.checking.rewriting import Rewritten
from agent.provers.lean.checking.scan import Scan, has_own_hole
from agent.provers.lean.process.replies import Constant, Report
from agent.provers.lean.process.server.holed import Hole, HoledFile
from agent.provers.lean.process.server.pool import ServerWorker
from agent.provers.lean.process.stepper import IMPORT_SECONDS
from agent.provers.lean.syntax.fence import may_run_code
from agent.provers.lean.syntax.keywords import ALSO_TACTICS
from agent.provers.patience import Patience
from agent.source import Edit, Source

_PART = re.compile(r"(.+)\._(default|impl|unsafe_rec)")
"""A field's default value, or a function's code. Nothing refers to it, and it may have a hole."""
_FEW_COMMANDS = 20
"""To ask the server about each of these costs less than a run of `lean` that ends in an error."""


@dataclass(frozen=True)
class _Finding:
    first: Report
    found: Located | Unlocated


class PlainScan(Scan):
    def __init__(
        self,
        source: Source,
        plain: PlainLean,
        worker: ServerWorker,
        inspector: Inspector,
        patience: Patience,
        *,
        final: bool,
        hurried: bool,
    ) -> None:
        super().__init__(source, plain.context, patience, final=final, hurried=hurried)
        self._plain = plain
        self._worker = worker
        self._inspector = inspector
        self._treatments: dict[int, Treatment] = {}
        self._findings: dict[int, _Finding] = {}
        self._visited: set[int] = set()
        self._with_holes: set[int] = set()

    async def run(self) -> None:
        # A command that is cut in the wrong place would seem to fail.
        certain = all(command.is_known for command in self.commands)
        loops = not all(map(self._limit_for, range(len(self.commands))))
        if loops or (certain and not self.final and len(self.commands) <= _FEW_COMMANDS):
            with suppress(Stuck):
                await self._visit_each(range(len(self.commands)))
        compiled, inspection, constants = await self._compiled()
        groups = _by_command(constants, self._starts)
        for index, command in enumerate(self.commands):
            self._record(command, self._findings.get(index), groups.get(index, []), inspection)
        self.ledger.add(strays := groups.get(None, []), None)
        if refusal := _refusal(strays, inspection):
            self._fault(0, refusal)
        # Only a file that could get past the kernel is worth a third pass. That one stops at the
        # first refusal, and in older releases at any compiled evaluation.
        settings = " ".join([*self.context.arguments, self.source.text])
        suspect = self.final and (may_run_code(self.source.text) or "debug." in settings)
        if suspect and not (inspection.refusals or inspection.evaluates):
            complaint = await second_opinion(
                self._plain, compiled, IMPORT_SECONDS + self.whole_limit
            )
            for entry in [*self.ledger.entries.values()] if complaint else ():
                self.ledger.blame(entry, entry.declaration.error or complaint)
        self._conclude(inspection.axioms, inspection.ended)

    def holed_file(self) -> HoledFile:
        """For the steps of a search."""
        text, found = self.source.text, {}
        holed = self._rewritten(len(self.commands), to_compile=False)
        for unproved in self.unproved:
            entry = unproved.entry
            command = self.commands[self._index(entry.span[0])].span
            for (cut, state), edit in zip(
                unproved.cuts, holes(text, [cut for cut, _ in unproved.cuts]), strict=True
            ):
                end = holed.placed[edit][1]
                named = entry.declaration.name != "example"
                found[state] = Hole(
                    start=end - len(hole_text(text, cut)),
                    end=end,
                    term=cut.kind not in ("block", "tactic"),
                    block=cut.kind != "tactic",
                    command=(holed.moved(command[0]), holed.moved(command[1])),
                    constant=entry.constant,
                    name=entry.declaration.name if named else None,
                )
        constants = [
            c.model_copy(update={"span": c.span and (*map(holed.moved, c.span),)})
            for c in self.ledger.constants
        ]
        return HoledFile(self.context, holed.text, found, constants)

    def _rewritten(self, count: int, *, to_compile: bool) -> Rewritten:
        """The text before the command of this number, with what is settled so far."""
        text, edits = self.source.text, list[Edit]()
        for index, command in enumerate(self.commands[:count]):
            treatment = self._treatments.get(index, Treatment())
            if treatment.cuts:
                # `warningAsError` makes an error of a hole.
                treatment = replace(treatment, silenced=to_compile)
            edits += treated(text, command, treatment, index if to_compile else None)
        return Rewritten(text, edits, (0, self._starts[count]) if self._starts[count:] else None)

    async def _compiled(self) -> tuple[Path, Inspection, list[Constant]]:
        """Treats commands until Lean accepts the copy. Each round treats one further, or raises."""
        while True:
            copy = self._rewritten(len(self.commands), to_compile=True)
            version = Source(self.source.path, copy.text)
            version = self.source if copy.text == self.source.text else version
            started = anyio.current_time()
            unvisited = self._hurried and len(self._visited) < len(self.commands)
            limit = self._patience.first + 3 * self._spent if unvisited else self.whole_limit
            run = await self._plain.run(version, limit)
            if run.failure:
                await self._visit_all(run.failure)
                continue
            self._spent = max(self._spent, anyio.current_time() - started)
            if not run.compiled:
                await self._mend([replace(m, offset=copy.origin(m.offset)) for m in run.messages])
                continue
            limit = IMPORT_SECONDS + self.whole_limit
            inspection = await inspect(self._inspector, self._plain, version, run.compiled, limit)
            constants = [
                c.model_copy(update={"span": c.span and (*map(copy.origin, c.span),)})
                for c in map(as_in_the_file, inspection.constants)
            ]
            groups = _by_command(constants, self._starts).items()
            holed = {i for i, group in groups if i is not None and has_own_hole(group)}
            # Where holes are all that is wrong, the constants as they were written will do.
            before = {*self._findings}
            await self._visit(self._note_holes(holed))
            visited = (self._findings[i] for i in self._findings.keys() - before)
            if not any(v.first.problems or v.first.timed_out for v in visited):
                return run.compiled, inspection, constants

    def _note_holes(self, indices: set[int]) -> set[int]:
        """Gives those of these commands that have to be looked at for it, again if need be."""
        new = set() if self.final else indices - self._with_holes - self._findings.keys()
        self._with_holes |= new
        self._visited -= new
        return new

    async def _mend(self, messages: Sequence[Message]) -> None:
        errors = [message for message in messages if message.is_error]
        if not self.commands or (self.context.header and errors[0].offset < self._body):
            raise self._bad_imports(errors[0].text)
        suspects = {self._index(m.offset) for m in messages if m.of_a_hole and not self.final}
        for message in errors:
            if not (message.of_a_hole or message.of_a_linter):
                index = self._index(message.offset)
                suspects.add(index)
                # Lean names a token after a command that is cut short, which may have taken an
                # `open` or a `set_option` for the start of a term.
                while message.problem.syntactic and index:
                    suspects.add(index := index - 1)
                    if self.commands[index].keyword not in ALSO_TACTICS:
                        break
        before = self._treatments.copy()
        await self._visit(suspects)
        changed = [i for i, treatment in self._treatments.items() if treatment != before.get(i)]
        # The other errors come from a linter or from our edits. One below a change may now be gone.
        for message in errors:
            index = self._index(message.offset)
            harmless = message.of_a_hole or message.of_a_linter
            if index in changed or (changed and index > min(changed) and not harmless):
                continue
            if index not in before:
                self._treatments[index] = Treatment(silenced=True)
            elif before[index].removed:
                raise Unavailable(f"Lean cannot check {self.source.path}: {message.text}")
            elif not changed:
                self._remove(index, message)

    def _remove(self, index: int, message: Message) -> None:
        self._treatments[index] = Treatment(removed=True)
        first = failing(self.commands[index], [message])
        self._findings[index] = _Finding(first, Unlocated(message.text, message.offset, data=False))

    async def _visit_all(self, failure: str) -> None:
        """Lean has not said where it hangs or ends, so each command is run under its own limit."""
        if len(self._visited) == len(self.commands):
            raise Unavailable(
                f"Lean cannot check {self.source.path}: {failure}. Does it check the file when you"
                " run it, and is there memory to spare?"
            )
        try:
            await self._visit_each(range(len(self.commands)))
        except Stuck:
            raise Unavailable(f"Lean cannot check {self.source.path}: {failure}.") from None

    async def _visit(self, indices: Iterable[int]) -> None:
        try:
            await self._visit_each(indices)
        except Stuck:
            await self._visit_all("its server does not get through the file")

    async def _visit_each(self, indices: Iterable[int]) -> None:
        passed = 0.0
        for index in sorted({*indices} - self._visited):
            started = anyio.current_time()
            above = self._rewritten(index, to_compile=False).text
            prober = Prober(
                self._worker,
                self.context,
                self._limit,
                self.source.text,
                self.commands[index],
                above,
            )
            first = await prober.as_written(limit := self._limit_for(index))
            self._note_time(index, limit, first)
            passed += 0 if prober.has_hung else anyio.current_time() - started
            self._spent = max(self._spent, passed)
            await self._settle(index, prober, first)
            self._visited.add(index)

    async def _settle(self, index: int, prober: Prober, first: Report) -> None:
        holed = index in self._with_holes or (prober.has_hole and not self.final)
        if not (first.problems or first.timed_out or holed):
            return

        def attempt(patch: Patch) -> Report:
            return anyio.from_thread.run(prober.with_holes, patch.cuts)

        found = await anyio.to_thread.run_sync(self._locate, first, first.span, attempt)
        if isinstance(found, Unlocated) and index in self._slow:
            self._slow.remove(index)
            await self._settle(index, prober, await prober.as_written(self._limit))
            return
        self._findings[index] = _Finding(first, found)
        if isinstance(found, Located):
            self._treatments[index] = Treatment(found.patch.cuts)
        else:
            hopeless = first.timed_out or any(problem.syntactic for problem in first.problems)
            self._treatments[index] = Treatment(silenced=True, removed=hopeless)

    def _record(
        self,
        command: Command,
        finding: _Finding | None,
        constants: Sequence[Constant],
        inspection: Inspection,
    ) -> None:
        if not (finding and any(problem.syntactic for problem in finding.first.problems)):
            self.written += command.written
        if finding is None:
            refusal = _refusal(constants, inspection)
            entries = self._record_checked(command.span, command.written, constants)
            for entry in entries if refusal else ():
                self.ledger.blame(entry, refusal)
            if refusal and not entries:
                self._fault(command.span[0], refusal)
        elif isinstance(found := finding.found, Located):
            file = digest(str(self.source.path), self.source.text)
            states = [digest(file, str(cut.outer)) for cut in found.patch.cuts]
            self._record_holed(finding.first, command.span, found, constants, states)
        else:
            self._record_broken(finding.first, command.span, found, constants)


def _refusal(constants: Iterable[Constant], inspection: Inspection) -> str | None:
    said = (inspection.refusals[c.name] for c in constants if c.name in inspection.refusals)
    return next((f"the kernel refuses it: {words}" for words in said), None)


def _by_command(
    constants: Sequence[Constant], starts: Sequence[int]
) -> dict[int | None, list[Constant]]:
    """One with no place goes with the first command that needs it, or else under None."""
    unplaced = {c.name: c for c in constants if not c.span}
    parts: dict[str, list[str]] = {}
    for c in unplaced.values():
        if (part := _PART.fullmatch(c.name)) and (part[2] == "default" or c.has_sorry):
            parts.setdefault(part[1], []).append(c.name)
    groups: dict[int | None, list[Constant]] = {}
    for span, constant in sorted(((c.span, c) for c in constants if c.span), key=lambda p: p[0]):
        group = groups.setdefault(max(0, bisect_right(starts, span[0]) - 1), [])
        waiting = [constant]
        while waiting:
            group.append(user := waiting.pop())
            needed = dict.fromkeys((*user.uses, *user.shape.refers, *parts.get(user.name, ())))
            waiting += [unplaced.pop(name) for name in needed if name in unplaced]
    groups[None] = [*unplaced.values()]
    return {index: sorted(group, key=lambda c: c.name) for index, group in groups.items()}
