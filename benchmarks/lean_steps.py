"""What finding a semi-proof costs beside a plain check, and memory over many drafts.

    python benchmarks/lean_steps.py lean-valid.jsonl [--drafts 1000]

Both sides run in one warm process, and count the CPU time of Python and Lean together. The plain
check elaborates the theorem with its draft once, after its header, with no report of constants.
"""

import argparse
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import anyio
import psutil
from walk import walk

from agent.provers.lean.process.repl.worker import Opened, Worker
from agent.provers.lean.process.replies import Reply, Report
from agent.provers.lean.process.sandbox import private_bytes
from agent.provers.lean.prover import LeanProver, start_lean
from agent.provers.lean.setup.project import Projects
from agent.settings import Settings
from agent.source import Source


def cpu_seconds(prover: LeanProver) -> float:
    processes = [psutil.Process(), *prover.pool.workers[0].processes()]
    return sum(sum(process.cpu_times()[:2]) for process in processes)


async def plain_check(prover: LeanProver, source: Source, theorem_at: int) -> float:
    projects = Projects(print)
    context = await projects.context(source)
    await projects.choose(context.imports.toolchain)
    file = prover.pool.open_file()

    def job(worker: Worker, _: Callable[[bool], None]) -> float:
        begin = {"op": "begin", "text": source.text, "path": "P.lean", "setup": context.setup}
        worker.ask(Reply, 300, {**begin, "file": file, "replay": False, "asyncReplay": False})
        worker.files[file] = Opened({"setup": None})
        request = {"op": "next", "file": file, "elaborate": True, "report": False}
        while True:
            started = cpu_seconds(prover)
            if worker.ask(Report, 300, request).span[1] > theorem_at:
                return cpu_seconds(prover) - started

    try:
        return await prover.pool.run(context.imports, job)
    finally:
        prover.pool.close_file(file)


async def main(arguments: argparse.Namespace) -> None:
    rows = [json.loads(line) for line in arguments.corpus.read_text().splitlines()]
    path = Path(tempfile.gettempdir(), "Problem.lean")
    plain = stepwise = 0.0
    each = max(1, arguments.drafts // len(rows) // 4)
    count = 0
    async with start_lean(Settings(jobs=1), print) as prover:
        assert isinstance(prover, LeanProver)
        for lap in range(4):
            for row in rows:
                statement = f"{row['header']}\n{row['formal_statement'].rstrip()} "
                async with prover.open(Source(path, f"{statement}sorry\n")) as document:
                    state = document.targets[-1].sites[0].state
                    draft = document.language.proof_in(row["proposal"], row["formal_statement"])
                    for repeat in range(each):
                        started = cpu_seconds(prover)
                        # A new first step, so that no state is one that the worker has seen.
                        text = f"have : {count} = {count} := rfl\n" * bool(repeat) + draft
                        await walk(document, state, await document.syntax.outline(text))
                        stepwise += 0 if repeat else cpu_seconds(prover) - started
                        count += 1
                source = Source(path, f"{statement}{row['proposal']}\n")
                plain += await plain_check(prover, source, len(row["header"]) + 1)
            worker = prover.pool.workers[0]
            print(
                f"{count} drafts: semi-proof {stepwise / (lap + 1):.1f} CPU s over the corpus,"
                f" plain check {plain / (lap + 1):.1f}, ratio {stepwise / plain:.2f};"
                f" worker {private_bytes(worker.processes()) >> 20} MB private,"
                f" {worker.processes()[-1].memory_info().rss >> 20} MB resident;"
                f" Python {psutil.Process().memory_info().rss >> 20} MB",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--drafts", type=int, default=1000)
    anyio.run(main, parser.parse_args())
