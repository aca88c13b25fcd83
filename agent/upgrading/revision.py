"""A file on its way through an upgrade: its text, and the account of each change to it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import accumulate

from agent.provers.upgrader import Change
from agent.record.upgrade_result import EditResult
from agent.source import Edit, Source

Span = tuple[int, int]


@dataclass(frozen=True)
class Revision:
    original: Source
    source: Source
    edits: tuple[EditResult, ...] = ()
    history: tuple[Sequence[Edit], ...] = ()
    """Each round of edits that has led to `source`, those of proofs too."""

    @classmethod
    def of(cls, source: Source) -> "Revision":
        return cls(source, source)

    def with_changes(self, changes: Sequence[Change]) -> "Revision":
        """They have to be `compatible`."""
        evidence = {edit: change.evidence for change in changes for edit in change.edits}
        listed = (
            EditResult(
                line=self.original_line(edit.start),
                old=self.source.text[edit.start : edit.end],
                new=edit.text,
                evidence=evidence[edit],
            )
            for edit in sorted(evidence)
        )
        history = (*self.history, sorted(evidence))
        return Revision(
            self.original, self.source.patched(evidence), (*self.edits, *listed), history
        )

    def with_text(self, source: Source) -> "Revision":
        """For changes that need no evidence, such as new proofs."""
        old, new = (text.splitlines(keepends=True) for text in (self.source.text, source.text))
        starts = [0, *accumulate(map(len, old))]
        blocks = SequenceMatcher(None, old, new).get_opcodes() if old != new else ()
        edits = [
            Edit(starts[a], starts[b], "".join(new[c:d]))
            for tag, a, b, c, d in blocks
            if tag != "equal"
        ]
        return replace(self, source=source, history=(*self.history, edits))

    def original_line(self, offset: int) -> int:
        """New text counts as standing where the text starts that it has replaced."""
        for edits in reversed(self.history):
            shift = 0
            for edit in edits:
                if offset - shift < edit.start + len(edit.text):
                    offset = min(offset, edit.start + shift)
                    break
                shift += len(edit.text) - (edit.end - edit.start)
            offset -= shift
        return self.original.line_at(offset)


def edits_of(changes: Iterable[Change]) -> set[Edit]:
    return {edit for change in changes for edit in change.edits}


def compatible(changes: Iterable[Change]) -> list[Change]:
    """Less each that touches text which an earlier one changes otherwise."""
    taken: list[Change] = []
    made: set[Edit] = set()
    for change in changes:
        if not any(
            new.start < old.end and old.start < new.end
            for new in {*change.edits} - made
            for old in made
        ):
            taken.append(change)
            made.update(change.edits)
    return taken
