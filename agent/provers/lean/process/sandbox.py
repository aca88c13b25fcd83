"""What a Lean process may touch, and how much memory it may take."""

import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from agent import launcher

_SANDBOX = ("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-net", "--die-with-parent")
_LEAST_BYTES = 2 * 2**30
MEMORY_WATCH_SECONDS = 1


def sandbox_prefix(scratch: Path, sandboxed: bool) -> list[str | Path]:
    """The start of a command that has no network, and can write only in `scratch`."""
    return [*_SANDBOX, "--bind", scratch, scratch] if sandboxed else []


async def can_sandbox() -> bool:
    """Containers often have bubblewrap and forbid what it needs."""
    return bool(shutil.which("bwrap")) and not (await launcher.run([*_SANDBOX, "true"])).returncode


def memory_share(workers: int) -> int:
    return max(_LEAST_BYTES, psutil.virtual_memory().total * 3 // (4 * workers))


def private_bytes(processes: Iterable[psutil.Process]) -> int:
    """Their resident memory, without the imports: all workers share those mapped files."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            memory = process.memory_info()
            total += memory.rss - getattr(memory, "shared", 0)
    return total


def end_if_over(tree: Sequence[psutil.Process], limit: int) -> None:
    """Ends the guard of a `launcher.process_tree` that holds more than `limit` bytes."""
    if private_bytes(tree) > limit:
        with suppress(psutil.Error):
            tree[0].terminate()
