"""Lean's entry in the registry."""

from collections.abc import Collection, Mapping
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from agent.errors import Unavailable
from agent.provers.back_end import BackEnd
from agent.provers.interface import Announce, Prover
from agent.provers.lean.syntax.language import LANGUAGE
from agent.provers.lean.syntax.notation import LeanNotation
from agent.provers.upgrader import Project, Upgrader
from agent.settings import Settings
from agent.source import Source


class LeanBackEnd(BackEnd):
    language = LANGUAGE
    notation = LeanNotation()
    file_kind = "a Lean file"
    templates = Path(__file__).with_name("templates")
    release_file = "lean-toolchain"
    build_files = frozenset({"lakefile.lean", "lake-packages"})
    build_folders = frozenset({".lake"})
    root_files = "lakefile.toml", "lakefile.lean"

    def start(self, settings: Settings, announce: Announce) -> AbstractAsyncContextManager[Prover]:
        from agent.provers.lean.prover import start_lean

        return start_lean(settings, announce)

    def find(self) -> Path:
        from agent.provers.lean.setup.toolchain import find_lean

        if program := find_lean():
            return program
        raise Unavailable(
            "Lean was not found. Put it on PATH, or run `python -m agent setup lean`."
        )

    async def install(self, announce: Announce) -> Path:
        from agent.provers.lean.setup.install import install

        return await install(announce)

    def upgrader(
        self, project: Project, prover: Prover, settings: Settings, announce: Announce
    ) -> AbstractAsyncContextManager[Upgrader]:
        from agent.provers.lean.prover import LeanProver
        from agent.provers.lean.upgrading.upgrader import open_upgrader

        assert isinstance(prover, LeanProver)
        sandboxed = prover.pool.sandboxed
        return open_upgrader(project, prover.projects, settings, announce, sandboxed=sandboxed)

    def imported_files(self, source: Source, among: frozenset[Path]) -> set[Path]:
        from agent.provers.lean.setup import dependencies

        return dependencies.imported_files(source, among)

    def sources_under(self, source: Source, settings: Settings) -> set[Path]:
        from agent.provers.lean.setup import dependencies

        return dependencies.sources_under(source)

    async def rebuild_imports(
        self, source: Source, stale: Collection[Path], announce: Announce
    ) -> None:
        from agent.provers.lean.setup import dependencies

        await dependencies.rebuild_imports(source, stale, announce)

    def imports_built(
        self,
        source: Source,
        seen: Mapping[Path, Source],
        prover: Prover,
        settings: Settings,
        announce: Announce,
    ) -> AbstractAsyncContextManager[None]:
        from agent.provers.lean.prover import LeanProver
        from agent.provers.lean.upgrading.outside import imports_built

        assert isinstance(prover, LeanProver)
        return imports_built(source, seen, prover.projects, settings, announce)

    async def check_imports(
        self,
        source: Source,
        used: Mapping[str, Path],
        original: Mapping[str, Path],
        announce: Announce,
    ) -> list[str]:
        from agent.provers.lean.setup import dependencies

        return await dependencies.check_imports(source, used, original, announce) if used else []
