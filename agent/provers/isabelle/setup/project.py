"""Where a theory lives: its session, its parent heap, and the files that its imports name."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import file_digest
from pathlib import Path

from agent.errors import BadInput
from agent.provers.interface import digest
from agent.provers.isabelle.setup.mirror import mirrored
from agent.provers.isabelle.setup.roots import Session, session_holding, sessions_under
from agent.provers.isabelle.syntax.header import Header, read_header
from agent.settings import Settings
from agent.source import Edit, Source

_GIVEN = frozenset({"HOL", "Pure"})
_PLAIN = re.compile(r"[A-Za-z0-9_.+/-]*")
_FILE_NAME = re.compile(
    r'(?:"|‹|\\<open>)([^"‹›\\\n]{1,200}\.\w+)(?="|›|\\<close>)|_file\s+([\w./]+)'
)
_NOT_APPLIED = re.compile(
    # The first two put holes into every definition's own proofs. The rest say when a build
    # runs, where, and what it writes.
    r"(?:quick_and_dirty|skip_proofs|condition\w*|timeout|profiling|browser_info|system_heaps"
    r"|document|document_(?:output|variants|build)|export_\w+|ML_system_\w+|ML_platform)(?:=|$)"
)


@dataclass(frozen=True)
class SessionSpec:
    logic: str
    dirs: tuple[Path, ...] = ()
    includes: tuple[str, ...] = ()
    """Sessions whose theories can be imported, and are checked on the fly."""
    options: tuple[str, ...] = ()
    """Those that the user's `ROOT` file sets for the theory."""
    stamp: str = ""
    """A digest of what Isabelle reads only when it starts: `ROOT` files, and the heap's sources."""
    steps: bool = False
    """The server itself runs a search's steps, which are short and many."""


@dataclass(frozen=True)
class Imported:
    """One of the user's theories."""

    source: Source
    name: str
    """As a header anywhere can import it: its name in its session, or else its absolute path."""
    imports: tuple[str, ...]
    loads: tuple[tuple[Path, str], ...]
    """The other files that it names, such as by `ML_file`, each with a digest."""
    stand_in: str | None = None
    """The text to load in its place, since it does not check."""


@dataclass(frozen=True)
class Project:
    session: SessionSpec
    imports: tuple[str, ...]
    """Each is the name of one of `theories`, or of a theory that the heap or the library has."""
    theories: tuple[Imported, ...] = ()
    """Those that it imports at any remove and that are checked on the fly, each after its own."""
    built: tuple[Imported, ...] = ()
    """The user's theories in the heap."""
    global_theories: frozenset[str] = frozenset()
    _copies: dict[Path, Path] = field(default_factory=dict, compare=False)
    """The user's file for each copy that was made."""

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(theory.source.path for theory in self.theories)

    def own_name(self, theory: str) -> str:
        """For a copy of a theory. Isabelle looks for a global one in its own session alone."""
        return f"{theory}_copy" if theory in self.global_theories else theory

    def beneath(self, theory: Imported) -> "Project":
        """The project of one of its theories, in the same session."""
        needed = set(theory.imports)
        for other in reversed((*self.built, *self.theories)):
            needed.update(other.imports if other.name in needed else ())
        theories, built = (
            tuple(other for other in among if other.name in needed)
            for among in (self.theories, self.built)
        )
        return replace(self, imports=theory.imports, theories=theories, built=built)

    def with_stand_in(self, theory: Imported, text: str) -> "Project":
        theories = (
            replace(t, stand_in=text) if t.name == theory.name else t for t in self.theories
        )
        return replace(self, theories=tuple(theories))

    def imports_in(self, scratch: Path) -> list[str]:
        """As a theory in that folder can write them, with the copies that this takes.

        A theory is loaded from a copy if it has a stand-in, if it imports a copy, or if its path
        has a character that no header takes, such as a space.
        """
        copies: dict[str, str] = {}
        for theory in self.theories:
            file, text = theory.source.path, theory.stand_in or theory.source.text
            imports = [copies.get(name, name) for name in theory.imports]
            is_odd = Path(theory.name).is_absolute() and not _PLAIN.fullmatch(theory.name)
            if is_odd or theory.stand_in or copies.keys() & {*theory.imports}:
                place = scratch / digest(str(file), text, *imports, str(theory.loads))
                copy = mirrored(place, file.with_stem(self.own_name(file.stem)), text)
                if not copy.exists():
                    copy.write_text(self.copied(Source(file, text), imports), "utf-8")
                self._copies[copy] = file
                copies[theory.name] = str(copy.with_suffix(""))
        return [copies.get(name, name) for name in self.imports]

    def copied(self, source: Source, imports: Sequence[str]) -> str:
        """A theory's text with these imports, and under its `own_name`. No line moves."""
        header = read_header(source)
        edits = [
            Edit(word.start, word.end, f'"{name}"')
            for word, name in zip(header.imports, imports, strict=True)
        ]
        edits += header.keeping_options(source.text, lambda name: not _NOT_APPLIED.match(name))
        text, name = source.patched(edits).text, header.name
        if name in self.global_theories:
            own = rf"(\btheory\s+\"?){name}\b|(?<![\w./']){name}(?=\.\w)(?!\.(?:ML|thy)\b)"
            text = re.sub(own, lambda found: (found[1] or "") + self.own_name(name), text)
        return text

    def original(self, file: Path) -> Path:
        """The user's file that Isabelle has loaded under this path."""
        return self._copies.get(file) or file.resolve()

    def in_users_words(self, message: str) -> str:
        """With the user's paths for those of our copies."""
        for copy, file in self._copies.items():
            for ours, theirs in zip([copy, *copy.parents], [file, *file.parents], strict=False):
                if ours == copy or ours.name == "_":
                    message = message.replace(str(ours), str(theirs))
        return message


@dataclass
class _Reader:
    """Follows imports as Isabelle does, through the sessions whose folders are known."""

    sessions: dict[str, Session]
    found: dict[Path, Imported] = field(default_factory=dict)
    named: set[str] = field(default_factory=set)
    """The sessions that imports have named."""
    by_path: str = ""
    """A session that is in the heap, and whose files count all the same."""

    def imports_of(self, source: Source, importers: tuple[Path, ...] = ()) -> tuple[str, ...]:
        path = source.path.resolve()
        names = [word.value for word in read_header(source).imports]
        return tuple(self.resolve(name, path.parent, (*importers, path)) for name in names)

    def resolve(self, name: str, folder: Path, importers: tuple[Path, ...] = ()) -> str:
        if not (file := self._locate(name, folder)):
            return name
        if file in importers:
            raise BadInput(f"{file} imports itself, through {importers[-1].name}.")
        if file not in self.found:
            source, session = Source.read(file), self.session_of(file.parent)
            imports, loads = self.imports_of(source, importers), loaded_by(source)
            is_global = bool(session and file.stem in session.global_theories)
            name = str(file.with_suffix(""))
            if session and (is_global or session.name != self.by_path):
                name = file.stem if is_global else f"{session.name}.{file.stem}"
                self.named.add(session.name)
            self.found[file] = Imported(source, name, imports, loads)
        return self.found[file].name

    def session_of(self, folder: Path) -> Session | None:
        return next((s for s in self.sessions.values() if folder in s.folders), None)

    def _locate(self, name: str, folder: Path) -> Path | None:
        if "." in name and "/" not in name:
            qualifier, _, theory = name.rpartition(".")
            self.named.add(qualifier)
            return self.sessions[qualifier].file_of(theory) if qualifier in self.sessions else None
        if (file := folder / f"{name}.thy").is_file():
            return file.resolve()
        homes = [
            s for s in self.sessions.values() if name in s.global_theories or folder in s.folders
        ]
        return next(filter(None, (session.file_of(name) for session in homes)), None)


def find_project(
    source: Source,
    header: Header,
    settings: Settings,
    heaps: frozenset[str],
    components: Sequence[Path] = (),
    unbuildable: Collection[tuple[str, str]] = (),
) -> Project:
    """`unbuildable` are heaps, each with its stamp. Their theories are checked on the fly."""
    path = source.path.resolve()
    own = session_holding(path.parent)
    for folder in settings.session_dirs:
        if not (folder / "ROOT").is_file() and not (folder / "ROOTS").is_file():
            raise BadInput(f"--session-dir {folder} has no ROOT or ROOTS file.")
    dirs = [folder.resolve() for folder in settings.session_dirs]
    if own:
        dirs += [own.root, *(above for above in own.root.parents if (above / "ROOTS").is_file())]
    known = sessions_under([*dirs, *components])
    sessions = {session.name: session for session in known if session.name not in _GIVEN}

    reader = _Reader(sessions)
    if own and own in _ancestry(settings.session, sessions):
        reader.by_path = own.name
    imports = tuple(reader.resolve(word.value, path.parent, (path,)) for word in header.imports)
    # With all that its session declares, so that one server does for each theory there.
    declared = {own.name, *(word.value for word in own.named[1:])} if own else set()
    named = reader.named | declared
    built = sorted(named & heaps - _GIVEN)
    logic = settings.session or (own.parent if own else built[-1] if built else "HOL")

    heap, stamp = _heap_of(logic, sessions)
    while not settings.session and logic in sessions and (logic, stamp) in unbuildable:
        logic = sessions[logic].parent
        heap, stamp = _heap_of(logic, sessions)
    spec = SessionSpec(
        logic,
        tuple(dict.fromkeys(dirs)),
        tuple(sorted(named - {logic})),
        _options(path, own, sessions) if own else (),
        stamp if sessions else "",
    )
    in_heap = {theory.name for theory in heap.found.values()}
    return Project(
        spec,
        imports,
        tuple(theory for theory in reader.found.values() if theory.name not in in_heap),
        tuple(theory for theory in reader.found.values() if theory.name in in_heap),
        frozenset(name for session in sessions.values() for name in session.global_theories),
    )


def _heap_of(logic: str, sessions: dict[str, Session]) -> tuple[_Reader, str]:
    """The user's theories in a heap, and its `stamp`."""
    heap = _Reader(sessions)
    for session in _ancestry(logic, sessions):
        for name in (name for group in session.groups for name in group.names):
            with suppress(BadInput):  # which the build of that heap reports
                heap.resolve(name, session.folders[0])
    roots = [session.entry for session in sessions.values()]
    return heap, digest(*roots, *(t.source.saved + str(t.loads) for t in heap.found.values()))


def _ancestry(name: str | None, sessions: dict[str, Session]) -> Iterator[Session]:
    left = dict(sessions)
    while name in left:
        yield (session := left.pop(name))
        name = session.parent


def _options(file: Path, own: Session, sessions: dict[str, Session]) -> tuple[str, ...]:
    """A theory gets those of the first `theories` section that names or imports it."""
    options, reader = [*own.options], _Reader(sessions)
    for group in own.groups if any(group.options for group in own.groups) else ():
        for name in group.names:
            with suppress(BadInput):  # which is for that theory's own check to report
                reader.resolve(name, own.folders[0])
        if file in reader.found:
            options += group.options
            break
    return tuple(option for option in options if not _NOT_APPLIED.match(option))


def loaded_by(source: Source) -> tuple[tuple[Path, str], ...]:
    """Any command may read a file, so each one counts whose name stands in quotes."""
    loads: dict[Path, str] = {}
    pending = [source.text]
    while pending:
        for file in _files_among(_FILE_NAME.findall(pending.pop()), source.path.parent):
            if file not in loads:
                with file.open("rb") as data:
                    loads[file] = file_digest(data, "blake2b").hexdigest()
                pending += [file.read_text(errors="replace")] if file.suffix == ".ML" else []
    return tuple(loads.items())


def _files_among(names: Iterable[tuple[str, str]], folder: Path) -> Iterator[Path]:
    for name in dict.fromkeys(quoted or bare for quoted, bare in names):
        with suppress(OSError, ValueError):
            if (file := folder / name).is_file() and file.suffix != ".thy":
                yield file.resolve()
