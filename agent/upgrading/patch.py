"""All changes of a run as one patch, which `git apply` and `patch -p1` take."""

import difflib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from agent.source import Source


def patch_of(versions: Sequence[tuple[Source, Source]]) -> tuple[str, Path]:
    """The patch, and the folder to apply it in: the current one, if all the files lie under it."""
    # Through links, one file may have come under several names.
    paths = {old.path.resolve(): (old, new) for old, new in versions}
    folder = Path.cwd()
    if not all(path.is_relative_to(folder) for path in paths):
        folder = Path(os.path.commonpath([path.parent for path in paths]))
    lines = (
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for path, (old, new) in paths.items()
        for line in _diff(path.relative_to(folder).as_posix(), old.saved, new.saved)
    )
    return "".join(lines), folder


def _diff(name: str, old: str, new: str) -> Iterator[str]:
    # With no `diff --git` line, git reads the names from the current folder and not from the top
    # of the repository. A tab ends a name that has spaces.
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old, new))
    return difflib.unified_diff(before, after, f"a/{name}\t", f"b/{name}\t")
