"""Cuts the text of a problem set into header, statement and proof, before any prover has started.

A wrong cut shows as a statement that does not check. It cannot make a proof.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from agent.provers.text import with_blanks

STEM = "Problem"
"""Names every problem's file and theory, so that no name from a set becomes a path."""


@dataclass(frozen=True)
class Command:
    text: str
    line: int
    name: str | None = None
    """Set for a theorem, and empty where that has no name."""
    holed: bool = False


class Notation(ABC):
    whole_file_column: str
    """The column in which a set for several provers has this one's whole file."""
    not_problems: frozenset[str] = frozenset()
    """The files of published sets that hold no problem."""
    _command: re.Pattern[str]
    _theorem: re.Pattern[str]
    _hole: re.Pattern[str]
    _header_word: str
    _imports: re.Pattern[str]

    def commands(self, text: str) -> Iterator[Command]:
        """The whole text, cut at each line that starts a command."""
        code = self._code(text)
        starts = [0, *(match.start() for match in self._command.finditer(code)), len(text)]
        for start, end in pairwise(starts):
            theorem = self._theorem.match(code, start, end) or self._construction(code, start, end)
            yield Command(
                text[start:end],
                text.count("\n", 0, start) + 1,
                (theorem["name"] or "") if theorem else None,
                bool(self._hole.search(code, start, end)),
            )

    def cut(self, theorem: str) -> tuple[str, str]:
        """Its statement, and its proof, which may be empty."""
        start = self._proof_start(self._code(theorem))
        return theorem[:start].strip(), theorem[start:].strip()

    def is_hole(self, proof: str) -> bool:
        return not self._hole.sub("", self._code(proof)).strip()

    def has_header(self, text: str) -> bool:
        return text.lstrip().startswith(self._header_word)

    def header_fault(self, header: str) -> str | None:
        """Why a file cannot start with this."""
        return None

    def comment_above(self, header: str) -> tuple[str, str | None]:
        """A header without the last theorem's documentation, and the words of that."""
        return header, None

    def imports(self, header: str) -> list[str]:
        """Problems that agree in these need no new start of the prover."""
        found = self._imports.finditer(self._code(header))
        return [word for match in found for word in header[match.start() : match.end()].split()]

    def _construction(self, code: str, start: int, end: int) -> re.Match[str] | None:
        """An exercise that is posed as a definition."""
        return None

    def _code(self, text: str) -> str:
        """Of the same length, with comments and literals blanked."""
        return with_blanks(text, self._opaque(text))

    @abstractmethod
    def _opaque(self, text: str) -> Iterable[tuple[int, int]]:
        """Where each comment or literal starts and ends."""

    @abstractmethod
    def likeness(self, header: str, statement: str) -> float:
        """How sure it is, from 0 to 1, that a row is in this notation. The surest one reads it."""

    @abstractmethod
    def _proof_start(self, code: str) -> int: ...

    @abstractmethod
    def with_answer(self, text: str) -> str:
        """PutnamBench leaves an answer open, with its value in a comment. This puts it in."""

    @abstractmethod
    def draft(self, proof: str, stub: str) -> str:
        """The stand-alone form of a proof that was written to follow a statement and `stub`."""

    @abstractmethod
    def file(self, header: str, statement: str, proof: str | None) -> str: ...
