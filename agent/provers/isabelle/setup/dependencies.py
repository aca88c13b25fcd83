"""The user's theories that a theory imports, found without starting Isabelle."""

from pathlib import Path

from agent.provers.isabelle.setup.project import find_project
from agent.provers.isabelle.syntax.header import read_header
from agent.settings import Settings
from agent.source import Source


def imported_files(source: Source, among: frozenset[Path]) -> set[Path]:
    header = read_header(source)
    project = find_project(source, header, Settings(), frozenset())
    plain = among & {theory.source.path for theory in (*project.theories, *project.built)}
    # `Session.Theory` may lie in any folder.
    qualified = {word.value.rpartition(".")[2] for word in header.imports if "." in word.value}
    return {*plain, *(file for file in among if file.suffix == ".thy" and file.stem in qualified)}


def sources_under(source: Source, settings: Settings) -> set[Path]:
    project = find_project(source, read_header(source), settings, frozenset())
    theories = (*project.theories, *project.built)
    return {file for theory in theories for file in (theory.source.path, *dict(theory.loads))}
