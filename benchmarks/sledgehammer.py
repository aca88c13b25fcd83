"""Sledgehammer alone, on the Isabelle problems that `bench` draws with the same options.

    python -m benchmarks.sledgehammer PROBLEMS RESULTS.jsonl [--split S] [--limit N] [--seed N]

A problem counts if a suggestion closes its goal within `--timeout`. RESULTS gets a line for each,
and a second run goes on from there.
"""

import argparse
import json
from pathlib import Path

import anyio

from agent.errors import BadInput
from agent.evaluation.bench.experiment import Choice
from agent.evaluation.problems import Problem
from agent.provers.interface import Effort
from agent.settings import Settings
from agent.solving.provers import Provers, open_provers


async def proof_of(problem: Problem, provers: Provers, seconds: float) -> str | None:
    source = problem.source()
    async with (await provers.for_file(source.path)).open(source) as document:
        for site in document.targets[-1].sites if document.targets else ():
            deep = await document.advisor.candidates(site.state, Effort.DEEP, "", frozenset())
            sledgehammer = next(each for each in deep if each.method == "sledgehammer")
            with anyio.move_on_after(seconds):
                return next((recipe.text for recipe in await sledgehammer.recipes()), None)
    return None


async def main(arguments: argparse.Namespace) -> None:
    choice = {name: getattr(arguments, name) for name in ("problems", "split", "limit", "seed")}
    arguments.results.touch()
    rows = map(json.loads, arguments.results.read_text().splitlines())
    proofs = {row["name"]: row["proof"] for row in rows}
    settings = Settings(jobs=1, session=arguments.session, session_dirs=arguments.session_dir)
    async with open_provers(settings, lambda line: None) as provers:
        for problem in Choice(**choice).read().values():
            if problem.name in proofs:
                continue
            try:
                proofs[problem.name] = await proof_of(problem, provers, arguments.timeout)
            except BadInput:
                proofs[problem.name] = None
            with arguments.results.open("a") as file:
                print(json.dumps({"name": problem.name, "proof": proofs[problem.name]}), file=file)
    print(f"{sum(map(bool, proofs.values()))} of {len(proofs)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--split")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--timeout", type=float, default=20, help="its own limit is 20 s")
    parser.add_argument("--session")
    parser.add_argument("--session-dir", type=Path, action="append", default=[])
    anyio.run(main, parser.parse_args())
