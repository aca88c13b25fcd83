"""One run of `solve`: its folder, its model and its store, and each of its files in turn."""

import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

import anyio

from agent.budget import Budget, Usage
from agent.errors import BadInput
from agent.graph.data import ProofGraph
from agent.graph.store import Store
from agent.models.sampler import open_sampler
from agent.policies import load_policy
from agent.presets import preset_of
from agent.provers import back_end_for
from agent.record.events import Event, Listener, open_log
from agent.record.folder import FORMAT_VERSION, RunFolder
from agent.record.result import FaultResult, FileResult, RunResult, TheoremResult
from agent.settings import Settings
from agent.solving.delivery import deliver
from agent.solving.document import solve_document
from agent.solving.files import Job, read_files
from agent.solving.provers import Provers
from agent.solving.resuming import earlier_spending
from agent.solving.selection import declared_in, find_names, require_names, selected
from agent.source import Source
from agent.task import Run
from agent.tools.prompting.prompts import require_prompt

STORE_NAME = "proofs.sqlite"
_GRAPH_SECONDS = 3
_GRAPH_SHARE = 0.01
"""The most of a run's time that goes into saving its graph."""


async def solve_files(
    files: Sequence[Path],
    settings: Settings,
    provers: Provers,
    listeners: Sequence[Listener] = (),
    resume: RunFolder | None = None,
) -> RunResult:
    started = time.monotonic()
    jobs = read_files(files, settings)
    drafts = [Source.read(path).text for path in settings.drafts]
    policy = load_policy(settings.policy)
    if settings.model:
        require_prompt(settings)
    folder = resume or RunFolder.create(settings.runs_dir)
    request = {"files": [str(file) for file in files], "settings": settings.model_dump(mode="json")}
    folder.write("settings", {"version": FORMAT_VERSION, "cwd": str(Path.cwd()), **request})
    (folder.path / "result.json").unlink(missing_ok=True)

    earlier = earlier_spending(resume) if resume else Usage()
    budget = Budget(tokens=settings.max_tokens, cost=settings.max_cost, earlier=earlier)
    graph = ProofGraph()
    shared = settings.reuse and preset_of(settings).reuse
    with open_log(folder.events, [_graph_keeper(graph, folder), *listeners]) as log:

        def announce(line: str) -> None:
            log.info("notice", message=line)

        try:
            with (
                provers.announcing(announce),
                Store(settings.runs_dir / STORE_NAME if shared else None, announce) as store,
            ):
                async with open_sampler(settings, folder, announce) as model:
                    turns = anyio.CapacityLimiter(settings.jobs)
                    run = Run(
                        settings,
                        preset_of(settings),
                        policy,
                        log,
                        graph,
                        store,
                        model,
                        budget,
                        turns,
                    )
                    theorems, results = await _solve_each(jobs, drafts, run, provers, folder)
        finally:
            folder.write("graph", graph.node_link())
        result = RunResult(
            run=str(folder.path),
            seconds=round(time.monotonic() - started, 2),
            theorems=theorems,
            files=results,
            usage=budget.spent,
        )
        folder.write("result", result.model_dump(mode="json"))
        log.info("run_ended", seconds=result.seconds)
    return result


def _graph_keeper(graph: ProofGraph, folder: RunFolder) -> Listener:
    """Saves the graph now and then, for the report of a run that is going on or was killed."""
    due = 0.0

    def listen(_: Event) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            folder.write("graph", graph.node_link())
            due = now + max(_GRAPH_SECONDS, (time.monotonic() - now) / _GRAPH_SHARE)

    return listen


async def _solve_each(
    jobs: Sequence[Job], drafts: Sequence[str], run: Run, provers: Provers, folder: RunFolder
) -> tuple[list[TheoremResult], list[FileResult]]:
    theorems: list[TheoremResult] = []
    results: list[FileResult] = []
    rewritten: set[Path] = set()
    if len(jobs) > 1:
        await find_names([job.source for job in jobs], run.settings.theorems, provers)
    for number, job in enumerate(jobs):
        source, name = job.source, str(job.source.path)
        run.log.info("file_started", file=name, number=number + 1, of=len(jobs))
        prover = await provers.for_file(source.path)
        async with AsyncExitStack() as stack:
            try:
                if job.imports & rewritten:
                    back_end = back_end_for(source.path)
                    await back_end.rebuild_imports(source, job.imports, provers.announce)
                document = await stack.enter_async_context(
                    prover.open(source, run.settings.theorems)
                )
            except BadInput as error:
                if len(jobs) == 1:
                    raise
                # One bad file must not cost a project's run its other files.
                fault = FaultResult(line=1, message=str(error))
                results.append(FileResult(file=name, output=name, faults=[fault]))
                run.log.info("file_ended", file=name, error=fault.message)
                continue
            if len(jobs) == 1:
                require_names(declared_in(document), run.settings.theorems)
            targets = selected(document, run.settings)
            run.log.info("file_opened", file=name, targets=len(targets))
            solved = await solve_document(run, prover, document, targets, drafts)
        theorems += solved.theorems
        results.append(result := deliver(source, solved, run, folder, number))
        result.faults = [
            FaultResult(line=fault.line, message=fault.message)
            for fault in document.examination.faults
        ]
        run.log.info("file_ended", file=name)
        if result.diff and result.output == name:
            rewritten.add(source.path.resolve())
        elif result.diff and any(source.path.resolve() in later.imports for later in jobs):
            provers.announce(
                f"Files that import {name} still see its holes. --in-place gives them its proofs."
            )
    return theorems, results
