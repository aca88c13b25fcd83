"""Whether a warm workspace gives the verdicts of a cold run over seeded edits, and stays as large.

    python -m benchmarks.edits .lean|.thy [--edits N] [--seed N] [--cold-every N]

Each edit changes a declaration of a small file, or of the file that it imports. The warm workspace
then opens the file and runs the final check on it. The other side is a fresh examination: provers
that keep their processes and have forgotten every earlier version. For each `--cold-every`th edit
it is new provers, and for Lean so the command line too.
"""

import argparse
import os
import random
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import anyio
import psutil

from agent.errors import BadInput
from agent.provers import back_end_for
from agent.provers.interface import Prover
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
        ["", 'lemma "(1::nat) < 2" by simp', 'lemma "(2::nat) < 1" by simp'],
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
IMPORT_SHARE = 0.04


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


def forget(prover: Prover) -> None:
    if prover.language.suffix == ".thy":
        while prover._histories:
            prover._histories.popitem()[1].end()
        return
    for pool in (prover.pool, prover.checkers):
        pool._kept.clear()


def size(processes: list[psutil.Process]) -> str:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().uss
    return f"{len(processes)} processes, {total >> 20} MB"


async def main(folder: Path, suffix: str, edits: int, seed: int, cold_every: int) -> None:
    dice, slots, path = random.Random(seed), SLOTS[suffix], folder / f"Edited{suffix}"
    chosen, base, differences = [texts[0] for texts in slots], "", 0
    settings, of_imports, seen = Settings(jobs=1), 0, set()
    async with open_provers(settings, str) as warm, open_provers(settings, str) as fresh:
        for number in range(1, edits + 1):
            if not base or dice.random() < IMPORT_SHARE:
                base = dice.choice([text for text in IMPORTS[suffix] if text != base])
                write_import(folder / f"Base{suffix}", base)
                of_imports += 1
            else:
                index = dice.randrange(len(slots))
                others = [text for text in slots[index] if text != chosen[index]]
                # Back to the sound text as often as not, or most versions would be all errors.
                sound = slots[index][0]
                chosen[index] = dice.choice([*others, *[sound] * len(others) * (sound in others)])
            body = "\n".join(chosen)
            text = (
                f"import Base\n{body}\n"
                if suffix == ".lean"
                else f"theory Edited imports Base begin\n{body}\nend\n"
            )
            path.write_text(text)
            source = Source.read(path)
            found = await verdicts(await warm.for_file(path), source)
            if cold_every and number % cold_every == 0:
                async with open_provers(settings, str) as cold:
                    expected = await verdicts(await cold.for_file(path), source)
            else:
                forget(prover := await fresh.for_file(path))
                expected = await verdicts(prover, source)
            seen.add(repr(expected))
            if found != expected:
                differences += 1
                print(f"Edit {number} differs:\n{text}\nwarm: {found}\ncold: {expected}")
            if number % max(1, edits // 5) == 0:
                print(f"{number} edits: {size(family())} on both sides together", flush=True)
    print(f"{differences} of {edits} differ; {of_imports} to the import; {len(seen)} outcomes")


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
    parser.add_argument("--cold-every", type=int, default=0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LEAN_PATH"] = scratch
        anyio.run(main, Path(scratch), given.suffix, given.edits, given.seed, given.cold_every)
