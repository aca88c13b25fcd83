"""The folder of a benchmark or a probe: made, found again, and held by one process at a time."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from agent.errors import BadInput
from agent.record.folder import RunFolder
from agent.settings import Settings

M = TypeVar("M", bound=BaseModel)


def replayed_folder(settings: Settings) -> Path | None:
    kind, _, name = (settings.model or "").partition(":")
    return Path(name) if kind == "replay" else None


def with_replay_found(kind: str, settings: Settings) -> Settings:
    """`replay:RUN` with the whole path of RUN, which `latest` will soon no longer name."""
    if not (replayed := replayed_folder(settings)):
        return settings
    earlier = RunFolder.find(str(replayed), settings.runs_dir, kind).path.resolve()
    return settings.model_copy(update={"model": f"replay:{earlier}"})


def load(folder: RunFolder, name: str, shape: type[M]) -> M:
    try:
        return shape.model_validate(folder.read(name))
    except (ValidationError, AttributeError) as error:
        raise BadInput(f"{folder.path / name}.json is damaged: {error}") from error


def save(path: Path, content: str | bytes) -> None:
    """Not flushed: work counts only once its line is in the journal, which comes later."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}.") from error


def require_unchanged(
    given: Mapping[str, object], before: Mapping[str, object], folder: RunFolder
) -> None:
    for name, value in given.items():
        if value != before[name]:
            raise BadInput(
                f"This would change `{name}`, and with it what {folder.path} measures. "
                "Leave that out, or start a new run."
            )


@contextmanager
def held(folder: RunFolder) -> Iterator[None]:
    try:
        lock = FileLock(folder.path / "lock").acquire(blocking=False)
    except Timeout:
        raise BadInput(f"{folder.path} is still running. Stop that run first.") from None
    except OSError as error:
        raise BadInput(f"Cannot write in {folder.path}: {error.strerror}.") from error
    with lock:
        yield
