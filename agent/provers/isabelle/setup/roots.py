"""The sessions that `ROOT` files declare."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from agent.provers.isabelle.syntax.header import Word, words
from agent.source import Source

_SECTIONS = {
    "description", "options", "sessions", "directories", "theories", "document_theories",
    "document_files", "export_files", "export_classpath", "chapter", "chapter_definition",
    "files",
}  # fmt: skip


@dataclass
class TheoryGroup:
    """One `theories` section."""

    options: list[str] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [word.value for word in self.words]


@dataclass(eq=False)
class Session:
    name: str
    root: Path
    """The folder of its `ROOT` file."""
    entry: str
    """The whole text of that file."""
    folders: list[Path]
    parent: str = "Pure"
    options: list[str] = field(default_factory=list)
    """Each as `name` or `name=value`."""
    groups: list[TheoryGroup] = field(default_factory=list)
    global_theories: set[str] = field(default_factory=set)
    named: list[Word] = field(default_factory=list)
    """Its parent, and those of its `sessions` section."""
    sections: list[Word] = field(default_factory=list)
    """The keyword of each."""

    def file_of(self, theory: str) -> Path | None:
        files = (folder / f"{theory}.thy" for folder in self.folders)
        return next((file.resolve() for file in files if file.is_file()), None)


def session_holding(folder: Path) -> Session | None:
    sessions = (session for root in (folder, *folder.parents) for session in _declared_in(root))
    return next((session for session in sessions if folder in session.folders), None)


def sessions_under(folders: Iterable[Path]) -> Iterator[Session]:
    """Those of each folder's `ROOT` file, and of the folders that its `ROOTS` file lists."""
    pending, seen = list(folders), set[Path]()
    while pending:
        if (folder := pending.pop().resolve()) not in seen:
            seen.add(folder)
            yield from _declared_in(folder)
            if (folder / "ROOTS").is_file():
                lines = map(str.strip, Source.read(folder / "ROOTS").text.splitlines())
                pending += [folder / line for line in lines if line and not line.startswith("#")]


def _declared_in(root: Path) -> list[Session]:
    return _parse(root, Source.read(root / "ROOT").text) if (root / "ROOT").is_file() else []


@lru_cache(4096)
def _parse(root: Path, text: str) -> list[Session]:
    sessions: list[Session] = []
    section = ""
    options: list[str] | None = None
    for before, word in pairwise(words(text)):
        if before.text == "session":
            sessions.append(Session(word.value, root, text, [root]))
            section, options = "head", None
        elif not sessions:
            continue
        elif options is not None:
            if word.text == "]":
                options = None
            elif before.text in ("[", ","):
                options.append(word.value)
            elif word.text != ",":
                options[-1] += word.value
        elif word.text in _SECTIONS or word.text == "session":
            section = word.text
            sessions[-1].sections.append(word)
            sessions[-1].groups += [TheoryGroup()] * (section == "theories")
        elif word.text == "[" and section in ("options", "theories"):
            options = (sessions[-1] if section == "options" else sessions[-1].groups[-1]).options
        elif section == "head" and before.text == "in":
            sessions[-1].folders = [(root / word.value).resolve()]
        elif section == "head" and word.text == "+":
            sessions[-1].parent = before.value
            sessions[-1].named.append(before)
        elif section == "sessions":
            sessions[-1].named.append(word)
        elif section == "directories":
            sessions[-1].folders.append((sessions[-1].folders[0] / word.value).resolve())
        elif section == "theories":
            names = sessions[-1].groups[-1].words
            if before.text == "(":
                sessions[-1].global_theories.update(Path(n.value).name for n in names[-1:])
            elif word.text not in ("(", ")"):
                names.append(word)
    return sessions
