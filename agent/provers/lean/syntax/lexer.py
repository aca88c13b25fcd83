"""Lean text as tokens with their layout. It takes any text, in linear time."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from agent.provers.text import blanked, overwritten

_OPAQUE = re.compile(
    r"""--[^\n]*|/-|r(?P<hashes>\#{0,8})"|"|«[^»\n]{0,200}»|'(?:\\.[^'\n]{0,8}|[^\\'\n])'"""
    r"|[^\W\d][\w'!?]*"
)
_COMMENT_EDGE = re.compile(r"/-|-/")
_STRING_REST = re.compile(r'(?:[^"\\]|\\.)*+"', re.DOTALL)
NAME = r"[^\W\dλΠΣ][\w'!?]*(?:\.[\w][\w'!?]*)*"
PLAIN_NAME = r"[^\W\d][\w'!?]*(?:\.[^\W\d][\w'!?]*)*"
"""As a declaration is called: without a projection such as `.1`."""
_TOKEN = re.compile(rf"{NAME}|\d+|<;>|<\|>|:=|=>|::|\|\|+|\|>|<\||\|-|\S")
_LONG = 5000
CLOSING = ")]}⟩⦄›⟧"
_CLOSERS = dict(zip(CLOSING, "([{⟨⦃‹⟦", strict=True))


def masked(text: str) -> str:
    """The same length, with comments blanked and each literal turned into one name.

    A doc comment, and a comment that never ends, count as literals: Lean does not skip them.
    """
    return _masked(text) if len(text) < _LONG else _masked_file(text)


def _masked(text: str) -> str:
    covers = (
        (start, blanked(text[start:end]) if is_comment else "ſ" * (end - start))
        for start, end, is_comment in opaque_spans(text)
    )
    return overwritten(text, covers)


_masked_file = lru_cache(4)(_masked)
"""Many parts read a file, and a short text must not push it out."""


def opaque_spans(text: str) -> Iterator[tuple[int, int, bool]]:
    """Where each comment or literal starts and ends, and whether it is a comment."""
    position = 0
    endless: set[str] = set()
    while match := _OPAQUE.search(text, position):
        start, end, found = match.start(), match.end(), match[0]
        blank = found.startswith("--")
        if found == "/-":
            # Lean passes over the character after the opener, so `/-/-` opens one comment.
            closed = _comment_end(text, end + 1)
            blank = closed is not None and text[end : end + 1] not in ("-", "!")
            end = closed or len(text)
        elif found.endswith('"'):
            end = _string_end(text, end, match["hashes"], endless)
        elif not blank and found[0] not in "«'":
            position = end
            continue
        yield start, end, blank
        position = end


def _comment_end(text: str, position: int) -> int | None:
    depth = 1
    for edge in _COMMENT_EDGE.finditer(text, position):
        depth += 1 if edge[0] == "/-" else -1
        if not depth:
            return edge.end()
    return None


def _string_end(text: str, position: int, hashes: str | None, endless: set[str]) -> int:
    """A string that never ends is only its quote. `endless` saves looking for an end twice."""
    closer = "escaped" if hashes is None else '"' + hashes
    if closer not in endless:
        if hashes is None and (match := _STRING_REST.match(text, position)):
            return match.end()
        if hashes is not None and (found := text.find(closer, position)) >= 0:
            return found + len(closer)
        endless.add(closer)
    return position


class Token(NamedTuple):
    text: str
    start: int
    end: int
    column: int
    opens_line: bool


def tokenize(text: str) -> list[Token]:
    code = masked(text)
    tokens: list[Token] = []
    line_start = scanned = previous_end = 0
    for match in _TOKEN.finditer(code):
        start = match.start()
        if (newline := text.rfind("\n", scanned, start)) >= 0:
            line_start = newline + 1
        opens_line = not tokens or line_start > previous_end
        tokens.append(Token(match[0], start, match.end(), start - line_start, opens_line))
        scanned, previous_end = start, match.end()
    return tokens


def partners(tokens: list[Token]) -> dict[int, int]:
    """The closer of each opening bracket. One that is never closed counts as no bracket."""
    found: dict[int, int] = {}
    stack: list[int] = []
    waiting = dict.fromkeys(_CLOSERS.values(), 0)
    for index, token in enumerate(tokens):
        if token.text in waiting:
            stack.append(index)
            waiting[token.text] += 1
        elif (opener := _CLOSERS.get(token.text)) and waiting[opener]:
            while True:
                last = stack.pop()
                waiting[tokens[last].text] -= 1
                if tokens[last].text == opener:
                    found[last] = index
                    break
    return found


def outer_words(text: str) -> list[str]:
    """The tokens that stand in no bracket."""
    tokens = tokenize(text)
    closers = partners(tokens)
    words, index = [], 0
    while index < len(tokens):
        words.append(tokens[index].text)
        index = closers.get(index, index) + 1
    return words
