"""What `upgrade` knows of a prover: its build, its complaints, and the changes that answer them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Protocol

from agent.source import Edit, Source


@dataclass(frozen=True)
class Project:
    """A working copy, which is ours to write in. What lies around it is linked, and is not."""

    root: Path
    original: Path
    """The user's folder that `root` is a copy of. Nothing is written there."""
    files: tuple[Path, ...]
    """The sources that the user has named, or that lie in the folders named, in the copy."""
    named: tuple[Path, ...]
    """Those of `files` that were not merely found by a search of the whole project."""
    whole: bool
    """The user has named the whole project, and so asks for its default build."""


@dataclass(frozen=True)
class Complaint:
    """An error of the prover's, or its warning that something is deprecated."""

    offset: int
    message: str
    """In the prover's own words."""
    cause: str
    """A few words that all complaints with one cause share: "unknown name `foo`"."""
    place: tuple[int, int]
    """The start and end of its declaration, with the proof, or else of its command."""
    breaks: bool = True
    """False for a warning."""
    in_proof: bool = False
    """A new proof could answer it. The search runs on a file only if it has such an error."""
    candidates: tuple[str, ...] = ()
    """For the user: changes of which more than one would do."""


@dataclass(frozen=True)
class Change:
    edits: tuple[Edit, ...]
    """Anywhere in the file. One that several changes share, such as an import, is made once."""
    evidence: str
    """For the user: "NEWS of Isabelle2021: card_empty ~> card.empty"."""
    lesson: str = ""
    """What it has in common with the same change elsewhere. One that has worked is tried first."""
    answers: int | None = None
    """The offset of the one error that it is for, in a place that may have others. As a trial it
    is then kept if its line, and each that it changes, has no error but others of the same kind."""


class Basis(Enum):
    """What a suggestion rests on, and so what it takes for one of its changes to be kept."""

    RECORD = auto()
    """The prover's records say that the meaning stays. The first change is kept, unless it breaks
    a place that had no error. Other errors may well remain, or come to light."""
    TRIAL = auto()
    """A guess that cannot change a statement or a definition: one inside a proof, or an option.
    The first change is kept with which its place has no error."""
    ELIMINATION = auto()
    """Candidates in a statement or a definition. All are tried. One is kept if it alone leaves
    its place with no error outside the proof. If several do, they are reported."""


@dataclass(frozen=True)
class Suggestion:
    place: tuple[int, int]
    """As in `Complaint`."""
    basis: Basis
    changes: Sequence[Change]
    """Alternatives, best first. Each costs a check, which all places of a file share."""
    together: Change | None = None
    """All of them at once, where that can be. If it does not help, none is tried."""


class Upgrader(Protocol):
    """For one project. Files come in import order, and a file's imports are saved in the working
    copy before anything is asked about it: each as it was mended, or as its `stand_in`."""

    async def configuration(self) -> Mapping[Path, Sequence[Change]]:
        """Changes, all on record, that need no prover, such as a session's name in a ROOT file.
        They are saved before anything else is asked."""
        ...

    async def files(self) -> Sequence[Path]:
        """The sources that the build asked for has, with those of the project that they import."""
        ...

    async def build(self) -> str | None:
        """The user's own build of the working copy as it is saved: its errors, if it fails.

        It runs first, unless `configuration` has changes, and again at the end if a file has
        changed and no error is left. The first may decline, with any reason, if to check the files
        in turn does the same work.
        """
        ...

    async def complaints(
        self, source: Source, within: Sequence[tuple[int, int]] = ()
    ) -> Sequence[Complaint]:
        """About any text for one of the files. A hole is none. It is asked of each file, so it
        should answer from the last build where that has seen the same text and imports.

        `within` are the places of a trial. With it, what lies elsewhere may be left unchecked.
        """
        ...

    def made_so_far(self, source: Source) -> Sequence[Change]:
        """The changes that were found and checked when `complaints` was cancelled."""
        ...

    async def suggestions(
        self, source: Source, complaints: Sequence[Complaint]
    ) -> Sequence[Suggestion]:
        """It is asked again after each round of changes, until none is kept. All that are on
        record are made in one round, before any other is tried."""
        ...

    async def stand_in(self, source: Source) -> Source | None:
        """A text that importing files can use in place of one that may still have errors. The
        proofs that stayed open are holes already. None if there is none: they are not reached."""
        ...


def moved(span: tuple[int, int], edits: Iterable[Edit]) -> tuple[int, int]:
    """Where a stretch of text is afterwards, with what was put in at either end."""
    start, end = span
    for edit in edits:
        growth = len(edit.text) - (edit.end - edit.start)
        if edit.start < span[0]:
            start += growth if edit.end <= span[0] else edit.start - span[0]
        if edit.start <= span[1]:
            end += growth if edit.end <= span[1] else edit.start + len(edit.text) - span[1]
    return start, end


def overlap(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return one == other or (one[0] < other[1] and other[0] < one[1])
