"""How a run's time is shared among its targets, when it has a deadline."""

import math
from dataclasses import dataclass

import anyio

from agent.settings import Settings

_QUICK_SECONDS = 2, 10
"""The least and the most that a target gets for its quick round."""


@dataclass(frozen=True)
class Turn:
    """One pass over a file's targets. Without a deadline there is just one, with no limit."""

    due: float = math.inf
    elsewhere: int = 0
    """The targets in later files that have to fit in before it is due."""
    quick: bool = False
    """Quick automation alone, and no model."""

    def share(self, waiting: int, at_once: int) -> float:
        """The seconds for a search that starts now, the first of this file's that are waiting."""
        rounds = math.ceil(waiting / at_once) + self.elsewhere / at_once
        seconds = (self.due - anyio.current_time()) / rounds
        least, most = _QUICK_SECONDS
        return min(most, max(least, seconds)) if self.quick else seconds


def turns(due: float) -> list[Turn]:
    """The quick rounds, then equal shares, and then shares of what the others have left over."""
    return [Turn()] if due == math.inf else [Turn(due, quick=True), Turn(due), Turn(due)]


def targets_at_once(settings: Settings) -> int:
    """Few enough that none spends its own time in the prover's queue."""
    waiting_for_model = settings.model_jobs // 2 if settings.model else 0
    return max(settings.jobs, min(waiting_for_model, 2 * settings.jobs))
