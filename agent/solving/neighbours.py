"""The names in the user's other files. Any of those may import this one, and see its helpers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agent.provers import back_end_for
from agent.provers.helper import mentions
from agent.solving.files import sources_in
from agent.source import Source


@dataclass(frozen=True)
class Neighbours:
    """Each file is read once, so that the names which are checked are those which are written."""

    source: Source
    of_the_run: Sequence[Path]
    runs_dir: Path
    in_outputs: frozenset[str] = frozenset()
    """The helpers that this run has given to other files, whether or not it has saved them."""

    def have(self, name: str) -> bool:
        # An earlier visit has written this helper, and a proof in another file may cite it now.
        if _has(self._on_disk, name) and not _has(self.source.text, name):
            return False
        return name in self.in_outputs or any(_has(text, name) for text in self._texts)

    @cached_property
    def _on_disk(self) -> str:
        return _text(self.source.path)

    @cached_property
    def _texts(self) -> list[str]:
        own, back_end = self.source.path, back_end_for(self.source.path)
        folder = back_end.project(own)
        # A file of no project may lie at the top of a whole home folder.
        is_project = any((folder / name).is_file() for name in back_end.root_files)
        near = sources_in(folder, self.runs_dir) if is_project else folder.glob(f"*{own.suffix}")
        paths = (p for p in {*near, *self.of_the_run} if p.suffix == own.suffix)
        return [text for p in paths if (text := _text(p)) and p.resolve() != own.resolve()]


def _has(text: str, name: str) -> bool:
    """Its parts may stand apart, as those of a name that is declared in a namespace do."""
    parts = name.removeprefix("_root_.").split(".")
    return all(part in text and mentions(text, part) for part in parts)


def _text(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():
            return path.read_text(encoding="utf-8", errors="replace")
    return ""
