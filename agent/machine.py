"""The cores and the memory that this process may use, within its affinity and its container."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_GROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")
_MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)
"""In cgroups v2 and v1: the limit, the use, and the cached files that give way to a program."""


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    limits = [len(affinity(0)) if affinity else os.cpu_count() or 1]
    for group in _control_groups("cpu"):
        for files in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:
            # No limit reads `max`, or -1.
            with suppress(OSError, ValueError):
                quota, period = (int(word) for file in files for word in _words(group / file))
                limits += [math.ceil(quota / period)] if quota > 0 else []
    return min(limits)


def free_memory() -> int:
    """In bytes."""
    limits = [psutil.virtual_memory().available]
    for group in _control_groups("memory"):
        for limit, use, cache in _MEMORY_FILES:
            with suppress(OSError, ValueError):
                (most,), (used,) = _words(group / limit), _words(group / use)
                counts = _words(group / "memory.stat")
                limits.append(int(most) - int(used) + int(counts[counts.index(cache) + 1]))
    return min(limits)


def _control_groups(controller: str) -> Iterator[Path]:
    """This process's own and those above it, whose limits hold too."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (_GROUPS / controllers / group for group in (own, *own.parents))


def _words(file: Path) -> list[str]:
    return file.read_text().split()
