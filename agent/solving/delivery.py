"""Writes a solved file into the run's folder, and to where the user asked for it."""

import difflib
from dataclasses import dataclass, replace
from pathlib import Path

from agent.errors import BadInput
from agent.provers.interface import Announce
from agent.record.folder import RunFolder
from agent.record.result import FaultResult, FileResult
from agent.settings import Settings
from agent.solving.document import Solved
from agent.source import Source


@dataclass
class Delivery:
    """Of one file, which a run may deliver more than once."""

    source: Source
    folder: RunFolder
    number: int
    rewritten: Source | None = None
    """What the run has written over the user's file."""

    def deliver(self, solved: Solved, settings: Settings, announce: Announce) -> FileResult:
        if settings.partial:
            solved = replace(solved, output=solved.partial)
        path, faults = self.source.path, [*solved.faults]
        output = self.folder.place_for(path, "output", self.number)
        solved.output.write(output)
        destination = path if settings.in_place else settings.output
        overwrites = destination is not None and destination.resolve() == path.resolve()
        if overwrites and self._overwrite(solved.output, output):
            output = destination if self.rewritten and destination else path
        elif overwrites:
            message = f"{path} changed during the run, and is left alone."
            message += f" The proofs are in {output}." * (solved.output != self.source)
            announce(message)
            faults.append(FaultResult(line=1, message=message))
        elif destination:
            _write(solved.output, destination, output)
            output = destination

        semi_proofs = None
        if solved.semi_proofs:
            semi_proofs = self.folder.place_for(path, "semi-proofs", self.number)
            solved.semi_proofs.write(semi_proofs)
        # A last line end starts no line, and a diff that shows one there does not apply.
        old, new = (s.text.removesuffix("\n").split("\n") for s in (self.source, solved.output))
        return FileResult(
            file=str(path),
            output=str(output),
            diff="\n".join(difflib.unified_diff(old, new, str(path), str(path), lineterm="")),
            semi_proofs=str(semi_proofs) if semi_proofs else None,
            faults=faults,
            checked_to=solved.checked_to,
        )

    def _overwrite(self, text: Source, copy: Path) -> bool:
        """Whether the user's file has that text now."""
        if text == (known := self.rewritten or self.source):
            return self.is_as_we_left_it()
        if is_written := _write(text, self.source.path, copy, known):
            self.rewritten = text
        return is_written

    def is_as_we_left_it(self) -> bool:
        path, known = self.source.path, self.rewritten or self.source
        return path.is_file() and path.read_bytes() == known.saved.encode()


def _write(source: Source, destination: Path, copy: Path, over: Source | None = None) -> bool:
    try:
        return source.write(destination, over=over)
    except BadInput as error:
        raise BadInput(f"{error} The proofs are in {copy}.") from error
