"""Which commands of an earlier version of a file need not be checked again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from agent.provers.lean.checking.locating import Located, Patch, Unlocated
from agent.provers.lean.checking.plain import reads_its_surroundings
from agent.provers.lean.process.repl.worker import Entry, Opened, Worker
from agent.provers.lean.process.replies import Report, Span
from agent.provers.text import common_length


@dataclass(frozen=True)
class Checked:
    """What the REPL has made of one command."""

    first: Report
    """Of the command as it is written."""
    span: Span
    found: Located | Unlocated | None = None
    """None if it has no error and needs no hole."""
    patch: Patch | None = None
    report: Report | None = None
    """Of the patch, which is what has run in its place."""
    states: tuple[str, ...] = ()
    seconds: float = 0
    lasting: bool = True
    """It has parsed and ended, so all of this follows from the text down to the next keyword."""
    decided: bool = True
    """Its report has the verdict of the kernel's second pass."""
    keyword_end: int | None = None
    """After its keyword, if that is one which no command above can take for its own."""


def inheritance(worker: Worker, opening: Mapping[str, object]) -> Sequence[Entry]:
    """The most entries that this worker has run, and that hold for the text of this request."""
    if reads_its_surroundings(str(opening["text"])):
        return ()
    versions = [opened for opened in [*worker.files.values()] if _is_alike(opened, opening)]
    return max((_shared(opened, opening) for opened in versions), key=len, default=())


def _is_alike(opened: Opened, opening: Mapping[str, object]) -> bool:
    # A process that took over from a lost one may have made other constants than were reported.
    doubtful = opened.replayed and opening["replay"]
    return not doubtful and opened.opening["setup"] == opening["setup"]


def _shared(opened: Opened, opening: Mapping[str, object]) -> Sequence[Entry]:
    """Where a command ends depends on what follows it, down to the next command's keyword."""
    old, new, entries = str(opened.opening["text"]), str(opening["text"]), [*opened.entries]
    common, safe, passed = common_length(old, new), 0, 0
    for count, entry in enumerate(entries, 1):
        if not isinstance(checked := entry.outcome, Checked):
            continue
        if checked.keyword_end is not None and checked.keyword_end < common:
            safe = passed
        if checked.span[1] > common or not checked.lasting:
            break
        if not (checked.decided or opening["asyncReplay"]):
            break
        passed = count
    return entries[: passed if old == new else safe]
