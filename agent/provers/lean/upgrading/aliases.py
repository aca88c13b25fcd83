"""Asks Lean whether a deprecated name and its successor are the same thing.

A deprecation may name any successor: one with its arguments swapped, or one that rounds up.
"""

import re
from collections.abc import Sequence

from agent.provers.lean.checking.rewriting import Rewritten
from agent.provers.lean.syntax.lexer import PLAIN_NAME
from agent.provers.lean.upgrading.places import Places
from agent.provers.lean.upgrading.rechecking import Rechecker
from agent.provers.upgrader import Complaint
from agent.source import Edit, Source

QUOTED = rf"[`'](?:_root_\.)?({PLAIN_NAME})[`']"
DEPRECATED = re.compile(rf"{QUOTED} has been deprecated[:,] [Uu]se {QUOTED} instead")
_PROBE = """

set_option linter.deprecated false in
#check (by with_unfolding_all exact Eq.refl _ : @_root_.{} = @_root_.{})
"""


class Aliases:
    def __init__(self, rechecker: Rechecker) -> None:
        self._rechecker = rechecker
        self._equal: dict[tuple[str, str], bool] = {}

    def are_equal(self, old: str, new: str) -> bool:
        return self._equal.get((old, new), False)

    async def probe(self, places: Places, complaints: Sequence[Complaint]) -> None:
        """For those that are used outside the proofs of theorems."""
        asked = {
            (found[1], found[2]): complaint.place
            for complaint in reversed(complaints)
            if (found := DEPRECATED.match(complaint.message))
            if "different type" not in complaint.message
            if not places.cannot_change_meaning(complaint.offset)
            if (found[1], found[2]) not in self._equal
        }
        if not asked:
            return
        probes = {pair: Edit(end, end, _PROBE.format(*pair)) for pair, (_, end) in asked.items()}
        last = max(edit.end for edit in probes.values())
        thin = Rewritten(places.text, sorted([*places.thinned([(last, last)]), *probes.values()]))
        verdict = await self._rechecker.aside(Source(places.source.path, thin.text))
        for pair, edit in probes.items():
            start, end = thin.placed[edit]
            said = [message for message in verdict.messages if start < message.offset < end]
            self._equal[pair] = bool(said) and not any(message.is_error for message in said)
