"""One run of `upgrade`, from the folders that the user names to its result."""

import shutil
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent.errors import BadInput, Unavailable
from agent.failure import plain_errors
from agent.provers.interface import Announce
from agent.provers.upgrader import Project
from agent.provers.working_copy import WorkingCopy
from agent.record.events import Listener
from agent.record.folder import RunFolder
from agent.record.result import FaultResult, Stopped
from agent.record.upgrade_result import UpgradedFile, UpgradeResult
from agent.settings import Settings
from agent.solving.assembly import end_run
from agent.solving.delivery import Delivery
from agent.solving.document import Solved
from agent.solving.files import require_no_source, sources_in
from agent.solving.provers import Provers
from agent.solving.start import Start
from agent.solving.stop import Stop
from agent.solving.workspace import open_workspace
from agent.source import Source, write_atomically
from agent.task import Run
from agent.upgrading.checkpoints import Checkpoints
from agent.upgrading.patch import patch_of
from agent.upgrading.projects import Request, requests, working_copy
from agent.upgrading.proofs import ProofSearch
from agent.upgrading.revision import Revision
from agent.upgrading.upgrade import File, Upgrade

PATCH_NAME = "upgrade.patch"


async def upgrade_folders(
    paths: Sequence[Path],
    settings: Settings,
    listeners: Sequence[Listener] = (),
    resume: RunFolder | None = None,
    stop: Stop | None = None,
    *,
    searches: bool = True,
    provers: Provers | None = None,
) -> UpgradeResult:
    """With `stop`, the caller can end it and still get what has been mended.

    With `provers`, it borrows those. They have to need no folder of sessions.
    """
    started, stop = time.monotonic(), stop or Stop()
    asked = requests(paths, settings)
    if settings.output:
        require_no_source(settings.output, "--output", "the patch")
    start = Start.of(settings, resume)
    start.folder.checkpoints.mkdir(exist_ok=True)
    copy = working_copy(start.folder)
    work = _Work(copy, start, stop, searches)
    with start.open(paths, listeners) as run:
        try:
            async with start.searching(run, stop) as searching:
                if searching:
                    await work.make(asked, searching, provers)
        except BadInput as error:
            raise BadInput(copy.in_users_words(str(error))) from error
        except Unavailable as error:
            if not any(file.reached for file in work.files.values()):
                raise
            stop.fail(error)
        finally:
            if not stop.cause:
                shutil.rmtree(copy.base, ignore_errors=True)
        result = _result(work, len(asked), run)
        result.seconds = round(time.monotonic() - started, 2)
        start.add_failures(result, stop.failure)
        end_run(run, start.folder, result)
    return result


@dataclass(frozen=True)
class _Work:
    copy: WorkingCopy
    start: Start
    stop: Stop
    searches: bool
    files: dict[Path, File] = field(default_factory=dict)
    upgrades: list[Upgrade] = field(default_factory=list)
    """It gains one for each project that is begun."""
    refusals: list[str] = field(default_factory=list)
    """Why each project could not be upgraded at all, where there are several."""

    async def make(self, asked: Sequence[Request], run: Run, provers: Provers | None) -> None:
        copy, checkpoints, files = self.copy, Checkpoints(self.start.folder), self.files
        projects = [request.copied(copy, run.settings) for request in asked]
        dirs = tuple(copy.link(folder.resolve()) for folder in run.settings.session_dirs)
        settings = run.settings.model_copy(update={"session_dirs": dirs})
        guards_compiler = settings.trust_compiler is None and any(
            _evaluates(request, settings) for request in asked
        )
        if guards_compiler:
            settings = settings.model_copy(update={"trust_compiler": True})

        def announce(line: str) -> None:
            run.log.info("notice", message=copy.in_users_words(line))

        async def upgrade(request: Request, project: Project) -> None:
            prover = await workspace.provers.for_file(project.files[0])
            own = replace(run, settings=settings, store=run.store.of_project(request.root))
            guards = guards_compiler and not request.back_end.language.trusts_compiler
            search = ProofSearch(own, prover, self.start.drafts, self.stop, guards)
            opening = request.back_end.upgrader(project, prover, settings, announce)
            side = await sides.enter_async_context(opening)
            self.upgrades.append(Upgrade(side, search, copy, checkpoints, files, self.searches))
            await self.upgrades[-1].make()

        async with (
            open_workspace(settings, announce, provers) as workspace,
            AsyncExitStack() as sides,
        ):
            outdated: list[Upgrade] = []
            for request, project in zip(asked, projects, strict=True):
                if self.stop.cause:
                    break
                earlier, texts = [*self.upgrades], self._changes()
                try:
                    with plain_errors():
                        await upgrade(request, project)
                except BadInput as error:
                    if len(asked) == 1:
                        raise
                    # It must not cost the run what was mended in the others.
                    self.refusals.append(f"{request.root}: {error}")
                # An earlier one may import what has just changed.
                outdated = earlier if self._changes() != texts else outdated
            for again in outdated if self.builds(len(asked)) else ():
                await again.build()

    def builds(self, asked: int) -> bool:
        is_whole = len(self.upgrades) == asked and not self.refusals
        return is_whole and all(upgrade.builds for upgrade in self.upgrades)

    def _changes(self) -> dict[Path, str]:
        states = {path: file.state for path, file in self.files.items()}
        return {path: s.mended for path, s in states.items() if s.mended != s.original}


def _evaluates(request: Request, settings: Settings) -> bool:
    """Then its proofs by compiled code, and those that use them, can be mended as such."""
    files = request.files if request.is_loose else sources_in(request.root, settings.runs_dir)
    texts = (file.read_text("utf-8", "replace") for file in files if file.is_file())
    return any(map(request.back_end.language.evaluates, texts))


def _result(work: _Work, asked: int, run: Run) -> UpgradeResult:
    settings, folder, stop = run.settings, work.start.folder, work.stop
    files = [*work.files.values()]

    def announce(line: str) -> None:
        run.log.info("notice", message=line)

    builds = work.builds(asked)
    errors = [*work.refusals, *filter(None, (upgrade.build_errors for upgrade in work.upgrades))]
    result = UpgradeResult(
        run=str(folder.path),
        seconds=0,
        theorems=[theorem for file in files for theorem in file.state.theorems],
        files=[_deliver(file, n, folder, settings, announce) for n, file in enumerate(files)],
        usage=run.budget.spent,
        stopped=None if stop.cause is Stopped.DEADLINE and builds else stop.cause,
        builds=builds,
        build_errors=work.copy.in_users_words("\n".join(errors)) or None,
    )
    versions = [(f.saved, Source(f.saved.path, f.output(settings))) for f in files]
    changed = [(old, new) for old, new in versions if old != new]
    if changed or settings.output:
        text, place = patch_of(changed)
        patch = settings.output or folder.path / PATCH_NAME
        write_atomically(patch, text)
        result.patch, result.patch_folder = str(patch), str(place)
    return result


def _deliver(
    file: File, number: int, folder: RunFolder, settings: Settings, announce: Announce
) -> UpgradedFile:
    state, name = file.state, str(file.name)
    saved, output = Source(file.name, file.saved.saved), Source(file.name, file.output(settings))
    faults = [FaultResult(line=1, message=file.fault)] if file.fault else []
    delivery = Delivery(saved, folder, number)
    result = UpgradedFile(file=name, output=name, faults=faults)
    if output != saved or not delivery.is_as_we_left_it():
        solved = Solved([], output, None, faults, frozenset(), output, output)
        try:
            delivered = delivery.deliver(
                solved, settings.model_copy(update={"output": None}), announce
            )
            result = UpgradedFile(**delivered.model_dump())
        except BadInput as error:
            result.faults.append(FaultResult(line=1, message=str(error)))
    mended = Source(file.name, state.mended)
    from_output = Revision.of(output).with_text(mended)

    def in_output(line: int) -> int:
        return from_output.original_line(mended.offset_at(line, 0))

    result.places = [
        place if place.mended else place.model_copy(update={"line": in_output(place.line)})
        for place in state.places
    ]
    result.edits, result.reached = sorted(state.edits, key=lambda edit: edit.line), file.reached
    return result
