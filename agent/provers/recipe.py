"""The text of one try, with the parts that it may turn out not to need."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf


@dataclass(frozen=True)
class Recipe:
    write: Callable[[Sequence[str]], str]
    """The text, with only these of its parts."""
    parts: tuple[str, ...] = ()
    """Facts, rules or alternatives. Minimising drops those that the proof does without."""
    limit: float = inf
    """Seconds, for a try that deserves less than its method's limit."""
    trims: Sequence[Callable[[str], str]] = ()
    """Each in turn gives a plainer form of the minimised text, which is kept if it works too."""
    one_by_one: bool = False
    """Its parts are dropped singly, the last first, since each decides what the next can do."""

    @property
    def text(self) -> str:
        return self.write(self.parts)


def plain(text: str) -> Recipe:
    return Recipe(lambda _: text)


@dataclass(frozen=True)
class Sketch:
    """A stand-alone proof that may have holes."""

    text: str
    closers: Sequence[Sequence[Recipe]] = ()
    """What to try in each hole, in the order of the text."""
    plainer: Callable[[str], Recipe | None] = lambda proof: None
    """What to try in place of the whole proof, once its holes are filled."""
