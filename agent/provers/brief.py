"""What a person would look at before proving a goal. A back end gathers it for the prompt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.provers.helper import Helper, mentions

MOST_PREMISES = 8
MOST_FOUND = 12
"""Of the theorems that a search shows."""
_MOST_NEARBY = 12
_LONGEST = 600
_WORD = re.compile(r"[^\W\d][\w']{2,}")


@dataclass(frozen=True)
class Brief:
    release: str = ""
    definitions: tuple[str, ...] = ()
    """The source of those that the goal reaches, in the order of the file."""
    scope: tuple[str, ...] = ()
    """The lines, such as a `namespace`, whose effect the theorem stands under."""
    nearby: tuple[str, ...] = ()
    """The statements of the file's lemmas that it can cite."""
    premises: tuple[str, ...] = ()
    """Those of the imports that fit the goal, each with its name."""
    tactics: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    """Of the tactics that only some imports and releases have: those here, and the others."""


def nearby(above: Sequence[Helper], about: str) -> tuple[str, ...]:
    """The lemmas that share most definitions with a text, then most words, then the last."""
    defined = [name for d in above if not d.statement for name in d.names if mentions(about, name)]
    lemmas = [d.statement for d in above if d.statement and len(d.statement) <= _LONGEST]
    words = {*_WORD.findall(about)}

    def merit(index: int) -> tuple[int, int, int]:
        shared = sum(mentions(lemmas[index], name) for name in defined)
        return shared, len(words.intersection(_WORD.findall(lemmas[index]))), index

    best = sorted(range(len(lemmas)), key=merit)[-_MOST_NEARBY:]
    return (*(lemmas[index] for index in sorted(best)),)


def premise_label(number: int) -> str:
    return f"premise_{number}_"


def premises_in(goal: str, names: Sequence[str]) -> tuple[str, ...]:
    """A prover prints a theorem once it is a local fact. Each has its `premise_label` there."""
    found: dict[str, str] = {}
    for number, name in enumerate(names):
        fact = re.search(rf"{premise_label(number)}[^:\n]*:(.*(?:\n +.*)*)", goal)
        if fact and len(statement := " ".join(fact[1].split())) <= _LONGEST:
            found.setdefault(statement, f"{name} : {statement}")
    return (*found.values(),)
