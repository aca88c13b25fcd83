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

    def __init__(
        self, source: Source, commands: Sequence[Command], history: History, wanted: int = 0
    ) -> None:
        """`wanted` is the start of a theorem that gets one in any case."""
        self._source, self._history, self._service = source, history, history.attached.service
        self._keys = keys = dict(_places(source, commands))
        self._ids = {at: id for at, key in keys.items() if (id := history.checkpoints.get(key))}
        above = (at for at in self._ids if not wanted or at <= wanted)
        self._start, self._new = max(above, default=0), list[int]()
        line = source.line_at(self._start)
        for at in (at for at in keys if at > self._start and at not in self._ids):
            if at == wanted or source.line_at(at) >= line + SPACING:
                self._ids[at], line = secrets.token_hex(16), source.line_at(at)
                self._new.append(at)

    def has(self, at: int) -> bool:
        return at in self._ids

    def resuming(self, at: int) -> str:
        """The command that takes up a state, in a theory with the same header."""
        return f' ML \\<open>{self._service.name}.resume "{self._ids[at]}"\\<close>'

    def edits(self) -> list[Edit]:
        """No line moves."""
        edits = []
        if self._start:
            body = read_header(self._source).end
            lines = "\n" * self._source.text.count("\n", body, self._start)
            edits.append(Edit(body, self._start, f"{self.resuming(self._start)}{lines} "))
        for at in self._new:
            keep = f'{self._service.name}.keep "{self._ids[at]}" @{{Isar.state}}'
            edits.append(Edit(at, at, f" ML_val \\<open>{keep}\\<close> "))
        return edits

    def close(self, *, accepted: bool) -> None:
        """A state counts only once all the proofs above it have ended well."""
        if accepted and self._history.attached.service is self._service:
            self._history.keep_checkpoints({self._keys[at]: id for at, id in self._ids.items()})
        elif self._new:
            self._service.send("forget", *(self._ids[at] for at in self._new))


def _places(source: Source, commands: Sequence[Command]) -> Iterator[tuple[int, str]]:
    """The start of each theorem, with a digest of all the text above it."""
    key, last = str(source.path), 0
    for command in commands:
        if command.kind == "thy_goal_stmt":
            if _USES_THE_SYSTEM.search(text := source.text[last : command.start]):
                return
            key, last = digest(key, text), command.start
            yield last, key
