"""Decides how the proofs of one file are written: each helper once, and under its own name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from agent.provers.helper import Helper, mentions, renamed, renamed_in
from agent.provers.interface import Document, Site, Target
from agent.supervisor import Found


@dataclass(frozen=True)
class Seated:
    proofs: Mapping[Site, str]
    helpers: Sequence[Helper] = ()
    above: str = ""
    """The text for its seat."""


def seated(
    document: Document, found: Sequence[tuple[Target, Found]], elsewhere: Callable[[str], bool]
) -> dict[str, Seated]:
    """By id. Each proof was found with no sight of the others' helpers.

    `elsewhere` tells the names that other files have.
    """
    written: dict[str, tuple[Helper, tuple[str, ...]]] = {}
    results = {}
    for target, ending in sorted(found, key=lambda pair: pair[0].line):
        proofs = {site: closed.proof for site, closed in ending.proofs.items()}
        helpers, shared = [*ending.whole.helpers], set[str]()
        if not (helpers and document.helpers and target.seat):
            results[target.id] = Seated(proofs)
            continue
        scope = target.seat.scope
        for index in range(len(helpers)):
            for old in helpers[index].names:
                others = "\n".join([document.source.text, *(h.text for h in helpers)])
                new = _name_for(helpers[index], old, scope, written, others, elsewhere)
                helpers[index:] = [renamed(helper, old, new) for helper in helpers[index:]]
                proofs = {site: renamed_in(proof, old, new) for site, proof in proofs.items()}
            helper = helpers[index]
            if helper.name in written:
                shared.add(helper.name)
            else:
                written |= dict.fromkeys(helper.names, (helper, scope))
        proofs = {site: document.helpers.under(helpers, proof) for site, proof in proofs.items()}
        above = document.helpers.above(target, helpers, shared)
        results[target.id] = Seated(proofs, helpers, above)
    return results


def _name_for(
    helper: Helper,
    name: str,
    scope: tuple[str, ...],
    written: Mapping[str, tuple[Helper, tuple[str, ...]]],
    others: str,
    elsewhere: Callable[[str], bool],
) -> str:
    """That of the same helper further up, if it is in scope, or else one that is free."""

    def serves(new: str) -> bool:
        if new not in written:
            return (new == name or not mentions(others, new)) and not elsewhere(new)
        earlier, its_scope = written[new]
        same = earlier.says == renamed(helper, name, new).says
        return same and scope[: len(its_scope)] == its_scope

    return next(filter(serves, (f"{name}{n}" if n > 1 else name for n in count(1))))
