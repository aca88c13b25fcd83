"""What the check of a theory has to know of the user's theories that it imports."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from agent.provers.isabelle.checking.blockage import Blockage
from agent.provers.isabelle.checking.causes import Loss
from agent.provers.isabelle.setup.project import Imported, Project
from agent.provers.isabelle.syntax.lexer import masked

_LANDMARK = re.compile(
    r"(?<![\w'.])(?:(?:lemma|theorem|corollary|proposition|schematic_goal)(?![\w'])"
    r"\s*(?:%\w+\s*)?(?:\(\s*in\s+[\w.']+\s*\)\s*)?(?:(?P<name>[\w'\\<>^]+)\s*[:\[])?"
    r"|(?:instance|interpretation|global_interpretation|sublocale|subclass|function|termination"
    r"|typedef|lift_definition|free_constructors|specification|code_pred)(?![\w'])"
    r"|(?P<hole>sorry(?![\w'])|\\<proof>))"
)


def hole_name(theory: str, theorem: str = "") -> str:
    """What every importing file calls a hole."""
    return f"{theory}.{theorem}" if theorem else f"a hole in {theory}"


@dataclass(frozen=True)
class Broken:
    """An import that does not check."""

    file: Path
    stand_in: str
    """Its text with a hole for each failing proof, and without its broken commands."""
    fault: str | None
    """The first. None if it was only slow."""
    blockage: Blockage
    losses: Sequence[Loss]


@dataclass(frozen=True)
class Imports:
    project: Project
    broken: Sequence[Broken] = ()

    def faults(self, others: Sequence[str]) -> list[str]:
        """`others` are those that Isabelle found with the stand-ins in place."""
        own = (broken.fault for broken in self.broken if broken.fault)
        return [*own, *map(self.project.in_users_words, others)]

    def hole_in(self, fact: str) -> str:
        """The name of the hole in a fact with this long name, which begins with its theory's."""
        name, _, rest = fact.partition(".")
        theorem = rest.rpartition(".")[2].strip("?")
        if theory := self._by_name.get(name):
            name = theory.source.path.stem
            if all(theorem != landmark["name"] for landmark in _landmarks(theory)):
                theorem = ""  # A command derived it, as `termination` does a function's equations.
        return hole_name(name, theorem)

    def holes(self, fact: str = "") -> Iterator[str]:
        """All that the texts show. With a fact, those in and beneath its theory."""
        theories = (*self.project.built, *self.project.theories)
        if own := self._by_name.get(fact.partition(".")[0]):
            beneath = self.project.beneath(own)
            theories = (*beneath.built, *beneath.theories, own)
        for theory in theories if own or not fact else ():
            theorem = ""
            for landmark in _landmarks(theory):
                if landmark["hole"]:
                    yield hole_name(theory.source.path.stem, theorem)
                else:
                    theorem = landmark["name"] or ""

    @cached_property
    def _by_name(self) -> dict[str, Imported]:
        theories = {t.source.path.stem: t for t in (*self.project.built, *self.project.theories)}
        return theories | {self.project.own_name(name): t for name, t in theories.items()}


@lru_cache(256)
def _landmarks(theory: Imported) -> list[re.Match[str]]:
    """Each command that opens a proof, and each hole."""
    return [*_LANDMARK.finditer(masked(theory.stand_in or theory.source.text))]
