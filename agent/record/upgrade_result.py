"""What the result of `upgrade` has beyond that of `solve`."""

from collections.abc import Sequence

from pydantic import BaseModel

from agent.record.result import FileResult, RunResult


class EditResult(BaseModel):
    line: int
    """In the file as it was."""
    old: str
    new: str
    evidence: str


class PlaceResult(BaseModel):
    """A declaration or a command that had an error."""

    start: int
    """Its first line, in the file as it was."""
    line: int
    """That of the error, in the file as it is delivered. Once it is mended, `start`."""
    cause: str
    message: str
    in_proof: bool
    mended: bool
    candidates: list[str] = []
    """Changes of which more than one would do, so that none was made."""


class UpgradedFile(FileResult):
    edits: Sequence[EditResult] = ()
    places: Sequence[PlaceResult] = ()


class UpgradeResult(RunResult):
    files: Sequence[UpgradedFile]  # type: ignore[assignment] # it is only read
    builds: bool
    """The user's own build accepts the delivered text, and no broken proof has become a hole."""
    build_errors: str | None = None
    """What the build says, where that fails and no file has an error."""
    patch: str | None = None
    patch_folder: str | None = None
    """Where `git apply` takes it."""

    @property
    def is_complete(self) -> bool:
        return self.builds and not any(file.faults for file in self.files)

    def left_by_cause(self) -> dict[str, list[tuple[str, PlaceResult]]]:
        """Each place with its file. The cause with the most places is first."""
        causes: dict[str, list[tuple[str, PlaceResult]]] = {}
        for file in self.files:
            for place in file.places:
                if not place.mended:
                    causes.setdefault(place.cause, []).append((file.file, place))
        return dict(sorted(causes.items(), key=lambda item: -len(item[1])))
