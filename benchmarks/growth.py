"""One run over many easy targets, with its processes, open files and memory as it goes.

    python -m benchmarks.growth lean|isabelle [--files N] [--targets N] [--jobs N]

A sample is taken after each file. `graph` is the size of all that the run's graph reaches.
"""

import argparse
import gc
import json
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType

import anyio
import psutil

from agent.graph.data import ProofGraph
from agent.record.events import Event
from agent.settings import Settings
from agent.solving.provers import Provers, open_provers
from agent.solving.run import solve_files


def write(folder: Path, prover: str, name: str, numbers: range) -> None:
    if prover == "lean":
        lines = [f"theorem t{n} (a : Nat) (h : {n} < a) : {n} ≤ a := sorry" for n in numbers]
        (folder / f"{name}.lean").write_text("\n".join(lines), "utf-8")
    else:
        lines = [f'lemma t{n}: "{n} < (a::nat) ==> {n} <= a" sorry' for n in numbers]
        text = "\n".join([f"theory {name} imports Main begin", *lines, "end"])
        (folder / f"{name}.thy").write_text(text, "utf-8")


def graph_bytes() -> int:
    queue: list[object] = [g for g in gc.get_objects() if type(g) is ProofGraph]
    seen, total = set(), 0
    while queue:
        item = queue.pop()
        if id(item) not in seen and not isinstance(item, type | ModuleType | FunctionType):
            seen.add(id(item))
            total += sys.getsizeof(item)
            queue += gc.get_referents(item)
    return total


def held_files(process: psutil.Process) -> int:
    """Without those of /proc, which the watch on the workers' memory may be reading just now."""
    count = 0
    for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            count += not descriptor.readlink().is_relative_to("/proc")
    return count


def sample() -> dict[str, float]:
    us, provers = psutil.Process(), Counter[str]()
    for child in us.children(recursive=True):
        with suppress(psutil.Error):
            memory = child.memory_info()
            provers.update(count=1, files=child.num_fds(), bytes=memory.rss - memory.shared)
    return {
        "processes": provers["count"],
        "threads": us.num_threads(),
        "our files": held_files(us),
        "their files": provers["files"],
        "our MB": round(us.memory_info().rss / 2**20, 1),
        "graph MB": round(graph_bytes() / 2**20, 1),
        "their MB": round(provers["bytes"] / 2**20),
    }


async def measure(
    folder: Path, prover: str, files: int, targets: int, provers: Provers, jobs: int
) -> tuple[Counter[str], list[dict[str, float]]]:
    for number in range(files):
        write(folder, prover, f"T{number:03}", range(number * targets, (number + 1) * targets))
    samples = []

    def listen(event: Event) -> None:
        if event["event"] == "file_ended":
            samples.append(sample())

    settings = Settings(jobs=jobs, runs_dir=folder / "runs")
    result = await solve_files([folder], settings, provers, [listen])
    return Counter(str(theorem.status) for theorem in result.theorems), samples


async def main(arguments: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        async with open_provers(Settings(jobs=arguments.jobs), lambda line: None) as provers:
            sizes = arguments.files, arguments.targets
            statuses, samples = await measure(
                Path(folder), arguments.prover, *sizes, provers, arguments.jobs
            )
    for number, figures in enumerate(samples, 1):
        print(json.dumps({"targets": number * arguments.targets, **figures}))
    print(json.dumps(statuses))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prover", choices=["lean", "isabelle"])
    parser.add_argument("--files", type=int, default=20)
    parser.add_argument("--targets", type=int, default=50, help="in each file")
    parser.add_argument("--jobs", type=int, default=2)
    anyio.run(main, parser.parse_args())
