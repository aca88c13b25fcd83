"""Lines, columns and blanking, which are the same in every prover's text."""

import re
from bisect import bisect_left
from collections.abc import Iterable


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def line_before(text: str, offset: int) -> str:
    """The text from the start of the offset's line up to the offset."""
    return text[text.rfind("\n", 0, offset) + 1 : offset]


def column(text: str, offset: int) -> int:
    return offset - text.rfind("\n", 0, offset) - 1


def indentation_at(text: str, offset: int) -> int:
    """That of the line on which the offset stands."""
    line = text[offset - column(text, offset) :].partition("\n")[0]
    return len(line) - len(line.lstrip())


def dedented_lines(text: str) -> list[str]:
    """The lines, each without the indentation that all but the blank ones have."""
    lines = text.split("\n")
    margin = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    return [line[margin:] for line in lines]


def blanked(text: str) -> str:
    """A space for each character but a line break."""
    return re.sub(r"[^\n]", " ", text)


def overwritten(text: str, covers: Iterable[tuple[int, str]]) -> str:
    """The text with each cover written over it at its offset. They come in order."""
    pieces, position = [], 0
    for start, cover in covers:
        pieces += [text[position:start], cover]
        position = start + len(cover)
    return "".join([*pieces, text[position:]])


def with_blanks(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text with each span blanked, so that no other character changes its line or column."""
    return overwritten(text, ((start, blanked(text[start:end])) for start, end in spans))


def common_length(first: str, second: str) -> int:
    """Of the start that two texts share."""
    lengths = range(1, min(len(first), len(second)) + 1)
    return bisect_left(lengths, True, key=lambda length: not first.startswith(second[:length]))
