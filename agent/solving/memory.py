"""What the runs of one `--watch` pass on to each other."""

import math
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent.graph.results import Refuted
from agent.provers.interface import Document, digest
from agent.solving.case import Case
from agent.solving.stamps import Stamps
from agent.supervisor import Unfinished
from agent.tally import Tally

_MOST_TARGETS = 1000


@dataclass(frozen=True)
class _Settled:
    ending: Unfinished | Refuted
    texts: dict[int, str]
    """The ending's, by the number of their site."""
    tally: Tally


@dataclass
class Memory:
    saved: dict[Path, str] = field(default_factory=dict)
    """Each file as it was last read or written. To find it so again is no news."""
    _settled: OrderedDict[str, _Settled] = field(default_factory=OrderedDict)

    def recall(self, document: Document, imports: Stamps, cases: Iterable[Case]) -> None:
        """A target that has had all its time gets no more, unless it has changed."""
        for key, case in _keyed(document, imports, cases):
            if case.wants_time and (settled := self._settled.get(key)):
                ending, sites = settled.ending, case.target.sites
                if isinstance(ending, Unfinished):
                    ending = replace(ending, texts={sites[n]: t for n, t in settled.texts.items()})
                case.ending, case.tally, case.tried_for = ending, settled.tally, math.inf
                self._settled.move_to_end(key)

    def note(self, document: Document, imports: Stamps, case: Case) -> None:
        ending, sites = case.ending, case.target.sites
        ((key, _),) = _keyed(document, imports, [case])
        if isinstance(ending, Refuted):
            self._settled[key] = _Settled(ending, {}, case.tally)
        elif isinstance(ending, Unfinished) and case.tried_for == math.inf:
            texts = {sites.index(site): text for site, text in ending.texts.items()}
            self._settled[key] = _Settled(replace(ending, texts={}), texts, case.tally)
        if len(self._settled) > _MOST_TARGETS:
            self._settled.popitem(last=False)


def _keyed(
    document: Document, imports: Stamps, cases: Iterable[Case]
) -> Iterator[tuple[str, Case]]:
    source, meanings = document.source, {d.id: d.meaning for d in document.examination.declarations}
    file = digest(str(source.path), document.header, str(sorted(imports.by_path.items())))
    for case in cases:
        target = case.target
        proofs = (source.text[site.start : site.end] for site in target.sites)
        errors = (error.message for error in target.errors)
        yield digest(file, meanings.get(target.id, ""), target.statement, *proofs, *errors), case
