"""One benchmark, from its request to its result, and again from where a kill left it."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import anyio
from pydantic import BaseModel

from agent.budget import Usage
from agent.errors import BadInput, Unavailable
from agent.evaluation.bench.experiment import Experiment, Job
from agent.evaluation.bench.outputs import write_outputs
from agent.evaluation.bench.provenance import Provenance, provenance
from agent.evaluation.bench.result import BenchResult, summarise
from agent.evaluation.bench.trial import Trial
from agent.evaluation.bench.worker import open_worker
from agent.evaluation.folders import held, load, require_unchanged, with_replay_found
from agent.evaluation.journal import open_journal
from agent.evaluation.problems import Problem
from agent.evaluation.tables import one_line
from agent.models.cost import worst_case
from agent.provers.interface import Announce
from agent.record.events import Listener
from agent.record.folder import RunFolder
from agent.solving.turns import targets_at_once

MAY_CHANGE = {
    "jobs", "model_jobs", "base_url", "api_key_env", "runs_dir", "pass_env", "session",
    "session_dirs",
}  # fmt: skip
"""The settings that say where a benchmark runs, and not what it measures."""


class Request(BaseModel):
    """`bench.json`. It holds the problems themselves, so a resumed run has the same ones."""

    version: int = 1
    experiment: Experiment
    provenance: list[Provenance] = []
    problems: dict[int, Problem]


class BenchPlan(BaseModel):
    """The most that a benchmark can take."""

    version: int = 1
    problems: list[str]
    trials: int
    seconds: float
    usage: Usage


@dataclass(frozen=True)
class Cluster:
    address: str
    workers: int | None = None


def new_request(experiment: Experiment) -> Request:
    settings = with_replay_found("bench", experiment.settings)
    experiment = experiment.model_copy(update={"settings": settings})
    experiment.check()
    return Request(experiment=experiment, problems=experiment.choice.read())


def earlier_request(folder: RunFolder, given: Mapping[str, Any]) -> Request:
    """`given` are the fields of the experiment, its choice and its settings that the user named."""
    request = load(folder, "bench", Request)
    experiment = request.experiment
    before = dict(experiment.settings) | dict(experiment.choice) | dict(experiment)
    require_unchanged({n: given[n] for n in given if n not in MAY_CHANGE}, before, folder)
    settings = experiment.settings.model_copy(update={n: given[n] for n in MAY_CHANGE & {*given}})
    request.experiment = experiment.model_copy(update={"settings": settings})
    request.experiment.check()
    return request


def plan(request: Request) -> BenchPlan:
    experiment, names = request.experiment, [p.name for p in request.problems.values()]
    trials = len(names) * len(experiment.policies) * experiment.tries
    seconds, usage = trials * experiment.settings.timeout, worst_case(experiment.settings, trials)
    return BenchPlan(problems=names, trials=trials, seconds=seconds, usage=usage)


async def run_bench(
    request: Request,
    folder: RunFolder | None,
    announce: Announce,
    cluster: Cluster | None = None,
    listeners: Sequence[Listener] = (),
) -> BenchResult:
    experiment, problems = request.experiment, request.problems
    if cluster:
        _require_ray(experiment)
    for warning in experiment.warnings([*problems.values()]):
        announce(f"warning: {warning}")
    folder = folder or RunFolder.create(experiment.settings.runs_dir)
    with held(folder), open_journal(folder.path / "trials.jsonl", Trial) as journal:
        if (now := await provenance(experiment)) not in request.provenance:
            request.provenance.append(now)
        folder.write("bench", request.model_dump(mode="json"))
        done = {key for key, trial in journal.entries.items() if not trial.void}
        jobs = (job for job in experiment.jobs(problems) if job.key not in done)
        total = plan(request).trials
        announce(f"{folder.path}: {total - len(done)} of {total} trials to run")

        def record(trial: Trial) -> None:
            journal.add(trial)
            done.add(trial.key)
            line = f"{trial.name}, {trial.policy}: {trial.status} ({trial.seconds:.1f} s)"
            announce(f"[{len(done)}/{total}] {one_line(line)}")

        started = time.monotonic()
        if len(done) < total and cluster:
            from agent.evaluation.bench.cluster import spread

            where = cluster.address, cluster.workers
            await spread([*jobs], experiment.settings, folder.path, record, announce, *where)
        elif len(done) < total:
            await _here(jobs, experiment, folder.path, record, announce, listeners)
        seconds = time.monotonic() - started
        trials = journal.entries.values()
        result = summarise(
            experiment, problems, trials, request.provenance, str(folder.path), seconds
        )
        write_outputs(result, folder)
    return result


async def _here(
    jobs: Iterator[Job],
    experiment: Experiment,
    root: Path,
    record: Callable[[Trial], None],
    announce: Announce,
    listeners: Sequence[Listener],
) -> None:
    settings, shared = experiment.settings, experiment.shared_store
    async with open_worker(settings, announce, shared_store=shared, listeners=listeners) as worker:

        async def lane() -> None:
            for job in jobs:
                record(await worker.run(job, root))

        async with anyio.create_task_group() as group:
            for _ in range(targets_at_once(settings)):
                group.start_soon(lane)


def _require_ray(experiment: Experiment) -> None:
    if not find_spec("ray"):
        raise Unavailable('Ray is not installed. In the clone, run: pip install ".[ray]"')
    if experiment.shared_store:
        raise BadInput("--share-store keeps its proofs on one machine, and cannot go with --ray.")
    if (experiment.settings.model or "").startswith("vllm:"):
        raise BadInput("Ray's workers share one server. Run `vllm serve`, and give its --base-url.")
