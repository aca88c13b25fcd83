"""One arm of the comparison of the product with the same model at a bare prover.

    python -m benchmarks.live_comparison ARM FOLDER PROBLEM... [--corpus CORPUS.jsonl]...

ARM is `bare`, a policy, or `none` for automation with no model. A problem is a file with one hole,
or the name of a row in a corpus. A player answers through `python -m benchmarks.relay FOLDER`.
FOLDER/results.jsonl gets a line for each problem, and a second run goes on from there.

The bare arm shows the file, and then all that the plain prover says of each answer. Both arms count
each request that is sent, and its tokens at 2.5 bytes each.
"""

import argparse
import json
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import anyio

from agent.models.tokens import likely_tokens
from agent.provers.isabelle.process.server import Server, Stalled
from agent.provers.isabelle.setup.project import SessionSpec
from agent.provers.isabelle.setup.toolchain import find_toolchain
from agent.provers.lean.setup.toolchain import find_lean
from agent.settings import Settings
from agent.solving.workspace import Workspace, open_workspace
from benchmarks.corpus import cpu_seconds, problem_file, rows_of
from benchmarks.relay import Mailbox, relay

CHECK_SECONDS = 60
QUESTION = """\
Prove the last theorem of this file, for {prover}.

```
{text}```

Answer with one code block: any lemmas and definitions of your own, and then the theorem, unchanged,
with its proof. That block takes the theorem's place. If it fails, you get all that the prover says,
also to commands that print a definition or look for a lemma. Use only what the file imports, and no
`sorry`, axiom or `native_decide`."""
_CHEATS = re.compile(r"\b(?:sorry|oops|admit|axiom\w*|native_decide)\b")


class Said(NamedTuple):
    line: int
    text: str
    is_error: bool = True


Plain = Callable[[Path], Awaitable[list[Said]]]


async def lean_messages(file: Path) -> list[Said]:
    with anyio.move_on_after(CHECK_SECONDS):
        done = await anyio.run_process([str(find_lean()), "--json", file], check=False)
        messages = map(json.loads, done.stdout.splitlines())
        return [Said(m["pos"]["line"], m["data"], m["severity"] == "error") for m in messages]
    return [Said(0, f"Lean did not finish in {CHECK_SECONDS} s.")]


@asynccontextmanager
async def plain_prover(suffix: str) -> AsyncIterator[tuple[str, Plain]]:
    """Isabelle stays warm and goes on after an error, as it does in its editor."""
    if suffix == ".lean":
        version = await anyio.run_process([str(find_lean()), "--version"])
        yield version.stdout.decode().partition(",")[0].replace("(version ", ""), lean_messages
        return
    toolchain = await find_toolchain()
    server = Server(toolchain, SessionSpec("HOL"), print, CHECK_SECONDS)

    async def messages(file: Path) -> list[Said]:
        file.write_text(toolchain.symbols.encode(file.read_text("utf-8")), "utf-8")
        async with server.turn:
            await server.ensure_started()
            try:
                node = (await server.check(file, lambda running: running == file))[-1]
            except Stalled:
                return [Said(0, f"A command did not finish in {CHECK_SECONDS} s.")]
        found = [Said(m.pos.line, m.message, m.kind == "error") for m in node.messages]
        return found + [Said(0, "The theory was not checked to its end.")] * (not node.complete)

    try:
        await server.ensure_started()
        yield toolchain.name, messages
    finally:
        with anyio.CancelScope(shield=True):
            await server.stop()


async def bare(file: Path, mailbox: Mailbox, calls: int, prover: str, plain: Plain) -> bool:
    text = file.read_text("utf-8")
    start, end = max(map(text.rfind, ("\ntheorem ", "\nlemma "))) + 1, text.rindex("sorry")
    statement = "".join(text[start:end].split()).removesuffix(":=by")
    messages = [{"role": "user", "content": QUESTION.format(prover=prover, text=text)}]
    for call in range(calls):
        answer = await anyio.to_thread.run_sync(mailbox.ask, messages) or ""
        code = (re.findall(r"```\w*\n(.*?)```", answer, re.DOTALL) or [answer])[-1]
        # A theory of a new name, since the server may answer for an old one from its cache.
        name = f"{file.parent.name}_{call}"
        above = re.sub(rf"theory {file.stem}\b", f"theory {name}", text[:start])
        (tried := file.with_stem(name)).write_text(above + code + text[end + 5 :], "utf-8")
        skipped = above.count("\n")
        heard = [m for m in await plain(tried) if m.is_error or m.line > skipped]
        said = [f"Line {max(1, m.line - skipped)}: {m.text}" for m in heard]
        if not any(m.is_error for m in heard):
            if statement not in "".join(tried.read_text("utf-8").split()):
                said.append("It checks, but it does not have the theorem as it was stated.")
            elif cheat := _CHEATS.search(code):
                said.append(f"It checks, but it has `{cheat[0]}`.")
            else:
                return True
        messages += [{"role": "assistant", "content": answer}]
        messages += [{"role": "user", "content": "\n\n".join(said)}]
    return False


async def product(file: Path, workspace: Workspace, options: dict[str, object]) -> bool:
    settings = workspace.settings.model_copy(update=options | {"runs_dir": file.parent / "runs"})
    return (await workspace.solve([file], settings)).theorems[-1].status == "proved"


@asynccontextmanager
async def arm(
    arguments: argparse.Namespace, mailbox: Mailbox, suffix: str
) -> AsyncIterator[Callable[[Path], Awaitable[bool]]]:
    if arguments.arm == "bare":
        async with plain_prover(suffix) as (prover, plain):
            yield lambda file: bare(file, mailbox, arguments.calls, prover, plain)
        return
    limits = {"max_calls": arguments.calls, "samples": arguments.calls, "jobs": arguments.jobs}
    limits["answer_tokens"] = arguments.answer_tokens
    async with open_workspace(Settings(timeout=arguments.timeout, **limits), print) as workspace:
        with relay(mailbox) as server:
            options = {} if arguments.arm == "none" else {"policy": arguments.arm, **server.options}
            yield partial(product, workspace=workspace, options=options)


def written(problem: str, corpora: list[Path], folder: Path) -> Path:
    (folder := folder.absolute() / Path(problem).stem).mkdir(exist_ok=True)
    if (given := Path(problem)).is_file():
        row = {"file": given.name, "text": given.read_text("utf-8")}
    else:
        rows = (row for corpus in corpora for row in rows_of(corpus))
        row = next(row for row in rows if problem in (row.get("name"), row.get("file")))
    if "text" not in row:
        return problem_file(
            row | {"formal_statement": f"\n{row['formal_statement'].strip()}"}, "  sorry", folder
        )
    (file := folder / row["file"]).write_text(row["text"], "utf-8")
    return file


def spending(mailbox: Mailbox, numbers: set[int]) -> dict[str, int]:
    answered = numbers & mailbox.numbers("answer")
    asked = (message["content"] for number in numbers for message in mailbox.messages(number))
    answers = ((mailbox.folder / f"{number}.answer").read_text("utf-8") for number in answered)
    return {
        "calls": len(numbers),
        "answered": len(answered),
        "prompt_tokens": sum(map(likely_tokens, asked)),
        "completion_tokens": sum(map(likely_tokens, answers)),
    }


async def main(arguments: argparse.Namespace) -> None:
    arguments.folder.mkdir(parents=True, exist_ok=True)
    mailbox, results = Mailbox(arguments.folder), arguments.folder / "results.jsonl"
    results.touch()
    (arguments.folder / "end").unlink(missing_ok=True)
    mailbox.withdraw()
    left = [p for p in arguments.problems if p not in {row["name"] for row in rows_of(results)}]
    files = {problem: written(problem, arguments.corpus, arguments.folder) for problem in left}
    for suffix in dict.fromkeys(file.suffix for file in files.values()):
        async with arm(arguments, mailbox, suffix) as solve:
            for problem in (name for name, file in files.items() if file.suffix == suffix):
                before, cpu, started = mailbox.numbers("ask"), cpu_seconds(), time.monotonic()
                row = {"name": problem, "proved": await solve(files[problem])}
                mailbox.withdraw()
                row |= spending(mailbox, mailbox.numbers("ask") - before)
                row |= {
                    "cpu": round(cpu_seconds() - cpu),
                    "wall": round(time.monotonic() - started),
                }
                with results.open("a", encoding="utf-8") as lines:
                    print(json.dumps(row), file=lines)
                print(row, flush=True)
    mailbox.put("end", "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arm")
    parser.add_argument("folder", type=Path)
    parser.add_argument("problems", nargs="+")
    parser.add_argument("--corpus", type=Path, action="append", default=[])
    parser.add_argument("--calls", type=int, default=8)
    parser.add_argument("--answer-tokens", type=int, default=32768)
    parser.add_argument("--timeout", type=float, default=3600)
    parser.add_argument("--jobs", type=int, default=1)
    anyio.run(main, parser.parse_args())
