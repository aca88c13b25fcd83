"""Which rows of a set are run: by name, by split, and by a seeded draw."""

import difflib
from collections.abc import Collection, Sequence

from agent.errors import BadInput
from agent.provers.interface import digest


def require_known(wanted: Collection[str], known: Collection[str], kind: str) -> None:
    for name in wanted:
        if name not in known:
            close = difflib.get_close_matches(name, known, 3, cutoff=0)
            advice = f"The nearest: {', '.join(close)}." if close else f"It names no {kind}."
            raise BadInput(f"The set has no {kind} '{name}'. {advice}")


def drawn(names: Sequence[str], limit: int | None, seed: int | None) -> set[str]:
    """The first, or with a seed a random few. A higher limit keeps those of a lower one."""
    if seed is not None:
        names = sorted(names, key=lambda name: digest(str(seed), name))
    return set(names[:limit])
