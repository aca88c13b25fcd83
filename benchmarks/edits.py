"""Whether a warm workspace gives the verdicts of a cold run over seeded edits, and stays as large.

    python -m benchmarks.edits .lean|.thy [--edits N] [--imports N] [--cold N] [--seed N]

Each edit changes a declaration of a small file, and `--imports` of them change the file that it
imports. Warm provers then open the file and run the final check on it. The other side is a fresh
examination: the same processes, with no earlier version to go on from. After the last `--cold`
changes to the import it is a cold start.
"""

import argparse
import math
import os
import random
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from pathlib import Path
from unittest.mock import patch

import anyio
import psutil

from agent.errors import BadInput
from agent.provers import back_end_for
from agent.provers.interface import Prover
from agent.provers.isabelle.checking import checkpoints
from agent.provers.lean.checking import repl_scan
from agent.settings import Settings
from agent.solving.provers import open_provers
from agent.source import Source
from benchmarks.workspace import family

# Each slot has several texts. An edit gives one slot another.
SLOTS = {
    ".lean": [
        ["def f (n : Nat) := n + base", "def f (n : Nat) := base + n", "def f (n : Nat) := n + no"],
        ["", "@[simp] theorem f_eq : f n = n + 1 := rfl", "axiom bad : False", "open Nat", "-- c"],
        ["theorem a : f 1 = 2 := " + p for p in ("rfl", "sorry", "by simp", "bad.elim", "by\n  (")],
        [
            "",
            "namespace N",
            "  skip",
            "variable (h : 0 = 1)",
            "/- open",
            "theorm x : True := sorry",
        ],
        ["theorem b : f 1 = 2 := " + p for p in ("a", "by\n  rw [a]", "by\n  sorry", "known")],
        [
            "",
            "example : 1 < 2 := by decide",
            "example : 2 < 1 := by decide",
            "instance : Inhabited Empty := sorry",
        ],
        ["theorem c : 2 = f 1 := " + p for p in ("b.symm", "by simp [b]", "by native_decide", "")],
        ["", "#check c", "end N", "where", "/-- doc -/"],
    ],
    ".thy": [
        [f'definition "f (n::nat) = {body}"' for body in ("n + base", "base + n", "n + no n n +")],
        [
            "",
            "declare f_def [simp] base_def [simp]",
            'axiomatization where bad: "False"',
            "(* c *)",
            "\\<comment> \\<open>@{thm missing}\\<close>",
        ],
        [
            'lemma a: "f 1 = 2" ' + p
            for p in ("by (simp add: f_def base_def)", "sorry", "by simp", "using bad ..", "oops")
        ],
        ["", "context begin end", "context begin", "lemmma x: True", 'value "f 2"'],
        [
            'lemma b: "f 1 = 2" ' + p
            for p in ("by (fact a)", "sorry", "unfolding f_def by (fact known)")
        ],
        [
            "",
            'lemma "(1::nat) < 2" by simp',
            'lemma "(2::nat) < 1" by simp',
            'locale l = assumes h: "f 1 = 3" begin\nlemma d: "False" using h b by simp\nend',
            "\\<comment> \\<open>@{thm b}\\<close>",
        ],
        ['lemma c: "2 = f 1" ' + p for p in ("using b by simp", "by eval", "")],
    ],
}
IMPORTS = {
    ".lean": [
        f"def base := {n}\ntheorem known : 1 + base = 2 := {proof}\n"
        for n, proof in ((1, "rfl"), (1, "sorry"), (2, "sorry"))
    ],
    ".thy": [
        f'theory Base imports Main begin\ndefinition "base = ({n}::nat)"\n'
        f'lemma known: "1 + base = 2" {proof}\nend\n'
        for n, proof in ((1, "by (simp add: base_def)"), (1, "sorry"), (2, "by simp"))
    ],
}
FILE = {".lean": "import Base\n{}\n", ".thy": "theory Edited imports Base begin\n{}\nend\n"}
_BETWEEN_SNAPSHOTS = 40


async def verdicts(prover: Prover, source: Source) -> object:
    try:
        async with prover.open(source) as document:
            targets = [
                (t.id, t.line, t.error, t.errors, [(s.start, s.end) for s in t.sites])
                for t in document.targets
            ]
            states = [site.state for target in document.targets for site in target.sites]
            goals = [(await document.session.describe(state)).text for state in states]
            return targets, goals, document.examination, await prover.examine(source)
    except BadInput as error:
        return str(error)


@contextmanager
def afresh(prover: Prover) -> Iterator[None]:
    """It neither sees the warm side's versions, nor leaves it any."""
    with ExitStack() as stack:
        if prover.language.suffix == ".thy":
            histories = stack.enter_context(patch.object(prover, "_histories", {}))
            stack.enter_context(patch.object(checkpoints, "SPACING", math.inf))
            stack.callback(lambda: [history.end() for history in histories.values()])
        else:
            stack.enter_context(patch.object(repl_scan, "inheritance", lambda *_: ()))
            for pool in (prover.pool, prover.checkers):
                stack.enter_context(patch.object(pool, "close_file", pool._open_files.discard))
        yield


def size(processes: list[psutil.Process]) -> str:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().uss
    return f"{len(processes)} processes, {total >> 20} MB"


def edit(chosen: list[str], slots: list[list[str]], dice: random.Random) -> None:
    """Back to the sound text more often than not, or most versions would be all errors."""
    changed = [n for n, texts in enumerate(slots) if chosen[n] != texts[0]]
    if dice.random() < len(changed) / 5:
        index = dice.choice(changed)
        chosen[index] = slots[index][0]
    else:
        index = dice.randrange(len(slots))
        chosen[index] = dice.choice([text for text in slots[index] if text != chosen[index]])


async def main(folder: Path, given: argparse.Namespace) -> None:
    suffix, dice, settings = given.suffix, random.Random(given.seed), Settings(jobs=1)
    chosen, path = [texts[0] for texts in SLOTS[suffix]], folder / f"Edited{suffix}"
    of_imports = sorted(dice.sample(range(2, given.edits + 1), given.imports))
    bases, differences, seen = cycle(IMPORTS[suffix]), 0, set()
    async with open_provers(settings, str) as warm:
        for number in range(1, given.edits + 1):
            if number == 1 or number in of_imports:
                write_import(folder / f"Base{suffix}", next(bases))
            else:
                edit(chosen, SLOTS[suffix], dice)
            path.write_text(text := FILE[suffix].format("\n".join(chosen)))
            source, prover = Source.read(path), await warm.for_file(path)
            found = await verdicts(prover, source)
            if number % _BETWEEN_SNAPSHOTS == 0:
                await prover.prepare(source, text.count("\n") + 2)
            if number in of_imports[::-1][: given.cold]:
                async with open_provers(settings, str) as cold:
                    expected = await verdicts(await cold.for_file(path), source)
            else:
                with afresh(prover):
                    expected = await verdicts(prover, source)
            seen.add(repr(expected))
            if found != expected:
                differences += 1
                print(f"Edit {number} differs:\n{text}\nwarm: {found}\ncold: {expected}")
            if number % max(1, given.edits // 10) == 0:
                print(f"{number} edits, {differences} differ: {size(family())}", flush=True)
    print(f"{differences} of {given.edits} differ, among {len(seen)} different outcomes")


def write_import(path: Path, text: str) -> None:
    path.write_text(text)
    if path.suffix == ".lean":
        lean = back_end_for(path).find()
        command = [lean, path.name, "-o", "Base.olean"]
        subprocess.run(command, cwd=path.parent, check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suffix", choices=[*SLOTS])
    parser.add_argument("--edits", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--imports", type=int, default=5)
    parser.add_argument("--cold", type=int, default=2)
    given = parser.parse_args()
    # The files are short, so that each theorem has to be a place to go on from.
    with tempfile.TemporaryDirectory() as scratch, patch.object(checkpoints, "SPACING", 1):
        os.environ["LEAN_PATH"] = scratch
        anyio.run(main, Path(scratch), given)
