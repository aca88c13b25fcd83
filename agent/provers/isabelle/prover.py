"""The Isabelle prover: its servers and services, and the choice between its two steppers."""

import os
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from agent.errors import Unavailable
from agent.provers.interface import Announce, Crashed, Document, Examination, Prover
from agent.provers.isabelle.audit import read_statements
from agent.provers.isabelle.checking.excuses import with_causes
from agent.provers.isabelle.checking.imports import Imports
from agent.provers.isabelle.checking.loading import Loader
from agent.provers.isabelle.checking.plain import plain_faults
from agent.provers.isabelle.checking.scan import Scan
from agent.provers.isabelle.document import document_of
from agent.provers.isabelle.process.server import Lost, Server
from agent.provers.isabelle.process.service import NotLoaded, Service
from agent.provers.isabelle.process.state_stepper import StateStepper
from agent.provers.isabelle.process.stepper import Stepper
from agent.provers.isabelle.process.theory_stepper import TheoryStepper
from agent.provers.isabelle.setup.installation import Installation, find_installation
from agent.provers.isabelle.setup.project import Project, SessionSpec, find_project
from agent.provers.isabelle.syntax.header import Header, read_header
from agent.provers.isabelle.syntax.language import LANGUAGE
from agent.provers.statements import Statements
from agent.settings import Settings
from agent.source import Source

STEPPER_SETTING = "PROOF_AGENT_ISABELLE_STEPPER"
"""Set to `theories` to skip the ML service."""


class Isabelle:
    language = LANGUAGE

    def __init__(
        self,
        installation: Installation,
        settings: Settings,
        announce: Announce,
        scratch: Path,
        group: TaskGroup,
    ) -> None:
        self._installation, self._settings, self._announce = installation, settings, announce
        self._scratch, self._group = scratch, group
        self._servers: dict[SessionSpec, Server] = {}
        self._users: list[SessionSpec] = []
        self._services: dict[tuple[SessionSpec, tuple[str, ...]], tuple[Project, Service]] = {}
        self._loader = Loader(scratch, self._scan_import)
        self._loading = anyio.Lock()
        self._unserved: set[Project] = set()
        self._always_theories = os.environ.get(STEPPER_SETTING) == "theories"

    @asynccontextmanager
    async def open(self, source: Source, named: Sequence[str] = ()) -> AsyncIterator[Document]:
        header, symbols = read_header(source), self._installation.symbols
        if raw := symbols.raw_in(source.text):
            glyph = "∀" if "∀" in raw else raw[0]
            self._announce(
                f"{source.path} has raw symbols, which are kept; "
                f"`isabelle build` wants {symbols.encode(glyph)} for {glyph}."
            )
        async with self.stepper(source, header) as (stepper, imports):
            scan = Scan(source, stepper, imports, self._settings.check_timeout, named)
            examination = await scan.examine(header.end)
            self._loader.remember(scan, examination)
            # With no target, no final check follows.
            if scan.has_skipped or not scan.unproved:
                examination = await self._confirmed(scan, examination)
            scan.unproved = await with_causes(scan)
            trust = LANGUAGE.trusts(self._settings.trust_compiler)
            written = source.text[header.start : header.end]
            yield await document_of(scan, examination, written, symbols, trust)

    async def examine(self, source: Source) -> Examination:
        header = read_header(source)
        async with self.stepper(source, header) as (stepper, imports):
            scan = Scan(source, stepper, imports, self._settings.check_timeout)
            return await self._confirmed(scan, await scan.examine(header.end))

    async def _confirmed(self, scan: Scan, examination: Examination) -> Examination:
        if examination.faults:
            return examination
        server = await self._server(scan.imports.project.session)
        return replace(examination, faults=(*await plain_faults(server, scan, self._scratch),))

    async def _scan_import(self, source: Source, imports: Imports) -> tuple[Scan, Examination]:
        header = read_header(source)
        with closing(await self._new_stepper(source, header, imports.project)) as stepper:
            scan = Scan(source, stepper, imports, self._settings.check_timeout)
            return scan, await scan.examine(header.end)

    @asynccontextmanager
    async def statements(self, source: Source) -> AsyncIterator[Statements]:
        header, symbols = read_header(source), self._installation.symbols
        async with self.stepper(source, header) as (stepper, imports):
            yield await read_statements(
                source, header.end, stepper, imports, symbols, self._settings.check_timeout
            )

    async def about(self, folder: Path | None = None) -> Mapping[str, str]:
        source = Source(self._scratch / "About.thy", "theory About imports Main begin end")
        async with self.stepper(source, read_header(source)) as (stepper, _):
            return {
                "version": self._installation.name,
                "program": str(self._installation.program),
                "stepper": "ML service" if isinstance(stepper, StateStepper) else "use_theories",
                "Sledgehammer's provers": " ".join(await stepper.provers()) or "none",
                "fences": "text; no sandbox; the server listens on loopback, with a password",
            }

    @asynccontextmanager
    async def stepper(
        self, source: Source, header: Header
    ) -> AsyncIterator[tuple[Stepper, Imports]]:
        project = find_project(source, header, self._settings, self._installation.heaps)
        project = replace(project, session=self._serving(project.session))
        self._users.append(project.session)
        try:
            imports = await self._loader.load(await self._server(project.session), project)
            with closing(await self._new_stepper(source, header, imports.project)) as stepper:
                yield stepper, imports
        except (Crashed, Lost) as crash:
            raise Unavailable(f"Isabelle failed twice on {source.path}: {crash}") from crash
        finally:
            self._users.remove(project.session)

    async def _new_stepper(self, source: Source, header: Header, project: Project) -> Stepper:
        if not self._always_theories and project not in self._unserved:
            try:
                return StateStepper(
                    partial(self._service, project),
                    await self._service(project),
                    self._installation.symbols,
                    source.path.resolve().parent,
                    source.text[header.start : header.end],
                    self._settings.check_timeout,
                )
            except NotLoaded as why:
                self._unserved.add(project)
                self._announce(f"Steps will be slow: our ML does not load here ({str(why)[:200]}).")
        server, rest = (
            await self._server(project.session),
            source.text[header.imports[-1].end : header.end],
        )
        stepper = TheoryStepper(server, project, self._scratch, header.name, rest)
        await stepper.load()
        return stepper

    async def _service(self, project: Project) -> Service:
        """One for each set of imports, for as long as the imported files stay as they are."""
        async with self._loading:
            known = self._services.get(key := (project.session, project.imports))
            if known and known[0] == project and known[1].alive:
                return known[1]
            server = await self._server(project.session)
            try:
                service = await Service.load(server, project, self._scratch, self._group)
            except Lost:
                await server.stop()
                service = await Service.load(server, project, self._scratch, self._group)
            self._services[key] = project, service
            return service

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
            self._servers[spec] = Server(
                self._installation, spec, self._announce, self._settings.check_timeout
            )
        return self._servers[spec]

    async def stop(self) -> None:
        for _, service in self._services.values():
            service.close()
        for server in self._servers.values():
            await server.stop()


@asynccontextmanager
async def start_isabelle(settings: Settings, announce: Announce) -> AsyncIterator[Prover]:
    installation = await find_installation()
    with tempfile.TemporaryDirectory(prefix="proof-agent-") as scratch:
        async with anyio.create_task_group() as group:
            prover = Isabelle(installation, settings, announce, Path(scratch).resolve(), group)
            try:
                yield prover
            finally:
                await prover.stop()
                group.cancel_scope.cancel()
