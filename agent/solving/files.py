"""The files of a run: those named and those in the folders named, each after its imports."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import networkx as nx

from agent.errors import BadInput
from agent.provers import BACK_ENDS, back_end_for, suffixes
from agent.record.folder import RunFolder
from agent.settings import Settings
from agent.source import Source


@dataclass(frozen=True)
class Job:
    source: Source
    imports: frozenset[Path] = frozenset()
    """The run's other files that it imports, at any remove, as resolved paths."""
    error: str | None = None
    """Why it cannot be read. Its source is then empty."""

    @property
    def resolved(self) -> Path:
        return Path(os.path.realpath(self.source.path))

    def readable(self) -> Source:
        if self.error:
            raise BadInput(self.error)
        return self.source


def read_files(paths: Sequence[Path | Source], settings: Settings) -> list[Job]:
    """Refuses what it can before any prover starts. One unreadable file of several is not that."""
    sources: dict[Path, Job] = {}
    for path in paths:
        if isinstance(path, Source):
            back_end_for(path.path)
            sources[Job(path).resolved] = Job(path)
            continue
        files = [*sources_in(path, settings.runs_dir)] if path.is_dir() else [path]
        if not files:
            raise BadInput(f"{path} holds no {' or '.join(suffixes())} file.")
        for job in map(_read, files):
            if not os.path.lexists(path):
                job.readable()
            sources.setdefault(job.resolved, job)
        if not path.is_dir():
            back_end_for(path)
    if len(sources) == 1:
        next(iter(sources.values())).readable()
    if not sources:
        raise BadInput(f"Name a {' or '.join(suffixes())} file, or a folder.")
    if settings.output and len(sources) > 1:
        raise BadInput("--output names one file. For several, use --in-place or leave it out.")
    if settings.output:
        _require_file(settings.output, "--output")
    readable = [path for path, job in sources.items() if not job.error]
    for written in readable if settings.in_place else filter(None, [settings.output]):
        if not os.access(folder := written.resolve().parent, os.W_OK):
            raise BadInput(
                f"Cannot write {written}: {folder} is read-only. Leave out --in-place and"
                " --output to get the proofs in the run's folder."
            )
    return _in_import_order(sources) if len(sources) > 1 else [*sources.values()]


def require_no_source(path: Path, flag: str, content: str) -> None:
    """Where the flag's value is forgotten, as in `--summary *.lean`, it takes the first source."""
    _require_file(path, flag)
    real = path.resolve()
    if real.suffix in suffixes() or any(real.name in b.root_files for b in BACK_ENDS):
        raise BadInput(f"{flag} names {content} to write, and {path} is a source. Name another.")


def _require_file(path: Path, flag: str) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise BadInput(f"{flag} {path} is not a file in a folder that exists.")


def _read(path: Path) -> Job:
    try:
        if os.access(path, os.R_OK) and path.is_fifo():
            raise BadInput(f"{path} is a pipe, and no file.")
        return Job(Source.read(path))
    except BadInput as error:
        return Job(Source(path, ""), error=str(error))


def sources_in(folder: Path, runs_dir: Path) -> Iterator[Path]:
    def wanted(path: Path) -> bool:
        return not (path.name.startswith(".") or any(path.name in b.build_files for b in BACK_ENDS))

    def holds_copies(path: Path) -> bool:
        return path.resolve() == runs_dir.resolve() or os.path.exists(RunFolder(path).events)  # noqa: PTH110

    closed: list[OSError] = []
    for here, folders, files in os.walk(folder, onerror=closed.append):
        inner = [Path(here, name) for name in sorted(folders)]
        folders[:] = [path.name for path in inner if wanted(path) and not holds_copies(path)]
        paths = (Path(here, name) for name in sorted(files))
        yield from (path for path in paths if path.suffix in suffixes() and wanted(path))
    # A folder that cannot be listed is reported, as a file that cannot be read is.
    yield from (Path(error.filename) for error in closed)


def _in_import_order(sources: dict[Path, Job]) -> list[Job]:
    graph: nx.DiGraph[Path] = nx.DiGraph()
    graph.add_nodes_from(sources)
    every = frozenset(sources)
    for path, job in sources.items():
        # The prover names a broken header, or a cycle, when it opens that file.
        with suppress(BadInput):
            source = job.readable()
            for imported in sorted(back_end_for(source.path).imported_files(source, every)):
                if not nx.has_path(graph, path, imported):
                    graph.add_edge(imported, path)
    places = {path: place for place, path in enumerate(sources)}
    order = nx.lexicographical_topological_sort(graph, key=places.__getitem__)
    return [replace(sources[path], imports=frozenset(nx.ancestors(graph, path))) for path in order]
