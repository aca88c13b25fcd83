"""What a scan of a file finds: declarations, targets and faults. Each stepper has its own scan."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agent.errors import BadInput
from agent.provers.interface import Examination, Fault, digest
from agent.provers.lean.checking.causes import (
    Broken,
    bound,
    last_names,
    meant_as_variable,
    undeclared,
)
from agent.provers.lean.checking.layout import commands
from agent.provers.lean.checking.ledger import Entry, Ledger
from agent.provers.lean.checking.locating import TIMED_OUT, Located, Patch, Unlocated, locate
from agent.provers.lean.process.replies import Constant, Ended, Region, Report, Span, Written
from agent.provers.lean.setup.project import Context
from agent.provers.lean.syntax.keywords import SYNTAX, THEOREMS
from agent.provers.lean.syntax.lexer import masked, opaque_spans
from agent.provers.lean.syntax.outliner import HOLES
from agent.provers.patience import SLOW, Patience
from agent.source import Source

_PRELUDE = "`prelude`, which lets a file define what the kernel takes on trust"


@dataclass(frozen=True)
class Unproved:
    """A declaration that needs a proof."""

    entry: Entry
    written: Written | None
    cuts: tuple[tuple[Region, str], ...] = ()
    """Each with the id of its state."""
    error: str | None = None
    unknown: tuple[str, ...] = ()
    doubtful: tuple[str, ...] = ()
    errors: tuple[Fault, ...] = ()
    slow: bool = False
    """These four are as in `Target`."""


class Scan:
    def __init__(
        self, source: Source, context: Context, patience: Patience, *, final: bool, hurried: bool
    ) -> None:
        self.source = source
        self.context = context
        self.final = final
        """The final check replays each constant through the kernel, and needs no states."""
        self.unproved: list[Unproved] = []
        self.written: list[Written] = []
        """The declarations that parse."""
        self.examination = Examination(())
        self.ledger = Ledger(source)
        self._code = masked(source.text)
        self._body = len(self._code) - len(self._code.lstrip()) + len(context.header)
        """Where the header ends."""
        self.commands = commands(source.text, self._body if context.header else 0)
        self._starts = [command.span[0] for command in self.commands]
        self._patience, self._hurried = patience, hurried
        self._limit = patience.whole
        """The time limit for one command. If `hurried`, a theorem gets less at first."""
        self._slow: set[int] = set()
        """The numbers of the commands that have run out of that."""
        self._spent = 0.0
        """The seconds of the longest pass over the file so far."""
        self._faults: list[Fault] = []
        self._broken_ids: set[str] = set()
        self._broken: list[Broken] = []

    @property
    def whole_limit(self) -> float:
        """The time limit for checking the whole file in one run."""
        return self._limit + 3 * self._spent

    @property
    def loops(self) -> bool:
        """Whether some command does not check in time as it is written."""
        errors = [d.error or "" for d in self.examination.declarations]
        errors += [fault.message for fault in self.examination.faults]
        return any(error.startswith((TIMED_OUT, SLOW)) for error in errors)

    def _index(self, offset: int) -> int:
        return max(0, bisect_right(self._starts, offset) - 1)

    @cached_property
    def _keys(self) -> list[str]:
        """Each command's, for `Patience`."""
        text, keys = self.source.text, []
        above = digest(str(self.source.path), self.context.imports.key)
        for command in self.commands:
            start, end = command.span
            keys.append(digest(above, text[start:end]))
            values = (w.value[0] for w in command.written if w.value)
            is_proof = command.keyword in THEOREMS
            above = digest(above, text[start : next(values, end) if is_proof else end])
        return keys

    def _limit_for(self, index: int) -> float:
        """For a command as it is written. It is 0 if that has been waited for in vain."""
        if index >= len(self.commands):
            return self._limit
        key, is_proof = self._keys[index], self.commands[index].keyword in THEOREMS
        limit = self._patience.limit(key, hurried=self._hurried and is_proof)
        return 0 if self._patience.is_futile(key, limit) else limit

    def _note_time(self, index: int, limit: float, first: Report) -> None:
        if index >= len(self.commands):
            return
        key = self._keys[index]
        if limit:
            self._patience.note(key, limit, timed_out=first.timed_out)
        if first.timed_out and self._patience.is_slow(key, limit):
            self._slow.add(index)

    def _conclude(self, imported_axioms: Iterable[str], ended: Ended) -> None:
        oracles = [f"the compiled replacement of {name}" for name in sorted(ended.replaced)]
        declarations = tuple(
            replace(d, undecided=d.error in (TIMED_OUT, SLOW))
            for d in self.ledger.declarations(oracles, ended)
        )
        if "prelude" in masked(self.context.header).split():
            oracles.append(_PRELUDE)
            declarations = tuple(replace(d, axioms=(*d.axioms, _PRELUDE)) for d in declarations)
        axioms = frozenset({*imported_axioms, *self.ledger.axioms, *oracles})
        self.examination = Examination(declarations, (*self._faults,), axioms, self.context.modules)

    def _fault(self, offset: int, message: str) -> None:
        self._faults.append(Fault.at(self.source, offset, message))

    def _bad_imports(self, message: str) -> BadInput:
        root = self.context.imports.root
        remedy = (
            f"Correct the import, or add its package and run `lake update` in {root}."
            if root
            else "Correct the import, or move the file into a Lake project that provides it"
            " (`lake new NAME math` makes one with Mathlib)."
        )
        reason = message.partition("\n")[0]
        return BadInput(f"The imports of {self.source.path} fail: {reason}. {remedy}")

    def _locate(
        self, first: Report, span: Span, attempt: Callable[[Patch], Report]
    ) -> Located | Unlocated:
        """`first` is of the command as it is written, which has an error or a hole."""
        found = locate(self.source.text, span, first, attempt)
        if isinstance(found, Located) and any(hole.goals for hole in found.report.holes):
            return found
        error = _error(first)
        if isinstance(found, Located) or not (error or _has_hole(first)):
            offset = first.problems[0].offset if first.problems else span[0]
            return Unlocated(error or "", offset, data=False)
        return found

    def _record_checked(
        self, span: Span, written: Sequence[Written], constants: Sequence[Constant]
    ) -> list[Entry]:
        """For a command with no error. Lean silently drops one that uses a broken name."""
        entries = self.ledger.add(constants, None)
        names = last_names(self.source.text[slice(*span)]) if self._broken and not entries else ()
        cause = next((b.cause for b in self._broken if not b.names.isdisjoint(names)), None)
        for place in written if cause else ():
            message = f"its statement needs {cause}"
            statement = self.source.text[place.start : (place.value or place.span[::-1])[0]]
            entry = self.ledger.add_broken(
                place.name or place.keyword, place.span, statement, message
            )
            self._note_broken(span, [entry], cause)
            if place.keyword in THEOREMS:
                self.unproved.append(Unproved(entry, place, error=message))
        return entries

    def _record_holed(
        self,
        first: Report,
        span: Span,
        found: Located,
        constants: Sequence[Constant],
        states: Sequence[str],
    ) -> None:
        patch, report, error = found.patch, found.report, _error(first)
        slow = first.timed_out and self._index(span[0]) in self._slow
        error = SLOW if slow else error
        entries = self.ledger.add(constants, None)
        if error and not entries:
            self._fault(patch.cuts[0].outer[0], error)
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
            written = _written_at(report, entry.span)
            statement = self._statement(entry, written)
            unknown = undeclared(entry.implicits, statement, self._variables(span[0]))
            drafted = any(self._code[slice(*cut.inner)] not in ("", *HOLES) for cut, _ in cuts)
            if endless := self._endless_comment(first):
                unproved = Unproved(entry, written, error=endless)
            elif cause := self._broken_beneath(entry, unknown):
                self._note_broken(span, [entry], cause)
                unproved = Unproved(entry, written, error=f"its statement needs {cause}")
            elif drafted and (cause := self._broken_above(first, span, entry, statement)):
                message = f"its proof is left as it is: it may fail only for want of {cause}"
                unproved = Unproved(entry, written, error=message)
            else:
                doubtful = tuple(name for name in unknown if meant_as_variable(name, statement))
                misread = tuple(name for name in unknown if name not in doubtful)
                unproved = Unproved(entry, written, cuts, None, misread, doubtful, slow=slow)
            errors = self._errors(first, span, entries, entry)
            if first.timed_out and error:
                errors = (Fault.at(self.source, cuts[0][0].outer[0], error),)
            self.unproved.append(replace(unproved, errors=errors))

    def _errors(
        self, first: Report, span: Span, entries: list[Entry], entry: Entry
    ) -> tuple[Fault, ...]:
        """Those of a command that belong to one of its declarations."""
        placed = sorted({(min(p.offset, span[1]), p.message) for p in first.problems})
        own = (problem for problem in placed if _holder(entries, problem[0]) is entry)
        return tuple(Fault.at(self.source, *problem) for problem in own)

    def _statement(self, entry: Entry, written: Written | None) -> str:
        end = written.value[0] if written and written.value else entry.span[1]
        return self.source.text[entry.span[0] : end]

    def _variables(self, before: int) -> str:
        texts = (self._code[slice(*c.span)] for c in self.commands if c.span[0] <= before)
        return "\n".join(text for text in texts if text.startswith("variable"))

    def _broken_beneath(self, entry: Entry, unknown: Sequence[str]) -> str | None:
        """What is broken beneath a statement. Lean binds the name of what it has dropped."""
        for beneath in self.ledger.reached([entry.constant or ""]):
            if (d := beneath.declaration).id in self._broken_ids:
                return _broken_at(d.name, d.line)
        return next((b.cause for b in self._broken if not b.names.isdisjoint(unknown)), None)

    def _broken_above(self, first: Report, span: Span, own: Entry, statement: str) -> str | None:
        """What is broken above a failing proof, and may be why it fails."""
        text, errors = self.source.text[slice(*span)], [p.message for p in first.problems]
        names = last_names(text) - bound(statement)
        # Lean reports no error that follows from another, and only leaves a hole.
        fails = bool(_error(first)) or not _has_hole(first)
        for broken in self._broken:
            if broken.names & names:
                return broken.cause
            if fails and broken.may_explain(text, errors):
                in_sight = self._in_sight(own, [text, self._variables(span[0]), *errors])
                declared = frozenset(map(_last_name, self.ledger.entries.values()))
                if not broken.is_about_other_things(in_sight, declared):
                    return broken.cause
        for entry in self.ledger.entries.values():
            named = not entry.is_proof and _last_name(entry) in names
            if named and (cause := self._broken_beneath(entry, ())):
                return cause
        return None

    def _in_sight(self, own: Entry, texts: Sequence[str]) -> frozenset[str]:
        """The names in these texts, and in the declarations that they lead to."""
        names = last_names("\n".join(texts))
        named = (e for e in self.ledger.entries.values() if e is own or _last_name(e) in names)
        reached = self.ledger.reached(entry.constant or "" for entry in named)
        return names.union(*(last_names(self.source.text[slice(*e.span)]) for e in reached))

    def _note_broken(self, span: Span, entries: Sequence[Entry], cause: str | None = None) -> None:
        text, line = self.source.text[slice(*span)], self.source.line_at(span[0])
        around = [command for command in self.commands if command.span[0] <= span[0]]
        keyword = around[-1].keyword if around else ""
        names = {*map(_last_name, entries)} - THEOREMS - {"instance"}
        if keyword in ("inductive", "structure", "class"):
            names |= {*re.findall(r"(?m)(?:\||^ +)\s*(\w[\w']*)", masked(text))}
        name = (
            entries[0].declaration.name
            if entries and keyword not in SYNTAX
            else f"the `{keyword}` command"
        )
        self._broken.append(
            Broken(text, keyword, frozenset(names), cause or _broken_at(name, line))
        )

    def _record_broken(
        self, first: Report, span: Span, why: Unlocated, constants: Sequence[Constant]
    ) -> None:
        """No holes mend it. `constants` are what Lean's own recovery makes of it."""
        if error := _error(first):
            said = self._endless_comment(first) or why.message + self._unseen(span)
            why = replace(why, message=said)
        message = why.message if error else None
        entries = self.ledger.add(constants, message)
        for written in first.written if message else ():
            if not any(_written_at(first, entry.span) == written for entry in entries):
                whole = (written.span[0], span[1]) if len(first.written) == 1 else written.span
                statement = self.source.text[written.start : (written.value or whole[::-1])[0]]
                name = written.name or written.keyword
                entries.append(self.ledger.add_broken(name, whole, statement, why.message))
        targets = 0
        for entry in entries:
            place = _written_at(first, entry.span)
            theorem = place is not None and place.keyword in THEOREMS
            if (message and theorem) or (
                why.data and entry.declaration.id in entry.declaration.holes
            ):
                errors = self._errors(first, span, entries, entry)
                self.unproved.append(Unproved(entry, place, error=why.message, errors=errors))
                targets += 1
        if message:
            self._broken_ids |= {entry.declaration.id for entry in entries}
            self._note_broken(span, entries)
            if not targets:
                self._fault(why.offset, message)

    def _endless_comment(self, first: Report) -> str | None:
        """Lean blames the command before it, at the end of the file. No proof can mend that."""
        if any(p.syntactic and "unterminated comment" in p.message for p in first.problems):
            for start, _, _ in [*opaque_spans(self.source.text)][-1:]:
                return f"the comment on line {self.source.line_at(start)} is never closed"
        return None

    def _unseen(self, span: Span) -> str:
        """Lean's first complaint seldom names a tab, or a character that the reader cannot see."""
        for offset in range(*span):
            if not (found := self._code[offset]).isprintable() and found != "\n":
                name = "a tab" if found == "\t" else f"the invisible character U+{ord(found):04X}"
                return f" (line {self.source.line_at(offset)} has {name}, which Lean rejects)"
        return ""


def has_own_hole(constants: Sequence[Constant]) -> bool:
    """Of one command. The first proof that needs `f.eq_1` makes it, with any hole of `f`."""
    own = tuple(f"{constant.user_name}." for constant in constants if constant.span)
    return any(c.has_sorry and f"{c.user_name}.".startswith(own or "") for c in constants)


def _error(first: Report) -> str | None:
    return TIMED_OUT if first.timed_out else first.problems[0].message if first.problems else None


def _has_hole(report: Report) -> bool:
    return any(region.kind in ("term", "tactic") for region in report.regions)


def _last_name(entry: Entry) -> str:
    return entry.declaration.name.rpartition(".")[2]


def _broken_at(name: str, line: int) -> str:
    return f"{name} (line {line}), which is broken"


def _holder(entries: list[Entry], offset: int) -> Entry:
    before = [entry for entry in entries if entry.span[0] <= offset]
    return max(before, key=lambda entry: entry.span[0]) if before else entries[0]


def _written_at(report: Report, span: Span) -> Written | None:
    return next((w for w in reversed(report.written) if w.span[0] <= span[0]), None)
