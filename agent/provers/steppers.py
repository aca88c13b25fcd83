"""The choice between a prover's two steppers, and the memory of a fast one that failed."""

import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from agent.errors import BadInput
from agent.provers.interface import digest


@dataclass(frozen=True)
class Choice:
    fast: bool
    reason: str


class Unfit(Exception):
    """The fast stepper does not work on this installation, and would not on a second try."""


def forced(setting: str, slow: str, fast: str) -> Choice | None:
    """The slow stepper, if this environment variable names it."""
    value = os.environ.get(setting)
    if value not in (None, "", slow, fast):
        raise BadInput(f"{setting} is {value}. Set it to `{slow}`, or unset it.")
    return Choice(False, f"{setting} asks for it") if value == slow else None


def cache_entry(name: str, *identity: str) -> Path:
    """A place in the user's cache. `identity` has the installation and our sources for it."""
    return platformdirs.user_cache_path("proof-agent") / f"{name}-{digest(*identity)[:12]}"


class Failure:
    """The note beside a cache entry that saves later runs from trying the fast stepper."""

    def __init__(self, entry: Path) -> None:
        self._note = entry.with_name(f"{entry.name}.failed")

    def reason(self) -> str | None:
        with suppress(OSError):
            return f"{self._note.read_text('utf-8')}; delete {self._note} to try again"
        return None

    def remember(self, why: Unfit) -> None:
        """Where the cache cannot be written, the next run tries again."""
        with suppress(OSError):
            self._note.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._note.parent) as scratch:
                (written := Path(scratch, "note")).write_text(str(why), "utf-8")
                written.replace(self._note)
