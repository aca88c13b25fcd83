"""New names: for what a proof introduces, and for variables that no text can mention."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

from agent.provers.lean.automation.situation import mentions
from agent.provers.lean.process.replies import Local, Profile

_BY_TYPE = {"Nat": "n", "List": "xs", "Array": "xs"}


@dataclass
class Names:
    taken: str
    """A text with each name that is in use."""

    def new(self, *stems: str) -> str:
        """The first of them that is free, or else the first with a number."""
        spellings = chain(stems, (f"{stems[0]}{number}" for number in count(1)))
        name = next(spelling for spelling in spellings if not mentions(self.taken, spelling))
        self.taken += f" {name}"
        return name

    def copy(self) -> "Names":
        return replace(self)


def for_inaccessible(profile: Profile) -> list[str]:
    """What `rename_i` takes, or nothing if no induction or case split would use a new name."""
    hidden = [x for x in profile.locals if not x.name]
    taken = " ".join([profile.target, *(f"{x.name} {x.type}" for x in profile.locals)])
    unused = Names(re.sub(r"\w+✝", "", taken))
    names = [unused.new(_stem(x)) for x in hidden]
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
