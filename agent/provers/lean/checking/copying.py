"""The copy of a file that plain `lean` is to compile: it has no error, and its examples have names.

Lean writes no compiled file after an error, and keeps no example in one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent.provers.lean.checking.layout import Command
from agent.provers.lean.checking.locating import hole_at
from agent.provers.lean.process.replies import Constant, Region
from agent.provers.lean.syntax.lexer import masked
from agent.provers.text import blanked, column
from agent.source import Edit

_GUARD = "#guard_msgs (drop all) in\n"
_EXAMPLE = re.compile(r"_e\d+\.(?=_example)")
_STATEMENT = re.compile(r"(?:^|\.)_e\d+\._statement$")
_TAKING_ALL_VARIABLES = ":= by (repeat revert ‹_›); sorry"


@dataclass(frozen=True)
class Treatment:
    """What is done to one command."""

    cuts: tuple[Region, ...] = ()
    """Each gets a hole."""
    silenced: bool = False
    """Its messages are dropped, and what Lean's own recovery makes of it stays."""
    removed: bool = False


def holes(text: str, cuts: Sequence[Region]) -> list[Edit]:
    return [hole_at(cut, hole_text(text, cut)) for cut in cuts]


def hole_text(text: str, cut: Region) -> str:
    return "all_goals sorry" if text.startswith("decreasing_by", cut.outer[0]) else "sorry"


def treated(
    text: str, command: Command, treatment: Treatment, example: int | None = None
) -> Iterator[Edit]:
    """If it is an example, it becomes a definition of that number. No column moves."""
    start, end = command.span
    if treatment.removed:
        yield Edit(start, end, blanked(text[start:end]))
        return
    margin = " " * column(text, start)
    before = _GUARD + margin if treatment.silenced else ""
    naming = []
    if example is not None and [w.keyword for w in command.written] == ["example"]:
        (written,) = command.written
        keyword = written.start + masked(text[written.start : end]).index("example")
        after, modifiers = keyword + len("example"), text[written.start : keyword]
        # As the example was, it is out of a `module`'s interface.
        modifiers = (
            modifiers if re.search(r"@\[|private|public", modifiers) else f"private {modifiers}"
        )
        gap = "\n" + " " * column(text, after)
        naming.append(Edit(written.start, after, f"{modifiers}def _e{example}._example{gap}"))
        if "variable" in text[:end]:
            # A definition takes only the section variables that its proof uses. See `exampleShape`.
            statement = text[after : written.value[0] if written.value else end]
            twin = (
                f"{text[start : written.span[0]]}private def _e{example}._statement{gap}{statement}"
            )
            before = f"{_GUARD}{margin}{twin}\n{margin}  {_TAKING_ALL_VARIABLES}\n{margin}{before}"
    if before:
        yield Edit(start, start, before)
    yield from naming
    yield from holes(text, treatment.cuts)


def as_in_the_file(constant: Constant) -> Constant:
    """An example without its number, and its statement as one of Lean's own constants."""
    span = None if _STATEMENT.search(constant.user_name) else constant.span
    return constant.model_copy(
        update={"user_name": _EXAMPLE.sub("", constant.user_name), "span": span}
    )
