"""A method of automation as a value, and the candidates that a round of methods has for a goal.

`Situation` stands for what a back end's automation knows of a goal.
"""

from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from math import inf
from typing import Generic, TypeVar

from agent.provers.recipe import Recipe

Situation = TypeVar("Situation")


@dataclass(frozen=True)
class Inquiry:
    """Recipes that take the prover's time to write. It is made only when its turn has come."""

    recipes: Callable[[], Awaitable[Iterable[Recipe]]]
    seconds: float = inf
    """What its recipes may take together."""


Offer = Recipe | Inquiry
Offers = Callable[[Situation], Iterable[Offer]]


def _always(_: object) -> bool:
    return True


@dataclass(frozen=True)
class Method(Generic[Situation]):
    """One way to prove a goal outright."""

    name: str
    """Results count tries, wins and seconds under it."""
    limit: float
    """The most seconds that one of its recipes may run. It has no say in the order."""
    offers: Offers[Situation]
    when: Callable[[Situation], object] = _always
    """It is tried only on the goals for which this is true."""
    needs: tuple[str, ...] = ()
    """It is tried only where the prover has all of these. Each back end says what they name."""


@dataclass(frozen=True)
class MethodDecorator(Generic[Situation]):
    """Makes a method of the function that it decorates."""

    name: str
    limit: float
    when: Callable[[Situation], object] = _always
    needs: tuple[str, ...] = ()

    def __call__(self, offers: Offers[Situation]) -> Method[Situation]:
        return Method(self.name, self.limit, offers, self.when, self.needs)


@dataclass(frozen=True)
class Interleaved(Generic[Situation]):
    """Lanes of ever less likely tries take turns. One that is listed twice takes two turns."""

    lanes: Sequence[Sequence[Method[Situation]]]


Round = Sequence[Method[Situation] | Interleaved[Situation]]


@dataclass(frozen=True)
class Candidate:
    """One offer of a method for one goal. Each of its recipes has its limit set."""

    method: str
    offer: Offer

    async def recipes(self) -> Iterable[Recipe]:
        return [self.offer] if isinstance(self.offer, Recipe) else await self.offer.recipes()


def methods_in(round: Round[Situation]) -> Iterator[Method[Situation]]:
    for entry in round:
        yield from [entry] if isinstance(entry, Method) else (m for x in entry.lanes for m in x)


def candidates(
    round: Round[Situation],
    goal: Situation,
    available: Collection[str],
    adapt: Callable[[Recipe], Recipe | None],
) -> list[Candidate]:
    """In the order to try them. `adapt` fits each recipe to the file, or rules it out."""

    def finished(recipes: Iterable[Recipe], limit: float) -> list[Recipe]:
        adapted = filter(None, map(adapt, recipes))
        return [replace(recipe, limit=min(recipe.limit, limit)) for recipe in adapted]

    def deferred(inquiry: Inquiry, limit: float) -> Inquiry:
        async def recipes() -> list[Recipe]:
            return finished(await inquiry.recipes(), limit)

        return replace(inquiry, recipes=recipes)

    def of(entries: Round[Situation]) -> Iterator[Candidate]:
        for entry in entries:
            if isinstance(entry, Interleaved):
                lanes = {id(lane): of(lane) for lane in entry.lanes}
                rows = zip_longest(*(lanes[id(lane)] for lane in entry.lanes))
                yield from (candidate for row in rows for candidate in row if candidate)
            elif all(need in available for need in entry.needs) and entry.when(goal):
                for offer in entry.offers(goal):
                    if isinstance(offer, Inquiry):
                        yield Candidate(entry.name, deferred(offer, entry.limit))
                    else:
                        for recipe in finished([offer], entry.limit):
                            yield Candidate(entry.name, recipe)

    return list(of(round))
