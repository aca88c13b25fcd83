"""Starts every child process: with no secret, and under a guard that ends it when we die."""

import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

import anyio
import psutil
from anyio.abc import Process

from agent.launcher.environment import inherited

Command = Sequence[str | Path]


@cache
def _lifeline() -> int:
    """The reading end of a pipe that nobody writes to. It closes when this process ends."""
    return os.pipe()[0]


def _guarded(command: Command) -> list[str]:
    guard = Path(__file__).with_name("guard.py")
    return [sys.executable, "-P", str(guard), str(_lifeline()), *map(str, command)]


def _options(cwd: Path | None, env: Mapping[str, str] | None) -> dict[str, Any]:
    return {
        "cwd": cwd,
        "env": {**inherited(), **(env or {})},
        "pass_fds": (_lifeline(),),
        # Ctrl-C is ours to handle: children must live until the work so far is saved.
        "start_new_session": True,
    }


@asynccontextmanager
async def launch(
    command: Command, *, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> AsyncIterator[Process]:
    """A child with stderr joined to stdout. It and all its descendants end with the block."""
    process = await start(command, cwd=cwd, env=env)
    try:
        yield process
    finally:
        await stop(process)


async def start(
    command: Command,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stderr: int | IO[bytes] = subprocess.STDOUT,
) -> Process:
    """`launch` for a child that outlives the calling task. Its owner has to `stop` it."""
    return await anyio.open_process(_guarded(command), stderr=stderr, **_options(cwd, env))


async def stop(process: Process) -> None:
    with anyio.CancelScope(shield=True):
        with suppress(ProcessLookupError):
            process.terminate()
        await process.aclose()


def process_tree(guard: int) -> list[psutil.Process]:
    """A child's guard, and then all that runs under it. Empty once the guard has ended."""
    with suppress(psutil.Error):
        process = psutil.Process(guard)
        return [process, *process.children(recursive=True)]
    return []


async def run(
    command: Command, *, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Run a child to its end, and once more if it is killed. `stdout` has both of its streams."""
    for _ in range(2):
        async with launch(command, cwd=cwd, env=env) as process:
            assert process.stdout is not None
            output = b"".join([chunk async for chunk in process.stdout])
            if (status := await process.wait()) != 128 + signal.SIGKILL:
                break
    return subprocess.CompletedProcess(command, status, output.decode(errors="replace"))


def popen(
    command: Command, *, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> subprocess.Popen[str]:
    """A child with three text pipes, for libraries that block. `terminate` ends its whole tree."""
    return subprocess.Popen(
        _guarded(command),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        **_options(cwd, env),
    )
