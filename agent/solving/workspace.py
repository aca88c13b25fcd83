"""A project's warm provers and its open files. Every way into the product works on one."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from agent.errors import AgentError
from agent.failure import plain_errors
from agent.kept import KeptFiles, Opening
from agent.provers import back_end_for
from agent.provers.extent import FEW_LINES, Asked
from agent.provers.interface import Announce, Document
from agent.record.events import Listener
from agent.record.folder import RunFolder
from agent.record.result import Plan, RunResult
from agent.settings import Settings
from agent.solving.check import CheckResult, check_file
from agent.solving.extent import opened_as_needed
from agent.solving.memory import Memory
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

    def __init__(
        self, provers: Provers, settings: Settings, group: TaskGroup, *, stays: bool
    ) -> None:
        self.provers, self.settings = provers, settings
        self._kept = KeptFiles(group)
        self._turn = anyio.Lock()
        """One run at a time: each already uses every worker, and may write the next one's file."""
        self._group, self._stays, self._calls = group, stays, 0
        self._unchecked: tuple[Path | Source, Settings] | None = None
        """The file last solved, until all of it is warm."""
        self._warming = anyio.CancelScope()

    async def solve(
        self,
        files: Sequence[Path | Source],
        settings: Settings | None = None,
        listeners: Sequence[Listener] = (),
        *,
        resume: RunFolder | None = None,
        stop: Stop | None = None,
        memory: Memory | None = None,
    ) -> RunResult:
        """With `stop`, the caller can end the searches and still get what they have found."""
        async with self._run(settings) as settings:
            provers = self.provers
            result = await solve_files(files, settings, provers, listeners, resume, stop, memory)
            if self._stays and len(result.files) == 1:
                unsaved = (file for file in files if isinstance(file, Source))
                self._unchecked = next(unsaved, Path(result.files[0].file)), settings
            return result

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
        with self._in_use():
            prover = await self.provers.for_file(source.path)
            asked = Asked(named, () if line is None else (line,))
            opening: Opening = partial(
                opened_as_needed, prover, source, asked, lambda document: None
            )
            if line is None:
                opening = partial(prover.open, source, named)
            key, imports = (source, line, *named), self.imports(source, settings)
            async with self._kept.open(key, opening, imports) as (_, document):
                yield document

    def imports(self, source: Source, settings: Settings | None = None) -> Stamps:
        """The user's files beneath a text, as they are now. Its `changed()` tells of a save."""
        return Stamps.of(back_end_for(source.path).sources_under(source, settings or self.settings))

    @asynccontextmanager
    async def _run(self, settings: Settings | None) -> AsyncIterator[Settings]:
        settings = settings or self.settings
        with self._in_use():
            async with self._turn:
                if not self.provers.serve(settings):
                    await self._kept.close()
                await self.provers.adopt(settings)
                yield settings

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        self._warming.cancel()
        self._calls += 1
        try:
            yield
        finally:
            self._calls -= 1
            if self._unchecked and not self._calls:
                self._warming = anyio.CancelScope()
                self._group.start_soon(self._warm_up, self._warming, *self._unchecked)

    async def _warm_up(
        self, scope: anyio.CancelScope, file: Path | Source, settings: Settings
    ) -> None:
        """Between calls, as an editor does: the next hole may be further down."""
        with scope:
            with suppress(AgentError), plain_errors():
                source = Source.of(file)
                lines = source.text.count("\n")
                if lines > FEW_LINES and self.provers.serve(settings):
                    prover = await self.provers.for_file(source.path)
                    async with prover.open(source):
                        await prover.prepare(source, lines + 2)
            self._unchecked = None


@asynccontextmanager
async def open_workspace(
    settings: Settings, announce: Announce, provers: Provers | None = None, *, stays: bool = False
) -> AsyncIterator[Workspace]:
    """With `provers`, it borrows those and leaves them running.

    One that `stays` for many calls checks the rest of the last file while it is idle.
    """
    with plain_errors():
        async with AsyncExitStack() as stack:
            provers = provers or await stack.enter_async_context(open_provers(settings, announce))
            group = await stack.enter_async_context(anyio.create_task_group())
            yield Workspace(provers, settings, group, stays=stays)
            group.cancel_scope.cancel()
