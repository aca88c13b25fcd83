"""What a Lean process may touch, and how much memory it may take."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from agent import launcher

_SANDBOX = ("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-net", "--die-with-parent")
_LEAST_BYTES = 2 * 2**30


def fence(scratch: Path) -> list[str | Path]:
    """Before a command, it takes the network away, and leaves one folder to write in."""
    return [*_SANDBOX, "--bind", scratch, scratch]


async def can_sandbox() -> bool:
    """Containers often have bubblewrap and forbid what it needs."""
    return bool(shutil.which("bwrap")) and not (await launcher.run([*_SANDBOX, "true"])).returncode


def memory_share(workers: int) -> int:
    return max(_LEAST_BYTES, psutil.virtual_memory().total * 3 // (4 * workers))


def private_bytes(processes: Iterable[psutil.Process]) -> int:
    """Imports are mapped files, which all workers share, so they do not count."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            memory = process.memory_info()
            total += memory.rss - getattr(memory, "shared", 0)
    return total
