"""What an upgrade has made of each file, kept in the run's folder so that the run can go on."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from agent.errors import BadInput
from agent.provers.interface import digest
from agent.record.folder import RunFolder
from agent.record.result import TheoremResult
from agent.record.upgrade_result import EditResult, PlaceResult
from agent.source import Source, write_atomically


class Checkpoint(BaseModel):
    """Texts are as they are saved."""

    original: str
    mended: str
    partial: str | None = None
    """With what was mended of each open proof."""
    stand_in: str | None = None
    """What importing files see, if `mended` has errors."""
    edits: list[EditResult] = []
    places: list[PlaceResult] = []
    theorems: list[TheoremResult] = []
    terms: str | None = None
    """A digest of the imports and the settings with which it was finished, if it was."""

    @property
    def is_broken(self) -> bool:
        return not all(place.mended for place in self.places)


@dataclass(frozen=True)
class Checkpoints:
    folder: RunFolder

    def of(self, saved: Source) -> Checkpoint:
        """A new one, if the user's file is neither as the run found it nor as it has left it."""
        if (file := self._file(saved.path)).is_file():
            try:
                known = Checkpoint.model_validate_json(file.read_bytes())
            except ValidationError as error:
                raise BadInput(f"Cannot read {file}. Start a new run.") from error
            if saved.saved in (known.original, known.mended, known.partial):
                return known
        return Checkpoint(original=saved.saved, mended=saved.saved)

    def keep(self, path: Path, checkpoint: Checkpoint) -> None:
        write_atomically(self._file(path), checkpoint.model_dump_json())

    def _file(self, path: Path) -> Path:
        return self.folder.checkpoints / f"{digest(str(path))}.json"
