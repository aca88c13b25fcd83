"""What one hole costs, as a ratio to the plain prover's check of the same text, side by side.

    python -m benchmarks.workspace cold|warm|chain|length .lean|.thy [--jobs N] [--holes N]

`cold` runs the command on a file of 2,000 lines, with a hole in its first tenth and in its last.
`warm` saves holes, from its start to its end, under `--watch --in-place`, and asks for a goal and a
step near each. `chain` has 20 theories with a hole each. `length` has a proof of 50 steps and one
of 500. Each line gives the time on the clock, and the CPU time of all processes, which a busy
machine disturbs less.
"""

import argparse
import gc
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import anyio
import psutil

from agent.provers import back_end_for
from agent.provers.outline import Step
from agent.settings import Settings
from agent.solving.watch import Watch
from agent.solving.workspace import open_workspace

BLOCKS = 50
"""Of 40 lines each."""
EASY = {".lean": "  omega -- easy {n}\n", ".thy": "  by simp (* easy {n} *)\n"}
BLOCK = {
    ".lean": """/-- A sum that starts at {n}. -/
def total{n} : List Nat → Nat
  | [] => {n}
  | x :: xs => x + total{n} xs

theorem total{n}_nil : total{n} [] = {n} := rfl

theorem total{n}_cons (x : Nat) (xs : List Nat) :
    total{n} (x :: xs) = x + total{n} xs := rfl

/-- It never falls below its start. -/
theorem total{n}_least (xs : List Nat) :
    {n} ≤ total{n} xs := by
  induction xs with
  | nil =>
    exact Nat.le_refl _
  | cons x xs ih =>
    rw [total{n}_cons]
    exact Nat.le_trans ih (Nat.le_add_left _ _)

theorem total{n}_swap (x y : Nat) (xs : List Nat) :
    total{n} (x :: y :: xs) = total{n} (y :: x :: xs) := by
  rw [total{n}_cons, total{n}_cons]
  rw [total{n}_cons, total{n}_cons]
  exact Nat.add_left_comm _ _ _

theorem total{n}_grows (x : Nat) (xs : List Nat) :
    total{n} xs ≤ total{n} (x :: xs) := by
  have step := total{n}_cons x xs
  rw [step]
  exact Nat.le_add_left _ _

theorem total{n}_single (x : Nat) :
    total{n} [x] = x + {n} := by
  rw [total{n}_cons, total{n}_nil]

theorem easy{n} (a b : Nat) (h : a ≤ b) :
    a + {n} ≤ b + {n} := by
{easy}
""",
    ".thy": """text \\<open>A sum that starts at {n}.\\<close>
primrec total{n} :: "nat list \\<Rightarrow> nat" where
  "total{n} [] = {n}"
| "total{n} (x # xs) = x + total{n} xs"

lemma total{n}_least:
  "{n} \\<le> total{n} xs"
proof (induction xs)
  case Nil
  show ?case by simp
next
  case (Cons x xs)
  then show ?case by simp
qed

lemma total{n}_append:
  "total{n} (xs @ ys) + {n} = total{n} xs + total{n} ys"
  by (induction xs) auto

lemma total{n}_swap:
  "total{n} (x # y # xs) = total{n} (y # x # xs)"
  by simp

lemma total{n}_grows:
  "total{n} xs \\<le> total{n} (x # xs)"
proof -
  have "total{n} (x # xs) = x + total{n} xs"
    by simp
  then show ?thesis
    by linarith
qed

lemma total{n}_single:
  "total{n} [x] = x + {n}"
  by simp

lemma easy{n}:
  "(a::nat) \\<le> b \\<Longrightarrow> a + {n} \\<le> b + {n}"
{easy}
""",
}


@dataclass
class Cost:
    seconds: float = 0
    cpu: float = 0

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s (CPU {self.cpu:.2f} s)"

    def over(self, other: "Cost") -> str:
        seconds, cpu = self.seconds / other.seconds, self.cpu / other.cpu
        return f"{self} against {other}: {seconds:.3f} (CPU {cpu:.3f})"


def family() -> list[psutil.Process]:
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def cpu_seconds() -> float:
    total = 0.0
    for process in family():
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


@contextmanager
def timed() -> Iterator[Cost]:
    cost, cpu, started = Cost(), cpu_seconds(), time.monotonic()
    yield cost
    cost.seconds = time.monotonic() - started
    cost.cpu = cpu_seconds() - cpu


def middle(costs: list[Cost]) -> Cost:
    return Cost(median(c.seconds for c in costs), median(c.cpu for c in costs))


def as_file(path: Path, body: str, imports: str = "Main") -> str:
    is_theory = path.suffix == ".thy"
    return f"theory {path.stem} imports {imports} begin\n{body}end\n" if is_theory else body


def blocks(suffix: str, numbers: range, hole: int | None = None) -> str:
    def easy(n: int) -> str:
        return "  sorry\n" if n == hole else EASY[suffix].format(n=n)

    return "".join(BLOCK[suffix].format(n=n, easy=easy(n)) for n in numbers)


def line_of_hole(text: str) -> int:
    return text[: text.index("sorry")].count("\n") + 1


def plain(path: Path, jobs: int) -> Cost:
    """Of `lean`, or of `isabelle build` for a theory and those beside it that it imports."""
    program = back_end_for(path).find()
    command = [program, f"-j{jobs}", path]
    root = path.with_name("ROOT")
    if path.suffix == ".thy":
        root.write_text(f"session Workspace_Benchmark = HOL + theories {path.stem}\n")
        command = [program, "build", "-c", "-o", f"threads={jobs}", "-D", path.parent]
    with timed() as cost:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    root.unlink(missing_ok=True)
    return cost


def solved(path: Path, jobs: int, proofs: int, *options: str) -> Cost:
    with tempfile.TemporaryDirectory() as runs, timed() as cost:
        command = [sys.executable, "-m", "agent", "solve", path, "--json", "--jobs", str(jobs)]
        done = subprocess.run([*command, "--runs-dir", runs, *options], capture_output=True)
    assert done.returncode == 0, (done.stdout[-2000:], done.stderr[-2000:])
    assert len(json.loads(done.stdout)["theorems"]) == proofs
    return cost


def cold(path: Path, jobs: int, holes: int) -> None:
    """Each place is measured `holes` times, in turn with the plain check."""
    for place, hole in (("first", BLOCKS // 20), ("last", BLOCKS - 1 - BLOCKS // 20)):
        # Isabelle's measure is the theory up to that place, and Lean's the whole file.
        checked = hole + 1 if path.suffix == ".thy" else BLOCKS
        checks, costs = [], []
        for _ in range(holes):
            path.write_text(as_file(path, blocks(path.suffix, range(checked))))
            checks.append(plain(path, jobs))
            path.write_text(text := as_file(path, blocks(path.suffix, range(BLOCKS), hole)))
            costs.append(solved(path, jobs, 1, "--line", str(line_of_hole(text)), "--no-reuse"))
        print(f"cold, {place} tenth: {middle(costs).over(middle(checks))}", flush=True)


async def warm(path: Path, jobs: int, holes: int) -> None:
    path.write_text(as_file(path, blocks(path.suffix, range(BLOCKS))))
    check = plain(path, jobs)
    settings = Settings(jobs=jobs, in_place=True, reuse=False, runs_dir=path.with_name("runs"))
    send, reports = anyio.create_memory_object_stream(100)
    costs: dict[str, list[Cost]] = {"hole": [], "first goal": [], "goal": [], "step": []}
    places = [BLOCKS - 2 - (BLOCKS - 4) * n // max(1, holes - 1) for n in range(holes)][::-1]
    step = Step(("omega" if path.suffix == ".lean" else "by simp",))

    async def idle() -> None:
        """As a person's next edit does, each comes after the prover has caught up."""
        with timed() as spent:
            await anyio.sleep(1)
        if spent.cpu > 0.25:
            await idle()

    async with open_workspace(settings, lambda line: None, stays=True) as workspace:
        watch = Watch(workspace, [path], send.send_nowait, lambda: nullcontext(lambda event: None))
        async with anyio.create_task_group() as group:
            group.start_soon(watch.run)
            await reports.receive()
            for hole in places:
                await idle()
                text = path.read_text().replace(EASY[path.suffix].format(n=hole), "  sorry\n")
                with timed() as cost:
                    path.write_text(text)
                    result = await reports.receive()
                assert result.exit_status == 0 and "sorry" not in path.read_text(), result
                costs["hole"].append(cost)
                print(f"warm, line {line_of_hole(text)}: {cost.over(check)}", flush=True)
            await idle()
            group.cancel_scope.cancel()
        whole = path.read_text()
        for hole in {place - 1 for place in places} - {*places}:
            path.write_text(text := whole.replace(EASY[path.suffix].format(n=hole), "  sorry\n"))
            for question in ("first goal", "goal", "step"):
                with timed() as cost:
                    async with workspace.open(path, line=line_of_hole(text)) as document:
                        state, session = document.targets[0].sites[0].state, document.session
                        if question == "step":
                            assert (await session.step(state, step, 10)).state.done
                        else:
                            assert "b" in (await session.describe(state)).text
                costs[question].append(cost)
    for name, some in costs.items():
        print(f"warm {name}, median of {len(some)}: {middle(some).over(check)}")


def chain(path: Path, jobs: int, _: int) -> None:
    def write(*, holed: bool) -> Path:
        for n in range(20):
            body = blocks(".thy", range(n, n + 1), n if holed else None)
            file = path.with_name(f"T{n}.thy")
            file.write_text(as_file(file, body, f"T{n - 1}" if n else "Main"))
        return file

    check = plain(write(holed=False), jobs)
    write(holed=True)
    print(f"chain: {solved(path.parent, jobs, 20, '--in-place').over(check)}")


def long_proof(path: Path, steps: int) -> str:
    hole = steps * 9 // 10
    if path.suffix == ".lean":
        proofs = ("sorry" if n == hole else "exact Nat.add_comm _ _" for n in range(steps))
        claims = (f"  have h{n} : a + {n} = {n} + a := by {p}\n" for n, p in enumerate(proofs))
        head = "set_option maxRecDepth 5000\ntheorem long (a : Nat) : a + 1 = 1 + a := by\n"
        return f"{head}{''.join(claims)}  exact h1\n"
    proofs = ("sorry" if n == hole else "by (rule add.commute)" for n in range(steps))
    claims = (f'  have h{n}: "a + {n} = {n} + a" {p}\n' for n, p in enumerate(proofs))
    head = 'lemma long: "(a::nat) + 1 = 1 + a"\nproof -\n'
    return as_file(path, f"{head}{''.join(claims)}  show ?thesis by (fact h1)\nqed\n")


async def length(path: Path, jobs: int, _: int) -> None:
    settings = Settings(jobs=jobs, reuse=False, timeout=60, runs_dir=path.with_name("runs"))
    costs = {}
    async with open_workspace(settings, lambda line: None) as workspace:
        # The first two start the processes.
        for steps in (10, 20, 50, 500):
            path.write_text(long_proof(path, steps))
            with timed() as costs[steps]:
                result = await workspace.solve([path])
            assert result.exit_status == 0, result.theorems[0].message
            print(f"{steps} steps: {costs[steps]}, search {result.theorems[0].seconds} s")
            assert len(result.theorems[0].proof.split("\n")) > steps
    print(f"500 steps and 50: {costs[500].over(costs[50])}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["cold", "warm", "chain", "length"])
    parser.add_argument("suffix", choices=[*BLOCK])
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--holes", type=int, default=5)
    arguments = parser.parse_args()
    gc.set_threshold(50_000)  # As the command has it.
    os.environ["LEAN_NUM_THREADS"] = str(arguments.jobs)
    with tempfile.TemporaryDirectory() as folder:
        given = Path(folder, f"Long{arguments.suffix}"), arguments.jobs, arguments.holes
        if arguments.measure in ("warm", "length"):
            anyio.run({"warm": warm, "length": length}[arguments.measure], *given)
        else:
            {"cold": cold, "chain": chain}[arguments.measure](*given)
