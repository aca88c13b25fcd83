"""Which commands fail only because an earlier one did.

A name that a broken command should have defined reads as a free variable afterwards, so Isabelle
itself accepts statements that now mean something else.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from agent.provers.isabelle.syntax.commands import Command

_LETTER = (
    r"\\<(?:[A-Za-z]{1,2}(?<!<in|<or|<le|<ge)|alpha|beta|[gG]amma|[dD]elta|epsilon|zeta|eta|[tT]heta|"
    r"iota|kappa|Lambda|rho|[sS]igma|tau|[uU]psilon|[pP]hi|chi|[pP]si|[oO]mega)>"
)
NAME = re.compile(rf"(?<![\w'<^])(?:[A-Za-z]|{_LETTER})(?:[\w']|{_LETTER}|\\<\^sub>)*")


@dataclass
class Blockage:
    places: dict[str, str] = field(default_factory=dict)
    """For each name that is missing, where its command stands, such as "line 5"."""

    def add(self, command: Command, place: str) -> None:
        for name in declared_by(command):
            self.add_name(name, place)

    def add_name(self, name: str, place: str) -> None:
        self.places.setdefault(name, place)
        self.places.setdefault(f"{name}_def", place)

    def cause(self, commands: Iterable[Command]) -> str | None:
        """The place of the broken command whose names these commands use."""
        return next((self.places[name] for name in self.missing_in(commands)), None)

    def missing_in(self, commands: Iterable[Command]) -> tuple[str, ...]:
        if not self.places:
            return ()
        names = (name for c in commands for word in c.words for name in NAME.findall(word))
        return tuple(dict.fromkeys(name for name in names if name in self.places))

    def seen_from_outside(self, file: Path) -> "Blockage":
        places = self.places.items()
        return Blockage({name: at if " of " in at else f"{at} of {file}" for name, at in places})


def broken_at(place: str) -> str:
    return f"the broken command at {place}"


def declared_by(command: Command) -> list[str]:
    if command.is_remark or re.match(
        r"declare|notation|no_|hide_|export_|end|context", command.name
    ):
        return []
    names, depth = list[str](), 0
    words = command.words
    keywords = {token.text for token in command.tokens if token.code == "k"}
    starters = {"and", "|", "="} if "datatype" in command.name else {"and"}
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        depth += (word in ("(", "[")) - (word in (")", "]"))
        if depth or word in keywords:
            continue
        if word.startswith('"') and not names and before != "::":
            names += NAME.findall(word)[:1]
        elif NAME.fullmatch(word) and before != "::":
            signed = after == ":" or (after == "::" and command.name != "locale")
            names += [word] if not names or before in starters or signed else []
    return names
