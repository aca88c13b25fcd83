"""What a prover's folder offers before any prover runs."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path

from agent.errors import BadInput
from agent.provers.interface import Announce, Language, Prover
from agent.provers.notation import Notation
from agent.provers.upgrader import Project, Upgrader
from agent.settings import Settings
from agent.source import Source


class BackEnd(ABC):
    """Every command imports every back end, so each method imports what it needs when called."""

    language: Language
    notation: Notation
    file_kind: str
    """One of its files, as a message calls it: "a Lean file"."""
    templates: Path
    """A folder with `syntax.jinja` for prompts, `statement.jinja` for `agent.prove`, and a file
    named `Lemma` with one hole, for `doctor`."""
    build_files: frozenset[str] = frozenset()
    """The names of files and folders in a project that hold none of the user's theorems."""
    build_folders: frozenset[str] = frozenset()
    """The names of the folders that a build writes. A working copy leaves them to the back end."""
    root_files: tuple[str, ...] = ()
    """The names of the files that make a folder a project."""
    release_file: str | None = None
    """The name of the file with which a folder, and those below it, choose a release."""

    @abstractmethod
    def start(self, settings: Settings, announce: Announce) -> AbstractAsyncContextManager[Prover]:
        """Its prover, warm until the block ends."""

    @abstractmethod
    def find(self) -> Path:
        """Its program, without installing anything. Raises `Unavailable`."""

    @abstractmethod
    async def install(self, announce: Announce) -> Path: ...

    def upgrader(
        self, project: Project, prover: Prover, settings: Settings, announce: Announce
    ) -> AbstractAsyncContextManager[Upgrader]:
        """`prover` is the one that `start` gave, and also searches for the project's proofs."""
        raise BadInput(f"`upgrade` does not know {self.language.title}. Use `solve`.")

    def imported_files(self, source: Source, among: frozenset[Path]) -> set[Path]:
        """Those of some resolved paths that a file imports."""
        return set()

    def sources_under(self, source: Source, settings: Settings) -> set[Path]:
        """The user's files that a verdict on this one rests on: its imports, at any remove."""
        return set()

    def project(self, path: Path) -> Path:
        """The folder of the project that a file belongs to."""
        own = path.resolve().parent
        folders = (
            f for f in (own, *own.parents) if any((f / n).is_file() for n in self.root_files)
        )
        return next(folders, own)

    async def rebuild_imports(
        self, source: Source, stale: Collection[Path], announce: Announce
    ) -> None:
        """Let a file see what was written into its imports, if the prover reads them compiled."""
        return

    def imports_built(
        self,
        source: Source,
        seen: Mapping[Path, Source],
        prover: Prover,
        settings: Settings,
        announce: Announce,
    ) -> AbstractAsyncContextManager[None]:
        """Until the block ends, the prover can open a file whose imports the user has not built.

        `seen` has those that the run has been through, in order, with a hole for each open proof.
        """
        return nullcontext()

    async def check_imports(
        self,
        source: Source,
        used: Mapping[str, Path],
        original: Mapping[str, Path],
        announce: Announce,
    ) -> list[str]:
        """The reasons to refuse a file's compiled imports, given those of its original."""
        return []

    def legible(self, text: str) -> str:
        """With a glyph for each symbol that it spells out. The text may be another prover's."""
        return text
