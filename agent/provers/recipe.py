"""A method with parts that may prove needless, so that what is written has only those it needs."""

import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass

from agent.provers.interface import Method, State

_TIDY_SECONDS = 2
_MOST_OFFERED = 10_000


@dataclass(frozen=True)
class Recipe:
    write: Callable[[Sequence[str]], str]
    parts: tuple[str, ...] = ()
    limit: float = 1

    @property
    def text(self) -> str:
        return self.write(self.parts)

    async def tidied(self, works: Callable[[str], Awaitable[bool]]) -> str:
        """Drops halves, quarters and so on, where it `works` without them, for a moment."""
        deadline = time.monotonic() + _TIDY_SECONDS
        parts = list(self.parts)
        size = max(1, len(parts) // 2)
        while size and parts:
            for start in reversed(range(0, len(parts), size)):
                fewer = parts[:start] + parts[start + size :]
                if time.monotonic() < deadline and await works(self.write(fewer)):
                    parts = fewer
            size = min(size // 2, max(1, len(parts) // 2))
        return self.write(parts)


def plain(text: str, limit: float = 1) -> Recipe:
    return Recipe(lambda _: text, (), limit)


class Offers(OrderedDict[tuple[State, str], Recipe]):
    """The recipes that were last offered, by their place and text, to tidy one that succeeds."""

    def offer(self, state: State, recipes: Iterable[Recipe]) -> list[Method]:
        methods: dict[str, Method] = {}
        for recipe in recipes:
            text = recipe.text
            self[state, text] = recipe
            methods.setdefault(text, Method(text, recipe.limit))
            self.move_to_end((state, text))
        while len(self) > _MOST_OFFERED:
            self.popitem(last=False)
        return list(methods.values())
