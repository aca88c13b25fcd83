"""The projects that the named folders belong to, and their working copies."""

import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from agent.errors import BadInput
from agent.provers import back_end_for, suffixes
from agent.provers.back_end import BackEnd
from agent.provers.interface import digest
from agent.provers.upgrader import Project
from agent.provers.working_copy import WorkingCopy
from agent.record.folder import RunFolder
from agent.settings import Settings
from agent.solving.files import sources_in
from agent.source import Source

_KEPT_SECONDS = 7 * 24 * 3600
"""For the working copy of a stopped run, whose builds serve when it goes on."""


@dataclass
class Request:
    """What was asked of one project, by the user's own paths, resolved."""

    back_end: BackEnd
    root: Path
    is_loose: bool
    """It has no build of its own: it is the sources in a folder."""
    files: list[Path] = field(default_factory=list)
    named: list[Path] = field(default_factory=list)
    whole: bool = False

    def copied(self, copy: WorkingCopy, settings: Settings) -> Project:
        if self.is_loose:
            for file in self.files:
                for source in (file, *self._imports(file, settings)):
                    copy.take(source)
        else:
            copy.take(
                self.root, {".git", settings.runs_dir.resolve(), *self.back_end.build_folders}
            )
        files, named = (tuple(map(copy.of, paths)) for paths in (self.files, self.named))
        return Project(copy.of(self.root), self.root, files, named, self.whole)

    def _imports(self, file: Path, settings: Settings) -> set[Path]:
        # The prover names a broken header later, if no change answers it.
        with suppress(BadInput):
            return self.back_end.sources_under(Source.read(file), settings)
        return set()


def requests(paths: Sequence[Path], settings: Settings) -> list[Request]:
    """In the order in which they were named."""
    found: dict[tuple[str, Path], Request] = {}
    for path in paths:
        if not path.exists():
            raise BadInput(f"There is no {path}. Name a project's folder.")
        place = path.resolve()
        files = [*sources_in(place, settings.runs_dir)] if place.is_dir() else [place]
        if not files:
            raise BadInput(f"{path} holds no {' or '.join(suffixes())} file.")
        for file in files:
            back_end = back_end_for(file)
            root = back_end.project(file)
            is_loose = not any((root / name).is_file() for name in back_end.root_files)
            if root != place and any((place / name).is_file() for name in back_end.root_files):
                continue  # another project inside it, which its build does not have
            root = (place if place.is_dir() else place.parent) if is_loose else root
            key = back_end.language.name, root
            request = found.setdefault(key, Request(back_end, root, is_loose))
            whole = root.is_relative_to(place)
            request.whole |= whole
            request.files += [file] * (file not in request.files)
            request.named += [file] * (not whole)
    return [*found.values()]


def working_copy(folder: RunFolder) -> WorkingCopy:
    home = platformdirs.user_cache_path("proof-agent").resolve() / "upgrades"
    base = home / digest(str(folder.path.resolve()))[:12]
    try:
        # The folders of the copy do not keep the modes that hide the user's from others.
        base.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        message = f"Cannot make {base}: {error.strerror}. Set XDG_CACHE_HOME to another folder."
        raise BadInput(message) from error
    os.utime(base)
    for other in home.iterdir():
        with suppress(OSError):
            if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(other)
    return WorkingCopy(base)
