"""A run's folder, and the names of the files in it."""

import json
import secrets
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from agent.errors import BadInput
from agent.source import write_atomically

if TYPE_CHECKING:
    import networkx as nx

FORMAT_VERSION = 1
_EVENTS = "events.jsonl"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def create(cls, runs_dir: Path) -> "RunFolder":
        path = runs_dir / f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        try:
            path.mkdir(parents=True)
        except OSError as error:
            message = f"Cannot make {path}: {error.strerror}. Name another folder with --runs-dir."
            raise BadInput(message) from error
        return cls(path)

    @classmethod
    def find(cls, run: str, runs_dir: Path, kind: str | None = None) -> "RunFolder":
        """`run` is a folder, an id or `latest`. With `kind`, the folder has to hold `KIND.json`."""
        marker = f"{kind}.json" if kind else _EVENTS
        if run == "latest":
            markers = sorted(runs_dir.glob(f"*/{marker}"), key=lambda file: file.stat().st_mtime)
            candidates = [file.parent for file in markers[-1:]]
        else:
            candidates = [Path(run), runs_dir / run]
        for path in candidates:
            if (path / marker).is_file():
                return cls(path)
        what, folder = (f"{kind} run", "its folder") if kind else ("run", "a run's folder")
        raise BadInput(f"No {what} '{run}' in {runs_dir}. Give {folder}, or --runs-dir.")

    @property
    def events(self) -> Path:
        return self.path / _EVENTS

    @property
    def exchanges(self) -> Path:
        return self.path / "exchanges"

    @property
    def checkpoints(self) -> Path:
        """What `upgrade` has made of each file."""
        return self.path / "checkpoints"

    @property
    def command(self) -> str:
        return "upgrade" if self.checkpoints.is_dir() else "solve"

    def place_for(self, file: Path, kind: str, number: int) -> Path:
        """Where a copy of the run's file of this number goes. It keeps the name, as provers ask."""
        folder = self.path / kind / (str(number + 1) if number else "")
        folder.mkdir(parents=True, exist_ok=True)
        return folder / file.name

    def write(self, name: str, data: dict[str, Any]) -> None:
        text = json.dumps(data, ensure_ascii=False, indent=1)
        write_atomically(self.path / f"{name}.json", text.encode(errors="replace").decode() + "\n")

    def read(self, name: str) -> dict[str, Any]:
        path = self.path / f"{name}.json"
        try:
            data: dict[str, Any] = json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            raise BadInput(f"Cannot read {path}: {error}") from error
        # Node-link data keeps its version among the attributes of the graph.
        require_readable(data.get("graph", data).get("version", FORMAT_VERSION), path)
        return data

    def read_graph(self) -> "nx.DiGraph[str]":
        import networkx as nx

        return cast("nx.DiGraph[str]", nx.node_link_graph(self.read("graph"), edges="edges"))


def require_readable(version: int, path: Path, ours: int = FORMAT_VERSION) -> None:
    if version > ours:
        raise BadInput(f"{path} was written by a later release. Upgrade to read it.")
