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


def nearby(above: Sequence[Helper], about: str) -> Brief:
    """With `nearby` and `proofs` alone, each in the order of the file."""
    ranked = _nearest_last(above, about)
    short = [d for d in ranked if len(d.text) <= _LONGEST_PROOF and not mentions(d.text, "sorry")]
    stated, proved = {*ranked[-_MOST_NEARBY:]}, {*short[-_MOST_PROOFS:]}
    return Brief(
        nearby=(*(lemma.statement for lemma in above if lemma in stated),),
        proofs=(*(lemma.text for lemma in above if lemma in proved),),
    )


def _nearest_last(above: Sequence[Helper], about: str) -> list[Helper]:
    """The lemmas, by the definitions that they share with a text, then the words, then place."""
    defined = [name for d in above if not d.statement for name in d.names if mentions(about, name)]
    lemmas = [d for d in above if d.statement and len(d.statement) <= _LONGEST]
    words = {*_WORD.findall(about)}

    def merit(lemma: Helper) -> tuple[int, int]:
        shared = sum(mentions(lemma.statement, name) for name in defined)
        return shared, len(words.intersection(_WORD.findall(lemma.statement)))

    return sorted(lemmas, key=merit)


def as_premises(declarations: Sequence[str]) -> tuple[str, ...]:
    lines = (" ".join(text.split()) for text in declarations)
    return (*(line for line in dict.fromkeys(lines) if 0 < len(line) <= _LONGEST),)
