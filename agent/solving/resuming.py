"""What a run that goes on takes over from its earlier starts."""

from pathlib import Path
from typing import Any

from agent.budget import Usage
from agent.configuration import named_again
from agent.record.events import read_events
from agent.record.folder import RunFolder
from agent.record.next_command import line_after
from agent.record.result import RunResult
from agent.settings import Settings


def earlier_request(folder: RunFolder, now: Settings) -> tuple[list[Path], dict[str, Any]]:
    """The files and settings of a run, with its paths as they are from the current folder.

    `now` are the settings that the user gives now.
    """
    request = folder.read("settings")
    then, settings = Path(request["cwd"]), request["settings"]

    def here(path: str) -> Path:
        return Path(path) if then == Path.cwd() else then / path

    paths = {name: [*map(here, settings[name])] for name in ("drafts", "session_dirs")}
    written = {n: settings.get(n) and here(settings[n]) for n in ("output", "summary")}
    moved = {**paths, **written, "runs_dir": folder.path.parent}
    moved |= named_again(settings, now, folder.path)
    return [*map(here, request["files"])], settings | moved | _learnt(folder, settings)


def _learnt(folder: RunFolder, settings: dict[str, Any]) -> dict[str, Any]:
    """What a start that came to its end changes for the next: refused options, and moved lines."""
    if not (folder.path / "result.json").exists():
        return {}
    result = RunResult.model_validate(folder.read("result"))
    refused = Settings.model_fields.keys() & {*result.refused_options}
    changes = {name: Settings.model_fields[name].default for name in refused}
    written = {file.file: file.diff for file in result.files if file.output == file.file}
    if settings["lines"] and any(written.values()):
        left = (t for t in result.theorems if t.proof is None)
        lines = [line_after(written.get(t.file, ""), t.line) for t in left]
        changes["lines"] = lines or settings["lines"]
    return changes


def earlier_spending(folder: RunFolder) -> Usage:
    """The tokens and cost that a run may have been billed for, with its calls lost in flight."""
    spending = Usage()
    for event in read_events(folder.events):
        if event["event"] == "spending":
            spending = Usage(0, event["prompt_tokens"], event["completion_tokens"], event["cost"])
    return spending
