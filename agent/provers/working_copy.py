"""A copy of a user's project to write and build in, among links to all that lies around it."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agent.errors import BadInput


@dataclass(frozen=True)
class WorkingCopy:
    """Each file has its own absolute path again, under `base`. So `../library` still resolves."""

    base: Path

    def of(self, original: Path) -> Path:
        """The path has to be absolute, with no link among its folders."""
        return self.base / original.relative_to(original.anchor)

    def original(self, copy: Path) -> Path:
        return Path(self.base.anchor, copy.relative_to(self.base))

    def in_users_words(self, message: str) -> str:
        return message.replace(str(self.base), "")

    def take(self, original: Path, left_out: Collection[str | Path] = ()) -> Path:
        """Copies a file or a folder, or brings its copy up to date.

        `left_out` are names and paths that are neither copied nor removed from the copy.
        """
        try:
            self._surround_all(original)
            # A CI job's cache or temporary folder, and so this copy, may lie inside the project.
            _copy(original, self.of(original), {*left_out, self.base, self.base.parent})
        except OSError as error:
            place = error.filename or original
            raise BadInput(f"Cannot copy {place} to {self.base}: {error.strerror}.") from error
        return self.of(original)

    def link(self, original: Path) -> Path:
        """Its path here, which is a link unless it has been copied, or something in it has."""
        if not self.of(original).exists():
            self._surround_all(original)
        return self.of(original)

    def _surround_all(self, original: Path) -> None:
        for folder in reversed(original.parents):
            self._surround(folder)

    def _surround(self, folder: Path) -> None:
        copy = self.of(folder)
        if copy.is_symlink():
            copy.unlink()
        elif copy.is_dir() and any(copy.iterdir()):
            return
        copy.mkdir(parents=True, exist_ok=True)
        with suppress(PermissionError):
            for entry in folder.iterdir():
                if entry.name != ".git":
                    (copy / entry.name).symlink_to(entry)


def _copy(original: Path, copy: Path, left_out: Collection[str | Path]) -> None:
    """A link to a file becomes a file, since a write to it would reach the user's."""
    if not (original.is_dir() and not original.is_symlink()):
        _remove(copy)
        if original.is_file():
            shutil.copyfile(original, copy)
            copy.chmod(original.stat().st_mode | 0o200)
        elif original.is_dir():
            copy.symlink_to(original.resolve())
        return
    if copy.is_symlink() or not copy.is_dir():
        _remove(copy)
        copy.mkdir()
    for name in {*os.listdir(original), *os.listdir(copy)}:  # noqa: PTH208
        if name not in left_out and original / name not in left_out:
            # A file that the build needs is missed by the build, which names it.
            with suppress(PermissionError):
                _copy(original / name, copy / name, left_out)
        elif (copy / name).is_symlink():
            # It was linked for a project inside this one, and a build would write through it.
            (copy / name).unlink()


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
