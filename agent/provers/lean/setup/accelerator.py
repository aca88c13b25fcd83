"""Chooses a toolchain's stepper: our REPL where it builds and passes its self-test."""

import json
import re
import shutil
import tempfile
from functools import cache
from pathlib import Path

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream
from filelock import AsyncFileLock

from agent import launcher
from agent.provers.interface import Announce
from agent.provers.lean.setup.toolchain import ASK_SECONDS, BUILD_SECONDS, Toolchain
from agent.provers.steppers import Choice, Failure, Unfit, cache_entry, forced

STEPPER_SETTING = "PROOF_AGENT_LEAN_STEPPER"
PROGRAM = Path(".lake", "build", "bin", "repl")
"""Where lean-interact expects the REPL in its folder."""

_SOURCES = Path(__file__).parent.with_name("repl")
_LONGEST_LINE = 2**24
_PASSING_CAUSE = re.compile(
    r"no space left|disk quota|resource exhausted|out of memory|cannot allocate memory"
    r"|exited with code (?:129|130|137|143)\b|\b(?:killed|terminated|interrupt) signal",
    re.IGNORECASE,
)
_INTERRUPTED = (129, 130, 137, 143)


class _Hindered(Exception):
    """The try was cut short, so it says nothing about the toolchain."""


def repl_folder(toolchain: Toolchain) -> Path:
    """It exists once the REPL has passed its self-test."""
    identity = (str(toolchain.root), toolchain.commit, *_source_texts())
    return cache_entry(f"repl-{toolchain.version}", *identity)


@cache
def _source_texts() -> list[str]:
    sources = [*sorted(_SOURCES.rglob("*.lean")), _SOURCES / "lakefile.toml"]
    return [source.read_text("utf-8") for source in sources]


async def choose(toolchain: Toolchain, announce: Announce) -> Choice:
    if choice := forced(STEPPER_SETTING, "server", "repl"):
        return choice
    failure = Failure(folder := repl_folder(toolchain))
    try:
        if not folder.exists() and not failure.reason():
            await _prepare(toolchain, folder, failure, announce)
        if folder.exists():
            return Choice(True, "it builds on this release, and passed its self-test")
        reason = failure.reason() or "the REPL does not work on it"
    except _Hindered as error:
        reason = f"{error}; the next run tries again"
    except OSError as error:
        reason = (
            f"the REPL cannot be built in {folder.parent}: {error.strerror}; make room there, or"
            " set XDG_CACHE_HOME to a folder that can be written"
        )
    announce(f"Lean {toolchain.version} gets the slower stepper, its language server: {reason}")
    return Choice(False, reason)


async def _prepare(
    toolchain: Toolchain, folder: Path, failure: Failure, announce: Announce
) -> None:
    """Leaves the REPL in `folder`, or the reason in `failure`."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    announce(f"Building the REPL for Lean {toolchain.version}, once (about a minute)")
    patience = BUILD_SECONDS + ASK_SECONDS
    async with AsyncFileLock(folder.with_name(f"{folder.name}.lock"), timeout=patience):
        if folder.exists() or failure.reason():
            return
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            result = Path(scratch, "result")
            try:
                await _build(toolchain, Path(scratch, "package"), result)
                await _self_test(toolchain, result)
            except Unfit as error:
                failure.remember(error)
            else:
                result.rename(folder)


async def _build(toolchain: Toolchain, package: Path, result: Path) -> None:
    shutil.copytree(_SOURCES, package, copy_function=shutil.copyfile)
    with (package / "lakefile.toml").open("a", encoding="utf-8") as lakefile:
        lakefile.write(f"moreLinkArgs = {json.dumps(_link_flags(toolchain))}\n")
    output, status = "", None
    command = [toolchain.lake, Path("build")]
    with anyio.move_on_after(BUILD_SECONDS):
        async with launcher.launch(command, cwd=package, env=toolchain.environment) as process:
            assert process.stdout is not None
            async for chunk in process.stdout:
                output += chunk.decode(errors="replace")
                # Lake would go on for a minute with the modules that it can still build.
                if re.search(r"^error: .*exited with code \d+\s", output, re.MULTILINE):
                    break
            else:
                status = await process.wait()
    if status != 0:
        errors = re.findall(r"^error: (.*)", output, re.MULTILINE)
        ending = f"it took over {BUILD_SECONDS} s" if status is None else f"exit status {status}"
        reason = f"the REPL does not build ({(errors or [ending])[0].strip()[:200]})"
        passing = status in _INTERRUPTED or _PASSING_CAUSE.search(output)
        raise _Hindered(reason) if passing else Unfit(reason)
    (result / PROGRAM).parent.mkdir(parents=True)
    (package / PROGRAM).rename(result / PROGRAM)
    (result / "lean-toolchain").write_text(f"leanprover/lean4:v{toolchain.version}\n")


def _link_flags(toolchain: Toolchain) -> list[str]:
    """Lean's shared library, in as many parts as this release has split it into.

    Copying its archives in instead takes half a minute and 200 MB.
    """
    names = {file.name.partition(".")[0] for file in toolchain.library.glob("lib*shared*")}
    parts = sorted((n for n in names if re.fullmatch(r"libleanshared(_\d+)?", n)), reverse=True)
    return [f"-l{name.removeprefix('lib')}" for name in (*names & {"libInit_shared"}, *parts)]


async def _self_test(toolchain: Toolchain, folder: Path) -> None:
    """Code that still compiles on a new release may have come to mean something else."""
    checks = json.loads((_SOURCES / "self_test.json").read_text("utf-8"))
    command = [folder / PROGRAM, toolchain.root, folder / "stop"]
    common = {"file": 0, "close": [], "forget": [], "limit": 1000 * ASK_SECONDS}
    async with launcher.launch(command, cwd=folder, env=toolchain.environment) as process:
        assert process.stdin is not None and process.stdout is not None
        replies = BufferedByteReceiveStream(process.stdout)
        for check in checks:
            reason = f"the REPL fails its self-test ({check['name']})"
            try:
                with anyio.fail_after(ASK_SECONDS):
                    await process.stdin.send(f"{json.dumps(common | check['ask'])}\n\n".encode())
                    reply = json.loads(await replies.receive_until(b"\n\n", _LONGEST_LINE))
            except (anyio.IncompleteRead, anyio.BrokenResourceError) as error:
                killed = await process.wait() in _INTERRUPTED
                raise (_Hindered(reason) if killed else Unfit(reason)) from error
            except (TimeoutError, ValueError, anyio.DelimiterNotFound) as error:
                raise Unfit(reason) from error
            if not _fits(reply, check["expect"]):
                raise Unfit(reason)


def _fits(reply: object, expected: object) -> bool:
    """A reply may have more fields, and longer strings, than are expected."""
    match reply, expected:
        case dict(), dict():
            return all(key in reply and _fits(reply[key], part) for key, part in expected.items())
        case list(), list():
            return len(reply) == len(expected) and all(map(_fits, reply, expected))
        case str(), str():
            return expected in reply
    return reply == expected
