"""Keeps an author's comments when the proof around them is replaced."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate

from agent.provers.text import blanked, line_before
from agent.source import Edit


@dataclass(frozen=True)
class Enclosed:
    """A comment or a literal: text that no other text may be put into."""

    start: int
    end: int
    comment: str | None = None
    """For a comment: a spelling of it that may stand on a line of its own, between any tokens."""


Lexer = Callable[[str], Iterable[Enclosed]]


def keeping_comments(text: str, edit: Edit, lexer: Lexer) -> Edit:
    """The edit, with each comment that it would delete put back at the nearest line that remains.

    No token changes its column, so a language with layout reads the result as it read the edit.
    """
    old, new = text[edit.start : edit.end], edit.text
    enclosed = list(lexer(new))
    lost = _lost(list(lexer(old)), enclosed, old, new)
    if not lost:
        return edit
    before = line_before(text, edit.start)
    ends_line = not text[edit.end :].partition("\n")[0].strip()
    lines = new.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    free = [
        number
        for number, line in enumerate(lines)
        if line.strip() and not any(e.start < starts[number] < e.end for e in enclosed)
    ] or [0]
    # Above a first line that has code before it, a comment would push the proof far to the right.
    places = [n for n in free if n or not before.strip()] + [len(lines)] * ends_line or [0]

    at: defaultdict[int, list[str]] = defaultdict(list)
    for line, comment in lost:
        at[next((place for place in places if place >= line), places[-1])].append(comment)

    def margin(number: int) -> str:
        line = lines[number] if number else before
        return line[: len(line) - len(line.lstrip())]

    below = margin(free[-1]) + "  " * (free[-1] == 0 and bool(before.strip()))
    tail = "".join(f"\n{below}{comment}" for comment in at.pop(len(lines), ()))
    for number, comments in at.items():
        if number:
            lines[number] = "".join(f"{margin(number)}{c}\n" for c in comments) + lines[number]
        else:
            column = "".join(c if c == "\t" else " " for c in before)
            lines[0] = "".join(f"{c}\n{column}" for c in comments) + lines[0]
    return Edit(edit.start, edit.end, "\n".join(lines) + tail)


def without_comments(text: str, lexer: Lexer) -> str:
    """No token changes its column, and a line that had only a comment goes."""
    blank = list(text)
    for found in lexer(text):
        if found.comment:
            blank[found.start : found.end] = blanked(text[found.start : found.end])
    pairs = zip(text.split("\n"), "".join(blank).split("\n"), strict=True)
    return "\n".join(n if n == old else n.rstrip() for old, n in pairs if n == old or n.strip())


def top_of_comments(text: str, comments: Sequence[tuple[int, int]], start: int) -> int:
    """Where the comments begin that stand on lines of their own directly above `start`."""
    for first, last in reversed(comments):
        if line_before(text, first).strip() or not adjoins(text[last:start]):
            break
        start = first
    return start


def adjoins(gap: str) -> bool:
    """Whether this text between two things is layout alone, with no empty line."""
    return not gap.strip() and gap.count("\n") < 2


def _lost(
    written: Sequence[Enclosed], kept: Sequence[Enclosed], old: str, new: str
) -> list[tuple[int, str]]:
    """Each comment of the old text that the new one lacks, with the new line to put it above."""

    def words(comment: str) -> tuple[str, ...]:
        return tuple(comment.split())

    comments = [(old.count("\n", 0, e.start), e.comment) for e in written if e.comment]
    missing = Counter(words(comment) for _, comment in comments)
    missing -= Counter(words(e.comment) for e in kept if e.comment)
    if not missing:
        return []

    was, now = ([line.strip() for line in text.split("\n")] for text in (old, new))
    moved: dict[int, int] = {}
    unchanged: set[int] = set()
    for kind, first, last, start, end in SequenceMatcher(None, was, now, False).get_opcodes():
        for line in range(first, last):
            # Where several steps became one, the comments on all of them go above it.
            moved[line] = start if start == end else min(start + line - first, end - 1)
        unchanged.update(range(first, last) if kind == "equal" else ())
    lost = []
    # Of comments with the same words, those on the lines that changed are the ones that went.
    for place in sorted(range(len(comments)), key=lambda n: comments[n][0] in unchanged):
        if missing[key := words(comments[place][1])]:
            missing[key] -= 1
            lost.append(place)
    return [(moved[comments[place][0]], comments[place][1]) for place in sorted(lost)]
