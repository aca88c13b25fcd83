"""Holes in library files: `auto` beside the prover's own push-buttons, in the same time.

    python -m benchmarks.holes RESULTS.jsonl METHOD... [--lean PATH...] [--files N] [--holes N]

A method is `buttons` or `auto`. It draws ten files, from Isabelle's distribution or from PATHs
in a Lake project whose imports are built, and holes four proofs in each. A hole sees only what
stands before it, where another hole counts as the lemma that it was. RESULTS gets a line for each
file and method, and a second run goes on from there.
"""

import argparse
import json
import random
import re
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import anyio

from agent.graph.results import Closed, GaveUp, Result
from agent.provers.interface import Advanced, Document, Effort, Target
from agent.provers.outline import Step
from agent.settings import Settings
from agent.solving.provers import Provers, open_provers
from agent.solving.run import solve_files
from agent.source import Source
from agent.tools.race import all_of, first_of, in_turn
from benchmarks import isabelle_library, lean_library

TRY0_SECONDS = 5
TRY0 = (
    "simp", "auto", "blast", "metis", "argo", "linarith", "presburger", "algebra", "fast",
    "fastforce", "force", "meson", "satx", "order",
)  # fmt: skip


@asynccontextmanager
async def holed(
    original: Path, count: int, provers: Provers, dice: random.Random
) -> AsyncIterator[Path]:
    source = Source.read(original)
    if original.suffix == ".lean":
        chosen = dice.sample(lean_library.proofs(source.text), count)
        try:
            lean_library.holed(source, chosen).write(original)
            yield original
        finally:
            source.write(original)
        return
    with tempfile.TemporaryDirectory() as folder:
        source = Source.read(isabelle_library.copied(original, Path(folder, "theory")))
        commands = await isabelle_library.commands_of(source, provers)
        holes = isabelle_library.drawn_holes(commands, count, dice)
        source.patched(holes).write(source.path)
        yield source.path


async def push_buttons(document: Document, target: Target, seconds: float) -> str | None:
    """Lean's four in turn, or `try0`'s methods at once and then Sledgehammer."""
    deadline = anyio.current_time() + seconds

    async def press(text: str, limit: float = seconds) -> Result:
        limit = max(0.1, min(limit, deadline - anyio.current_time()))
        outcome = await document.session.step(target.sites[0].state, Step((text,)), limit)
        closes = isinstance(outcome, Advanced) and outcome.state.done
        return Closed(outcome.found or text) if closes else GaveUp(text)

    async def sledgehammer() -> Result:
        state = target.sites[0].state
        *_, last = await document.advisor.candidates(state, Effort.PAPER, "", frozenset())
        with anyio.move_on_at(deadline):
            for recipe in await last.recipes():
                return Closed(recipe.text)
        return GaveUp(last.method)

    if document.language.name == "lean":
        buttons = [partial(press, text, seconds / 3) for text in ("grind", "simp_all")]
        buttons += [partial(press, text) for text in ("exact?", "try?")]
    else:
        chain = "using assms " if re.search(r"\bassumes\b", target.statement) else ""
        methods = [partial(press, f"{chain}by {method}+", TRY0_SECONDS) for method in TRY0]
        buttons = [partial(first_of, methods), sledgehammer]
    result = await in_turn(buttons)
    return result.proof if isinstance(result, Closed) else None


async def proofs_by(method: str, path: Path, settings: Settings, provers: Provers) -> dict:
    """The proof of each hole, or None, by its line."""
    if method == "auto":
        theorems = (await solve_files([path], settings, provers)).theorems
        return {f"{theorem.line} {theorem.name}": theorem.proof for theorem in theorems}
    turns = anyio.Semaphore(settings.jobs)
    async with (await provers.for_file(path)).open(Source.read(path)) as document:

        async def attempt(target: Target) -> tuple[str, str | None]:
            async with turns:
                proof = target.sites and await push_buttons(document, target, settings.timeout)
            return f"{target.line} {target.name}", proof or None

        return dict(await all_of(partial(attempt, target) for target in document.targets))


def summary(results: list[dict]) -> str:
    def holes(method: str) -> dict:
        rows = (result for result in results if result["method"] == method)
        return {(r["file"], hole): proof for r in rows for hole, proof in r["proofs"].items()}

    by_buttons, by_auto = holes("buttons"), holes("auto")
    buttons, auto = ({hole for hole in found if found[hole]} for found in (by_buttons, by_auto))
    total = len(by_buttons | by_auto)
    return (
        f"{total} holes: buttons {len(buttons)}, auto {len(auto)}. auto closes "
        f"{len(auto - buttons)} of the {total - len(buttons)} left, and loses {[*buttons - auto]}"
    )


async def main(arguments: argparse.Namespace) -> None:
    if arguments.lean:
        files = lean_library.population(arguments.lean, 10, 500)
    else:
        files = isabelle_library.material(arguments.most_lines)
    arguments.results.touch()
    results = [json.loads(line) for line in arguments.results.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as runs:
        options = {"timeout": arguments.timeout, "jobs": arguments.jobs, "reuse": False}
        settings = Settings(**options, session="HOL", runs_dir=Path(runs))
        async with open_provers(settings, lambda line: None) as provers:
            for original in random.Random(arguments.seed).sample(files, arguments.files):
                name = "/".join(original.parts[-2:])
                done = {result["method"] for result in results if result["file"] == name}
                if not (methods := [m for m in arguments.methods if m not in done]):
                    continue
                dice = random.Random(f"{arguments.seed} {name}")
                async with holed(original, arguments.holes, provers, dice) as path:
                    for method in methods:
                        proofs = await proofs_by(method, path, settings, provers)
                        results.append({"file": name, "method": method, "proofs": proofs})
                        with arguments.results.open("a") as file:
                            print(json.dumps(results[-1], ensure_ascii=False), file=file)
    print(summary(results))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("methods", nargs="+", choices=["buttons", "auto"])
    parser.add_argument("--lean", type=lambda text: Path(text).absolute(), nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--files", type=int, default=10)
    parser.add_argument("--most-lines", type=int, default=600, help="of a theory with its imports")
    parser.add_argument("--holes", type=int, default=4)
    parser.add_argument("--timeout", type=float, default=30)
    parser.add_argument("--jobs", type=int, default=2)
    anyio.run(main, parser.parse_args())
