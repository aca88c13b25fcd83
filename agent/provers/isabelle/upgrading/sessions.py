"""Brings imports and `ROOT` files up to date: moved theories, and what a session must declare."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from agent.errors import BadInput
from agent.provers.isabelle.setup.project import loaded_by
from agent.provers.isabelle.setup.roots import Session, sessions_under
from agent.provers.isabelle.syntax.header import Header, Word, read_header, words
from agent.provers.isabelle.upgrading.news import News
from agent.provers.isabelle.upgrading.old_syntax import without_verbatim
from agent.provers.upgrader import Change
from agent.source import Edit, Source

_QUALIFIED = "Session-qualified theory names are mandatory"
_DIRECTORIES = "Session ROOT files need to specify explicit 'directories'"
_BUNDLE = (
    r"Theory (?:\S+\.)?(\w+) has been (?:superseded by|discontinued in favor of the) bundle"
    r' "?(\w+)"?'
)


@dataclass(frozen=True)
class Found:
    """What an import means today."""

    session: Session | None = None
    file: Path | None = None
    written: str | None = None
    """What has to be written for it, if that has changed."""
    evidence: str = ""
    bundle: str = ""
    """It took the theory's place."""
    candidates: Sequence[str] = ()


@dataclass
class Layout:
    """The project's sessions, among the others that a build of it knows."""

    own: Sequence[Session]
    others: Sequence[Session]
    home: Path
    news: News
    changes: defaultdict[Path, list[Change]] = field(default_factory=lambda: defaultdict(list))
    theories: dict[Path, Session] = field(default_factory=dict)
    """The project's, each with the first session that reaches it."""
    needs: defaultdict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """For each of its sessions, those that it imports from, each with such an import."""
    undecided: defaultdict[Path, list[str]] = field(default_factory=lambda: defaultdict(list))
    """For a theory with an import that is gone, the theories that may be meant."""

    def survey(self) -> "Layout":
        for session in self.own:
            root = session.root / "ROOT"
            for group in session.groups:
                for word in group.words:
                    self._follow(word, root, session.folders[0], session)
            self._rename_sessions(session, root)
        for session in self.own:
            self._declare(session, session.root / "ROOT")
        return self

    @cached_property
    def sessions(self) -> dict[str, Session]:
        known = (*sessions_under([self.home]), *self.others, *self.own)
        return {session.name: session for session in known}

    @cached_property
    def reached(self) -> dict[Path, Session]:
        """The project's theories and those that they import, at any remove, down to `HOL`."""
        reached, pending = dict(self.theories), [*self.theories.items()]
        while pending:
            file, session = pending.pop()
            with suppress(BadInput):  # which its own check reports
                for word in _header(file).imports:
                    found = self.find(word.value, file.parent, session)
                    if found.file and found.session and found.file not in reached:
                        reached[found.file] = found.session
                        pending += [(found.file, found.session)] * (found.session.name != "HOL")
        return reached

    def texts(self) -> Iterator[str]:
        """Of the theories that are `reached`, and of the ML files that they load."""
        for file in self.reached:
            with suppress(BadInput):
                yield (source := Source.read(file)).text
                programs = (path for path, _ in loaded_by(source) if path.suffix == ".ML")
                yield from (path.read_text("utf-8", "replace") for path in programs)

    def _follow(self, word: Word, file: Path, folder: Path, session: Session) -> Found:
        found = self.find(word.value, folder, session)
        if found.written is not None and not (found.bundle and file.suffix == ".thy"):
            self._change(file, found.evidence, Edit(word.start, word.end, found.written))
        self.undecided[file] += found.candidates
        if found.session and found.session is not session:
            self.needs[session.name].setdefault(found.session.name, found.written or word.text)
        if found.file and found.session in self.own and found.file not in self.theories:
            assert found.session is not None
            self.theories[found.file] = found.session
            with suppress(BadInput):  # which its own check reports
                self._follow_imports(found.file, _header(found.file), found.session)
        return found

    def _follow_imports(self, file: Path, header: Header, session: Session) -> None:
        for word in header.imports:
            if (found := self._follow(word, file, file.parent, session)).bundle:
                has_main = any(other.value == "Main" for other in header.imports)
                unbundle = Edit(header.end, header.end, f"\n\nunbundle {found.bundle}")
                instead = Edit(word.start, word.end, "" if has_main else "Main")
                self._change(file, found.evidence, instead, unbundle)

    def find(self, name: str, folder: Path, session: Session) -> Found:
        qualifier, _, theory = Path(name).name.removesuffix(".thy").rpartition(".")
        for home in self.sessions.values():
            if name in home.global_theories:
                return Found(home, home.file_of(name))
        if qualifier:
            named = self.sessions.get(qualifier)
            if named and (file := named.file_of(theory) or self._listed(named, theory)):
                return Found(named, file)
            return self._moved(name, qualifier, theory, bool(named) or qualifier.startswith("HOL"))
        if "$" in name:
            return Found()
        path = re.sub(r"^~~(?=/)", lambda _: str(self.home), name)
        file = Path(os.path.normpath(folder / f"{path}.thy"))
        if not file.is_file():
            if "/" not in name and (beside := session.file_of(name)):
                return Found(session, beside)
            was_here = file.parent.is_dir() or name.startswith("~~")
            return self._moved(name, Path(name).parent.name, theory, was_here)
        holder = self._holder(file.resolve(), session)
        if not holder or holder is session:
            # Resolved, a path that leaves the project would lead from the copy to the user's file.
            return Found(holder, file)
        evidence = self.news.cite(_QUALIFIED) or ""
        return Found(holder, file.resolve(), _import_of(holder, theory), evidence)

    def _holder(self, file: Path, importer: Session) -> Session | None:
        """The session whose folder it is, or else the nearest one above."""
        sessions = [importer, *self.sessions.values()]
        for folder in file.parents:
            if holder := next((s for s in sessions if folder in s.folders), None):
                return holder
        return importer

    def _listed(self, session: Session, theory: str) -> Path | None:
        """In a folder that an old `ROOT` file did not have to declare."""
        found = session.folders[0].rglob(f"{theory}.thy") if session in self.own else ()
        return next((file.resolve() for file in found), None)

    def _moved(self, name: str, hint: str, theory: str, was_here: bool) -> Found:
        """A session or a folder that the user has not given has lost nothing to a namesake."""
        for match, evidence in self.news.find(_BUNDLE):
            if match[1] == theory:
                return Found(written="Main", evidence=evidence, bundle=match[2])
        for new, trail in self._names(hint, theory):
            homes = [s for s in self.sessions.values() if s.file_of(new)]
            homes = [s for s in homes if was_here or trail or s.name == hint or s in self.own]
            # The examples have many theories with common names.
            homes = [s for s in homes if self._is_library(s)] or homes
            homes = [s for s in homes if s.name.endswith(hint)] or homes
            if len(homes) > 1:
                return Found(candidates=[f"{home.name}.{new}" for home in homes])
            for home in homes:
                written = _import_of(home, new)
                if home.name == "HOL" and "Library" in hint:
                    written = f"Main {written}"
                where = f"there is no {name}, and only session {home.name} has a theory {new}"
                return Found(home, home.file_of(new), written, "; ".join([*trail, where]))
        return Found()

    def _names(self, hint: str, theory: str) -> Iterator[tuple[str, list[str]]]:
        spellings = [f"{hint}.{theory}", f"HOL-{hint}.{theory}", f"{hint}/{theory}.thy"]
        for old in [*spellings, f"{theory}.thy"]:
            for new in self.news.successors(old):
                yield Path(new.name).name.removesuffix(".thy").rpartition(".")[2], [new.evidence]
        yield theory, []

    def _is_library(self, session: Session) -> bool:
        """Other sessions of the distribution build on it."""
        return any(session.name in _below(other) for other in self.sessions.values())

    def _rename_sessions(self, session: Session, root: Path) -> None:
        for word in session.named:
            if word.value not in self.sessions:
                for new in self.news.successors(word.value):
                    if new.name in self.sessions:
                        edit = Edit(word.start, word.end, f'"{new.name}"')
                        self._change(root, new.evidence, edit)
                        break

    def _declare(self, session: Session, root: Path) -> None:
        """The sections stand in a fixed order, and `sessions` and `directories` only once."""
        reached = self.beneath(session)
        for name, written in self.needs[session.name].items():
            if name not in reached:
                evidence = f"the import {written} needs its session"
                self._add(session, root, "sessions", name, evidence)
        folders = {file.parent for file, holder in self.theories.items() if holder is session}
        for folder in sorted(f for f in folders if f.resolve() not in session.folders):
            if evidence := self.news.cite(_DIRECTORIES) or "":
                name = os.path.relpath(folder, session.folders[0])
                self._add(session, root, "directories", name, evidence)
        for section in session.sections:
            if section.text == "files" and (evidence := self.news.cite("of 'files'") or ""):
                rest = [w for w in words(session.entry) if w.start > section.start]
                ends = (i for i, w in enumerate(rest) if not w.text.startswith('"'))
                end = [section, *rest][next(ends, len(rest))].end
                edits = Edit(section.start, section.start, "(* "), Edit(end, end, " *)")
                self._change(root, evidence, *edits)

    def beneath(self, session: Session) -> set[str]:
        """The sessions that it builds on or imports from, at any remove, and itself."""
        reached, pending = {"Pure"}, [session.name]
        while pending:
            if (name := pending.pop()) not in reached:
                reached.add(name)
                if name in self.sessions:
                    pending += _below(self.sessions[name])
                else:
                    pending += [new.name for new in self.news.successors(name)]
        return reached

    def _add(self, session: Session, root: Path, section: str, name: str, evidence: str) -> None:
        later = {"directories", "theories", section}
        place = next((word for word in session.sections if word.text in later), None)
        if place is None:
            return
        if place.text == section:
            self._change(root, evidence, Edit(place.end, place.end, f' "{name}"'))
            return
        # What is added at one place is one edit, so that it keeps its order.
        text = ""
        for change in [c for c in self.changes[root] if c.edits[0].end == place.start]:
            self.changes[root].remove(change)
            text = change.edits[0].text
            evidence = "; ".join(dict.fromkeys([*change.evidence.split("; "), evidence]))
        if re.search(rf"(?:^|\n  ){section} ", text):
            text = f'{text.rstrip()} "{name}"\n  '
        else:
            text += f'{section} "{name}"\n  '
        self._change(root, evidence, Edit(place.start, place.start, text))

    def _change(self, file: Path, evidence: str, *edits: Edit) -> None:
        self.changes[file].append(Change(edits, evidence))


def _header(file: Path) -> Header:
    return read_header(Source(file, without_verbatim(Source.read(file).text)))


def _below(session: Session) -> list[str]:
    return [word.value for word in session.named]


def _import_of(session: Session, theory: str) -> str:
    return theory if theory in session.global_theories else f'"{session.name}.{theory}"'
