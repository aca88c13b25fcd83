"""Lets Isabelle's own check of a text go on from its check of one that starts in the same way.

The server takes each new text of a theory for one that has nothing in common with the last. So the
text gets diagnostic commands, which hand the server's own states to the service. A later text has,
in place of all that stands above one of them, a command that takes that state up again.
"""

import re
import secrets
from collections.abc import Iterator, Sequence

from agent.provers.interface import digest
from agent.provers.isabelle.process.history import History
from agent.provers.isabelle.syntax.commands import Command
from agent.provers.isabelle.syntax.header import read_header
from agent.source import Edit, Source

SPACING = 60
"""The lines between two checkpoints. Each costs about as much as a short proof."""
_USES_THE_SYSTEM = re.compile(
    r"\b(?:File|Bytes|OS|Posix|TextIO|BinIO|Isabelle_System|Unsynchronized|Synchronized)\.\w"
    r"|\bgetenv|\\<\^(?:file|dir)>|@\{(?:file|dir)\b"
)
"""Such text may get another verdict at another time."""


class Checkpoints:
    """Those of one text. Its path is the one that the server reads, which a state remembers."""

    def __init__(self, source: Source, commands: Sequence[Command], history: History) -> None:
        self._source, self._history, self._service = source, history, history.attached.service
        keys = dict(_places(source, commands))
        self._known = {at: key for at, key in keys.items() if key in history.checkpoints}
        self._start = max(self._known, default=0)
        self._new: dict[int, tuple[str, str]] = {}
        """Each with its key, and the id of its state."""
        line = source.line_at(self._start)
        for at, key in keys.items():
            if source.line_at(at) >= line + SPACING:
                self._new[at], line = (key, secrets.token_hex(16)), source.line_at(at)

    def edits(self) -> list[Edit]:
        """No line moves."""
        name, edits = self._service.name, []
        if self._start:
            id = self._history.checkpoints[self._known[self._start]]
            body = read_header(self._source).end
            lines = "\n" * self._source.text.count("\n", body, self._start)
            edits.append(
                Edit(body, self._start, f' ML \\<open>{name}.resume "{id}"\\<close>{lines}')
            )
        for at, (_, id) in self._new.items():
            keep = f' ML_val \\<open>{name}.keep "{id}" @{{Isar.state}}\\<close> '
            edits.append(Edit(at, at, keep))
        return edits

    def close(self, *, accepted: bool) -> None:
        """A state counts only once all the proofs above it have ended well."""
        if accepted and self._history.attached.service is self._service:
            self._history.keep_checkpoints(self._known.values(), dict(self._new.values()))
        elif self._new:
            self._service.send("forget", *(id for _, id in self._new.values()))


def _places(source: Source, commands: Sequence[Command]) -> Iterator[tuple[int, str]]:
    """The start of each theorem, with a digest of all the text above it."""
    key, last = str(source.path), 0
    for command in commands:
        if command.kind == "thy_goal_stmt":
            if _USES_THE_SYSTEM.search(text := source.text[last : command.start]):
                return
            key, last = digest(key, text), command.start
            yield last, key
