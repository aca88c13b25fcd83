"""Lean's blocks: the places where a proof can stand, and what the draft had there."""

from dataclasses import dataclass, field
from enum import StrEnum

from agent.provers.outline import Block, Step


class Style(StrEnum):
    BLOCK = "block"
    """After `by`, a bullet or the arrow of a case: any tactics, for all the goals there."""
    FOCUS = "focus"
    """A `sorry` among other tactics, which stands for the first goal only."""
    ARGUMENT = "argument"
    """One tactic, as after `<;>`."""
    VALUE = "value"
    """A term that nothing follows, as after `:=`."""
    ITEM = "item"
    """A term between commas or brackets."""
    TERM = "term"
    """Any other term."""

    @property
    def is_term(self) -> bool:
        return self in (Style.VALUE, Style.ITEM, Style.TERM)


EXACT = "exact "
"""Turns a term into the step that stands for it."""


@dataclass(frozen=True)
class Script(Block):
    """A block that remembers its draft, since what is untouched is written as it was."""

    written: tuple[Step, ...] = field(default=(), compare=False, repr=False)
    hole: str | None = field(default=None, compare=False)
    """How the draft spelled the hole that it ended with."""
    one_line: bool = field(default=True, compare=False)
