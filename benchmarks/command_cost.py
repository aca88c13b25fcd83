"""What the `solve` command costs as workers, targets and lines grow, from its start to its exit.

    python -m benchmarks.command_cost RESULTS.jsonl [--workers|--targets .lean|.thy]...
        [--drafts LEAN_CORPUS.jsonl] [--long FILE]...

`workers` and `targets` write a file in which each target needs an induction on a function of its
own. `drafts` compares workers on one file that has a whole corpus. `long` holes twelve proofs in a
copy of FILE, and sets the time outside their search beside a plain check by `lean` or `isabelle
build`, which runs before and after. RESULTS gets a line for each comparison, and a second run goes
on from there.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
import psutil

from agent.provers.lean.setup.toolchain import find_lean
from agent.settings import Settings
from agent.solving.provers import open_provers
from agent.source import Source
from benchmarks import lean_library
from benchmarks.corpus import rows_of

HOLES = 12
TARGET = {
    ".lean": "def f{i} : Nat → Nat\n  | 0 => {i}\n  | n + 1 => f{i} n + {i}\n"
    "theorem t{i} (n : Nat) : f{i} n = {i} * (n + 1) := by\n  sorry\n",
    ".thy": 'primrec f{i} :: "nat => nat" where "f{i} 0 = {i}" | "f{i} (Suc n) = f{i} n + {i}"\n'
    'lemma t{i}: "f{i} n = {i} * (n + 1)"\n  sorry\n',
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    searching: float
    python_share: float
    """Of the CPU time of all its processes."""
    megabytes: float
    """The peak sum of their proportional set sizes."""
    found: int

    def __str__(self) -> str:
        return (
            f"{self.found} proofs in {self.seconds:.1f} s, search {self.searching:.1f} s, "
            f"Python {self.python_share:.1%} of the CPU, {self.megabytes:.0f} MB"
        )


def solved(path: Path, *options: str) -> Cost:
    with tempfile.TemporaryDirectory() as runs:
        command = [sys.executable, "-m", "agent", "solve", path, "--runs-dir", runs, *options]
        started, peak, cpu = time.monotonic(), 0, {}
        solver = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while solver.poll() is None:
            with suppress(psutil.Error):
                family = [solver, *solver.children(recursive=True)]
                cpu |= {process.pid: sum(process.cpu_times()[:2]) for process in family}
                peak = max(peak, sum(process.memory_full_info().pss for process in family))
            with suppress(psutil.TimeoutExpired):
                solver.wait(0.5)
        seconds = time.monotonic() - started
        [result] = Path(runs).glob("2*/result.json")
        theorems = json.loads(result.read_text())["theorems"]
        events = map(json.loads, result.with_name("events.jsonl").read_text().splitlines())
        times = [e["time"] for e in events if e["event"].startswith("search_")]
    share, found = cpu[solver.pid] / sum(cpu.values()), sum(bool(t["proof"]) for t in theorems)
    return Cost(seconds, times[-1] - times[0], share, peak / 2**20, found)


def generated(folder: Path, suffix: str, targets: int) -> Path:
    text = "\n".join(TARGET[suffix].format(i=i + 1) for i in range(targets))
    path = folder / f"Many{suffix}"
    path.write_text(f"theory Many imports Main begin\n{text}end\n" if suffix == ".thy" else text)
    return path


def workers(suffix: str, folder: Path) -> str:
    return one_and_two(generated(folder, suffix, 40))


def drafts(corpus: str, folder: Path) -> str:
    problem = "namespace P{n}\n{header}\n{formal_statement} {proposal}\nend P{n}\n"
    path = folder / "Drafts.lean"
    path.write_text("".join(problem.format(n=n, **r) for n, r in enumerate(rows_of(Path(corpus)))))
    return one_and_two(path, "--timeout", "15")


def one_and_two(path: Path, *options: str) -> str:
    one, two = (solved(path, "--jobs", jobs, *options) for jobs in "12")
    return (
        f"one worker: {one}\ntwo workers: {two}\n"
        f"search {one.searching / two.searching:.2f}, whole {one.seconds / two.seconds:.2f} times"
    )


def targets(suffix: str, folder: Path) -> str:
    few, many = (solved(generated(folder, suffix, count)) for count in (20, 200))
    return (
        f"20 targets: {few}\n200 targets: {many}\n"
        f"time {many.seconds / few.seconds:.1f}, memory {many.megabytes / few.megabytes:.2f} times"
    )


async def holed_theory(source: Source, dice: random.Random) -> Source:
    from benchmarks import isabelle_library  # It asks Isabelle where it is installed.

    async with open_provers(Settings(), lambda line: None) as provers:
        commands = await isabelle_library.commands_of(source, provers)
    return source.patched(isabelle_library.drawn_holes(commands, HOLES, dice))


def long(file: str, folder: Path) -> str:
    path, dice = folder / Path(file).name, random.Random(0)
    path.write_bytes(Path(file).read_bytes())
    source = Source.read(path)
    if path.suffix == ".lean":
        plain = [find_lean(), path]
        holed = lean_library.holed(source, dice.sample(lean_library.proofs(source.text), HOLES))
    else:
        holed = anyio.run(holed_theory, source, dice)
        (folder / "ROOT").write_text(f"session Long_Benchmark = HOL + theories {path.stem}")
        plain = ["isabelle", "build", "-c", "-D", folder]

    def check() -> float:
        source.write(path)
        started = time.monotonic()
        subprocess.run(plain, check=True, stdout=subprocess.DEVNULL)
        return time.monotonic() - started

    before = check()
    holed.write(path)
    cost, after = solved(path, "--timeout", "3"), check()
    lines, beyond = len(source.text.splitlines()), cost.seconds - cost.searching
    return (
        f"{lines} lines, plain check {before:.1f} and {after:.1f} s: {cost}\n"
        f"beyond the search, {2 * beyond / (before + after):.2f} plain checks"
    )


MEASURES = {measure.__name__: measure for measure in (workers, drafts, targets, long)}


def main(arguments: argparse.Namespace) -> None:
    arguments.results.touch()
    reports = {row["name"]: row["report"] for row in rows_of(arguments.results)}
    for kind, measure in MEASURES.items():
        for what in getattr(arguments, kind):
            if (name := f"{kind} {what}") not in reports:
                with tempfile.TemporaryDirectory() as scratch:
                    reports[name] = measure(what, Path(scratch))
                with arguments.results.open("a") as file:
                    print(json.dumps({"name": name, "report": reports[name]}), file=file)
            print(f"{name}\n{reports[name]}\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    for kind in MEASURES:
        parser.add_argument(f"--{kind}", action="append", default=[])
    main(parser.parse_args())
