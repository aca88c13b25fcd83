"""What the theories of a project learn from each other."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from agent.provers.helper import mentions
from agent.provers.isabelle.checking.blockage import NAME
from agent.provers.isabelle.syntax.commands import HOLES
from agent.provers.isabelle.syntax.lexer import masked
from agent.provers.isabelle.upgrading.news import Renaming


@dataclass
class Memory:
    lessons: Counter[str] = field(default_factory=Counter)
    """How often each kind of change has worked."""
    constants: dict[str, Renaming] = field(default_factory=dict)
    """The old names that are known to mean a constant in this project."""
    own: set[str] = field(default_factory=set)
    """The names of its own constants and of its locales' parameters, which never change."""
    hopeless: set[str] = field(default_factory=set)
    """The proofs on which all trials were spent."""
    theories: Collection[str] = ()
    """Their names."""
    texts: Sequence[str] = ()
    """Of all its theories."""

    @cached_property
    def words(self) -> set[str]:
        return {word for text in self.texts for word in NAME.findall(text)}

    @cached_property
    def has_holes(self) -> bool:
        return any(
            hole in text and mentions(masked(text), hole) for text in self.texts for hole in HOLES
        )
