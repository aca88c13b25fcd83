"""What a step costs on Lean's language server, and the server's memory over many steps.

    python benchmarks/lean_server.py lean-valid.jsonl [--steps 1000]

All theorems of the corpus stand in one file, with holes. The steps of their drafts run in one
process, lap after lap, so that it moves between declarations as it does in a search.
"""

import argparse
import json
import os
import statistics
import tempfile
from pathlib import Path

import anyio
from walk import walk

from agent.provers.lean.process.sandbox import private_bytes
from agent.provers.lean.prover import LeanProver, start_lean
from agent.provers.lean.setup.accelerator import STEPPER_SETTING
from agent.settings import Settings
from agent.source import Source


async def main(arguments: argparse.Namespace) -> None:
    os.environ[STEPPER_SETTING] = "server"
    rows = [json.loads(line) for line in arguments.corpus.read_text().splitlines()]
    text = "".join(
        f"namespace P{n}\n{row['header']}\n{row['formal_statement'].rstrip()} sorry\nend P{n}\n"
        for n, row in enumerate(rows)
    )
    source = Source(Path(tempfile.gettempdir(), "Problems.lean"), text)
    seconds: list[float] = []
    async with start_lean(Settings(jobs=1), print) as prover, prover.open(source) as document:
        assert isinstance(prover, LeanProver)
        while len(seconds) < arguments.steps:
            sizes = []
            for row, target in zip(rows, document.targets, strict=True):
                draft = document.language.proof_in(row["proposal"], row["formal_statement"])
                block = await document.syntax.outline(draft)
                seconds += await walk(document, target.sites[0].state, block)
                processes = prover.servers.workers[0].server.processes()[-1:]
                sizes.append((private_bytes(processes) >> 20, row["name"]))
            print(
                f"{len(seconds)} steps: median {1000 * statistics.median(seconds):.0f} ms;"
                f" process {[process.pid for process in processes]} has {sizes[-1][0]} MB private,"
                f" and had {max(sizes)[0]} MB after {max(sizes)[1]}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--steps", type=int, default=1000)
    anyio.run(main, parser.parse_args())
