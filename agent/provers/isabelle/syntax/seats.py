"""Finds where a target's helpers go, and which locales and contexts are open there."""

from collections.abc import Sequence

from agent.provers.comments import adjoins, top_of_comments
from agent.provers.helper import Seat
from agent.provers.isabelle.syntax.commands import Command
from agent.provers.isabelle.syntax.lexer import quoted


def seat_of(text: str, commands: Sequence[Command], start: int, end: int) -> Seat | None:
    """For the proof from `start` to `end`. A claim in a notepad has none."""
    *above, head = (command for command in commands if command.start < start)
    if not head.states_theorem:
        return None
    blocks: list[str] = []
    for command in above:
        if command.name == "end":
            del blocks[-1:]
        elif command.kind == "thy_decl_block" and command.words[-1:] == ["begin"]:
            named = command.name in ("locale", "class") or len(command.words) == 2
            blocks.append(command.words[0] if named else f"the block at {command.start}")
    locale = head.words[2:3] if head.words[:2] == ["(", "in"] else []
    top = _with_comments(text, above[-1].end, head.start)
    if above[-1].name == "text" and adjoins(text[above[-1].end : top]):
        top = above[-1].start
    closing = "\nend" * (len(blocks) + 1) + "\n"
    return Seat(top, end, closing, (*(locale or blocks),), "".join(f" (in {x})" for x in locale))


def _with_comments(text: str, previous: int, start: int) -> int:
    """The comments on the lines directly above a command are about it."""
    spans = quoted(text[previous:start])
    comments = [(previous + s.start, previous + s.end) for s in spans if s.opener == "(*"]
    return top_of_comments(text, comments, start)
