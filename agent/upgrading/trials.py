"""Puts a back end's suggestions to the prover, and keeps those that stand.

One check of a file judges a change at each of its places, so the cost is that of the longest list
of alternatives, and not their sum.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.provers.upgrader import Basis, Change, Complaint, Suggestion, Upgrader, moved, overlap
from agent.source import Edit, Source
from agent.upgrading.revision import Revision, Span, compatible, edits_of

_MOST_ROUNDS = 40

Chosen = Sequence[tuple[Span, Change]]


@dataclass
class Trials:
    """For one file. `revision` and `complaints` belong together whenever it is stopped."""

    upgrader: Upgrader
    revision: Revision
    complaints: Sequence[Complaint]
    lessons: Counter[str]
    """How often each has worked in this project."""
    broken: dict[int, Complaint] = field(default_factory=dict)
    """An error of each place that has had one, by its line in the original: its proof's first."""
    rivals: dict[int, list[str]] = field(default_factory=dict)
    """By the same line: the evidence for each of several changes that would all do."""
    _tried: set[tuple[str, str, tuple[str, ...]]] = field(default_factory=set)

    async def make(self) -> None:
        """Statements and definitions come first, since one of them can break many proofs."""
        for _ in range(_MOST_ROUNDS):
            self.note_errors()
            offered = await self.upgrader.suggestions(self.revision.source, self.complaints)
            guesses = [s for s in offered if s.basis is not Basis.RECORD]
            if not (
                await self._adopt(self._on_record(offered))
                or await self._try([s for s in guesses if self._fails_outside_proof(s.place)])
                or await self._try([s for s in guesses if not self._fails_outside_proof(s.place)])
            ):
                break
        self.note_errors()

    def note_errors(self) -> None:
        for complaint in self.complaints:
            known = self.broken.get(line := self.line_of(complaint.place))
            if complaint.breaks and (not known or complaint.in_proof > known.in_proof):
                self.broken[line] = complaint

    def line_of(self, place: Span) -> int:
        return self.revision.original_line(place[0])

    def _fails_outside_proof(self, place: Span) -> bool:
        return any(not error.in_proof for error in _errors_at(place, self.complaints))

    def _on_record(self, offered: Sequence[Suggestion]) -> Chosen:
        chosen = [
            (suggestion.place, change)
            for suggestion in offered
            if suggestion.basis is Basis.RECORD
            for change in suggestion.changes[:1]
            if self._key(suggestion.place, change) not in self._tried
        ]
        return _compatible(chosen)

    def _key(self, place: Span, change: Change) -> tuple[str, str, tuple[str, ...]]:
        """It outlives changes at other places."""
        edits = tuple(f"{e.start - place[0]} {e.text}" for e in change.edits if e.start >= place[0])
        return self.revision.source.text[slice(*place)], change.evidence, edits

    def _untried(self, suggestion: Suggestion) -> list[Change]:
        return [c for c in suggestion.changes if self._key(suggestion.place, c) not in self._tried]

    async def _errors_with(self, chosen: Chosen) -> list[list[Complaint]]:
        """Those that count against each change, with all of them made."""
        edits = edits_of(change for _, change in chosen)
        places = [moved(place, edits) for place, _ in chosen]
        source = self.revision.source.patched(edits)
        said = await self.upgrader.complaints(source, places)
        return [
            [e for e in _errors_at(place, said) if self._counts(e, change, source, edits)]
            for place, (_, change) in zip(places, chosen, strict=True)
        ]

    def _counts(self, error: Complaint, change: Change, source: Source, edits: set[Edit]) -> bool:
        """`edits` have made `source`. A step may have several errors of one kind, as for two names
        that are gone, and a change that answers one is not blamed for the others."""
        if change.answers is None or error.place[1] > len(source.text):
            return True
        spans = [(change.answers, change.answers), *((e.start, e.end) for e in change.edits)]
        kinds = {c.cause.partition(" ")[0] for c in self.complaints if c.offset == change.answers}
        others = {
            (moved((old.offset, old.offset), edits)[1], old.cause)
            for old in self.complaints
            if old.cause.partition(" ")[0] in kinds
            if not any(start <= old.offset <= end for start, end in spans)
        }
        lines = ([*map(source.line_at, moved(span, edits))] for span in spans)
        is_near = any(first <= source.line_at(error.offset) <= last for first, last in lines)
        return is_near and (error.offset, error.cause) not in others

    async def _promising(self, suggestions: Sequence[Suggestion]) -> list[Suggestion]:
        """Less those whose changes do not even help all together."""
        doubtful = {
            suggestion.place: suggestion
            for suggestion in suggestions
            if suggestion.together and len(self._untried(suggestion)) > 1
            if not any(self.lessons[change.lesson] for change in suggestion.changes)
        }
        if chosen := _compatible([(p, s.together) for p, s in doubtful.items() if s.together]):
            for (place, _), errors in zip(chosen, await self._errors_with(chosen), strict=True):
                changes = doubtful[place].changes if errors else ()
                self._tried.update(self._key(place, change) for change in changes)
        return [suggestion for suggestion in suggestions if self._untried(suggestion)]

    async def _try(self, suggestions: Sequence[Suggestion]) -> bool:
        waiting: dict[Span, list[tuple[Basis, Change]]] = {}
        for suggestion in await self._promising(suggestions):
            fresh = ((suggestion.basis, change) for change in self._untried(suggestion))
            waiting.setdefault(suggestion.place, []).extend(fresh)
        working: dict[Span, list[Change]] = {}
        while any(waiting.values()):
            for queue in waiting.values():
                queue.sort(key=lambda entry: -self.lessons[entry[1].lesson])
            chosen = _compatible(
                [(place, queue[0][1]) for place, queue in waiting.items() if queue]
            )
            for (place, change), errors in zip(
                chosen, await self._errors_with(chosen), strict=True
            ):
                basis, _ = waiting[place].pop(0)
                if all(basis is Basis.ELIMINATION and error.in_proof for error in errors):
                    working.setdefault(place, []).append(change)
                    self.lessons[change.lesson] += bool(change.lesson)
                    rest = waiting[place] if basis is Basis.ELIMINATION else []
                    waiting[place] = [entry for entry in rest if entry[0] is basis]
                else:
                    self._tried.add(self._key(place, change))
        for place, changes in working.items():
            if len(changes) > 1:
                self.rivals[self.line_of(place)] = [change.evidence for change in changes]
                self._tried.update(self._key(place, change) for change in changes)
        return await self._adopt(_compatible([(p, c[0]) for p, c in working.items() if not c[1:]]))

    async def _adopt(self, chosen: Chosen) -> bool:
        """Gives whether any change was kept, or found to do harm.

        To mend a statement or a definition can bring errors elsewhere to light. No other change
        may break a place.
        """
        if not chosen:
            return False
        needed = [entry for entry in chosen if self._fails_outside_proof(entry[0])]
        keys = [self._key(*entry) for entry in chosen]
        revision = self.revision.with_changes([change for _, change in chosen])
        edits = edits_of(change for _, change in chosen)
        said = await self.upgrader.complaints(revision.source)
        before = [moved(c.place, edits) for c in self.complaints if c.breaks]
        new = [c for c in said if c.breaks and not any(overlap(c.place, old) for old in before)]
        if not new or len(needed) == len(chosen):
            self._tried.update(keys)
            self.revision, self.complaints = revision, said
            return True
        if needed:
            return await self._adopt(needed)
        harmful = [
            key
            for key, (place, _) in zip(keys, chosen, strict=True)
            if len(chosen) == 1 or _errors_at(moved(place, edits), new)
        ]
        self._tried.update(harmful)
        return bool(harmful) or await self._adopt(chosen[: len(chosen) // 2])


def _errors_at(place: Span, complaints: Sequence[Complaint]) -> list[Complaint]:
    return [c for c in complaints if c.breaks and overlap(c.place, place)]


def _compatible(chosen: Chosen) -> Chosen:
    kept = {id(change) for change in compatible(change for _, change in chosen)}
    return [entry for entry in chosen if id(entry[1]) in kept]
