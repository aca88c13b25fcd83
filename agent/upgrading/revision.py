"""A file on its way through an upgrade: its text, and the account of each change to it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property

from agent.provers.upgrader import Change
from agent.record.upgrade_result import EditResult
from agent.source import Edit, Source

Span = tuple[int, int]


@dataclass(frozen=True)
class Revision:
    original: Source
    source: Source
    edits: tuple[EditResult, ...] = ()

    @classmethod
    def of(cls, source: Source) -> "Revision":
        return cls(source, source)

    def with_changes(self, changes: Sequence[Change]) -> "Revision":
        """They have to be `compatible`."""
        evidence = {edit: change.evidence for change in changes for edit in change.edits}
        listed = (
            EditResult(
                line=self.original_line(self.source.line_at(edit.start)),
                old=self.source.text[edit.start : edit.end],
                new=edit.text,
                evidence=evidence[edit],
            )
            for edit in sorted(evidence)
        )
        return replace(self, source=self.source.patched(evidence), edits=(*self.edits, *listed))

    def original_line(self, line: int) -> int:
        """A line that is new counts as the one before which it was put."""
        for start, end, old_start, old_end in self._blocks:
            if start < line <= end:
                return old_start + max(1, min(line - start, old_end - old_start))
        return line

    @cached_property
    def _blocks(self) -> list[tuple[int, int, int, int]]:
        new, old = self.source.text.split("\n"), self.original.text.split("\n")
        return [opcode[1:] for opcode in SequenceMatcher(None, new, old).get_opcodes()]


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


def overlap(one: Span, other: Span) -> bool:
    return one == other or (one[0] < other[1] and other[0] < one[1])
