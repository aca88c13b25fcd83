"""Finds where a target's helpers go, and what is in scope there."""

import re
from collections.abc import Sequence

from agent.provers.comments import top_of_comments
from agent.provers.helper import Seat
from agent.provers.interface import Target
from agent.provers.lean.checking.layout import Command
from agent.provers.lean.syntax.declarations import Scopes, blank_comments
from agent.provers.lean.syntax.lexer import opaque_spans

_OPENS = re.compile(r"^\s*(open\b.*?\sin)(?!\S)", re.MULTILINE)


def seat_of(text: str, commands: Sequence[Command], target: Target) -> Seat | None:
    if not target.sites:
        return None
    above = [command for command in commands if command.span[0] <= target.sites[0].start]
    if not above:
        return None
    scopes = Scopes([("", [])])
    for command in above[:-1]:
        if command.keyword in ("namespace", "section", "end", "variable", "include", "omit"):
            line = blank_comments(text[slice(*command.span)])
            scopes.follow(command.keyword, line.split()[-1], line)
    start, end = above[-1].span
    before = text[start : max(start, text.rfind(target.statement, start, target.sites[0].start))]
    return Seat(
        _with_comments(text, above[-2].span[1] if above[1:] else 0, start),
        max(end, target.sites[-1].end),
        scope=(*(part for name, lines in scopes.frames for part in (name, *lines) if part),),
        context="".join(f"{line}\n" for line in _OPENS.findall(blank_comments(before))),
    )


def _with_comments(text: str, previous: int, start: int) -> int:
    """The comments on the lines directly above a command are about it."""
    spans = opaque_spans(text[previous:start])
    comments = [(previous + a, previous + b) for a, b, is_comment in spans if is_comment]
    return top_of_comments(text, comments, start)
