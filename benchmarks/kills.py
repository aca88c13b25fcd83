"""Kills a prover, or the product itself, at seeded random moments of a small run.

    python -m benchmarks.kills prover|product lean|isabelle [--runs N] [--seed N] [--signal NAME]
        [--only PROGRAM] [--results FILE] [--first N]

A first run is left alone, and gives the statuses and the span from which moments are drawn. Only
descendants of the benchmark's own runs are signalled. A run that ends before its moment is not
counted, and is drawn again from its own, shorter span.

Each outcome is added to the results file at once, and a campaign goes on from what that file has.
Several may share one file, each from its own --first trial on.
"""

import argparse
import json
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from agent.graph.store import Store
from agent.solving.start import STORE_NAME

FILES = {
    "lean": (
        "T.lean",
        """\
def double : Nat → Nat
  | 0 => 0
  | n + 1 => double n + 2
theorem small : double 2 = 4 := sorry
theorem wrong (n : Nat) : double n = n := sorry
theorem all (n : Nat) : double n = 2 * n := by
  induction n with
  | zero => rfl
  | succ n ih => sorry
theorem broken (a b : Nat) (h : a < b) : a ≤ b := by
  exact h
""",
    ),
    "isabelle": (
        "T.thy",
        """\
theory T imports Main begin
primrec double :: "nat => nat" where "double 0 = 0" | "double (Suc n) = double n + 2"
lemma small: "double (Suc 0) = 2" sorry
lemma all: "double n = 2 * n"
proof (induction n)
  case 0 show ?case by simp
next
  case (Suc n) then show ?case sorry
qed
lemma broken: "(a::nat) < b ==> a <= b" by (rule refl)
lemma wrong: "double n = n" sorry
end
""",
    ),
}
PROVERS = {"repl", "lean", "lake", "bwrap", "java", "poly"}
OPTIONS = "--jobs", "2", "--timeout", "500"
"""A new start of the prover counts against a theorem's time, and a busy machine makes it long."""
PATIENCE = 900


@dataclass(frozen=True)
class Undisturbed:
    statuses: dict[str, str]
    seconds: float


class Solving:
    """`solve --in-place` as a process, from the moment that it has a run folder."""

    def __init__(self, folder: Path, prover: str, *, resume: bool = False) -> None:
        name, self.text = FILES[prover]
        self.folder, self.file = folder, folder / name
        if not resume:
            self.file.write_text(self.text, "utf-8")
        what = ["--resume", "latest"] if resume else [name, "--in-place", *OPTIONS]
        command = [sys.executable, "-m", "agent", "solve", *what, "--json"]
        with (folder / "out").open("w") as out, (folder / "err").open("w") as err:
            self.process = subprocess.Popen(command, cwd=folder, stdout=out, stderr=err)
        while self.running and not any(folder.glob("runs/*/events.jsonl")):
            time.sleep(0.01)

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def descendants(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children(recursive=True)

    def statuses(self) -> dict[str, str] | str:
        """Or else what it said."""
        try:
            self.process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return "it hangs"
        said = (self.folder / "err").read_text()
        if not (out := (self.folder / "out").read_text()) or "Traceback" in said:
            return said
        return {theorem["name"]: theorem["status"] for theorem in json.loads(out)["theorems"]}


def undisturbed(folder: Path, prover: str) -> Undisturbed:
    run, started = Solving(folder, prover), time.monotonic()
    statuses = run.statuses()
    assert isinstance(statuses, dict), statuses
    return Undisturbed(statuses, time.monotonic() - started)


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def kill_a_prover(run: Solving, usual: Undisturbed, dice: random.Random) -> dict | None:
    while run.running:
        with suppress(psutil.Error):
            if provers := [p for p in run.descendants() if p.name() in PROVERS and is_alive(p)]:
                name = (victim := dice.choice(provers)).name()
                victim.kill()
                statuses = run.statuses()
                return {"killed": name, "faults": [] if statuses == usual.statuses else [statuses]}
        time.sleep(0.01)
    return None


def kill_the_product(
    run: Solving, usual: Undisturbed, prover: str, ending: signal.Signals
) -> dict | None:
    # Stopped, it starts no child between the listing and the signal.
    run.process.send_signal(signal.SIGSTOP)
    if not run.running:
        return None
    children, started = run.descendants(), time.monotonic()
    run.process.send_signal(ending)
    run.process.send_signal(signal.SIGCONT)
    while any(map(is_alive, children)) and time.monotonic() < started + 60:
        time.sleep(0.01)
    seconds = time.monotonic() - started
    run.process.wait(PATIENCE)

    faults: list[object] = [f"{child} is left" for child in children if is_alive(child)]
    text, expected = run.file.read_text("utf-8"), usual.statuses
    if text != run.text:
        expected = {name: status for name, status in expected.items() if status != "proved"}
        if [text] != [copy.read_text("utf-8") for copy in run.folder.glob("runs/*/output/T.*")]:
            faults.append("the file is neither the old one nor the new one")
    with Store(store := run.folder / "runs" / STORE_NAME, faults.append):
        pass
    with closing(sqlite3.connect(store)) as database:
        faults += [row for row in database.execute("PRAGMA integrity_check") if row != ("ok",)]
    if (statuses := Solving(run.folder, prover, resume=True).statuses()) != expected:
        faults.append(statuses)
    return {"killed": ending.name, "children gone after": round(seconds, 2), "faults": faults}


def trial(
    victim: str, prover: str, usual: Undisturbed, seed: str, ending: signal.Signals = signal.SIGKILL
) -> dict:
    dice, span = random.Random(seed), usual.seconds
    while True:
        with tempfile.TemporaryDirectory() as folder:
            run, share = Solving(Path(folder), prover), dice.random()
            started = time.monotonic()
            with suppress(subprocess.TimeoutExpired):
                run.process.wait(share * span)
            if victim == "prover":
                outcome = kill_a_prover(run, usual, dice)
            else:
                outcome = kill_the_product(run, usual, prover, ending)
            seconds = time.monotonic() - started
            if outcome:
                return {"at": round(share, 2), "seconds": round(seconds, 1), **outcome}
            span = min(span, seconds)


@dataclass(frozen=True)
class Results:
    """The records of one campaign, in a file of JSON lines that may hold those of others."""

    file: Path
    campaign: str

    def read(self) -> dict[int | str, dict]:
        lines = self.file.read_text().splitlines() if self.file.exists() else []
        records = map(json.loads, lines)
        return {r["trial"]: r["outcome"] for r in records if r["campaign"] == self.campaign}

    def add(self, trial: int | str, outcome: dict) -> None:
        print(trial, json.dumps(outcome), flush=True)
        with self.file.open("a") as file:
            record = {"campaign": self.campaign, "trial": trial, "outcome": outcome}
            file.write(json.dumps(record) + "\n")


def main(arguments: argparse.Namespace, file: Path) -> int:
    if arguments.only:
        PROVERS.intersection_update([arguments.only])
    victim, prover, ending = arguments.victim, arguments.prover, signal.Signals[arguments.signal]
    baseline = Results(file, prover)
    if not baseline.read():
        with tempfile.TemporaryDirectory() as folder:
            baseline.add("undisturbed", asdict(undisturbed(Path(folder), prover)))
    usual = Undisturbed(**baseline.read()["undisturbed"])
    results = Results(file, f"{victim} {prover} {ending.name} {arguments.only} {arguments.seed}")
    for number in range(arguments.first, arguments.runs):
        if number not in results.read():
            results.add(number, trial(victim, prover, usual, f"{arguments.seed} {number}", ending))
    outcomes = results.read().values()
    sound = sum(not outcome["faults"] for outcome in outcomes)
    killed = Counter(outcome["killed"] for outcome in outcomes)
    print(f"{sound} of {len(outcomes)} runs without a fault; killed: {dict(killed)}")
    return int(sound < len(outcomes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("victim", choices=["prover", "product"])
    parser.add_argument("prover", choices=FILES)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--signal", choices=["SIGKILL", "SIGTERM", "SIGINT"], default="SIGKILL")
    parser.add_argument("--only", choices=sorted(PROVERS), help="kill no other program")
    parser.add_argument("--results", type=Path, help="keep the outcomes here, and go on from them")
    parser.add_argument("--first", type=int, default=0, help="leave out the trials before this one")
    with tempfile.TemporaryDirectory() as scratch:
        given = parser.parse_args()
        sys.exit(main(given, given.results or Path(scratch, "results.jsonl")))
