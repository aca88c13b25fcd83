"""What the default policy costs around a model's answer, on a small Lean file.

    python -m benchmarks.model_loop [--runs N]

A scripted model answers at once: rightly, with a helper; or first wrongly, and then so.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from agent.provers.lean.setup.toolchain import find_lean
from tests.scripted import scripted

DEFINITIONS = """\
def total : List Nat → Nat → Nat
  | [], sum => sum
  | x :: xs, sum => total xs (sum + x * x)

"""
STATEMENT = "theorem total_append (xs ys : List Nat) :\n"
STATEMENT += "    total (xs ++ ys) 0 = total xs 0 + total ys 0 := by\n"
RIGHT = f"""\
theorem total_shift (xs ys : List Nat) (a b : Nat) :
    total (xs ++ ys) (a + b) = total xs a + total ys b := by
  induction xs generalizing a with
  | nil =>
    induction ys generalizing b with
    | nil => rfl
    | cons y ys ih => simpa [total, Nat.add_assoc] using ih (b + y * y)
  | cons x xs ih => simpa [total, Nat.add_right_comm] using ih (a + x * x)

{STATEMENT}  exact total_shift xs ys 0 0
"""
WRONG = f"{STATEMENT}  induction xs with\n  | nil => exact unknown\n  | cons x xs ih => rw [ih]\n"


def timed(command: Sequence[object]) -> tuple[float, float, str]:
    """Seconds on the clock and of CPU, and the output."""

    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, used = time.monotonic(), cpu()
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, check=True)
    return time.monotonic() - started, cpu() - used, done.stdout


def solved(answers: Sequence[str]) -> dict[str, float]:
    times: list[float] = []

    def script(*_: object) -> str:
        times.append(time.monotonic())
        return f"```lean\n{answers[min(len(times), len(answers)) - 1]}```"

    with tempfile.TemporaryDirectory() as folder, scripted(script) as server:
        file = Path(folder, "Total.lean")
        file.write_text(f"{DEFINITIONS}{STATEMENT}  sorry\n", "utf-8")
        options = ["--in-place", "--json", "--jobs", 1, "--runs-dir", Path(folder, "runs")]
        options += ["--model", server.options["model"], "--base-url", server.url]
        clock, cpu, output = timed([sys.executable, "-m", "agent", "solve", file, *options])
        plain_clock, plain_cpu, _ = timed([find_lean(), file])
    return {
        "calls": json.loads(output)["usage"]["model_calls"],
        "seconds": clock,
        "plain seconds": plain_clock,
        "CPU": cpu,
        "plain CPU": plain_cpu,
        "first to last request": times[-1] - times[0],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    for name, answers in {"right": [RIGHT], "wrong, then right": [WRONG, RIGHT]}.items():
        rows = [solved(answers) for _ in range(runs)]
        print(name, {key: round(statistics.median(r[key] for r in rows), 2) for key in rows[0]})


if __name__ == "__main__":
    main()
