"""The installed `NEWS`: what it says was renamed, and the entry to cite for a change of syntax."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from textwrap import shorten

_OLDEST = 2014
"""Older entries rename words such as `null`, which have since come to mean other things."""
_MOST_RENAMINGS = 3
_NAME = r"[A-Za-z](?:[\w'-]|\\<\^sub>|[./](?=\w))*(?<!-)"
_QUOTED = rf"""(?:"{_NAME}"|'{_NAME}(?<=')|{_NAME})"""
_NAMES = rf"{_QUOTED}(?:(?:, | and |, and ){_QUOTED})*"
_KIND = r"(?:lemmas?|theorems?|facts?|attribute|option|constants?|abbreviations?|type class)"
_ARROW = re.compile(
    rf"(?:^ *(?:- )?|(?:[:,]|renam\w+|and|e\.g\.) +)"
    rf"(?P<old>{_QUOTED}(?:, {_QUOTED})*) *(?:\[\w*\])? +[~-]> +"
    rf"(?P<new>{_QUOTED}(?: ?\[symmetric\])?(?: or {_NAME})*)(?![\w'/]| ?\[(?:OF|THEN|of) )",
    re.MULTILINE,
)
_PROSE = [
    re.compile(pattern.format(old=f"(?P<old>{_NAMES})", new=f"(?P<new>{_NAMES})"))
    for pattern in (
        r"{old}(?: in class \S+| \([^()]*\))?(?: has been| have been| is| was)? renamed to"
        r"(?: the more specific)? {new}",
        rf"(?:[Rr]enamed|consolidated) (?:wrongly named )?(?:{_KIND} )?{{old}} to {{new}}",
        rf"{{old}}(?: -- removed,| are gone;|;) use (?:{_KIND} )?{{new}} instead",
        r"{old} (?:can be|has been) replaced by(?: slightly more general)? {new}",
        r"{old} (?:must now be|now is always) qualified as {new}",
        r"{new} (?:replaces|supersedes) {old}",
        r"{old} (?:is|has been) superseded by {new}",
        r"Dropped aliasses {old} for {new}",
    )
]
_NO_PLAIN_WORD = re.compile(r"[\"'_./\d-]|.[A-Z]")


@dataclass(frozen=True)
class Renaming:
    name: str
    """The new one. That of a fact may end in `[symmetric]`."""
    evidence: str


class News:
    def __init__(self, text: str) -> None:
        self._entries = [*_entries(text)]

    @cached_property
    def _renamings(self) -> dict[str, dict[str, str]]:
        """They take a while to find, and a project that builds needs none."""
        renamings: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for source, entry in self._entries:
            for old, new in _pairs(entry):
                if old != new:
                    renamings[old].setdefault(new, f"{source}: {old} ~> {new}")
        return renamings

    def cite(self, phrase: str) -> str | None:
        """The sentence with these words. None if this release is from before that change."""
        for source, entry in self._entries:
            if phrase in (text := " ".join(entry.split())):
                sentences = re.split(r"(?<=[^.]\.) (?=[A-Z])|(?<=[.:]) - ", text)
                sentence = next((s for s in sentences if phrase in s), phrase)
                return f"{source}: {shorten(sentence, 160, placeholder=' …')}"
        return None

    def find(self, pattern: str) -> Iterator[tuple[re.Match[str], str]]:
        """Each match in an entry that is written on one line, with its evidence."""
        for source, entry in self._entries:
            for match in re.finditer(pattern, " ".join(entry.split())):
                yield match, f"{source}: {shorten(match[0], 160, placeholder=' …')}"

    def introduces(self, constant: str, theory: str) -> str | None:
        """The evidence that theories of earlier releases did not see it."""
        patterns = (
            rf"(?:New|Added) (?:constant|predicate|function|operation)s? [^.:]*\b{constant}\b",
            rf"Theory \"?{theory}\"? is now part of \S+",
        )
        return next((evidence for _, evidence in self.find("|".join(patterns))), None)

    def renames(self, name: str) -> bool:
        return name in self._renamings

    def successors(self, name: str, *, by_parts: bool = False) -> list[Renaming]:
        """What it became, and what became of that, nearest first.

        `by_parts` is for facts, which follow their constant: `setsum.cong` became `sum.cong`.
        """
        found: dict[str, list[str]] = {name: []}
        for _ in range(_MOST_RENAMINGS):
            for old, trail in [*found.items()]:
                for new, evidence in self._next(old, by_parts):
                    found.setdefault(new, [*trail, evidence])
        return [Renaming(new, "; ".join(trail)) for new, trail in found.items() if trail]

    def _next(self, name: str, by_parts: bool) -> Iterator[tuple[str, str]]:
        yield from self._renamings.get(name, {}).items()
        for part in re.findall(r"[^._]{5,}", name) if by_parts else ():
            for new, evidence in self._renamings.get(part, {}).items():
                yield name.replace(part, new), evidence


def _entries(text: str) -> Iterator[tuple[str, str]]:
    """Each with the words that name it as a source, the newest first."""
    source = "NEWS"
    for entry in re.split(r"\n(?=\* |\*\*+ |New in )", text):
        if release := re.match(r"New in (Isabelle(\d+)\S*)", entry):
            if int(release[2]) < _OLDEST:
                return
            source = f"NEWS of {release[1]}"
        elif entry.startswith("* "):
            yield source, entry[2:]


def _pairs(entry: str) -> Iterator[tuple[str, str]]:
    for match in _ARROW.finditer(entry):
        for old in match["old"].split(", "):
            yield from ((_bare(old), _bare(new)) for new in match["new"].split(" or "))
    if not re.search("enamed|consolidated|instead|replace|supersede|qualified|Dropped", entry):
        return
    text = re.sub(r"(?<=\w)\(_\w+\)", "", " ".join(entry.split()))
    for match in (match for pattern in _PROSE for match in pattern.finditer(text)):
        olds, news = (re.split(", and |, | and ", match[side]) for side in ("old", "new"))
        # The list of new names runs on into the sentence: "… and b, to be short".
        fits = len(olds) <= len(news) and not _NO_PLAIN_WORD.search("".join(news[len(olds) :]))
        for old, new in zip(olds, news, strict=False) if fits else ():
            # In "the command has been renamed to foo_bar", the old name stands elsewhere.
            is_named = _NO_PLAIN_WORD.search(old) or match[0].startswith(("Ren", "ren", "con"))
            if is_named and _NO_PLAIN_WORD.search(old + new):
                yield _bare(old), _bare(new)


def _bare(name: str) -> str:
    return name[1:-1] if name[0] in "\"'" else name
