"""Picks the theorem that was asked for, and its helpers, out of code that may be a whole file."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar


@dataclass(frozen=True)
class Stated:
    """A theorem in an answer."""

    name: str
    """Empty if it has none."""
    proof: str
    is_rule: bool
    """Automation uses it without being told its name."""
    can_help: bool
    """It can be restated as a step of another proof."""


T = TypeVar("T", bound=Stated)
C = TypeVar("C")


def command_starts(bare: str, command: re.Pattern[str]) -> list[int]:
    """And the end of the text. `bare` is the code with its comments and literals blanked."""
    return [*(match.start() for match in command.finditer(bare)), len(bare)]


def asked_for(
    code: str, bare: str, starts: Sequence[int], read: Callable[[str, str], T | None], name: str
) -> tuple[T, list[T]] | None:
    """As `asked_among`. None also if the code starts with a bare proof and never has the name."""
    theorems = [t for a, b in pairwise(starts) if (t := read(code[a:b], bare[a:b]))]

    def is_own(theorem: T) -> bool:
        return bool(name) and theorem.name == name

    if not any(map(is_own, theorems)) and bare[: starts[0]].strip():
        return None
    return asked_among(theorems, lambda _: True, is_own)


def asked_among(
    commands: Sequence[C], is_theorem: Callable[[C], bool], is_own: Callable[[C], bool]
) -> tuple[C, list[C]] | None:
    """The last theorem with the target's name, or else the last of all, and all above it."""
    theorems = [i for i, command in enumerate(commands) if is_theorem(command)]
    own = [i for i in theorems if is_own(commands[i])] or theorems
    return (commands[own[-1]], [*commands[: own[-1]]]) if own else None


def helpers_of(theorem: T, above: Sequence[T], names_in: Callable[[str], Iterable[str]]) -> list[T]:
    """Those that its proof may use, at any remove, in the order of the text."""
    used, taken, helpers = {*names_in(theorem.proof)}, {theorem.name}, list[T]()
    for helper in reversed(above):
        is_hidden = helper.name and helper.name in taken
        if helper.can_help and not is_hidden and (helper.is_rule or helper.name in used):
            helpers.append(helper)
            taken.add(helper.name)
            used.update(names_in(helper.proof))
    return helpers[::-1]
