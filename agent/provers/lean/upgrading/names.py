"""Names that are deprecated, gone or ambiguous."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from agent.provers.lean.automation.successors import (
    likely_successors,
    renamed_function,
    renamed_lemma,
)
from agent.provers.lean.syntax.lexer import PLAIN_NAME
from agent.provers.lean.upgrading.aliases import DEPRECATED, QUOTED, Aliases
from agent.provers.lean.upgrading.imports import importing
from agent.provers.lean.upgrading.library import Library
from agent.provers.lean.upgrading.places import UNKNOWN, Places
from agent.provers.upgrader import Basis, Change, Complaint, Suggestion
from agent.source import Edit

_PARAMETER = re.compile(rf"parameter {QUOTED} of \S+ has been deprecated, use {QUOTED} instead")
_HINT = re.compile(rf"Perhaps you meant {QUOTED} in place of")
_AMBIGUOUS = re.compile(r"(?:Ambiguous term|ambiguous, possible|Ambiguous identifier)", re.I)
_HIDDEN = re.compile(rf"Ambiguous namespace {QUOTED}.* while {QUOTED} is silently not opened")
_NOT_ATOMIC = re.compile(rf"Invalid dotted identifier notation: The name {QUOTED} must be atomic")
_MOST_CANDIDATES = 4


@dataclass(frozen=True)
class Names:
    places: Places
    library: Library
    own: Collection[str]
    """The full names of the project's own declarations."""
    aliases: Aliases

    def suggestions(self, complaint: Complaint) -> Iterator[Suggestion]:
        message = complaint.message
        if found := DEPRECATED.match(message):
            yield from self._deprecated(complaint, found[1], found[2])
        elif found := _PARAMETER.match(message):
            if edit := self._respelled(complaint, found[1], found[2]):
                yield Suggestion(
                    complaint.place, Basis.RECORD, [Change((edit,), f"Lean: {found[0]}")]
                )
        elif found := UNKNOWN.match(message):
            if not self._is_own(found["name"], complaint.offset):
                yield from self._unknown(complaint, found["name"])
        elif found := _NOT_ATOMIC.match(message):
            yield from self._not_atomic(complaint, found[1])
        elif _AMBIGUOUS.match(message):
            yield from self._ambiguous(complaint)
        elif complaint.breaks:
            yield from self._unknown_syntax(complaint)

    def hidden_namespaces(self, complaints: Sequence[Complaint]) -> Iterator[Suggestion]:
        """A new namespace can hide the one that an `open` meant, whose names are then unknown."""
        lost = [found["name"] for c in complaints if (found := UNKNOWN.match(c.message))]
        for complaint in complaints:
            hidden = _HIDDEN.match(complaint.message)
            if hidden and any(self.library.named(f"{hidden[2]}.{name}") for name in lost):
                edit = Edit(
                    complaint.offset, complaint.offset + len(hidden[1]), f"_root_.{hidden[2]}"
                )
                change = Change((edit,), f"Lean: another namespace now hides {hidden[2]}")
                yield Suggestion(complaint.place, Basis.RECORD, [change])

    def _deprecated(self, complaint: Complaint, old: str, new: str) -> Iterator[Suggestion]:
        """A successor may mean something else, and then only a proof gets it."""
        same_type = "different type" not in complaint.message
        in_proof = self.places.cannot_change_meaning(complaint.offset)
        is_safe = in_proof or self.aliases.are_equal(old, new)
        if is_safe and (edit := self._respelled(complaint, old, new)):
            change = Change((edit,), f"Lean: {old} is deprecated for {new}", new)
            yield Suggestion(complaint.place, Basis.RECORD if same_type else Basis.TRIAL, [change])

    def _respelled(self, complaint: Complaint, old: str, new: str) -> Edit | None:
        """For the use of a name at a complaint, which may be written in part, or as a field."""
        (old_space, _, last), (new_space, _, new_last) = old.rpartition("."), new.rpartition(".")
        # A macro can use a name that is not written here, and a later one may be another's.
        use = re.compile(rf"\(?(?:[\w'!?]*\.)*?(?P<last>{re.escape(last)})(?![\w'!?])")
        code = self.places.code
        if not (found := use.match(code, complaint.offset)):
            return None
        start, end = found.span("last")
        before = re.search(r"[\w'!?.]*\Z", code[max(0, start - 200) : start])
        assert before is not None
        written = before[0] + last
        if not (f".{old}".endswith(f".{written}") or written.endswith(f".{old}")):
            return Edit(start, end, new_last) if old_space == new_space else None
        short = [before[0] + new_last] * (old_space == new_space)
        return Edit(start - len(before[0]), end, self._spelling(complaint, new, *short))

    def _spelling(self, complaint: Complaint, name: str, *shorter: str) -> str:
        """The first way to write a full name there that no variable or other name captures."""
        places, offset = self.places, complaint.offset
        # A proof that takes the wrong one only fails, so it is spared the library's index.
        in_proof = places.cannot_change_meaning(offset)
        words = {word[0].partition(".")[0] for word in places.names(complaint.place)}
        for spelling in (*shorter, name):
            if spelling == name and in_proof:
                return name
            others = {f"{scope}.{spelling}".lstrip(".") for scope in places.scopes_at(offset)}
            if not (
                spelling in words
                or places.has_variable(spelling, offset)
                or any(
                    other in self.own or (not in_proof and self.library.named(other))
                    for other in others - {name}
                )
            ):
                return spelling
        return f"_root_.{name}"

    def _is_own(self, name: str, offset: int) -> bool:
        """Then it is unknown because its declaration is broken, and nothing may replace it."""
        starts = [*accumulate(name.split("."), "{}.{}".format)]
        scopes = self.places.scopes_at(offset)
        return (
            self.places.has_variable(starts[0], offset)
            or any(f".{own}".endswith(f".{name}") for own in self.own)
            or any(
                f"{scope}.{start}".lstrip(".") in self.own for scope in scopes for start in starts
            )
        )

    def _unknown(self, complaint: Complaint, name: str) -> Iterator[Suggestion]:
        place, library = complaint.place, self.library
        scopes = self.places.scopes_at(complaint.offset)
        for declared in filter(None, (library.named(f"{s}.{name}".lstrip(".")) for s in scopes)):
            changes = importing(self.places, declared.module, declared.name)
            is_sure = "." in name and len(changes) == 1 and not complaint.in_proof
            yield Suggestion(place, Basis.RECORD if is_sure else Basis.TRIAL, changes)
        new = renamed_function(name) or ""
        exists = library.named(new) or library.named(new.rpartition(".")[0])
        if exists and (edit := self._respelled(complaint, name, new)):
            change = Change((edit,), f"{name} is gone: an earlier Lean deprecated it for {new}")
            yield Suggestion(place, Basis.RECORD, [change])
            return
        if self.places.cannot_change_meaning(complaint.offset):
            if (lemma := renamed_lemma(name)) and (edit := self._respelled(complaint, name, lemma)):
                change = Change((edit,), f"{name} is gone, and Lean has {lemma} in its place")
                yield Suggestion(place, Basis.RECORD, [change])
            else:
                yield Suggestion(place, Basis.TRIAL, self._in_proof(complaint, name))
            return
        # A proof means nothing but its statement, wherever it stands.
        lemmas = self._successors(name, scopes, only_theorems=True)
        if "_" in name and lemmas:
            yield Suggestion(place, Basis.TRIAL, self._changes(complaint, name, lemmas, alone=True))
        elif len(guesses := self._namesakes(complaint, name)) <= _MOST_CANDIDATES:
            yield Suggestion(place, Basis.ELIMINATION, self._changes(complaint, name, guesses))

    def _in_proof(self, complaint: Complaint, name: str) -> list[Change]:
        """A sole successor need only get past this error. One of several has to make the whole
        proof check, and else the search chooses."""
        found = self._successors(name, self.places.scopes_at(complaint.offset))
        found = found or self._namesakes(complaint, name)
        changes = self._changes(complaint, name, found)
        if len(found) > 1:
            return changes[:_MOST_CANDIDATES]
        everywhere = (replace(change, answers=complaint.offset) for change in changes)
        return [*dict.fromkeys([*everywhere, *self._changes(complaint, name, found, alone=True)])]

    def _successors(
        self, name: str, scopes: Sequence[str], *, only_theorems: bool = False
    ) -> dict[str, str]:
        if new := renamed_lemma(name):
            return {new: "the library has it in its place"}
        return {
            guess: "the library has it"
            for guess in likely_successors(name)
            for scope in scopes
            if (declared := self.library.named(f"{scope}.{guess}".lstrip(".")))
            if declared.is_theorem or not only_theorems
        }

    def _namesakes(self, complaint: Complaint, name: str) -> dict[str, str]:
        found = dict.fromkeys(_HINT.findall(complaint.message), "Lean suggests it")
        ending = "." + ".".join(name.split(".")[-2:])
        for declared in self.library.called(name.rpartition(".")[2]):
            if declared.name != name and f".{declared.name}".endswith(ending):
                found.setdefault(declared.name, f"{declared.module} has it")
        return found

    def _changes(
        self, complaint: Complaint, name: str, found: Mapping[str, str], *, alone: bool = False
    ) -> list[Change]:
        """Unless `alone`, each changes all uses in the place, since Lean may stop at the first."""
        changes = []
        for new, why in found.items():
            edits = {self._respelled(complaint, name, new)} - {None}
            if not edits and new.endswith(f".{name}"):
                # A field is looked for in the namespaces that are open too.
                space = new.removesuffix(f".{name}")
                edits = {self.places.before(complaint.place, f"open {space} ({name}) in")}
            uses = (u for u in self.places.names(complaint.place) if u[0] == name and not alone)
            spelled = self._spelling(complaint, new)
            others = [Edit(*use.span(), spelled) for use in uses if use.start() > complaint.offset]
            if edits:
                evidence = f"{name} is gone, and {new} checks in its place: {why}"
                answers = complaint.offset if alone else None
                changes.append(Change((*filter(None, edits), *others), evidence, new, answers))
        return changes

    def _not_atomic(self, complaint: Complaint, name: str) -> Iterator[Suggestion]:
        """`.a.b` once stood for `T.a.b`, where `T` was the type expected."""
        known = (declared.name for declared in self.library.called(name.rpartition(".")[2]))
        full = {other for other in (*self.own, *known) if other.endswith(f".{name}")}
        if len(full) == 1 and self.places.code.startswith(f".{name}", complaint.offset):
            edit = Edit(complaint.offset, complaint.offset + 1 + len(name), *full)
            change = Change((edit,), f"Lean no longer takes .{name}, and only {edit.text} ends so")
            yield Suggestion(complaint.place, Basis.RECORD, [change])

    def _ambiguous(self, complaint: Complaint) -> Iterator[Suggestion]:
        """It had one reading when it was written. Where one is the project's, that was it."""
        written = next(self.places.names((complaint.offset, complaint.place[1])), None)
        if not written:
            return
        said = re.findall(PLAIN_NAME, complaint.message.partition("nterpretations")[2])
        readings = [*dict.fromkeys(name for name in said if name.endswith(f".{written[0]}"))]
        ours = [
            name
            for name in readings
            if name.removeprefix("_root_.") in self.own
            or (not name.startswith("_root_.") and any(n.endswith(f".{name}") for n in self.own))
        ]
        uses = [
            use
            for use in self.places.names((complaint.offset, complaint.place[1]))
            if use[0] == written[0]
        ]

        def change(name: str, why: str) -> Change:
            edits = (Edit(*use.span(), name) for use in (uses if len(ours) == 1 else uses[:1]))
            return Change((*edits,), f"{written[0]} has become ambiguous, and {name} {why}")

        if len(ours) == 1:
            yield Suggestion(
                complaint.place, Basis.RECORD, [change(ours[0], "is the project's own")]
            )
        else:
            in_proof = self.places.cannot_change_meaning(complaint.offset)
            changes = [change(name, "checks") for name in readings]
            yield Suggestion(
                complaint.place, Basis.TRIAL if in_proof else Basis.ELIMINATION, changes
            )

    def _unknown_syntax(self, complaint: Complaint) -> Iterator[Suggestion]:
        if not re.match(r"unknown tactic|unexpected (?:identifier|token)", complaint.message):
            return
        code = self.places.code
        line = (
            code.rfind("\n", 0, complaint.offset) + 1,
            (code + "\n").index("\n", complaint.offset),
        )
        for word in self.places.names(line):
            if word.start() <= complaint.offset:
                modules = [m for m in self.library.with_syntax(word[0]) if not m.startswith("Init")]
                changes = [c for m in modules[:2] for c in importing(self.places, m, word[0])]
                yield Suggestion(complaint.place, Basis.TRIAL, changes)
