"""Lean's side of `upgrade`."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from agent.errors import BadInput
from agent.provers.interface import Announce
from agent.provers.lean.process.replies import Span
from agent.provers.lean.process.server.pool import ServerWorker, open_servers
from agent.provers.lean.setup import lakefile
from agent.provers.lean.setup.copied import CopiedProject
from agent.provers.lean.setup.modules import imports_of
from agent.provers.lean.setup.project import Projects
from agent.provers.lean.setup.toolchain import Toolchain, toolchain_in
from agent.provers.lean.syntax.keywords import THEOREMS
from agent.provers.lean.upgrading import imports
from agent.provers.lean.upgrading.aliases import Aliases
from agent.provers.lean.upgrading.builder import Builder
from agent.provers.lean.upgrading.commands import stricter
from agent.provers.lean.upgrading.duplicates import Duplicates, follow_renamings
from agent.provers.lean.upgrading.interfaces import changed_functions, implicit_arguments
from agent.provers.lean.upgrading.library import Library
from agent.provers.lean.upgrading.names import Names
from agent.provers.lean.upgrading.options import old_syntax, options, stale_tactics
from agent.provers.lean.upgrading.places import Places
from agent.provers.lean.upgrading.rechecking import Rechecker
from agent.provers.lean.upgrading.stand_in import stand_in
from agent.provers.upgrader import Change, Complaint, Project, Suggestion, Upgrader
from agent.settings import Settings
from agent.source import Source

_CONSEQUENCE = "a proof about the broken definition "
_LOST = "a use of syntax whose elaborator is broken"
_NO_ELABORATOR = "has not been implemented"


class LeanUpgrader:
    def __init__(
        self,
        project: Project,
        toolchain: Toolchain,
        copied: CopiedProject | None,
        projects: Projects,
        worker: ServerWorker,
        settings: Settings,
        announce: Announce,
    ) -> None:
        self._project, self._copied, self._announce = project, copied, announce
        self._builder = Builder(toolchain, project.root, copied, settings)
        self._rechecker = Rechecker(self._builder, projects, worker, settings.check_limit)
        self._library = Library(
            [toolchain.root / "src" / "lean", *(copied.packages if copied else ())]
        )
        self._aliases = Aliases(self._rechecker)
        self._declared: dict[Source, set[str]] = {}
        self._broken: dict[Path, set[str]] = {}
        """The definitions of each file that do not elaborate."""
        self._renamed: dict[str, str] = {}
        self._has_built = False
        self._current: Path | None = None
        self._unusable: set[Path] = set()

    async def configuration(self) -> Mapping[Path, Sequence[Change]]:
        return {}

    async def files(self) -> Sequence[Path]:
        project, copied = self._project, self._copied
        if not copied:
            self._builder.files = project.files
            return project.files
        waiting = [
            file
            for name, file in copied.modules.items()
            if file in project.named
            or (project.whole and lakefile.built_by_default(copied.package, name))
        ]
        if not waiting:
            raise BadInput(f"No library or executable of {project.original} has one of the files.")
        found: dict[Path, Source] = {}
        while waiting:
            if (file := waiting.pop()) not in found:
                found[file] = Source.read(file)
                waiting += self._builder.imports(found[file])
        needed = (name for source in found.values() for name in imports_of(source.text))
        await copied.build_packages(needed, self._announce)
        self._builder.files = sorted(found)
        return self._builder.files

    async def build(self) -> str | None:
        first, self._has_built = not self._has_built, True
        return await self._builder.build_all(default=self._project.whole, first=first)

    async def complaints(
        self, source: Source, within: Sequence[tuple[int, int]] = ()
    ) -> Sequence[Complaint]:
        if self._current and self._current != source.path:
            self._builder.leave(self._current, is_usable=self._current not in self._unusable)
        self._current = source.path
        places = Places(source)
        said = places.complaints(await self._rechecker.check(places, within))
        return said if within else self._with_consequences(places, said)

    def made_so_far(self, source: Source) -> Sequence[Change]:
        return ()

    async def suggestions(
        self, source: Source, complaints: Sequence[Complaint]
    ) -> Sequence[Suggestion]:
        if not complaints:
            return []
        places, library = Places(source), self._library
        if any(complaint.place == places.whole for complaint in complaints):
            return [*imports.missing(places, library, self._copied.modules if self._copied else ())]
        own = self._declared_under(source)
        duplicates = Duplicates(
            places, library, self._rechecker, own, self._all_broken, self._renamed
        )
        await self._aliases.probe(places, complaints)
        names, errors = Names(places, library, own, self._aliases), dict[Span, list[Complaint]]()
        found = [*follow_renamings(places, complaints, self._renamed, own)]
        found += names.hidden_namespaces(complaints)
        is_broken = any(complaint.breaks for complaint in complaints)
        for complaint in complaints:
            if not complaint.cause.startswith((_CONSEQUENCE, _LOST)):
                found += old_syntax(places, complaint) if is_broken else ()
                found += imports.advised(places, complaint)
                found += names.suggestions(complaint)
                if complaint.breaks:
                    found += stricter(places, complaint)
                    found += changed_functions(places, complaint)
                    found += implicit_arguments(places, complaint, library)
                    errors.setdefault(complaint.place, []).append(complaint)
        for said in errors.values():
            found += [*stale_tactics(places, said), options(places, said, library)]
        return found + await duplicates.suggestions(complaints)

    def _declared_under(self, source: Source) -> set[str]:
        """The names that a file and its imports in the project declare."""
        own, seen, waiting = set[str](), {source.path}, [source]
        while waiting:
            if (file := waiting.pop()) not in self._declared:
                self._declared[file] = Places(file).declared()
            own |= self._declared[file]
            waiting += map(Source.read, self._builder.imports(file) - seen)
            seen |= self._builder.imports(file)
        return own

    @property
    def _all_broken(self) -> set[str]:
        return set[str]().union(*self._broken.values())

    def _with_consequences(self, places: Places, said: list[Complaint]) -> list[Complaint]:
        """A proof about a broken definition may well be right, so nothing is tried on it."""
        written = (places.written_at(c.offset) for c in said if c.breaks and not c.in_proof)
        self._broken[places.source.path] = {
            w.name for w in written if w and w.name and w.keyword not in THEOREMS
        }
        broken = self._all_broken

        def explained(complaint: Complaint) -> Complaint:
            own = places.written_at(complaint.offset)
            if not (causes := places.used(complaint.place, broken) - {own and own.name}):
                return complaint
            return replace(complaint, cause=_CONSEQUENCE + min(causes), in_proof=False)

        said = [
            replace(c, cause=_LOST, in_proof=False) if _NO_ELABORATOR in c.message else c
            for c in said
        ]
        return [explained(c) if broken and c.breaks and c.in_proof else c for c in said]

    async def stand_in(self, source: Source) -> Source | None:
        """A file that no other imports needs none."""
        others = (Source.read(file) for file in self._builder.files)
        imported = any(source.path in self._builder.imports(other) for other in others)
        found = await stand_in(source, self._builder) if imported else None
        if not found:
            self._unusable.add(source.path)
        return found


@asynccontextmanager
async def open_upgrader(
    project: Project, projects: Projects, settings: Settings, announce: Announce, *, sandboxed: bool
) -> AsyncIterator[Upgrader]:
    toolchain = await toolchain_in(project.original, announce)
    copied = None
    if any((project.root / name).is_file() for name in lakefile.NAMES):
        copied = await CopiedProject.of(toolchain, project.root, project.original)
    async with open_servers(1, sandboxed=sandboxed) as servers:
        (worker,) = servers.workers
        yield LeanUpgrader(project, toolchain, copied, projects, worker, settings, announce)
