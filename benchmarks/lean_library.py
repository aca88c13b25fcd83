"""People's own Lean files, inside their Lake project: untouched, and with proofs holed.

    python benchmarks/lean_library.py PROJECT FOLDER... [--files N] [--holes N] [--timeout S]

It draws files from the FOLDERs of a PROJECT whose imports are built. Each is solved as it is,
which must find nothing. Then some of its theorems get `sorry` for a proof, and each must be found;
plain `lake lean` must accept the output. The project's files are restored at the end.
`--drafts` also replays each holed theorem's own proof step by step, which tests the outliner.
`--check` only runs `check` on each untouched file, against its holed copy.
"""

import argparse
import json
import random
import re
import tempfile
from collections import Counter
from pathlib import Path

import anyio

from agent import launcher
from agent.errors import AgentError
from agent.provers.interface import Advanced, Document, State
from agent.provers.lean.setup.toolchain import toolchain_in
from agent.provers.lean.syntax.lexer import masked
from agent.provers.outline import Block
from agent.settings import Settings
from agent.solving.check import check_file
from agent.solving.provers import Provers, open_provers
from agent.solving.run import solve_files
from agent.source import Edit, Source

# Found by layout, so that the count does not rest on the code under test. Later proofs may
# compute with a theorem that `rfl` proves, so only tactic proofs are drawn.
THEOREM = re.compile(
    r"^(?:@\[[^\n]*\] +)?(?:(?:protected|private|public) +)*(?:theorem|lemma) +(?P<name>\S+)"
    r"(?::= *by[^()\n]*\)|(?!:=|\bwhere\b|\n\S|\n *\|).)*+"  # A binder's default is no proof.
    r":= *by\s+(?P<proof>\S[^\n]*(?:\n+ +\S[^\n]*)*)",
    re.MULTILINE | re.DOTALL,
)


def proofs(text: str) -> list[re.Match[str]]:
    code = masked(text)
    return [
        match
        for match in THEOREM.finditer(code)
        if not re.search(r"termination_by|decreasing_by|\bwhere\b", match["proof"])
        and not re.match(r"\s*(termination_by|decreasing_by|where|\|)", code[match.end() :])
    ]


def population(places: list[Path], least_proofs: int, most_lines: int) -> list[Path]:
    paths = (p for place in places for p in ([place] if place.is_file() else place.rglob("*.lean")))
    return [
        path
        for path in sorted(paths)
        if len(proofs(text := path.read_text())) >= least_proofs and text.count("\n") <= most_lines
    ]


def holed(source: Source, chosen: list[re.Match[str]]) -> Source:
    edits = (
        Edit(m.start("proof"), m.start("proof") + len(m["proof"].rstrip()), "sorry") for m in chosen
    )
    return source.patched(edits)


async def first_failure(document: Document, state: State, block: Block) -> str | None:
    if state.done:
        return None
    for step in block.steps:
        outcome = await document.session.step(state, step, 30)
        if not isinstance(outcome, Advanced):
            return f"{step.text}: {outcome.message}"
        for start, slot in zip(outcome.slots, step.slots, strict=True):
            if failure := await first_failure(document, start, slot):
                return failure
        state = outcome.state
    return None if state.done else f"goals remain after {document.syntax.render(block)}"


async def replay_drafts(provers: Provers, source: Source, chosen: list[re.Match[str]]) -> Counter:
    counts: Counter = Counter()
    prover = await provers.for_file(source.path)
    async with prover.open(holed(source, chosen)) as document:
        for target, match in zip(document.targets, chosen, strict=True):
            start = match.start("proof")
            lines = source.text[start : start + len(match["proof"].rstrip())].split("\n")
            column = start - source.text.rfind("\n", 0, start) - 1
            later = [len(line) - len(line.lstrip()) for line in lines[1:] if line.strip()]
            margin = column if min(later, default=column) >= column else min(later) - 2
            draft = "\n".join([lines[0], *(line[margin:] for line in lines[1:])])
            state = target.sites[0].state
            block = await document.syntax.outline(draft)
            failure = await first_failure(document, state, block)
            failure = failure or (
                document.syntax.render(block) != draft
                and f"rendered as:\n{document.syntax.render(block)}"
            )
            counts.update(drafts=1, replayed=not failure)
            if failure:
                print(f"  {target.name}: {failure[:400]}", flush=True)
    return counts


async def measure(
    path: Path, arguments: argparse.Namespace, provers: Provers, settings: Settings
) -> Counter:
    original = Source.read(path)
    found = proofs(original.text)
    chosen = random.Random(f"{arguments.seed} {path.name}").sample(
        found, min(arguments.holes, len(found))
    )
    chosen.sort(key=re.Match.start)
    if arguments.drafts:
        return await replay_drafts(provers, original, chosen)
    if arguments.check:
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix="Holed", suffix=".lean") as copy:
            holed(original, chosen).write(Path(copy.name))
            verdict = await check_file(path, Path(copy.name), settings, provers)
        print(verdict.text())
        return Counter(files=1, accepted=verdict.ok)
    untouched = await solve_files([path], settings, provers)
    clean = (
        not untouched.theorems and not untouched.files[0].faults and Source.read(path) == original
    )
    try:
        (source := holed(original, chosen)).write(path)
        result = await solve_files([path], settings, provers)
        toolchain = await toolchain_in(arguments.project, print)
        command = [toolchain.lake, "lean", path]
        checked = await launcher.run(command, cwd=arguments.project, env=toolchain.environment)
        if arguments.keep:
            Source.read(path).write(arguments.keep / path.name)
    finally:
        original.write(path)
    spans = [(theorem.line, theorem.status) for theorem in result.theorems]
    for theorem in result.theorems:
        print(f"  {theorem.name} {theorem.status} {json.dumps(theorem.proof, ensure_ascii=False)}")
    return Counter(
        files=1,
        untouched=clean,
        holes=source.text.count("sorry") - original.text.count("sorry"),
        found=len(spans),
        compiles=not checked.returncode,
    ) + Counter(str(status) for _, status in spans)


async def main(arguments: argparse.Namespace) -> None:
    places = [arguments.project / folder for folder in arguments.folders]
    paths = population(places, min(arguments.holes, 10), arguments.most_lines)
    paths = random.Random(arguments.seed).sample(paths, min(arguments.files, len(paths)))
    total: Counter = Counter()
    with tempfile.TemporaryDirectory() as runs:
        settings = Settings(
            timeout=arguments.timeout,
            jobs=arguments.jobs,
            in_place=True,
            reuse=False,
            runs_dir=Path(runs),
        )
        async with open_provers(settings, print) as provers:
            for path in paths:
                try:
                    counts = await measure(path, arguments, provers, settings)
                except AgentError as error:
                    print(error)
                    counts = Counter(unusable=1)
                print(path.relative_to(arguments.project), dict(counts), flush=True)
                total += counts
    print("total", dict(total))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=lambda text: Path(text).absolute())
    parser.add_argument("folders", nargs="+", help="or single files")
    parser.add_argument("--files", type=int, default=15)
    parser.add_argument("--holes", type=int, default=10)
    parser.add_argument("--most-lines", type=int, default=500)
    parser.add_argument("--timeout", type=float, default=10)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--drafts", action="store_true")
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder for the outputs")
    anyio.run(main, parser.parse_args())
