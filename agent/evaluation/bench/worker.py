"""Runs jobs on provers and a model that stay warm. Each leaves a run's folder, as `solve` does."""

import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import anyio

from agent.budget import Budget
from agent.errors import BadInput, Unavailable
from agent.evaluation.bench.experiment import Job, folder_name
from agent.evaluation.bench.trial import Trial
from agent.evaluation.folders import replayed_folder, save
from agent.evaluation.problems import Problem
from agent.models.exchanges import Exchanges
from agent.models.interface import Model
from agent.models.replay import Replay
from agent.models.sampler import Sampler, open_model
from agent.provers.interface import Announce, Document, Target
from agent.record.events import Event, Listener
from agent.record.folder import RunFolder
from agent.record.result import FileResult, RunResult, Status, TheoremResult
from agent.settings import Settings
from agent.solving.assembly import end_run, open_run
from agent.solving.document import Solver
from agent.solving.provers import Provers
from agent.solving.stop import Stop
from agent.solving.workspace import open_workspace
from agent.source import Source
from agent.task import Run

_MESSAGE_CHARACTERS = 500


@dataclass
class Worker:
    provers: Provers
    model: Model | None
    prover_turns: anyio.CapacityLimiter
    model_turns: anyio.Semaphore
    shared_store: bool
    listeners: Sequence[Listener]
    budget: Budget | None = None
    """One that all its jobs spend, besides their own."""
    _versions: dict[tuple[str, Path], str] = field(default_factory=dict)
    _broken: dict[int, str] = field(default_factory=dict)
    """Why a problem does not load. To find that out again may cost a start of the prover."""
    _asking: anyio.Lock = field(default_factory=anyio.Lock)

    async def run(self, job: Job, root: Path, scratch: Path | None = None) -> Trial:
        """`root` is the benchmark's folder. Files go to `scratch` if they are to be sent there."""
        version = await self._version(job.problem)
        started, lost = time.monotonic(), 0

        def count_lost(event: Event) -> None:
            nonlocal lost
            if event["event"] == "model_call" and event.get("error") not in (None, "cancelled"):
                lost += len(event["samples"])

        here, final = scratch or root, root / "runs" / job.place
        folder, source = RunFolder(here / "runs" / job.place), job.problem.source()
        save(folder.path / source.path.name, source.text)
        shared = root / f"store-{folder_name(job.policy)}.sqlite" if self.shared_store else None
        with open_run(
            folder,
            [final / source.path.name],
            job.settings,
            [count_lost, *self.listeners],
            shared,
            within=self.budget,
            prover_turns=self.prover_turns,
        ) as run:
            run.log.info("file_started", file=str(source.path), number=1, of=1)
            model = self._sampler(job, folder)
            theorem, output = await self._solve(job, source, replace(run, model=model))
            seconds, proof_file = round(time.monotonic() - started, 3), None
            if theorem.status is Status.PROVED:
                proof_file = str("proofs" / job.place / source.path.name)
                save(here / proof_file, output.text)
            written = str(root / proof_file) if proof_file else ""
            result = RunResult(
                run=str(final),
                seconds=seconds,
                theorems=[theorem],
                files=[FileResult(file=str(source.path), output=written)],
                usage=run.budget.spent,
            )
            end_run(run, folder, result)

        message = theorem.message or theorem.counterexample or ", ".join(theorem.depends_on)
        return Trial.of(
            job,
            theorem.status,
            usage=result.usage,
            lost_calls=lost,
            seconds=theorem.seconds,
            wall_seconds=seconds,
            message=message[:_MESSAGE_CHARACTERS].encode(errors="replace").decode() or None,
            proof_file=proof_file,
            trusts=theorem.trusts,
            methods=theorem.methods,
            prover=version,
        )

    async def _solve(self, job: Job, source: Source, run: Run) -> tuple[TheoremResult, Source]:
        prover = await self.provers.for_file(source.path)
        message, target, stop = self._broken.get(job.number), None, Stop()
        try:
            if message is None:
                async with prover.open(source) as document:
                    target = _posed(job.problem, document)
                    solver = Solver(run, prover, document, job.drafts, stop)
                    solver.take([target])
                    await solver.solve()
                    if not stop.failure:
                        solved = solver.solved()
                        return solved.theorems[0], solved.output
        except (BadInput, Unavailable) as error:
            # The prover has started, so this is the problem's own trouble.
            message = str(error)
            if target is None and isinstance(error, BadInput):
                self._broken[job.number] = message
        if stop.failure:
            raise stop.failure  # That of the model ends the benchmark.
        name, file = job.problem.name, str(source.path)
        failed = TheoremResult(name=name, file=file, line=1, status=Status.ERROR, message=message)
        return failed, source

    async def _version(self, problem: Problem) -> str:
        """A prover that cannot start ends the run here."""
        async with self._asking:
            if (key := (problem.prover, problem.home)) not in self._versions:
                prover = await self.provers.for_file(problem.source().path)
                # A set that needs no project also runs on a machine that lacks its folder.
                home = problem.home if problem.home.is_dir() else None
                self._versions[key] = (await prover.about(home))["version"]
        return self._versions[key]

    def _sampler(self, job: Job, folder: RunFolder) -> Sampler | None:
        model = self.model
        if replayed := replayed_folder(job.settings):
            model = Replay(str(replayed / "runs" / job.place), job.settings, folder)
        if model is None:
            return None
        exchanges = Exchanges(folder.exchanges)
        return Sampler(model, job.settings, exchanges, self.provers.announce, self.model_turns)


def _posed(problem: Problem, document: Document) -> Target:
    """The problem's own theorem, with its words where the prompts look for them."""
    for fault in document.examination.faults:
        raise BadInput(f"Line {fault.line} of its file is broken: {fault.message}")
    text = document.source.text
    line = document.source.line_at(text.rfind(problem.formal_statement))
    if not (targets := [target for target in document.targets if target.last_line >= line]):
        raise BadInput("The prover finds no theorem to prove in its statement.")
    proof = problem.informal_proof and f"Proof. {problem.informal_proof}"
    words = filter(None, [problem.informal_statement or targets[-1].comment, proof])
    return replace(targets[-1], comment="\n\n".join(words))


@asynccontextmanager
async def open_worker(
    settings: Settings,
    announce: Announce,
    *,
    shared_store: bool = False,
    listeners: Sequence[Listener] = (),
) -> AsyncIterator[Worker]:
    once = cache(announce)
    async with AsyncExitStack() as stack:
        model = None
        if settings.model and not replayed_folder(settings):
            opening = open_model(settings.model, settings, RunFolder(settings.runs_dir), once)
            model = await stack.enter_async_context(opening)
        workspace = await stack.enter_async_context(open_workspace(settings, once))
        turns = anyio.CapacityLimiter(settings.jobs), anyio.Semaphore(settings.model_jobs)
        yield Worker(workspace.provers, model, *turns, shared_store, listeners)
