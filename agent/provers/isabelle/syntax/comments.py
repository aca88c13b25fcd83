"""The comments of an Isar proof, for `keeping_comments`: plain ones, formal ones and `text`."""

import re
from collections.abc import Iterator

from agent.provers.comments import Enclosed
from agent.provers.isabelle.syntax.lexer import quoted

_FORMAL = r"(?:\\<comment>|―|\\<\^(?:cancel|latex)>|⌦)\s*"
_PROSE = r"(?<![\w'.?])(?:txt|text|text_raw|(?:sub)*(?:section|paragraph))\s*"
_OPENS_COMMENT = re.compile(rf"(?:(?P<formal>{_FORMAL})|{_PROSE})\Z")
_INSIDE_A_TERM = re.compile(rf"{_FORMAL}(?=‹|\\<open>)")
_ANTIQUOTATION = re.compile(r"@\{|\\<\^(?!su[bp]>|cancel>|latex>)")


def enclosed(text: str) -> Iterator[Enclosed]:
    position = 0
    for span in quoted(text):
        if span.opener == "(*":
            yield Enclosed(span.start, span.end, text[span.start : span.end])
        elif head := _OPENS_COMMENT.search(text, position, span.start):
            written = text[head.start() : span.end]
            yield Enclosed(head.start(), span.end, _movable(written, bool(head["formal"])))
        else:
            yield Enclosed(span.start, span.end)
            yield from _in_term(text, span.start, span.end)
        position = span.end


def _in_term(text: str, start: int, end: int) -> Iterator[Enclosed]:
    while head := _INSIDE_A_TERM.search(text, start, end):
        start = head.end() + next(quoted(text[head.end() : end])).end
        yield Enclosed(head.start(), start, _movable(text[head.start() : start], formal=True))


def _movable(written: str, formal: bool) -> str:
    """A command cannot stand inside another, and an antiquotation may name a fact that is gone."""
    if formal and not _ANTIQUOTATION.search(written):
        return written
    return f"(* {written.replace('(*', '( *').replace('*)', '* )')} *)"
