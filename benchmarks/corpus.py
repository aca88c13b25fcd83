"""How many problems of a corpus each method proves, with no model, on a warm prover.

    python benchmarks/corpus.py CORPUS.jsonl RESULTS.jsonl METHOD... [--timeout S] [--failing]
    python benchmarks/corpus.py CORPUS.jsonl DRAWN.jsonl --draw N [--seed S]

A method is `written` (the draft as it is), `hammer`, `paper`, `proofaug` or `auto`. With
`sketch-` before it, it starts from the row's sketch. `--failing` keeps to the drafts that
`written` has found to fail, and to the sketches of the others. RESULTS gets a line for each try,
and a second run goes on from there. A row with no statement takes that of its name in
`--statements`. `--counts` prints tries, wins and seconds for each method of automation.

`--draw` writes a smaller corpus: a seeded N of the drafts that fail and the sketches of the
others, each as its row's proposal. Two checkouts can then run on the same rows.
"""

import argparse
import json
import random
import statistics
import tempfile
from collections import Counter
from pathlib import Path

import anyio
import psutil

from agent.errors import AgentError
from agent.evaluation.bench.table import method_table
from agent.final_check import Verified, judge
from agent.settings import Settings
from agent.solving.provers import Provers, open_provers
from agent.solving.run import solve_files
from agent.source import Source
from agent.tally import MethodCount, summed

METHODS = {
    "hammer": {"policy": "hammer"},
    "paper": {"policy": "proofaug", "preset": "paper"},
    "proofaug": {"policy": "proofaug"},
    "auto": {"policy": "auto"},
}


def cpu_seconds() -> float:
    """Of this process and all beneath it, living or ended."""
    total = 0.0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        try:
            total += sum(process.cpu_times()[:4])
        except psutil.Error:
            continue
    return total


def rows_of(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def problem_file(row: dict, proof: str, folder: Path) -> Path:
    isabelle = row["header"].lstrip().startswith("theory")
    path = folder / ("Problem.thy" if isabelle else "Problem.lean")
    statement = f"{row['header']}\n{row['formal_statement'].rstrip()}"
    path.write_text(f"{statement}\n{proof}\n\nend\n" if isabelle else f"{statement} {proof}\n")
    return path


async def attempt(
    row: dict, method: str, settings: Settings, provers: Provers, folder: Path
) -> dict:
    draft = row["sketch" if method.startswith("sketch-") else "proposal"]
    path = problem_file(row, "sorry" if method == "hammer" else draft, folder)
    if method == "written":
        prover = await provers.for_file(path)
        checked = await prover.examine(Source.read(path))
        verdicts = judge(checked, None, prover.language.trusts_compiler).values()
        sound = all(isinstance(v, Verified) and not v.depends_on for v in verdicts)
        return {"status": "proved" if sound and not checked.faults else "open"}
    fresh = {
        "runs_dir": Path(tempfile.mkdtemp(dir=folder)),
        **METHODS[method.removeprefix("sketch-")],
    }
    result = await solve_files([path], settings.model_copy(update=fresh), provers)
    if not result.theorems:
        return {"status": "open" if result.files[0].faults else "proved", "by": ["as written"]}
    return result.theorems[-1].model_dump(
        mode="json", include={"status", "by", "proof", "semi_proof", "goals", "message", "methods"}
    )


async def draw(rows: list[dict], count: int, settings: Settings, provers: Provers) -> list[dict]:
    drawn = []
    for row in rows:
        if len(drawn) == count:
            break
        with tempfile.TemporaryDirectory() as folder:
            written = await attempt(row, "written", settings, provers, Path(folder))
        if written["status"] != "proved":
            drawn.append(row)
        elif row.get("sketch"):
            drawn.append(row | {"proposal": row["sketch"]})
    return drawn


def print_summary(method: str, tries: list[dict], counts: bool) -> None:
    proved = [result for result in tries if result["status"] == "proved"]
    median = statistics.median([result["cpu"] for result in proved] or [0])
    tools = Counter(tool for result in proved for tool in result.get("by", []))
    print(
        f"{method}: {len(proved)} of {len(tries)}, median {median:.1f} CPU s,",
        f"{sum(result['cpu'] for result in tries):.0f} CPU s in all,",
        dict(tools),
        flush=True,
    )
    if counts:
        each = ({m: MethodCount(**n) for m, n in t.get("methods", {}).items()} for t in tries)
        print(method_table(summed(each)), flush=True)


async def main(arguments: argparse.Namespace) -> None:
    published = {row["name"]: row for row in rows_of(arguments.statements or arguments.corpus)}
    rows = [published.get(row["name"], {}) | row for row in rows_of(arguments.corpus)]
    rows = [row for row in rows if not arguments.only or row["name"] in arguments.only]
    settings = Settings(timeout=arguments.timeout, check_timeout=30, jobs=arguments.jobs)
    async with open_provers(settings, lambda line: None) as provers:
        if arguments.draw:
            random.Random(arguments.seed).shuffle(rows)
            drawn = await draw(rows, arguments.draw, settings, provers)
            arguments.results.write_text("".join(f"{json.dumps(row)}\n" for row in drawn))
            return
        arguments.results.touch()
        results = rows_of(arguments.results)
        for method in arguments.methods:
            done = {result["name"] for result in results if result["method"] == method}
            if arguments.failing:
                done |= {
                    r["name"]
                    for r in results
                    if r["method"] == "written"
                    and (r["status"] == "proved") != method.startswith("sketch-")
                }
            for row in rows:
                if row["name"] in done or (method.startswith("sketch-") and not row.get("sketch")):
                    continue
                with tempfile.TemporaryDirectory() as folder:
                    cpu, started = cpu_seconds(), anyio.current_time()
                    try:
                        result = await attempt(row, method, settings, provers, Path(folder))
                    except AgentError as error:
                        result = {"status": "error", "message": str(error)}
                result |= {"name": row["name"], "method": method}
                result |= {"cpu": cpu_seconds() - cpu, "seconds": anyio.current_time() - started}
                results.append(result)
                with arguments.results.open("a") as file:
                    print(json.dumps(result, ensure_ascii=False), file=file)
            tries = [result for result in results if result["method"] == method]
            print_summary(method, tries, arguments.counts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("methods", nargs="*")
    parser.add_argument("--timeout", type=float, default=60)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--statements", type=Path)
    parser.add_argument("--failing", action="store_true")
    parser.add_argument("--counts", action="store_true")
    parser.add_argument("--draw", type=int, metavar="N")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", action="append", help="a problem's name")
    anyio.run(main, parser.parse_args())
