"""Where a theory lives: its session, its parent heap, and the files that its imports name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from agent.errors import BadInput
from agent.provers.interface import digest
from agent.provers.isabelle.syntax.header import Header, read_header, words
from agent.settings import Settings
from agent.source import Source

_SECTIONS = {
    "description", "options", "sessions", "directories", "theories", "document_theories",
    "document_files", "export_files", "export_classpath", "chapter", "chapter_definition",
}  # fmt: skip
_PLAIN = re.compile(r"[A-Za-z0-9_.+-]*")


@dataclass(frozen=True)
class SessionSpec:
    logic: str
    dirs: tuple[Path, ...] = ()
    includes: tuple[str, ...] = ()
    """Sessions whose theories can be imported, and are checked on the fly."""


@dataclass(frozen=True)
class Project:
    session: SessionSpec
    imports: tuple[str, ...]
    """Names, and the absolute paths of the user's theories."""
    files: tuple[Path, ...]
    """The user's theories that it imports, at any remove."""

    def imports_in(self, scratch: Path) -> list[str]:
        """As a theory in that folder can write them. A header takes no path with a space in it."""
        written = []
        for name in self.imports:
            folders = Path(name).parents if Path(name).is_absolute() else ()
            if odd := next((f for f in folders if not _PLAIN.fullmatch(f.name)), None):
                if not (link := scratch / digest(str(odd))).is_symlink():
                    link.symlink_to(odd)
                name = str(link.name / Path(name).relative_to(odd))
            written.append(name)
        return written


@dataclass
class _RootSession:
    name: str
    root: Path
    parent: str = "Pure"
    folders: list[Path] = field(default_factory=list)


def find_project(
    source: Source, header: Header, settings: Settings, heaps: frozenset[str]
) -> Project:
    path = source.path.resolve()
    own = next(_sessions_holding(path.parent), None)
    files: dict[Path, None] = {}
    sessions: set[str] = {own.name} if own else set()

    def resolve(name: str, importer: Path) -> str:
        folders = [importer.parent, *(own.folders if own else [])]
        for file in ((folder / f"{name}.thy").resolve() for folder in folders):
            if file == path:
                raise BadInput(f"{source.path} imports itself, through {importer.name}.")
            if file.is_file():
                if file not in files:
                    files[file] = None
                    for word in read_header(Source.read(file)).imports:
                        resolve(word.value, file)
                return str(file.with_suffix(""))
        if "." in name and "/" not in name:
            sessions.add(name.rpartition(".")[0])
        return name

    imports = tuple(resolve(word.value, path) for word in header.imports)
    for folder in settings.session_dirs:
        if not (folder / "ROOT").is_file() and not (folder / "ROOTS").is_file():
            raise BadInput(f"--session-dir {folder} has no ROOT or ROOTS file.")
    dirs = [folder.resolve() for folder in settings.session_dirs]
    if own:
        dirs += [own.root, *(above for above in own.root.parents if (above / "ROOTS").is_file())]
    built = sorted(sessions & heaps - {"HOL", "Pure"})
    logic = settings.session or (own.parent if own else built[-1] if built else "HOL")
    spec = SessionSpec(logic, tuple(dict.fromkeys(dirs)), tuple(sorted(sessions - {logic})))
    return Project(spec, imports, tuple(files))


def _sessions_holding(folder: Path) -> Iterator[_RootSession]:
    for root in (folder, *folder.parents):
        if (root / "ROOT").is_file():
            yield from (session for session in _read_root(root) if folder in session.folders)


def _read_root(root: Path) -> list[_RootSession]:
    sessions: list[_RootSession] = []
    found = list(words(Source.read(root / "ROOT").text))
    section = ""
    for before, word in zip(found, found[1:], strict=False):  # noqa: RUF007
        if before.text == "session":
            sessions.append(_RootSession(word.value, root, folders=[root]))
            section = "head"
        elif word.text in _SECTIONS or word.text == "session":
            section = word.text
        elif section == "head" and before.text == "in":
            sessions[-1].folders = [(root / word.value).resolve()]
        elif section == "head" and word.text == "+":
            sessions[-1].parent = before.value
        elif section == "directories" and sessions:
            sessions[-1].folders.append((sessions[-1].folders[0] / word.value).resolve())
    return sessions
