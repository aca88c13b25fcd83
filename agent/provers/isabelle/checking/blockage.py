"""Which commands fail only because an earlier one did.

A name that a broken command should have defined reads as a free variable afterwards, so Isabelle
itself accepts statements that now mean something else.
"""

import re
from collections.abc import Iterable

from agent.provers.isabelle.syntax.commands import Command

_LETTER = (
    r"\\<(?:[A-Za-z]{1,2}(?<!<in|<or|<le|<ge)|alpha|beta|[gG]amma|[dD]elta|epsilon|zeta|eta|[tT]heta|"
    r"iota|kappa|Lambda|rho|[sS]igma|tau|[uU]psilon|[pP]hi|chi|[pP]si|[oO]mega)>"
)
_NAME = re.compile(rf"(?<![\w'<^])(?:[A-Za-z]|{_LETTER})(?:[\w']|{_LETTER}|\\<\^sub>)*")


class Blockage:
    def __init__(self) -> None:
        self._lines: dict[str, int] = {}

    def add(self, command: Command, line: int) -> None:
        for name in _declared(command):
            self.add_name(name, line)

    def add_name(self, name: str, line: int) -> None:
        self._lines.setdefault(name, line)
        self._lines.setdefault(f"{name}_def", line)

    def cause(self, commands: Iterable[Command]) -> int | None:
        """The line of the broken command whose names these commands use."""
        if not self._lines:
            return None
        names = (name for c in commands for word in c.words for name in _NAME.findall(word))
        return next((self._lines[name] for name in names if name in self._lines), None)


def _declared(command: Command) -> list[str]:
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
            names += _NAME.findall(word)[:1]
        elif _NAME.fullmatch(word) and before != "::":
            signed = after == ":" or (after == "::" and command.name != "locale")
            names += [word] if not names or before in starters or signed else []
    return names
