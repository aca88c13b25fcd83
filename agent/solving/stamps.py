"""Tells, without reading them, whether files have changed on disk."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

Stamp = tuple[int, int, int] | None


@dataclass(frozen=True)
class Stamps:
    by_path: Mapping[Path, Stamp] = field(default_factory=dict)

    @classmethod
    def of(cls, paths: Iterable[Path]) -> "Stamps":
        return cls({path: _stamp(path) for path in paths})

    def changed(self) -> set[Path]:
        """Those that were written, made or deleted since."""
        return {path for path, stamp in self.by_path.items() if _stamp(path) != stamp}


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size
