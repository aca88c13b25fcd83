"""Lean 4 behind the prover interface."""

import time
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path

import anyio

from agent.errors import BadInput, Unavailable
from agent.failure import plain_errors
from agent.provers.extent import Asked
from agent.provers.interface import Announce, Document, Examination, Prover
from agent.provers.lean.audit import open_statements
from agent.provers.lean.checking import abridging, extent
from agent.provers.lean.checking.acceptance import (
    with_concurrent_plain_check,
    with_plain_check,
)
from agent.provers.lean.checking.inspector import Inspectors, open_inspectors
from agent.provers.lean.checking.partial_scan import PartialScan
from agent.provers.lean.checking.plain import PlainLean, open_plain
from agent.provers.lean.checking.plain_scan import PlainScan
from agent.provers.lean.checking.repl_scan import Inconclusive, ReplScan
from agent.provers.lean.checking.scan import Scan
from agent.provers.lean.checking.warm import WarmLean, open_warm_lean
from agent.provers.lean.document import document_of
from agent.provers.lean.process.errors import Died, Rejected
from agent.provers.lean.process.repl.pool import Job, Pool, open_pool
from agent.provers.lean.process.repl.stepper import ReplStepper
from agent.provers.lean.process.repl.worker import Worker
from agent.provers.lean.process.sandbox import can_sandbox
from agent.provers.lean.process.server.pool import Servers, open_servers
from agent.provers.lean.process.server.stepper import ServerStepper
from agent.provers.lean.process.stepper import Stepper
from agent.provers.lean.setup.project import Context, Projects
from agent.provers.lean.syntax.fence import may_run_code
from agent.provers.lean.syntax.language import LANGUAGE
from agent.provers.patience import Patience
from agent.provers.statements import Statements
from agent.settings import Settings
from agent.source import Source

_FOLLOW_SECONDS = 0.05


class LeanProver:
    language = LANGUAGE

    def __init__(
        self,
        settings: Settings,
        announce: Announce,
        pool: Pool,
        checkers: Pool,
        warm: WarmLean,
        servers: Servers,
        inspectors: Inspectors,
    ) -> None:
        self.pool = pool
        self.checkers = checkers
        """The REPLs of the final check, which run no step of any search."""
        self.warm = warm
        self.servers = servers
        self._inspectors = inspectors
        self._open: list[Path] = []
        self._ever_open: set[Path] = set()
        self._settings = settings
        self._patience = Patience(settings)
        self.projects = Projects(announce)

    @asynccontextmanager
    async def open(self, source: Source, named: Sequence[str] = ()) -> AsyncIterator[Document]:
        # Each target that is searched keeps a worker busy.
        followers = min(len(self.pool.workers), len(named) or len(self.pool.workers)) - 1
        trust = LANGUAGE.trusts(self._settings.trust_compiler)
        async with self._opened(source, trust, followers, judged=True) as (scan, stepper):
            self._open.append(source.path)
            self._ever_open.add(source.path)
            try:
                yield document_of(scan, stepper, trust_compiler=trust)
            finally:
                self._open.remove(source.path)

    def statements(self, source: Source) -> AbstractAsyncContextManager[Statements]:
        return open_statements(source, lambda text: self._opened(text, False, 0, judged=False))

    async def shortened(self, source: Source, asked: Asked) -> Source:
        return extent.shortened(source, asked)

    async def abridged(self, source: Source, asked: Asked) -> Source | None:
        if source.path not in self._ever_open and (short := abridging.abridged(source, asked)):
            context = await self.projects.context(source)
            with suppress(Unavailable):
                # Its process loads while the search runs.
                async with self._inspectors.lend(context):
                    return short
        return None

    async def prepare(self, source: Source, line: int) -> None:
        above = extent.above(source, line)
        with suppress(BadInput, Unavailable, Inconclusive):
            async with self._plain(source) as (plain, repl):
                if not repl:
                    return
                async with self._repl_scan(
                    above, plain.context, self.checkers, hurried=True, async_replay=True
                ) as scan:
                    pass
                if not scan.loops:
                    await self.warm.prepare(plain, above, scan.whole_limit)

    async def examine(
        self, source: Source, *, foreign: bool = False, only: Collection[str] = ()
    ) -> Examination:
        """The REPL only checks proofs for a file that is open, and so the user's own. Any other
        file may be a stranger's, whose code could answer in the place of the process that runs it.
        """
        async with self._plain(source) as (plain, repl):
            if only:
                async with self._inspectors.lend(plain.context) as inspector:
                    return await PartialScan(source, plain, self._patience).examine(only, inspector)
            if repl and source.path in self._open and not foreign:
                scan = partial(self._examined_by_repl, source, plain.context)
                warm = self.warm.check_of(plain, source)
                return await with_concurrent_plain_check(scan, plain, source, warm)
            # It starts only if the file has an error, and serves no other file.
            async with open_servers(1, sandboxed=self.pool.sandboxed) as servers:
                scanned = await self._plain_scan(source, plain, servers, final=True)
            return await with_plain_check(scanned, plain)

    @asynccontextmanager
    async def _plain(self, source: Source) -> AsyncIterator[tuple[PlainLean, bool]]:
        """Plain `lean` for a file, and whether the REPL serves it."""
        context = await self.projects.context(source)
        choice = await self.projects.choose(context.imports.toolchain)
        async with open_plain(context, source.path, sandboxed=self.pool.sandboxed) as plain:
            yield plain, choice.fast

    @asynccontextmanager
    async def _opened(
        self, source: Source, trust: bool, followers: int, *, judged: bool
    ) -> AsyncIterator[tuple[Scan, Stepper]]:
        """If `judged`, the examination has plain `lean`'s errors, as the final check's will."""
        async with AsyncExitStack() as stack:
            scan: Scan
            async with self._plain(source) as (plain, repl):
                if repl:
                    scanned = self._repl_scan(
                        source, plain.context, self.pool, followers, hurried=judged
                    )
                    scan = by_repl = await stack.enter_async_context(scanned)
                    imports = plain.context.imports
                    stepper: Stepper = ReplStepper(
                        self.pool, imports, by_repl.transcript, trust_compiler=trust
                    )
                else:
                    scan = await self._plain_scan(
                        source, plain, self.servers, final=False, hurried=judged
                    )
                    stepper = ServerStepper(
                        self.servers,
                        scan.holed_file(),
                        self._patience.whole,
                        trust_compiler=trust,
                    )
                if judged:
                    warm = self.warm.check_of(plain, source) if repl and not scan.unproved else None
                    scan.examination = await with_plain_check(scan, plain, warm)
                    if not (scan.unproved or scan.examination.has_errors):
                        self.warm.note_accepted(plain.context, source)
            yield scan, stepper

    async def _plain_scan(
        self,
        source: Source,
        plain: PlainLean,
        servers: Servers,
        *,
        final: bool,
        hurried: bool = False,
    ) -> PlainScan:
        async with (
            servers.lend(plain.context, plain) as worker,
            self._inspectors.lend(plain.context) as inspector,
        ):
            scan = PlainScan(
                source, plain, worker, inspector, self._patience, final=final, hurried=hurried
            )
            await scan.run()
            worker.load_seconds = 0
        return scan

    async def _examined_by_repl(self, source: Source, context: Context) -> Scan:
        with suppress(Inconclusive):
            async with self._repl_scan(source, context, self.checkers, async_replay=True) as scan:
                return scan
        async with self._repl_scan(source, context, self.checkers) as scan:
            return scan

    @asynccontextmanager
    async def _repl_scan(
        self,
        source: Source,
        context: Context,
        pool: Pool,
        followers: int = 0,
        *,
        hurried: bool = False,
        async_replay: bool = False,
    ) -> AsyncIterator[ReplScan]:
        # The layout, which the scan finds cached. Plain `lean` can start while a thread reads it.
        await anyio.to_thread.run_sync(extent.commands_of, source.text)
        file, final = pool.open_file(), pool is self.checkers
        scan = ReplScan(
            source,
            context,
            file,
            self._patience,
            final=final,
            hurried=hurried,
            async_replay=async_replay,
        )

        def job(worker: Worker, checkpoint: Callable[[bool], None]) -> None:
            if worker.exposed_to not in (None, source.path):
                worker.reset()
            try:
                scan.run(worker, checkpoint)
            finally:
                if final and may_run_code(source.text):
                    worker.exposed_to = source.path

        try:
            await _followed(scan, pool, job, followers)
            yield scan
        finally:
            pool.close_file(file)

    async def about(self, folder: Path | None = None) -> Mapping[str, str]:
        toolchain = await self.projects.toolchain(folder or Path.cwd())
        choice = await self.projects.choose(toolchain)
        sandbox = "bubblewrap (no network, files read-only)"
        return {
            "version": f"Lean {toolchain.version}",
            "location": str(toolchain.root),
            "stepper": f"{'REPL' if choice.fast else 'language server'} ({choice.reason})",
            "automation": "grind, omega, simp_all, decide, exact?, and what a file imports",
            "fences": f"text, {sandbox}"
            if self.pool.sandboxed
            else "text; bubblewrap does not run",
        }


async def _followed(scan: ReplScan, pool: Pool, job: Job[None], followers: int) -> None:
    """Runs the scan. For each target after the first, one more worker follows it down the file.

    Otherwise the first search that such a worker gets would spend its own time on that.
    """

    def keep_up(worker: Worker, checkpoint: Callable[[bool], None]) -> None:
        with suppress(Died, Rejected):
            while True:
                scan.transcript.replay(worker, scan.transcript.farthest, checkpoint)
                time.sleep(_FOLLOW_SECONDS)
                checkpoint(False)

    async def recruit() -> None:
        for busy in range(1, followers + 1):
            while len(scan.unproved) <= busy:
                await anyio.sleep(_FOLLOW_SECONDS)
            group.start_soon(pool.run, scan.context.imports, keep_up)

    with plain_errors():
        async with anyio.create_task_group() as group:
            group.start_soon(recruit)
            await pool.run(scan.context.imports, job, scan.head_start, choosy=True)
            group.cancel_scope.cancel()


@asynccontextmanager
async def start_lean(settings: Settings, announce: Announce) -> AsyncIterator[Prover]:
    """Processes start with the first file, whose project decides which Lean they run."""
    sandboxed = await can_sandbox()
    async with (
        open_pool(settings.jobs, sandboxed=sandboxed) as pool,
        open_pool(settings.jobs, sandboxed=sandboxed) as checkers,
        open_warm_lean(settings.jobs, settings.check_limit, sandboxed=sandboxed) as warm,
        open_servers(settings.jobs, sandboxed=sandboxed) as servers,
        open_inspectors(settings.jobs, sandboxed=sandboxed) as inspectors,
    ):
        yield LeanProver(settings, announce, pool, checkers, warm, servers, inspectors)
