"""Finds where a declaration's signature ends, and its value or proof starts."""

from collections.abc import Mapping, Sequence

from agent.provers.lean.syntax.lexer import Token, partners, tokenize
from agent.provers.text import word_set

_BINDS = word_set("let have letI haveI suffices")
_MARKS = word_set("=> := fun")
"""The first of these after a bar tells whether it opens an equation."""


def value_opener(text: str) -> Token | None:
    """The `:=`, `where` or first `|` of the declaration that is all of `text`."""
    tokens = tokenize(text)
    index = value_index(text, tokens, partners(tokens), range(len(tokens)))
    return None if index is None else tokens[index]


def value_index(
    text: str, tokens: Sequence[Token], closers: Mapping[int, int], within: range
) -> int | None:
    """The same among a file's tokens. A statement may have a `:=` or alternatives of its own."""
    index, bindings, matching, mark = within.start, 0, False, -1
    while index < within.stop:
        word = tokens[index].text
        following = tokens[index + 1].text if index + 1 < within.stop else ""
        bindings += word in _BINDS
        matching |= word == "match" or (word == "fun" and following == "|")
        if word == "where" or (word == ":=" and not bindings):
            return index
        bindings -= word == ":="
        if word == "|" and not matching and _stands_apart(text, tokens[index]):
            if mark < index:
                marks = (i for i in range(index, within.stop) if tokens[i].text in _MARKS)
                mark = next(marks, within.stop)
            if mark < within.stop and tokens[mark].text == "=>":
                return index
        index = closers.get(index, index) + 1
    return None


def _stands_apart(text: str, bar: Token) -> bool:
    """`|x|` has no space inside its bars."""
    return text[bar.start - 1].isspace() and text[bar.end : bar.end + 1].isspace()
