"""The Isabelle prover: its servers and services, and the choice between its two steppers."""

import tempfile
from collections.abc import AsyncIterator, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from agent.errors import BadInput, Unavailable
from agent.provers.extent import FEW_LINES, Asked
from agent.provers.interface import Announce, Crashed, Document, Examination, Fault, Prover
from agent.provers.isabelle.audit import read_statements
from agent.provers.isabelle.checking.abridging import Abridger
from agent.provers.isabelle.checking.excuses import with_causes
from agent.provers.isabelle.checking.imports import Imports
from agent.provers.isabelle.checking.loading import Loader
from agent.provers.isabelle.checking.plain import plain_faults
from agent.provers.isabelle.checking.scan import Scan
from agent.provers.isabelle.document import document_of
from agent.provers.isabelle.process.history import History
from agent.provers.isabelle.process.self_test import self_test
from agent.provers.isabelle.process.server import Lost, Server
from agent.provers.isabelle.process.service import Attached, NotConnected, Service
from agent.provers.isabelle.process.sources import source_texts
from agent.provers.isabelle.process.state_stepper import StateStepper
from agent.provers.isabelle.process.stepper import Stepper
from agent.provers.isabelle.process.theory_stepper import TheoryStepper, sequential
from agent.provers.isabelle.setup.project import Project, SessionSpec, find_project, loaded_by
from agent.provers.isabelle.setup.toolchain import Toolchain, find_toolchain
from agent.provers.isabelle.syntax import extent
from agent.provers.isabelle.syntax.header import Header, read_header
from agent.provers.isabelle.syntax.language import LANGUAGE
from agent.provers.patience import Patience
from agent.provers.statements import Statements
from agent.provers.steppers import Choice, Failure, Unfit, cache_entry, forced
from agent.settings import Settings
from agent.source import Source

STEPPER_SETTING = "PROOF_AGENT_ISABELLE_STEPPER"
"""Set to `theories` to skip the ML service."""
_KEPT_THEORIES = 4
_ON_MAIN = "theory Trial imports Main begin end"


class Isabelle:
    language = LANGUAGE

    def __init__(
        self,
        toolchain: Toolchain,
        settings: Settings,
        announce: Announce,
        scratch: Path,
        group: TaskGroup,
        asked: Choice | None,
    ) -> None:
        self.toolchain, self._settings, self._announce = toolchain, settings, announce
        self._scratch, self._group = scratch, group
        self._servers: dict[SessionSpec, Server] = {}
        self._users: list[SessionSpec] = []
        self._services: dict[SessionSpec, Service] = {}
        self._histories: dict[tuple[object, ...], History] = {}
        """The least recently used first."""
        self._loader = Loader(scratch, self._scan_import)
        self._patience = Patience(settings)
        self._loading = anyio.Lock()
        identity = str(toolchain.program.resolve()), str(toolchain.program.stat().st_mtime)
        self._failure = Failure(cache_entry(toolchain.name, *identity, *source_texts()))
        self._choice = Choice(True, "it compiles on this release, and passed its self-test")
        self._tested: set[type[Stepper]] = set()
        self._lacks: set[str] = set()
        self._unbuildable: set[tuple[str, str]] = set()
        self._open: list[Path] = []
        self._ever_open: set[Path] = set()
        if asked:
            self._choice = asked
        elif reason := self._failure.reason():
            self._slow_down(reason)

    @asynccontextmanager
    async def open(self, source: Source, named: Sequence[str] = ()) -> AsyncIterator[Document]:
        header, symbols = read_header(source), self.toolchain.symbols
        # A copy with helpers has the symbols of the file that is open.
        if source.path not in self._open and (raw := symbols.raw_in(source.text)):
            glyph = "∀" if "∀" in raw else raw[0]
            self._announce(
                f"{source.path} has raw symbols, which are kept; "
                f"`isabelle build` wants {symbols.encode(glyph)} for {glyph}."
            )
        async with self.stepper(source, header) as (stepper, imports):
            scan = Scan(source, stepper, imports, self._patience, named, hurried=True)
            examination = await scan.examine(header.end)
            await self._loader.remember(scan, examination)
            # With no target, no final check follows.
            if scan.has_skipped or not scan.unproved:
                examination = await self._confirmed(scan, examination)
            scan.unproved = await with_causes(scan)
            trust = LANGUAGE.trusts(self._settings.trust_compiler)
            written = source.text[header.start : header.end]
            self._open.append(source.path)
            self._ever_open.add(source.path)
            try:
                yield await document_of(scan, examination, written, symbols, trust)
            finally:
                self._open.remove(source.path)

    async def shortened(self, source: Source, asked: Asked) -> Source:
        async with self.stepper(source, read_header(source)) as (stepper, _):
            return extent.shortened(source, await stepper.commands(source.text), asked)

    async def abridged(self, source: Source, asked: Asked) -> Source | None:
        is_cold = self._choice.fast and source.path not in self._ever_open
        is_long = source.text.count("\n") > FEW_LINES
        # An opening tells of raw symbols, and has to see them for that.
        if not (is_cold and is_long) or self.toolchain.symbols.raw_in(source.text):
            return None
        async with self.stepper(source, read_header(source)) as (stepper, imports):
            abridger = await self._abridger(stepper, imports)
            return await abridger.for_search(source, asked) if abridger else None

    async def _abridger(self, stepper: Stepper, imports: Imports) -> Abridger | None:
        if not isinstance(stepper, StateStepper):
            return None
        server = await self._server(imports.project.session)
        return Abridger(server, imports.project, self._scratch, stepper, self._patience.first)

    async def prepare(self, source: Source, line: int) -> None:
        """The server's own check. Before the file is open it could run into a proof that loops."""
        if not (self._choice.fast and source.path in self._open):
            return
        header = read_header(source)
        with suppress(BadInput, Unavailable):
            async with self.stepper(source, header) as (stepper, imports):
                above = extent.above(source, await stepper.commands(source.text), line)
                scan = Scan(above, stepper, imports, self._patience, hurried=True)
                await self._confirmed(scan, await scan.examine(header.end))

    async def examine(
        self, source: Source, *, foreign: bool = False, only: Collection[str] = ()
    ) -> Examination:
        header = read_header(source)
        async with self.stepper(source, header, afresh=foreign) as (stepper, imports):
            if only and (abridger := await self._abridger(stepper, imports)):
                if not (short := await abridger.for_check(source, [*only])):
                    return Examination((), (Fault(1, "Isabelle's own check does not accept it"),))
                found = await Scan(short, stepper, imports, self._patience).examine(header.end)
                # What an evaluation rests on is known only from a scan of all above it.
                if not any(declaration.compiled for declaration in found.declarations):
                    return found
            scan = Scan(source, stepper, imports, self._patience)
            examination = await scan.examine(header.end)
            if scan.was_patient:
                self._loader.forget(source.path)
            return await self._confirmed(scan, examination)

    async def _confirmed(self, scan: Scan, examination: Examination) -> Examination:
        if examination.faults:
            return examination
        server = await self._server(scan.imports.project.session)
        history = scan.stepper.history if isinstance(scan.stepper, StateStepper) else None
        lasting = history if history and history.is_lasting else None
        faults = await plain_faults(server, scan, self._scratch, lasting)
        return replace(examination, faults=(*faults,))

    @asynccontextmanager
    async def _scan_import(
        self, source: Source, imports: Imports
    ) -> AsyncIterator[tuple[Scan, Examination]]:
        header = read_header(source)
        with closing(await self._new_stepper(source, header, imports.project)) as stepper:
            scan = Scan(source, stepper, imports, self._patience)
            yield scan, await scan.examine(header.end)

    @asynccontextmanager
    async def statements(self, source: Source) -> AsyncIterator[Statements]:
        header, symbols = read_header(source), self.toolchain.symbols
        async with self.stepper(source, header) as (stepper, imports):
            yield await read_statements(
                source, header.end, stepper, imports, symbols, self._patience
            )

    async def about(self, folder: Path | None = None) -> Mapping[str, str]:
        source = Source(self._scratch / "Trial.thy", _ON_MAIN)
        async with self.stepper(source, read_header(source)) as (stepper, _):
            name = "ML service" if self._choice.fast else "use_theories"
            return {
                "version": self.toolchain.name,
                "program": str(self.toolchain.program),
                "stepper": f"{name} ({self._choice.reason})",
                **({"ML that does not compile": " ".join(stepper.lacks)} if stepper.lacks else {}),
                "Sledgehammer's provers": " ".join(await stepper.provers()) or "none",
                "fences": "text; no sandbox; the server listens on loopback, with a password",
            }

    @asynccontextmanager
    async def stepper(
        self, source: Source, header: Header, *, afresh: bool = False
    ) -> AsyncIterator[tuple[Stepper, Imports]]:
        try:
            with ExitStack() as stack:
                yield await self._on_a_heap_that_builds(source, header, stack, afresh)
        except (Crashed, Lost) as crash:
            raise Unavailable(f"Isabelle failed twice on {source.path}: {crash}") from crash

    async def _on_a_heap_that_builds(
        self, source: Source, header: Header, stack: ExitStack, afresh: bool
    ) -> tuple[Stepper, Imports]:
        """One open proof in a parent session of the user's must not hide the sessions above it."""
        known = self.toolchain.heaps, self.toolchain.components, self._unbuildable
        project = find_project(source, header, self._settings, *known)
        while True:
            try:
                try:
                    return await self._ready(source, header, project, stack, afresh)
                except (Unfit, NotConnected) as why:
                    await self._give_up(project, why)
                    stack.close()
                    return await self._ready(source, header, project, stack, afresh)
            except Unavailable as error:
                if "build failed" not in str(error):
                    raise
                failed = project.session.logic
                self._unbuildable.add((failed, project.session.stamp))
                project = find_project(source, header, self._settings, *known)
                if project.session.logic == failed:
                    raise
                stack.close()
                self._announce(f"{failed} does not build, so its theories are checked on the fly.")

    async def _ready(
        self, source: Source, header: Header, project: Project, stack: ExitStack, afresh: bool
    ) -> tuple[Stepper, Imports]:
        session = project.session if self._choice.fast else sequential(project.session)
        project = replace(project, session=stack.enter_context(self._using(session)))
        imports = await self._loader.load(await self._server(project.session), project)
        stepper = await self._new_stepper(source, header, imports.project, afresh=afresh)
        return stack.enter_context(closing(stepper)), imports

    @contextmanager
    def _using(self, wanted: SessionSpec) -> Iterator[SessionSpec]:
        self._users.append(session := self._serving(wanted))
        try:
            yield session
        finally:
            self._users.remove(session)

    async def _new_stepper(
        self, source: Source, header: Header, project: Project, *, afresh: bool = False
    ) -> Stepper:
        """Raises `Unfit` or `NotConnected` if it should have been the fast one."""
        stepper: Stepper
        if self._choice.fast or project.session != sequential(project.session):
            stepper = StateStepper(
                partial(self._attached, project),
                self._history(source, header, await self._attached(project), afresh),
                self.toolchain,
                source.path.resolve().parent,
                self._patience.whole,
            )
            await self._test_once(stepper)
        else:
            server = await self._server(project.session)
            stepper = TheoryStepper(server, project, self._scratch, source, header)
            try:
                await stepper.load()
                await self._test_once(stepper)
            except Unfit as why:
                raise Unavailable(
                    f"No proof of {source.path} can be checked on {self.toolchain.name}: {why}."
                    " See that it imports Main. If it does, this release is not supported."
                ) from why
        if new := sorted({*stepper.lacks} - self._lacks):
            self._lacks.update(new)
            self._announce(f"Fewer goals will be closed: {' '.join(new)} does not compile here.")
        return stepper

    async def _test_once(self, stepper: Stepper) -> None:
        if type(stepper) not in self._tested:
            await self_test(stepper)
            self._tested.add(type(stepper))

    async def _give_up(self, project: Project, why: Unfit | NotConnected) -> None:
        """Changes to the slow stepper. A failure that only this file causes is not remembered."""
        if not self._choice.fast:
            return
        if isinstance(why, Unfit) and await self._fails(project):
            self._failure.remember(why)
        self._slow_down(self._failure.reason() or f"{why}; the next run tries again")

    async def _fails(self, project: Project) -> bool:
        """Whether the fast stepper fails in this session even with no import but `Main`."""
        source = Source(self._scratch / "Trial.thy", _ON_MAIN)
        with self._using(project.session) as session, suppress(BadInput, NotConnected):
            try:
                plain = Project(session, ("Main",))
                (await self._new_stepper(source, read_header(source), plain)).close()
            except Unfit:
                return True
        return False

    def _slow_down(self, reason: str) -> None:
        self._choice = Choice(False, reason)
        self._announce(f"{self.toolchain.name} gets the slower stepper, use_theories: {reason}")

    def _history(self, source: Source, header: Header, attached: Attached, afresh: bool) -> History:
        """It lasts while the header, the imports and the files that the text names do."""
        written = source.text[header.start : header.end]
        if afresh:
            return History(attached, written, lasting=False)
        key = source.path.resolve(), written, attached, loaded_by(source)
        history = self._histories.pop(key, None) or History(attached, written, lasting=True)
        self._histories[key] = history
        for old in [*self._histories][:-_KEPT_THEORIES]:
            self._histories.pop(old).end()
        return history

    async def _attached(self, project: Project) -> Attached:
        async def attach() -> Attached:
            service = self._services.get(project.session)
            if not (service and service.alive and service.serves(project)):
                service = await Service.load(server, project, self._scratch, self._group)
                self._services[project.session] = service
            return await service.attach(project, self._scratch)

        async with self._loading:
            server = await self._server(project.session)
            return await server.retrying(attach)

    def _serving(self, wanted: SessionSpec) -> SessionSpec:
        """A session that includes more than is wanted serves too, and saves a start."""
        for running, server in self._servers.items():
            # A session that one file names, and that does not exist, must not fail the next file.
            if server.has_started and replace(running, includes=wanted.includes) == wanted:
                includes = tuple(sorted({*running.includes, *wanted.includes}))
                return replace(wanted, includes=includes)
        return wanted

    async def _server(self, spec: SessionSpec) -> Server:
        if spec not in self._servers:
            # Each holds a gigabyte or two.
            for idle in self._servers.keys() - {*self._users}:
                await self._servers.pop(idle).stop()
            self._servers[spec] = Server(self.toolchain, spec, self._announce, self._patience.whole)
        return self._servers[spec]

    async def stop(self) -> None:
        for service in self._services.values():
            service.close()
        for server in self._servers.values():
            await server.stop()


@asynccontextmanager
async def start_isabelle(settings: Settings, announce: Announce) -> AsyncIterator[Prover]:
    asked = forced(STEPPER_SETTING, "theories", "service")
    toolchain = await find_toolchain()
    with tempfile.TemporaryDirectory(prefix="proof-agent-") as scratch:
        async with anyio.create_task_group() as group:
            prover = Isabelle(toolchain, settings, announce, Path(scratch).resolve(), group, asked)
            try:
                yield prover
            finally:
                await prover.stop()
                group.cancel_scope.cancel()
