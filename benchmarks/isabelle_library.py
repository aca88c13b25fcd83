"""Solves damaged copies of theories from Isabelle's own distribution.

    python benchmarks/isabelle_library.py RESULTS.jsonl [--seed N] [--timeout S]

The draw is from the theories of four folders that have ten proofs or more, and at most
`--most-lines` lines together with all that they import beyond the HOL heap. Each is solved
untouched, then with ten proofs holed, and `isabelle build` loads those outputs. The first five in
which a proof names an earlier lemma also get an imitated upgrade: that lemma is renamed, and the
last defining command is broken. RESULTS gets a line for each theory; a second run goes on.
`--check` only runs `check` on each untouched theory, against a copy with every proof holed.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import anyio

from agent.provers.isabelle.syntax.commands import end_of_proof, theorem_name
from agent.provers.isabelle.syntax.header import read_header
from agent.settings import Settings
from agent.solving.check import check_file
from agent.solving.provers import open_provers
from agent.solving.run import solve_files
from agent.source import Edit, Source

FOLDERS = ("Library", "Data_Structures", "IMP", "ex")
TOOL_SETUP = re.compile(r"ex/|/(BNF|Cancellation|Code|Old|Predicate_Compile)")
"""Theories that show a tool at work or set it up. Their proofs are there to use that tool."""
TUNED_ON = (
    "AList_Upd_Del", "Centered_Division", "Comparator", "Diagonal_Subsequence", "Groups_Big_Fun",
    "Lub_Glb", "Nonpos_Ints", "Periodic_Fun", "Preorder", "Quadratic_Discriminant",
    "Quotient_Option", "Quotient_Product", "Quotient_Set", "Signed_Division",
    "Transitive_Closure_Table", "Tree23_of_List", "Tree_Real", "Uprod", "While_Combinator",
)  # fmt: skip
HOL = Path(
    subprocess.check_output(["isabelle", "getenv", "-b", "ISABELLE_HOME"], text=True).strip(),
    "src/HOL",
)


def closure(path: Path) -> set[Path]:
    found = {path}
    for word in read_header(Source.read(path)).imports:
        session, _, name = word.value.rpartition(".")
        folder = HOL / session.removeprefix("HOL-") if session else path.parent
        if session != "HOL" and (file := folder / f"{name}.thy").is_file():
            found |= closure(file)
    return found


def population(most_lines: int) -> list[Path]:
    return [
        path
        for folder in FOLDERS
        for path in sorted((HOL / folder).glob("*.thy"))
        if len(re.findall(r"^(?:lemma|theorem|corollary)\b", path.read_text(), re.MULTILINE)) >= 10
        and sum(file.read_text().count("\n") for file in closure(path)) <= most_lines
    ]


def material(most_lines: int) -> list[Path]:
    """Those of the population that develop mathematics or programs, and were not tuned on."""
    paths = [path for path in population(most_lines) if path.stem not in TUNED_ON]
    return [path for path in paths if not TOOL_SETUP.search(f"{path.parent.name}/{path.name}")]


def proofs_of(commands: list) -> list[list]:
    goals = [
        commands[i : end_of_proof(commands, i)] for i, c in enumerate(commands) if c.states_theorem
    ]
    return [
        g for g in goals if len(g) > 1 and g[-1].name != "oops" and g[0].name != "schematic_goal"
    ]


async def commands_of(source: Source, provers) -> list:
    prover = await provers.for_file(source.path)
    async with prover.stepper(source, read_header(source)) as (stepper, _):
        return await stepper.commands(source.text)


def drawn_holes(commands: list, count: int, dice: random.Random) -> list[Edit]:
    proofs = proofs_of(commands)
    drawn = dice.sample(proofs, min(count, len(proofs)))
    return [Edit(proof[1].start, proof[-1].end, "sorry") for proof in drawn]


def upgrade(commands: list, dice: random.Random) -> list[Edit]:
    proofs = proofs_of(commands)
    elsewhere = {
        w for c in commands if not c.is_proof_text and not c.states_theorem for w in c.words
    }
    used = {word for proof in proofs for command in proof[1:] for word in command.words} - elsewhere
    heads = [head for head, *_ in proofs if theorem_name(head) in used]
    defining = [
        c
        for c in commands
        if c.name in ("definition", "fun", "primrec", "abbreviation", "declare", "lemmas")
    ]
    if not heads or not defining:
        return []
    head = dice.choice(heads)
    name = next(token for token in head.tokens if token.text == theorem_name(head))
    return [Edit(name.start, name.start, "new_"), Edit(defining[-1].end, defining[-1].end, " ]")]


def copied(original: Path, folder: Path) -> Path:
    """A copy that imports its siblings from their own session, as the original does."""
    source = Source.read(original)
    siblings = [w for w in read_header(source).imports if original.with_stem(w.value).is_file()]
    session = f"HOL-{original.parent.name}"
    edits = [Edit(word.start, word.end, f'"{session}.{word.value}"') for word in siblings]
    shutil.copytree(original.parent, folder, ignore=shutil.ignore_patterns("*.thy"))
    source.patched(edits).write(folder / original.name)
    return folder / original.name


def build(outputs: Path) -> str:
    """All the outputs as one session. `sorry` is allowed only in those that have one left."""
    paths = sorted(outputs.glob("*/*.thy"))
    sessions = {name for p in paths for name in re.findall(r'"(HOL-\w+)\.', p.read_text())}
    lines = ["session Library_Benchmark = HOL +", "sessions", *(f'"{name}"' for name in sessions)]
    lines += ["directories", *(f'"{path.parent.name}"' for path in paths)]
    for path in paths:
        holed = re.search(r"\bsorry\b", path.read_text())
        lines.append(f"theories {'[quick_and_dirty]' if holed else ''} {path.stem}")
    (outputs / "ROOT").write_text("\n".join(lines))
    built = subprocess.run(["isabelle", "build", "-D", outputs], capture_output=True, text=True)
    return (
        f"all {len(paths)} outputs load" if built.returncode == 0 else built.stdout + built.stderr
    )


async def measure(
    original: Path,
    folder: Path,
    outputs: Path,
    provers,
    settings: Settings,
    upgraded: bool,
    dice: random.Random,
) -> dict:
    path = copied(original, folder / "theory")
    source = Source.read(path)
    settings = settings.model_copy(update={"runs_dir": folder / "runs"})

    async def solve(edits: list[Edit]):
        source.patched(edits).write(path)
        return await solve_files([path], settings, provers)

    commands = await commands_of(source, provers)
    untouched = await solve([])
    result = {
        "theory": f"{original.parent.name}/{original.stem}",
        "untouched": [t.name for t in untouched.theorems]
        + [f.message for f in untouched.files[0].faults],
        "same bytes": path.read_bytes() == source.saved.encode(),
    }
    holes = drawn_holes(commands, 10, dice)
    holed = await solve(holes)
    result |= {
        "holes": len(holes),
        "statuses": [t.status for t in holed.theorems],
    }
    shutil.copytree(path.parent, outputs / path.stem, dirs_exist_ok=True)
    result["left"] = [t.name for t in holed.theorems if not t.proof]
    if upgraded and (edits := upgrade(commands, dice)):
        repaired = await solve(edits)
        result["upgrade"] = {
            "faults": len(repaired.files[0].faults),
            "statuses": [t.status for t in repaired.theorems],
            "diff": [line for line in repaired.files[0].diff.splitlines()[2:] if line[:1] in "+-"],
        }
    return result


async def accepted(original: Path, folder: Path, provers, settings: Settings) -> bool:
    path, claims = (copied(original, folder / name) for name in ("theory", "claims"))
    source = Source.read(path)
    async with (await provers.for_file(path)).stepper(source, read_header(source)) as (stepper, _):
        proofs = proofs_of(await stepper.commands(source.text))
    source.patched(Edit(p[1].start, p[-1].end, " sorry") for p in proofs).write(claims)
    verdict = await check_file(path, claims, settings, provers)
    print(verdict.text(), flush=True)
    return verdict.ok


async def check(arguments: argparse.Namespace) -> None:
    drawn = random.Random(arguments.seed).sample(population(arguments.most_lines), arguments.count)
    settings, good = Settings(session="HOL"), 0
    async with open_provers(settings, lambda line: None) as provers:
        for path in drawn:
            with tempfile.TemporaryDirectory() as folder:
                good += await accepted(path, Path(folder), provers, settings)
    print(f"accepted: {good} of {len(drawn)}")


async def main(arguments: argparse.Namespace) -> None:
    theories = population(arguments.most_lines)
    print(f"Drawing {arguments.count} of {len(theories)} theories")
    outputs = arguments.results.with_suffix(".outputs")
    arguments.results.touch()
    results = [json.loads(line) for line in arguments.results.read_text().splitlines()]
    settings = Settings(timeout=arguments.timeout, in_place=True, session="HOL")
    async with open_provers(settings, lambda line: None) as provers:
        for path in random.Random(arguments.seed).sample(theories, arguments.count)[len(results) :]:
            upgraded = sum("upgrade" in result for result in results) < 5
            dice = random.Random(f"{arguments.seed} {path.name}")
            with tempfile.TemporaryDirectory() as folder:
                results.append(
                    await measure(path, Path(folder), outputs, provers, settings, upgraded, dice)
                )
            with arguments.results.open("a") as file:
                print(json.dumps(results[-1]), file=file)
    statuses = [status for result in results for status in result["statuses"]]
    print(
        f"untouched and unchanged: {sum(not r['untouched'] and r['same bytes'] for r in results)}"
    )
    print(f"holes: {sum(r['holes'] for r in results)}, found: {len(statuses)}")
    print({status: statuses.count(status) for status in set(statuses)})
    print(build(outputs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="?", default=Path("results.jsonl"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=15)
    parser.add_argument("--most-lines", type=int, default=600)
    parser.add_argument("--timeout", type=float, default=10)
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    anyio.run(check if arguments.check else main, arguments)
