"""The time of one Isabelle step on each stepper, the time of a whole command, and memory.

python benchmarks/isabelle_steps.py
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anyio
import psutil

from agent.provers import back_end_named
from agent.provers.interface import Advanced
from agent.provers.isabelle.prover import STEPPER_SETTING
from agent.provers.outline import Step
from agent.settings import Settings
from agent.source import Source

THEORY = 'theory One imports Main begin\nlemma one: "rev (rev xs) = xs"\n  sorry\nend\n'


def resident(name: str) -> int:
    processes = psutil.Process().children(recursive=True)
    return sum(process.memory_info().rss for process in processes if process.name() == name) >> 20


async def step_seconds(stepper: str, path: Path, batches: int, steps: int) -> float:
    os.environ[STEPPER_SETTING] = stepper
    times = []
    async with (
        back_end_named("isabelle").start(Settings(), lambda line: None) as prover,
        prover.open(Source.read(path)) as document,
    ):
        state = document.targets[0].sites[0].state
        for batch in range(batches):
            for number in range(steps):
                started = time.perf_counter()
                # Each text is new, so each step makes a new state.
                outcome = await document.session.step(
                    state, Step((f"by (* {batch} {number} *) simp",)), 10
                )
                times.append(time.perf_counter() - started)
                assert isinstance(outcome, Advanced)
            print(
                f"{stepper}, {len(times)} steps:",
                f"Poly/ML {resident('poly')} MB, Java {resident('java')} MB",
            )
    del os.environ[STEPPER_SETTING]
    return statistics.median(times)


def timed(*command: str | Path) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def main(folder: Path) -> None:
    path = folder / "One.thy"
    path.write_text(THEORY)
    fast = anyio.run(step_seconds, "service", path, 5, 2000)
    slow = anyio.run(step_seconds, "theories", path, 1, 20)
    print(
        f"A step: {1000 * fast:.2f} ms, against {1000 * slow:.0f} ms:",
        f"{slow / fast:.0f} times faster",
    )
    print(f"Python's peak: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")

    (folder / "ROOT").write_text("session One_Benchmark = HOL + theories One")
    ours, builds = [], []
    for _ in range(2):
        path.write_text(THEORY)
        ours.append(
            timed(
                sys.executable,
                "-m",
                "agent",
                "solve",
                path,
                "--in-place",
                "--no-reuse",
                "--runs-dir",
                folder / "runs",
            )
        )
        builds.append(timed("isabelle", "build", "-c", "-D", folder))
    solve, build = statistics.median(ours), statistics.median(builds)
    print(f"solve: {solve:.1f} s, isabelle build: {build:.1f} s, ratio {solve / build:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
