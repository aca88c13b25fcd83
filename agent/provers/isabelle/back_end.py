"""Isabelle's entry in the registry."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

from agent.provers.back_end import BackEnd
from agent.provers.interface import Announce, Prover
from agent.provers.isabelle.syntax.glyphs import with_glyphs
from agent.provers.isabelle.syntax.language import LANGUAGE
from agent.provers.isabelle.syntax.notation import IsabelleNotation
from agent.provers.upgrader import Project, Upgrader
from agent.settings import Settings
from agent.source import Source


class IsabelleBackEnd(BackEnd):
    language = LANGUAGE
    notation = IsabelleNotation()
    file_kind = "an Isabelle theory"
    templates = Path(__file__).with_name("templates")
    root_files = ("ROOT",)

    def start(self, settings: Settings, announce: Announce) -> AbstractAsyncContextManager[Prover]:
        from agent.provers.isabelle.prover import start_isabelle

        return start_isabelle(settings, announce)

    def find(self) -> Path:
        from agent.provers.isabelle.setup.toolchain import find_program

        return find_program()

    async def install(self, announce: Announce) -> Path:
        from agent.provers.isabelle.setup.install import install

        return await install(announce)

    @asynccontextmanager
    async def upgrader(
        self, project: Project, prover: Prover, settings: Settings, announce: Announce
    ) -> AsyncIterator[Upgrader]:
        from agent.provers.isabelle.prover import Isabelle
        from agent.provers.isabelle.upgrading.upgrader import IsabelleUpgrader

        assert isinstance(prover, Isabelle)
        yield IsabelleUpgrader(project, prover, prover.toolchain, settings, announce)

    def imported_files(self, source: Source, among: frozenset[Path]) -> set[Path]:
        from agent.provers.isabelle.setup import dependencies

        return dependencies.imported_files(source, among)

    def legible(self, text: str) -> str:
        return with_glyphs(text)

    def sources_under(self, source: Source, settings: Settings) -> set[Path]:
        from agent.provers.isabelle.setup import dependencies

        return dependencies.sources_under(source, settings)
