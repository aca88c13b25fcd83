"""Lean 4 behind the prover interface."""

import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path

import anyio

from agent.errors import Unavailable
from agent.failure import plain_errors
from agent.provers.interface import Announce, Document, Examination, Prover
from agent.provers.lean.audit import open_statements
from agent.provers.lean.checking.survey import Inconclusive, Survey
from agent.provers.lean.document import document_of, stepper_of
from agent.provers.lean.process.errors import Died, Rejected
from agent.provers.lean.process.repl.pool import Job, Pool, open_pool
from agent.provers.lean.process.repl.transcript import Transcript
from agent.provers.lean.process.repl.worker import Worker
from agent.provers.lean.process.sandbox import can_sandbox
from agent.provers.lean.process.stepper import Stepper
from agent.provers.lean.setup.project import Projects
from agent.provers.lean.syntax.fence import may_run_code
from agent.provers.lean.syntax.language import LANGUAGE
from agent.provers.statements import Statements
from agent.settings import Settings
from agent.source import Source

_FOLLOW_SECONDS = 0.05


class LeanProver:
    language = LANGUAGE

    def __init__(self, settings: Settings, announce: Announce, pool: Pool, checkers: Pool) -> None:
        self.pool = pool
        self.checkers = checkers
        """The processes of the final check, which run no step of any search."""
        self._settings = settings
        self._projects = Projects(announce)

    @asynccontextmanager
    async def open(self, source: Source, named: Sequence[str] = ()) -> AsyncIterator[Document]:
        # Each target that is searched keeps a worker busy.
        followers = min(len(self.pool.workers), len(named) or len(self.pool.workers)) - 1
        async with self._surveyed(source, self.pool, followers=followers) as survey:
            trust_compiler = LANGUAGE.trusts(self._settings.trust_compiler)
            stepper = stepper_of(survey, self.pool, trust_compiler=trust_compiler)
            yield document_of(survey, stepper, trust_compiler=trust_compiler)

    async def examine(self, source: Source) -> Examination:
        with suppress(Inconclusive):
            async with self._surveyed(source, self.checkers, behind=True) as survey:
                return survey.examination
        async with self._surveyed(source, self.checkers) as survey:
            return survey.examination

    def statements(self, source: Source) -> AbstractAsyncContextManager[Statements]:
        return open_statements(source, self._audited)

    @asynccontextmanager
    async def _audited(self, source: Source) -> AsyncIterator[tuple[Survey, Stepper]]:
        async with self._surveyed(source, self.pool) as survey:
            yield survey, stepper_of(survey, self.pool, trust_compiler=False)

    @asynccontextmanager
    async def _surveyed(
        self, source: Source, pool: Pool, *, followers: int = 0, behind: bool = False
    ) -> AsyncIterator[Survey]:
        context = await self._projects.context(source)
        if not (choice := await self._projects.choose(context.imports.toolchain)).repl:
            raise Unavailable(f"Lean cannot check {source.path}: {choice.reason}.")
        transcript = Transcript(pool.open_file(), self._settings.check_timeout)
        survey = Survey(source, context, transcript, final=pool is self.checkers, behind=behind)

        def job(worker: Worker, checkpoint: Callable[[bool], None]) -> None:
            try:
                survey.run(worker, checkpoint)
            finally:
                if survey.final and may_run_code(source.text):
                    worker.reset()

        try:
            await _followed(survey, pool, job, followers)
            yield survey
        finally:
            pool.close_file(transcript.file)

    async def about(self, folder: Path | None = None) -> Mapping[str, str]:
        toolchain = await self._projects.toolchain(folder or Path.cwd())
        choice = await self._projects.choose(toolchain)
        sandbox = "bubblewrap (no network, files read-only)"
        return {
            "version": f"Lean {toolchain.version}",
            "location": str(toolchain.root),
            "stepper": f"{choice.stepper} ({choice.reason})",
            "automation": "grind, omega, simp_all, decide, exact?, and what a file imports",
            "fences": f"text, {sandbox}"
            if self.pool.sandboxed
            else "text; bubblewrap does not run",
        }


async def _followed(survey: Survey, pool: Pool, job: Job[None], followers: int) -> None:
    """Runs the survey. For each target after the first, one more worker follows it down the file.

    Otherwise the first search that such a worker gets would spend its own time on that.
    """

    def keep_up(worker: Worker, checkpoint: Callable[[bool], None]) -> None:
        with suppress(Died, Rejected):
            while True:
                survey.transcript.replay(worker, survey.transcript.farthest, checkpoint)
                time.sleep(_FOLLOW_SECONDS)
                checkpoint(False)

    async def recruit() -> None:
        for busy in range(1, followers + 1):
            while len(survey.troubles) <= busy:
                await anyio.sleep(_FOLLOW_SECONDS)
            group.start_soon(pool.run, survey.context.imports, keep_up)

    with plain_errors():
        async with anyio.create_task_group() as group:
            group.start_soon(recruit)
            await pool.run(survey.context.imports, job)
            group.cancel_scope.cancel()


@asynccontextmanager
async def start_lean(settings: Settings, announce: Announce) -> AsyncIterator[Prover]:
    """Processes start with the first file, whose project decides which Lean they run."""
    sandboxed = await can_sandbox()
    async with (
        open_pool(settings.jobs, sandboxed=sandboxed) as pool,
        open_pool(settings.jobs, sandboxed=sandboxed) as checkers,
    ):
        yield LeanProver(settings, announce, pool, checkers)
