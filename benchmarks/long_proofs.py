"""Draws theorems whose authors needed a long proof, from libraries of proofs.

    python -m benchmarks.long_proofs .lean|.thy FOLDER LIBRARY... [--count N] [--seed N]

FOLDER gets a file for each, numbered in the order of the draw: its source file as far as the
theorem, with a hole for the proof. A source file gives at most one. Isabelle's import only `Main`
or `Complex_Main`, so that no heap has to be built.
"""

import argparse
import random
import re
from collections.abc import Iterator
from pathlib import Path

MOST_LINES_ABOVE = {".lean": 400, ".thy": 700}
PROOF_LINES = {".lean": range(30, 81), ".thy": range(70, 251)}
_THEOREM = {
    ".lean": re.compile(r"\n\n(theorem (?:.|\n )*?:= by)\n((?: .*\n)+)"),
    ".thy": re.compile(r"\n\n((?:lemma|theorem) (?:.|\n )*)\n(proof.*\n(?: .*\n|next\n|\n)*qed\n)"),
}


def problems_in(file: Path, name: str) -> Iterator[str]:
    text = file.read_text("utf-8")
    if file.suffix == ".thy" and not re.search(r"imports\s+(?:Complex_)?Main\s+begin", text):
        return
    for found in _THEOREM[file.suffix].finditer(text):
        above = text[: found.start(1)]
        if above.count("\n") > MOST_LINES_ABOVE[file.suffix]:
            return
        if found[2].count("\n") not in PROOF_LINES[file.suffix]:
            continue
        if file.suffix == ".lean":
            yield f"{above}{found[1]}\n  sorry\n"
        else:
            blocks = len(re.findall(r"\bbegin$", above, re.M)) - above.count("\nend\n")
            above = re.sub(rf"theory\s+\"?{file.stem}\"?", f"theory {name}", above, count=1)
            yield f"{above}{found[1]}\n  sorry\n" + "\nend\n" * blocks


def main(arguments: argparse.Namespace) -> None:
    dice = random.Random(arguments.seed)
    files = sorted(f for top in arguments.libraries for f in top.rglob(f"*{arguments.suffix}"))
    dice.shuffle(files)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    drawn = 0
    for file in files:
        name = f"P{drawn:02}_{file.stem}"
        if drawn < arguments.count and (problems := [*problems_in(file, name)]):
            (arguments.folder / f"{name}{file.suffix}").write_text(dice.choice(problems), "utf-8")
            print(name, file)
            drawn += 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suffix", choices=[*_THEOREM])
    parser.add_argument("folder", type=Path)
    parser.add_argument("libraries", type=Path, nargs="+")
    parser.add_argument("--count", type=int, default=8)
    parser.add_argument("--seed", type=int, default=17)
    main(parser.parse_args())
