"""How long a prover waits for a proof that a file already has. It waits for none twice."""

from agent.settings import Settings

SLOW_SECONDS = 30.0
"""After this a proof counts as looping, if a replacement is at hand."""
SPEED_UP = 10
"""How many times faster that replacement has to be."""
SLOW = f"it does not check within {SLOW_SECONDS:g} s"


class Patience:
    """A key is a digest of a proof, and of all above it but other proofs."""

    def __init__(self, settings: Settings) -> None:
        self.whole = settings.check_limit
        self.first = settings.check_timeout or SLOW_SECONDS
        """For a proof that a search could replace."""
        self._ran_out: dict[str, float] = {}
        self._ends: set[str] = set()
        """The slow proofs that came to an end when they got the whole limit."""

    def limit(self, key: str, *, hurried: bool) -> float:
        return self.first if hurried and key not in self._ends else self.whole

    def is_futile(self, key: str, limit: float) -> bool:
        return self._ran_out.get(key, 0) >= limit

    def note(self, key: str, limit: float, *, timed_out: bool) -> None:
        if timed_out:
            self._ran_out[key] = max(limit, self._ran_out.get(key, 0))
        elif self._ran_out.pop(key, None):
            self._ends.add(key)

    def is_slow(self, key: str, limit: float) -> bool:
        """Whether a proof that has run out of this limit may yet end within the whole one."""
        return limit < self.whole and not self.is_futile(key, self.whole)

    def has_ended(self, key: str) -> bool:
        return key in self._ends
