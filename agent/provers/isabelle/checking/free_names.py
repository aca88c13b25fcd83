"""Which of a statement's free variables were meant as constants.

Isabelle reads a name that nothing defines as a variable, so a statement about a constant that was
renamed or misspelt is well-formed, and mostly false. Only the name can tell the two apart. People
give a function variable a letter or two, and a constant a word.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from agent.provers.isabelle.syntax.commands import Command

_ENDS_FIXES = {"assumes", "shows", "defines", "obtains", "notes", "constrains", "if", "when"}
_DECORATION = re.compile(r"\\<\^sub>(?:\\<\w+>|\w)|_\w\b|[\d']")
_LIST = re.compile(r"[A-Za-z]s+")


@dataclass(frozen=True)
class FreeNames:
    unknown: tuple[str, ...]
    """Words that stand for a function, or are spelled as only constants are."""
    doubtful: tuple[str, ...]
    """The other words, and functions with two letters."""


def free_names(head: Command, variables: Iterable[tuple[str, bool]]) -> FreeNames:
    """`variables` come with whether they are functions. Those that `head` declares are meant."""
    unknown, doubtful = list[str](), list[str]()
    text, fixed = " ".join(head.words), fixed_by(head)
    for name, is_function in variables:
        stem = re.sub(r"\\<\w+>", "x", _DECORATION.sub("", name))
        if name in fixed or is_written(name, text, r"\s*::") or _LIST.fullmatch(stem):
            continue
        if len(stem) > 2 and (is_function or "_" in stem or stem.istitle()):
            unknown.append(name)
        elif len(stem) > 2 - is_function:
            doubtful.append(name)
    return FreeNames(tuple(unknown), tuple(doubtful))


def is_written(name: str, text: str, following: str = "") -> bool:
    return bool(re.search(rf"(?<![\w'])(?<!\\<){re.escape(name)}(?![\w']){following}", text))


def fixed_by(head: Command) -> list[str]:
    """The names after `fixes` or `for`, without their types and notations."""
    names, fixing, depth = [], False, 0
    for before, word in zip(["", *head.words], head.words, strict=False):
        depth += (word == "(") - (word == ")")
        if word in ("fixes", "for") or word in _ENDS_FIXES:
            fixing = word not in _ENDS_FIXES
        elif fixing and not depth and before != "::" and word not in ("::", "and", ")"):
            names.append(word.strip('"'))
    return names
