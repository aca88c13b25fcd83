"""Moves text left and right without losing anything.

Lean lets a line start left of the tactic that it continues. Relative to that tactic, such a line
has a negative indentation, which is written as backspaces until the text is moved back.
"""

import re

from agent.provers.lean.syntax.lexer import masked

_LEADING = re.compile(r"\n([ \x08]*+)(?=[^\n])")


def width(line: str) -> int:
    return len(line) - 2 * line.count("\b")


def indentation_of(line: str) -> int:
    return width(line[: len(line) - len(line.lstrip(" \b"))])


def shifted(text: str, by: int, *, open_end: bool = False) -> str:
    """Each line but the first, moved right. Blank lines stay as they are.

    With `open_end`, something will follow on the last line, so that one is not blank.
    """

    def moved(match: re.Match[str]) -> str:
        indent = width(match[1]) + by
        return "\n" + (" " * indent if indent >= 0 else "\b" * -indent)

    if not by:
        return text
    return _LEADING.sub(moved, text + ".")[:-1] if open_end else _LEADING.sub(moved, text)


def overhang(text: str) -> int:
    """How far right the later lines must move to continue the first, if any starts left of it."""
    indents = (indentation_of(line) for line in masked(text).split("\n")[1:] if line.strip(" \b"))
    least = min(indents, default=0)
    return 2 - least if least < 0 else 0


def clipped(text: str) -> str:
    """As text for Lean or for people, with no line left of column 0."""
    return text.replace("\b", "")


def breaks_in_lists(code: str) -> list[list[int]]:
    """The spaces in a list of lemmas, if nothing follows it whose column Lean would read."""
    found = re.search(r"\w \[([\w.,'!?←↓=* -]+)\](?: at [\w' *⊢]+)?(?: <;> [-\w (:=)]+)*$", code)
    spaces = re.finditer("(?<=,) ", found[1]) if found else ()
    return [[found.start(1) + space.start() for space in spaces]] if found else []
