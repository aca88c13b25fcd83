"""Finds the comments, strings and cartouches of Isar text, with no prover and in linear time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agent.provers.text import blanked, overwritten

_LEXEME = re.compile(r"""\(\*|\*\)|\\<open>|\\<close>|\\["`]|\\\\(?!<)|[‹›"`]""")
_CLOSERS = {"(*": "*)", "‹": "›", '"': '"', "`": "`"}
_SPELLINGS = {"\\<open>": "‹", "\\<close>": "›"}


@dataclass(frozen=True)
class Quoted:
    start: int
    end: int
    opener: str
    """`(*`, `‹` in either spelling, `"` or a backquote."""
    closed: bool = True
    """Otherwise it runs to the end of the text."""


def quoted(text: str, position: int = 0) -> Iterator[Quoted]:
    """The outermost ones from `position` on, in order."""
    start, depth, opener = 0, 0, ""
    for lexeme in _LEXEME.finditer(text, position):
        found = _SPELLINGS.get(lexeme[0], lexeme[0])
        if not opener:
            if found in _CLOSERS:
                start, depth, opener = lexeme.start(), 1, found
        elif found == _CLOSERS[opener]:
            depth -= 1
            if not depth:
                yield Quoted(start, lexeme.end(), opener)
                opener = ""
        elif found == opener:
            depth += 1
    if opener:
        yield Quoted(start, len(text), opener, closed=False)


def masked(text: str) -> str:
    """The same text with spaces for comments, and `"   "` for each string or cartouche."""
    covers = []
    for span in quoted(text):
        spaces = blanked(text[span.start : span.end])
        is_literal = span.closed and span.opener != "(*"
        covers.append((span.start, f'"{spaces[1:-1]}"' if is_literal else spaces))
    return overwritten(text, covers)
