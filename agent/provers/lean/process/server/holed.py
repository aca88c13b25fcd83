"""A file with a hole at each site, as the scan hands it to the stepper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from agent.provers.lean.process.replies import Constant, Span
from agent.provers.lean.setup.project import Context


@dataclass(frozen=True)
class Hole:
    start: int
    end: int
    term: bool
    """A term stands there, and not a tactic."""
    block: bool
    """It stands for all the goals there, and not for the first alone."""
    command: Span
    """The outermost one, with its doc comment and any `open … in` or `mutual`."""
    constant: str | None = None
    """Its declaration, as the ledger knows it."""
    name: str | None = None
    """The same, in full, as its author would write it. An example has none."""


@dataclass(frozen=True)
class HoledFile:
    context: Context
    text: str
    holes: Mapping[str, Hole]
    """By the id of the site's state."""
    constants: Sequence[Constant]
    """In the order of the file, with their spans in this text."""
