"""One probe, from its request to its result, and again from where it was stopped."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

import anyio

from agent.budget import Budget
from agent.evaluation.bench.experiment import Job
from agent.evaluation.bench.provenance import provenance
from agent.evaluation.bench.trial import Trial
from agent.evaluation.bench.worker import Worker
from agent.evaluation.folders import held
from agent.evaluation.journal import Journal, open_journal
from agent.evaluation.probe.attempt import CAPPED, Attempt, Unfinished
from agent.evaluation.probe.models import Cast, open_cast, paid
from agent.evaluation.probe.protocol import Protocol
from agent.evaluation.probe.raters import Stopped, judge, person
from agent.evaluation.probe.request import Request
from agent.evaluation.probe.result import ProbeResult, by_prover, records_of, summarise
from agent.evaluation.probe.table import as_text
from agent.evaluation.tables import one_line
from agent.provers.interface import Announce
from agent.record.folder import RunFolder
from agent.record.legible import counted
from agent.record.result import Status
from agent.solving.provers import open_provers
from agent.solving.turns import targets_at_once
from agent.source import write_atomically

T = TypeVar("T")


async def run_probe(request: Request, folder: RunFolder | None, announce: Announce) -> ProbeResult:
    settings = request.settings
    folder = folder or RunFolder.create(settings.runs_dir)
    with (
        held(folder),
        open_journal(folder.path / "attempts.jsonl", Attempt) as attempts,
        open_journal(folder.path / "trials.jsonl", Trial) as trials,
    ):
        if (now := await provenance(request.formal)) not in request.provenance:
            request.provenance.append(now)
        folder.write("probe", request.model_dump(mode="json"))
        announce(f"{folder.path}: {counted(len(request.theorems), 'theorem')}")
        budget = Budget(tokens=settings.max_tokens, cost=settings.max_cost, spent=paid(folder))
        try:
            async with open_cast(request, folder, cache(announce)) as cast:
                try:
                    await _in_words(request, cast, budget, attempts, announce)
                except* Stopped:
                    pass
                else:
                    await _formally(request, cast, budget, trials, folder.path, announce)
        finally:
            result = _write_outputs(request, attempts, trials, folder)
    return result


async def _in_words(
    request: Request, cast: Cast, budget: Budget, journal: Journal[Attempt], announce: Announce
) -> None:
    earlier = defaultdict(list)
    for attempt in journal.entries.values():
        earlier[attempt.number].append(attempt)

    def record(attempt: Attempt) -> None:
        journal.add(attempt)
        if cast.judge:
            line = f"{attempt.name}: {attempt.part}, attempt {attempt.attempt + 1}"
            announce(f"{one_line(line)}: {attempt.rating.score}")

    rate = judge(cast.judge) if cast.judge else person(announce)
    protocol = Protocol(cast.probed, cast.fallback, rate, budget, record)

    async def examine(number: int) -> None:
        theorem = request.theorems[number]
        try:
            await protocol.examine(number, theorem, earlier[number])
        except Unfinished as why:
            announce(one_line(f"{theorem.name} is left unfinished: {why}."))

    await _each(request.theorems, examine, request.settings.model_jobs if cast.judge else 1)


async def _formally(
    request: Request,
    cast: Cast,
    budget: Budget,
    journal: Journal[Trial],
    root: Path,
    announce: Announce,
) -> None:
    experiment, settings = request.formal, request.settings
    problems = {number: t.formal for number, t in request.theorems.items() if t.formal}
    capped = budget.tokens is not None or budget.cost is not None
    done = {key for key, trial in journal.entries.items() if not trial.void}
    async with open_provers(settings, announce) as provers:
        turns = anyio.CapacityLimiter(settings.jobs), cast.turns
        worker = Worker(provers, cast.model, *turns, False, (), budget)

        async def solve(job: Job) -> None:
            trial = await worker.run(job, root)
            cut_short = capped and budget.refused and trial.usage.model_calls < settings.max_calls
            if cut_short and trial.status is Status.OPEN:
                announce(one_line(f"{trial.name} is left unfinished: {CAPPED}."))
            else:
                journal.add(trial)
                announce(f"{one_line(trial.name)}: formal: {trial.status}")

        jobs = [job for job in experiment.jobs(problems) if job.key not in done] if problems else []
        await _each(jobs, solve, targets_at_once(settings))


async def _each(items: Iterable[T], work: Callable[[T], Awaitable[None]], at_once: int) -> None:
    waiting = iter(items)

    async def lane() -> None:
        for item in waiting:
            await work(item)

    async with anyio.create_task_group() as group:
        for _ in range(at_once):
            group.start_soon(lane)


def _write_outputs(
    request: Request,
    attempts: Journal[Attempt],
    trials: Journal[Trial],
    folder: RunFolder,
) -> ProbeResult:
    rated, fallback = attempts.entries.values(), request.design.fallback
    records = records_of(request.theorems, rated, trials.entries.values(), fallback=bool(fallback))
    result = ProbeResult(
        run=str(folder.path),
        model=request.settings.model or "",
        fallback=fallback,
        judges=sorted({attempt.rating.judge for attempt in rated if attempt.rating.judge}),
        finished=all(record.finished for record in records),
        summary=summarise(records),
        by_prover=by_prover(records),
        usage=paid(folder),
        records=records,
    )
    lines = (record.model_dump_json() + "\n" for record in records)
    write_atomically(folder.path / "records.jsonl", "".join(lines))
    write_atomically(folder.path / "result.json", result.model_dump_json() + "\n")
    write_atomically(folder.path / "summary.md", as_text(result) + "\n")
    return result
