"""What `bench` adds to the work of a warm prover.

    python -m benchmarks.bench_overhead PROBLEMS [--policy NAME] [--limit N] [--timeout S]

The same trials run in a bare loop, which loads each problem, searches and checks but keeps
nothing, and through `bench`. Both clocks start once the first trial has warmed the prover.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import anyio

from agent.budget import Budget
from agent.evaluation.bench.experiment import Choice, Experiment
from agent.evaluation.bench.run import Request, new_request, run_bench
from agent.graph.data import ProofGraph
from agent.graph.store import Store
from agent.policies import load_policy
from agent.presets import preset_of
from agent.record.events import open_log
from agent.settings import Settings
from agent.solving.document import Solver
from agent.solving.provers import open_provers
from agent.task import Run


async def bare(request: Request) -> tuple[float, int]:
    experiment, ends, proved = request.experiment, [], 0
    policy, turns = load_policy(experiment.policies[0]), anyio.CapacityLimiter(1)
    with open_log(Path(os.devnull)) as log, Store(None, print) as store:
        async with open_provers(experiment.settings, lambda line: None) as provers:
            for job in experiment.jobs(request.problems):
                prover = await provers.for_file((source := job.problem.source()).path)
                run = Run(
                    job.settings,
                    preset_of(job.settings),
                    policy,
                    log,
                    ProofGraph(),
                    store,
                    None,
                    Budget(),
                    turns,
                )
                async with prover.open(source) as document:
                    solver = Solver(run, prover, document, job.drafts)
                    solver.take(document.targets[-1:])
                    await solver.solve()
                    solved = solver.solved()
                proved += sum(theorem.status == "proved" for theorem in solved.theorems)
                ends.append(time.monotonic())
    return ends[-1] - ends[0], proved


async def benched(request: Request) -> tuple[float, int]:
    ends = []

    def note(line: str) -> None:
        if line.startswith("["):
            ends.append(time.monotonic())

    result = await run_bench(request, None, note)
    return ends[-1] - ends[0], result.proved


async def main(arguments: argparse.Namespace) -> None:
    choice = Choice(problems=arguments.problems, limit=arguments.limit, seed=1)
    seconds = {bare: 0.0, benched: 0.0}
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(jobs=1, timeout=arguments.timeout, runs_dir=Path(folder))
        experiment = Experiment(choice=choice, policies=(arguments.policy,), settings=settings)
        # In this order, a machine that gets steadily slower or faster favours neither.
        for way in bare, benched, benched, bare:
            took, proved = await way(new_request(experiment))
            print(f"{way.__name__}: {took:.2f} s, {proved} proved", flush=True)
            seconds[way] += took
    print(f"overhead: {seconds[benched] / seconds[bare] - 1:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", type=Path)
    parser.add_argument("--policy", default="direct")
    parser.add_argument("--limit", type=int, default=30)
    parser.add_argument("--timeout", type=float, default=10)
    anyio.run(main, parser.parse_args())
