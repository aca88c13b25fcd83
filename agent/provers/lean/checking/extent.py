"""Where a Lean file can end, if only some of its theorems are of interest."""

from collections.abc import Sequence

from agent.provers.extent import Asked, Place
from agent.provers.lean.checking.layout import Command, commands
from agent.provers.lean.setup.modules import header_of
from agent.provers.lean.syntax.keywords import ONLY_COMMANDS, THEOREMS
from agent.source import Source


def shortened(source: Source, asked: Asked) -> Source:
    """Lean needs no `end` for a namespace or a section."""
    found = commands_of(source.text)
    last = asked.last_among(source, places(found))
    if last is None:
        return source
    # Only such a keyword is sure to start a command.
    end = next((c.span[0] for c in found[last + 1 :] if c.keyword in ONLY_COMMANDS), None)
    # It may expect what `#print axioms` says of a hole.
    if end is None or "#guard_msgs" in source.text[end:]:
        return source
    return source.cut(end)


def above(source: Source, line: int) -> Source:
    """The commands that end before this line."""
    offset = source.offset_at(line, 0)
    starts = (c.span[0] for c in commands_of(source.text) if c.span[1] >= offset)
    return source.cut(next(starts, len(source.text)))


def commands_of(text: str) -> Sequence[Command]:
    header = header_of(text)
    return commands(text, text.find(header) + len(header))


def places(found: Sequence[Command]) -> list[Place]:
    return [
        Place(*command.span, tuple(w.name or "" for w in command.written), _is_theorem(command))
        for command in found
    ]


def _is_theorem(command: Command) -> bool:
    return command.keyword in THEOREMS and not command.inert
