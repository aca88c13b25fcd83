"""Names for the variables that a goal has and that no text can mention."""

import re
from collections.abc import Sequence
from itertools import chain, count

from agent.provers.lean.automation.situation import mentions
from agent.provers.lean.process.replies import Local, Profile

_BY_TYPE = {"Nat": "n", "List": "xs", "Array": "xs"}


def for_inaccessible(profile: Profile) -> list[str]:
    """What `rename_i` takes, or nothing if no induction or case split would use a new name."""
    hidden = [x for x in profile.locals if not x.name]
    taken = " ".join([profile.target, *(f"{x.name} {x.type}" for x in profile.locals)])
    taken, names = re.sub(r"\w+✝", "", taken), []
    for x in hidden:
        stem = _stem(x)
        spellings = chain([stem], (f"{stem}{number}" for number in count(1)))
        names.append(name := next(s for s in spellings if not mentions(taken, s)))
        taken += f" {name}"
    is_wanted = any(x.recursive if x.is_fact else x.in_target for x in hidden)
    return names if is_wanted and max(profile.goals) == 1 else []


def _stem(x: Local) -> str:
    initial = x.head.rpartition(".")[2][:1].lower()
    is_letter = initial.isascii() and initial.isalpha()
    return "h" if x.is_fact else _BY_TYPE.get(x.head, initial if is_letter else "x")


def with_renaming(text: str, names: Sequence[str]) -> str:
    """The text, after a `rename_i` for those of the names that it uses."""
    words = " ".join(name if mentions(text, name) else "_" for name in names).lstrip("_ ")
    return f"rename_i {words}\n{text}" if words else text
