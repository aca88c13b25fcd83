"""Breaks the new lines of a proof that are longer than those of its file."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from agent.provers.comments import Lexer
from agent.provers.text import line_before, overwritten
from agent.source import Edit

Breaks = Callable[[str], Sequence[Sequence[int]]]
"""The spaces of a line at which it may be broken, in groups, the best first."""

_USUAL_WIDTH = 100
_LONG_LINES = 20
"""One line in so many may be longer than the file's width."""


def wrapped(text: str, edit: Edit, lexer: Lexer, breaks: Breaks) -> Edit:
    """A line that the file has already stays as it is, and so does any comment or literal."""
    old = text.split("\n")
    width = max(_USUAL_WIDTH, sorted(map(len, old))[-1 - len(old) // _LONG_LINES])
    known = {line.strip() for line in old}
    before = line_before(text, edit.start)
    covers = [(e.start, re.sub(".", "\0", edit.text[e.start : e.end])) for e in lexer(edit.text)]
    outermost = [c for n, c in enumerate(covers) if all(a + len(b) <= c[0] for a, b in covers[:n])]
    code = before + overwritten(edit.text, outermost)
    # What follows on the last line would change its column.
    code += text[edit.end :].partition("\n")[0].strip() and "\0"
    whole, start, lines = before + edit.text, 0, []
    for line in whole.split("\n"):
        if len(line) <= width or line.strip() in known:
            lines.append(line)
        else:
            groups = breaks(code[start:].partition("\n")[0])
            # A space that stands before the edit is not ours to change.
            ours = [[at for at in group if start + at >= len(before)] for group in groups]
            lines += _broken(line, ours, width)
        start += len(line) + 1
    return replace(edit, text="\n".join(lines)[len(before) :])


def _broken(line: str, groups: Sequence[Sequence[int]], width: int) -> list[str]:
    indent = len(line) - len(line.lstrip())
    margin, lines, start = line[:indent] + "  ", list[str](), 0
    while (room := width - len(margin) * bool(lines)) < len(line) - start:
        first = max(start, indent)
        fitting = ([at for at in group if first < at <= start + room] for group in groups)
        beyond = [at for group in groups for at in group if at > first]
        if (end := max(next(filter(None, fitting), []), default=min(beyond, default=0))) == 0:
            break
        lines.append(margin * bool(lines) + line[start:end])
        start = end + 1
    return [*lines, margin * bool(lines) + line[start:]]
