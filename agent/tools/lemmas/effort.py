"""Counts the search's work, so that what it finds does not depend on the machine's speed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_BETWEEN_CHECKS = 5000


class Spent(Exception):
    """The search has done all the work that it was given."""


@dataclass
class Meter:
    """A unit takes about a microsecond."""

    limit: int = 0
    check: Callable[[], None] = lambda: None
    """Called now and then. It raises to cancel the search."""
    spent: int = 0
    _due: int = 0

    @contextmanager
    def until(self, limit: int) -> Iterator[None]:
        """Ends the block, and not the search, once so much has been spent in all."""
        whole, self.limit = self.limit, min(limit, self.limit)
        try:
            yield
        except Spent:
            if self.spent > whole:
                raise
        finally:
            self.limit = whole

    def spend(self, units: int) -> None:
        self.spent += units
        if self.spent > self._due:
            self.check()
            if self.spent > self.limit:
                raise Spent
            self._due = self.spent + _BETWEEN_CHECKS
