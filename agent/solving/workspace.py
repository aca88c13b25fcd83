"""A project's warm provers and its open files. Every way into the product works on one."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from agent.failure import plain_errors
from agent.provers import back_end_for
from agent.provers.interface import Announce, Document
from agent.record.events import Listener
from agent.record.folder import RunFolder
from agent.record.result import Plan, RunResult
from agent.settings import Settings
from agent.solving.check import CheckResult, check_file
from agent.solving.kept import KeptFiles
from agent.solving.plan import plan
from agent.solving.provers import Provers, open_provers
from agent.solving.run import solve_files
from agent.solving.stamps import Stamps
from agent.solving.stop import Stop
from agent.source import Source


class Workspace:
    """A `Source` stands for unsaved text: it is checked as if it were saved at its path.

    Each call may bring its own settings. If they need other provers, it waits until no other call
    uses the present ones.
    """

    def __init__(self, provers: Provers, settings: Settings, group: TaskGroup) -> None:
        self.provers, self.settings = provers, settings
        self._kept = KeptFiles(group)
        self._turn = anyio.Lock()
        """One run at a time: each already uses every worker, and may write the next one's file."""

    async def solve(
        self,
        files: Sequence[Path | Source],
        settings: Settings | None = None,
        listeners: Sequence[Listener] = (),
        *,
        resume: RunFolder | None = None,
        stop: Stop | None = None,
    ) -> RunResult:
        """With `stop`, the caller can end the searches and still get what they have found."""
        async with self._run(settings) as settings:
            return await solve_files(files, settings, self.provers, listeners, resume, stop)

    async def plan(self, files: Sequence[Path], settings: Settings | None = None) -> Plan:
        async with self._run(settings) as settings:
            return await plan(files, settings, self.provers)

    async def check(
        self, file: Path, against: Path | None = None, settings: Settings | None = None
    ) -> CheckResult:
        async with self._run(settings) as settings:
            return await check_file(file, against, settings, self.provers)

    @asynccontextmanager
    async def open(
        self,
        file: Path | Source,
        settings: Settings | None = None,
        *,
        named: Sequence[str] = (),
        line: int | None = None,
    ) -> AsyncIterator[Document]:
        """A checked file, which is kept for the next call. This does not wait for a run.

        With `line`, what stands below the declaration there may be left out. `named` are theorems
        that count as targets even if they are abandoned.
        """
        source, settings = Source.of(file), settings or self.settings
        if not self.provers.serve(settings):
            async with self._run(settings):
                pass
        prover = await self.provers.for_file(source.path)
        key, opening = (source, *named), partial(prover.open, source, named)
        async with self._kept.open(key, self.imports(source, settings), opening) as document:
            yield document

    def imports(self, source: Source, settings: Settings | None = None) -> Stamps:
        """The user's files beneath a text, as they are now. Its `changed()` tells of a save."""
        return Stamps.of(back_end_for(source.path).sources_under(source, settings or self.settings))

    @asynccontextmanager
    async def _run(self, settings: Settings | None) -> AsyncIterator[Settings]:
        settings = settings or self.settings
        async with self._turn:
            if not self.provers.serve(settings):
                await self._kept.close()
            await self.provers.adopt(settings)
            yield settings


@asynccontextmanager
async def open_workspace(
    settings: Settings, announce: Announce, provers: Provers | None = None
) -> AsyncIterator[Workspace]:
    """With `provers`, it borrows those and leaves them running."""
    with plain_errors():
        async with AsyncExitStack() as stack:
            provers = provers or await stack.enter_async_context(open_provers(settings, announce))
            group = await stack.enter_async_context(anyio.create_task_group())
            yield Workspace(provers, settings, group)
            group.cancel_scope.cancel()
