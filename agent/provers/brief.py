"""What a person would look at before proving a goal. A back end gathers it for the prompt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.provers.helper import Helper, mentions

MOST_PREMISES = 16
MOST_FOUND = 12
"""Of the theorems that a search shows."""
_MOST_NEARBY = 30
_MOST_PROOFS = 3
_LONGEST = 600
_LONGEST_PROOF = 2000
_WORD = re.compile(r"[^\W\d][\w']{2,}")


@dataclass(frozen=True)
class Brief:
    release: str = ""
    definitions: tuple[str, ...] = ()
    """The source of those that the goal reaches, in the order of the file."""
    imported: tuple[str, ...] = ()
    """The types and equations of the imported ones that a reader would look up."""
    scope: tuple[str, ...] = ()
    """The lines, such as a `namespace`, whose effect the theorem stands under."""
    nearby: tuple[str, ...] = ()
    """The statements of the file's lemmas that it can cite."""
    proofs: tuple[str, ...] = ()
    """The nearest of them, whole. They show how the file's notions are reasoned about."""
    premises: tuple[str, ...] = ()
    """Those of the imports that fit the goal, each with its name."""
    tactics: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    """Of the tactics that only some imports and releases have: those here, and the others."""


def nearby(above: Sequence[Helper], about: str) -> tuple[str, ...]:
    return (*(lemma.statement for lemma in _nearest(above, about, _MOST_NEARBY)),)


def nearby_proofs(above: Sequence[Helper], about: str) -> tuple[str, ...]:
    short = [d for d in above if len(d.text) <= _LONGEST_PROOF and not mentions(d.text, "sorry")]
    return (*(lemma.text for lemma in _nearest(short, about, _MOST_PROOFS)),)


def _nearest(above: Sequence[Helper], about: str, most: int) -> list[Helper]:
    """The lemmas that share most definitions with a text, then most words, then the last."""
    defined = [name for d in above if not d.statement for name in d.names if mentions(about, name)]
    lemmas = [d for d in above if d.statement and len(d.statement) <= _LONGEST]
    words = {*_WORD.findall(about)}

    def merit(index: int) -> tuple[int, int, int]:
        statement = lemmas[index].statement
        shared = sum(mentions(statement, name) for name in defined)
        return shared, len(words.intersection(_WORD.findall(statement))), index

    best = sorted(range(len(lemmas)), key=merit)[-most:]
    return [lemmas[index] for index in sorted(best)]


def as_premises(declarations: Sequence[str]) -> tuple[str, ...]:
    lines = (" ".join(text.split()) for text in declarations)
    return (*(line for line in dict.fromkeys(lines) if 0 < len(line) <= _LONGEST),)
