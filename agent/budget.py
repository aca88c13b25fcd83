"""Calls, tokens and cost as one tree: what a child spends, each budget above it spends too."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from dataclasses import astuple, dataclass, field

import anyio


@dataclass(frozen=True)
class Usage:
    model_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float = 0
    cached_tokens: int = 0
    """A part of the prompt tokens."""
    reasoning_tokens: int = 0
    """A part of the completion tokens."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.model_calls + other.model_calls,
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.cost + other.cost,
            self.cached_tokens + other.cached_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
        )

    def beyond(self, other: "Usage") -> "Usage":
        """What is left of each figure after `other`, or nothing."""
        return Usage(*(max(0, a - b) for a, b in zip(astuple(self), astuple(other), strict=True)))


class Exhausted(Exception):
    """A budget cannot pay for the worst case of a call."""


@dataclass(eq=False)
class Budget:
    parent: "Budget | None" = None
    calls: int | None = None
    tokens: int | None = None
    cost: float | None = None
    spent: Usage = Usage()
    """What servers reported, and one call for each completion that was asked for and lost."""
    refused: bool = False
    """It has turned a call down, so a goal that stays open under it has not had a full try."""
    earlier: Usage = Usage()
    """For a resumed run: what its earlier starts may have been billed, and `spent` lacks."""
    _forfeited: Usage = Usage()
    _held: list[Usage] = field(default_factory=list)
    _settled: anyio.Event | None = None

    @property
    def calls_left(self) -> int | None:
        left = [b.calls - b._committed().model_calls for b in self._chain() if b.calls is not None]
        return min(left, default=None)

    @property
    def of_the_run(self) -> Usage:
        """The most that the whole run may be billed so far, with the calls in flight."""
        return [*self._chain()][-1]._committed()

    async def recount(self, usage: Usage) -> None:
        """Count a saved answer. The part that `earlier` includes is not charged twice."""
        root = [*self._chain()][-1]
        unpaid = usage.beyond(root.earlier)
        async with self.reserve(unpaid) as report:
            report(usage)
            root.earlier = root.earlier.beyond(usage.beyond(unpaid))

    @asynccontextmanager
    async def reserve(self, worst: Usage) -> AsyncIterator[Callable[[Usage], None]]:
        """Hold the worst case of a call, and give the function that reports what it did cost.

        A call that never reports may still be billed, so its worst case stays off the caps.
        """
        root = [*self._chain()][-1]
        while not all(b._allows(b._committed() + worst) for b in self._chain()):
            if not all(b._allows(b._settled_total() + worst) for b in self._chain()):
                for budget in self._chain():
                    budget.refused = True
                raise Exhausted
            # Calls in flight mostly cost less than they hold.
            root._settled = root._settled or anyio.Event()
            await root._settled.wait()

        reports: list[Usage] = []
        for budget in self._chain():
            budget._held.append(worst)
        try:
            yield reports.append
        finally:
            for budget in self._chain():
                budget._settle(worst, reports)
            if root._settled:
                root._settled.set()
                root._settled = None

    def _settle(self, worst: Usage, reports: list[Usage]) -> None:
        self._held.remove(worst)
        if reports:
            self.spent = sum(reports, self.spent)
        else:
            self.spent += Usage(worst.model_calls)
            self._forfeited += Usage(0, worst.prompt_tokens, worst.completion_tokens, worst.cost)

    def _committed(self) -> Usage:
        return sum(self._held, self._settled_total())

    def _settled_total(self) -> Usage:
        return self.spent + self._forfeited + self.earlier

    def _allows(self, total: Usage) -> bool:
        return (
            (self.calls is None or total.model_calls <= self.calls)
            and (
                self.tokens is None or total.prompt_tokens + total.completion_tokens <= self.tokens
            )
            and (self.cost is None or total.cost <= self.cost)
        )

    def _chain(self) -> Iterator["Budget"]:
        budget: Budget | None = self
        while budget:
            yield budget
            budget = budget.parent
