"""What recursion and reuse are worth: `--policy erp` on written answers, at equal calls.

    python -m benchmarks.model_recursion CORPUS.jsonl ANSWERS [--arm NAME]... [--only PROBLEM]...

ANSWERS is a replay folder with a `problems.txt` of names. Each problem starts from its row's draft,
with an empty store. A prompt that has no answer is a lost sample. With `--missing FOLDER` a problem
stops at such a prompt, and copies it there to be answered and moved into ANSWERS.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import anyio

from agent.record.events import Event
from agent.settings import Settings
from agent.solving.provers import Provers, open_provers
from agent.solving.run import solve_files
from benchmarks.corpus import problem_file

ARMS = {
    "fresh": {"max_depth": 0},
    "depth-1": {"max_depth": 1},
    "depth-3": {"max_depth": 3},
    "depth-3-no-reuse": {"max_depth": 3, "reuse": False},
}


async def attempt(row: dict, settings: Settings, provers: Provers, missing: Path | None) -> dict:
    events, lost = [], []
    with tempfile.TemporaryDirectory() as folder, anyio.CancelScope() as scope:

        def listen(event: Event) -> None:
            events.append(event)
            if event["event"] == "model_call" and event.get("error", "cancelled") != "cancelled":
                lost.append(event)
                if missing:
                    (saved,) = Path(folder).glob(f"runs/*/exchanges/{event['exchanges'][0]}")
                    shutil.copy(saved, missing)
                    # What the search asks after a lost sample is not what it asks after an answer.
                    scope.cancel()

        path = problem_file(row, row["proposal"], Path(folder))
        fresh = settings.model_copy(update={"runs_dir": Path(folder, "runs")})
        result = await solve_files([path], fresh, provers, [listen])
    if scope.cancelled_caught:
        return {"unanswered": len(lost)}
    theorem = result.theorems[-1]
    return {
        "proved": int(theorem.status == "proved"),
        "calls": theorem.model_calls,
        "depth": theorem.depth,
        "reused": sum(event["event"] == "goal_reused" for event in events),
        "unanswered": len(lost),
        "seconds": round(theorem.seconds),
    }


async def main(options: argparse.Namespace) -> None:
    names = options.only or (options.answers / "problems.txt").read_text().split()
    rows = {row["name"]: row for row in map(json.loads, options.corpus.read_text().splitlines())}
    base = Settings(
        policy="erp",
        model=f"replay:{options.answers}",
        samples=options.max_calls,
        max_calls=options.max_calls,
        timeout=options.timeout,
        jobs=1,
    )
    async with open_provers(base, lambda line: None) as provers:
        for arm in options.arm or ARMS:
            settings, results = base.model_copy(update=ARMS[arm]), []
            for name in names:
                results.append(await attempt(rows[name], settings, provers, options.missing))
                print(f"  {arm} {name}: {results[-1]}", flush=True)
            summed = "proved", "calls", "reused", "unanswered"
            totals = {figure: sum(result.get(figure, 0) for result in results) for figure in summed}
            print(f"{arm}, {len(names)} problems: {totals}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("answers", type=Path)
    parser.add_argument("--arm", action="append", choices=ARMS)
    parser.add_argument("--only", action="append", help="a problem's name")
    parser.add_argument("--max-calls", type=int, default=4)
    parser.add_argument("--timeout", type=float, default=60)
    parser.add_argument("--missing", type=Path)
    anyio.run(main, parser.parse_args())
