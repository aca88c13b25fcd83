"""Chooses the back end for a file. A back end is imported only when a file needs it."""

from collections.abc import Collection, Mapping
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from agent.errors import BadInput, Unavailable
from agent.provers.interface import Announce, Prover
from agent.settings import Settings
from agent.source import Source

SUFFIXES = {".thy": "isabelle", ".lean": "lean"}


def prover_name(path: Path) -> str:
    if path.suffix not in SUFFIXES:
        raise BadInput(f"{path} is neither an Isabelle theory (.thy) nor a Lean file (.lean).")
    return SUFFIXES[path.suffix]


def start_prover(
    name: str, settings: Settings, announce: Announce
) -> AbstractAsyncContextManager[Prover]:
    if name == "isabelle":
        from agent.provers.isabelle.prover import start_isabelle

        return start_isabelle(settings, announce)
    from agent.provers.lean.prover import start_lean

    return start_lean(settings, announce)


async def install_prover(name: str, announce: Announce) -> Path:
    if name == "isabelle":
        from agent.provers.isabelle.setup.install import install as install_isabelle

        return await install_isabelle(announce)
    from agent.provers.lean.setup.install import install as install_lean

    return await install_lean(announce)


def find_prover(name: str) -> Path:
    """Its program, without installing anything."""
    if name == "isabelle":
        from agent.provers.isabelle.setup.installation import find_program

        return find_program()
    from agent.provers.lean.setup.toolchain import find_lean

    if program := find_lean():
        return program
    raise Unavailable("Lean was not found. Put it on PATH, or run `python -m agent setup lean`.")


def imported_files(source: Source, among: frozenset[Path]) -> set[Path]:
    """Those of some resolved paths that a file imports."""
    if prover_name(source.path) == "isabelle":
        from agent.provers.isabelle.setup import dependencies as theories

        return theories.imported_files(source, among)
    from agent.provers.lean.setup import dependencies as modules

    return modules.imported_files(source, among)


async def rebuild_imports(source: Source, stale: Collection[Path], announce: Announce) -> None:
    """Let a file see what was written into its imports. Isabelle reads them again by itself."""
    if prover_name(source.path) == "lean":
        from agent.provers.lean.setup import dependencies as modules

        await modules.rebuild_imports(source, stale, announce)


async def doubt_imports(
    source: Source, used: Mapping[str, Path], original: Mapping[str, Path], announce: Announce
) -> list[str]:
    """What speaks against a file's compiled imports, beside those of its original."""
    if not used:
        return []
    from agent.provers.lean.setup import dependencies as modules

    return await modules.doubt_imports(source, used, original, announce)
