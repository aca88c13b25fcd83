"""What the search for lemmas proves, with no model, on one core and a warm prover.

    python -m benchmarks.recursion SET.jsonl FOLDER [--timeout S] [--max-depth N] [--no-reuse]
    python -m benchmarks.recursion SET.jsonl FOLDER --build

A row of SET is a whole file: its name in `file`, and its `text`. Each starts with an empty store.
SET may also be one file to solve.
FOLDER gets each output and a line in `results.jsonl`, and a second run goes on from there.
`--build` gives the outputs with no open theorem to the plain prover.
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import anyio

from agent.settings import Settings
from agent.solving.provers import Provers, open_provers
from agent.solving.run import solve_files
from benchmarks.corpus import rows_of

FIELDS = {"name", "status", "seconds", "depth", "reused", "by", "helpers", "message", "methods"}


async def attempt(row: dict, settings: Settings, provers: Provers, outputs: Path) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, row["file"])
        path.write_text(row["text"], encoding="utf-8")
        fresh = settings.model_copy(update={"runs_dir": Path(folder, "runs")})
        result = await solve_files([path], fresh, provers)
        shutil.copy(result.files[0].output, outputs / row["file"])
    theorems = [theorem.model_dump(mode="json", include=FIELDS) for theorem in result.theorems]
    return {"file": row["file"], "theorems": theorems}


def summary(results: list[dict]) -> str:
    theorems = [theorem for result in results for theorem in result["theorems"]]
    proved = [theorem for theorem in theorems if theorem["status"] == "proved"]
    seconds = [theorem["seconds"] for theorem in proved] or [0]
    others = {
        f"{result['file']} {theorem['name']}": theorem["status"]
        for result in results
        for theorem in result["theorems"]
        if theorem["status"] != "proved"
    }
    return (
        f"{len(proved)} of {len(theorems)} proved; search: median {statistics.median(seconds):.1f}"
        f" s, most {max(seconds):.1f} s, {sum(t['seconds'] for t in theorems):.1f} s in all\n"
        f"by depth: {sorted(Counter(theorem['depth'] for theorem in proved).items())}\n"
        f"not proved: {others}"
    )


def build(results: list[dict], folder: Path) -> int:
    """Both provers are to be on the path. A `sorry` fails Isabelle's build, and Lean warns."""
    files = [r["file"] for r in results if all(t["status"] == "proved" for t in r["theorems"])]
    failures = 0
    if theories := [Path(file).stem for file in files if file.endswith(".thy")]:
        (folder / "ROOT").write_text(f"session Outputs = HOL + theories {' '.join(theories)}\n")
        command = ["isabelle", "build", "-o", "threads=1", "-D", str(folder)]
        failures += subprocess.run(command, check=False).returncode != 0
    for file in (file for file in files if file.endswith(".lean")):
        done = subprocess.run(["lean", file], cwd=folder, capture_output=True, check=False)
        if done.returncode or b"sorry" in done.stdout:
            failures += 1
            print(f"{file} is refused:\n{done.stdout.decode()}")
    print(f"{len(files)} files, {'NOT all' if failures else 'all'} accepted by the plain prover")
    return failures


async def main(options: argparse.Namespace) -> int:
    options.folder.mkdir(parents=True, exist_ok=True)
    (journal := options.folder / "results.jsonl").touch()
    results, path = rows_of(journal), options.set
    is_set = path.suffix == ".jsonl"
    rows = rows_of(path) if is_set else [{"file": path.name, "text": path.read_text("utf-8")}]
    if options.build:
        return build(results, options.folder)
    if options.sample:
        rows = random.Random(0).sample(rows, options.sample)
    limits = {"timeout": options.timeout, "max_depth": options.max_depth}
    settings = Settings(jobs=1, reuse=not options.no_reuse, **limits)
    async with open_provers(settings, lambda line: None) as provers:
        for row in rows:
            if all(result["file"] != row["file"] for result in results):
                results.append(result := await attempt(row, settings, provers, options.folder))
                with journal.open("a", encoding="utf-8") as file:
                    print(json.dumps(result), file=file)
                endings = (f"{t['status']} in {t['seconds']:.1f} s" for t in result["theorems"])
                print(row["file"], *endings, flush=True)
    print(summary(results))
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--timeout", type=float, default=60)
    parser.add_argument("--max-depth", type=int, default=3)
    parser.add_argument("--no-reuse", action="store_true")
    parser.add_argument("--sample", type=int, metavar="N", help="a seeded N of the rows")
    parser.add_argument("--build", action="store_true")
    sys.exit(anyio.run(main, parser.parse_args()))
