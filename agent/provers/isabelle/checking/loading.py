"""Loads a theory's imports within the time limit, with a stand-in for each that does not check.

Isabelle waits for ever on a proof that loops, and drops a lemma whose script fails. So such an
import is scanned as the user's own file is, and the text that the scan ran is loaded in its place.
"""

import secrets
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from pathlib import Path

from agent.provers.interface import Examination
from agent.provers.isabelle.checking.excuses import false_statements
from agent.provers.isabelle.checking.imports import Broken, Imports
from agent.provers.isabelle.checking.scan import Scan
from agent.provers.isabelle.process.server import Node, Server, Stalled
from agent.provers.isabelle.process.service import check_beside_imports
from agent.provers.isabelle.setup.project import Imported, Project, loaded_by
from agent.source import Source

Scanner = Callable[[Source, Imports], AbstractAsyncContextManager[tuple[Scan, Examination]]]
_Version = tuple[object, ...]
"""All that the check of a theory depends on."""


class Loader:
    def __init__(self, scratch: Path, scanner: Scanner) -> None:
        self._scratch, self._scanner = scratch, scanner
        self._broken: dict[Path, tuple[_Version, Broken]] = {}
        self._loaded: dict[tuple[str, ...], Project] = {}

    async def load(self, server: Server, project: Project) -> Imports:
        await server.forget_changed(project)
        while True:
            imports = self._with_stand_ins(project)
            if not project.theories or self._loaded.get(project.imports) == imports.project:
                return imports
            if not (theory := await self._first_broken(server, imports.project)):
                self._loaded[project.imports] = imports.project
                return imports
            beneath = self._with_stand_ins(project.beneath(theory))
            async with self._scanner(theory.source, beneath) as (scan, examination):
                await self._keep(scan, examination)

    async def remember(self, scan: Scan, examination: Examination) -> None:
        """Saves a file that imports this one from finding out again that it loops."""
        if any(declaration.undecided for declaration in examination.declarations):
            await self._keep(scan, examination)

    def forget(self, file: Path) -> None:
        """What seemed to loop there was only slow."""
        self._broken.pop(file.resolve(), None)

    async def _keep(self, scan: Scan, examination: Examination) -> None:
        file, fault = scan.source.path.resolve(), _first_fault(scan, examination)
        losses = [*(loss for line, loss in scan.losses if line), *await false_statements(scan)]
        self._broken[file] = (
            _version(replace(scan.source, path=file), scan.imports.project),
            Broken(
                file,
                scan.text_as_run(),
                fault and f"the import {file} fails at line {fault[0]}: {fault[1]}",
                scan.blockage.seen_from_outside(file),
                [replace(loss, cause=f"{loss.cause} of {file}") for loss in losses],
            ),
        )

    def _with_stand_ins(self, project: Project) -> Imports:
        found = []
        for theory in project.theories:
            if known := self._broken.get(theory.source.path):
                version, broken = known
                if version == _version(theory.source, project.beneath(theory)):
                    project = project.with_stand_in(theory, broken.stand_in)
                    found.append(broken)
        return Imports(project, found)

    async def _first_broken(self, server: Server, project: Project) -> Imported | None:
        unscanned = {t.source.path: t for t in project.theories if t.stand_in is None}
        for theory in unscanned.values():
            if theory.source.has_bom:  # Isabelle would not find its header.
                return theory

        async def check() -> list[Node]:
            file = self._scratch / f"Agent_{secrets.token_hex(4)}.thy"
            async with server.turn:
                return await check_beside_imports(
                    server, project, file, "", lambda f: project.original(f) in unscanned
                )

        try:
            nodes = await server.retrying(check)
        except Stalled as stalled:
            return unscanned[project.original(stalled.file)]
        failed = {project.original(Path(node.node_name)) for node in nodes if node.errors}
        return next((t for path, t in unscanned.items() if path in failed), None)


def _version(source: Source, project: Project) -> _Version:
    return (
        source,
        loaded_by(source),
        project.theories,
        project.session.options,
        project.session.stamp,
    )


def _first_fault(scan: Scan, examination: Examination) -> tuple[int, str] | None:
    failing = [(d.line, d.error) for d in examination.declarations if d.error]
    return min([*failing, *((fault.line, fault.message) for fault in scan.faults)], default=None)
