"""Finds the stretches of one command that holes must replace for it to check.

Each guess is put to Lean. An outermost `by` comes first, since its text is then a draft. Where
Lean says that it stands for data, the search moves inward; where errors remain, outward.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agent.provers.lean.checking.rewriting import Rewritten
from agent.provers.lean.process.replies import Region, Report, Span, Written
from agent.provers.lean.syntax.lexer import masked, partners, tokenize
from agent.provers.lean.syntax.outliner import proof_blocks
from agent.provers.text import column
from agent.source import Edit

TIMED_OUT = "it does not check within --check-timeout"
_MAX_ROUNDS = 60


def hole_at(cut: Region, hole: str) -> Edit:
    opening = " " * (cut.inner[0] == cut.inner[1]) + ":= " * (cut.kind == "whole")
    return Edit(*cut.inner, opening + hole)


class Patch(Rewritten):
    """A command with holes, alone and at its column."""

    def __init__(self, text: str, span: Span, cuts: Sequence[Region]) -> None:
        self.cuts = tuple(cuts)
        edits = [hole_at(cut, "sorry") for cut in cuts]
        super().__init__(text, [Edit(span[0], span[0], " " * column(text, span[0])), *edits], span)
        self.holes: list[dict[str, object]] = [
            {"offset": self.placed[edit][1] - len("sorry"), "block": cut.kind != "tactic"}
            for cut, edit in zip(cuts, edits, strict=True)
        ]

    def restored(self, report: Report) -> Report:
        """With the file's offsets."""

        def span(old: Span) -> Span:
            return self.origin(old[0]), self.origin(old[1])

        def written(old: Written) -> Written:
            value = old.value and span(old.value)
            moved = {"span": span(old.span), "start": self.origin(old.start), "value": value}
            return old.model_copy(update=moved)

        ours = {hole["offset"] for hole in self.holes}
        moved = {
            "problems": tuple(
                p.model_copy(update={"offset": self.origin(p.offset)}) for p in report.problems
            ),
            "regions": tuple(
                Region(kind=r.kind, outer=span(r.outer), inner=span(r.inner))
                for r in report.regions
                if r.inner[0] not in ours or r.inner[1] - r.inner[0] > len("sorry")
            ),
            "written": tuple(map(written, report.written)),
            "constants": tuple(
                c.model_copy(update={"span": c.span and span(c.span)}) for c in report.constants
            ),
        }
        return report.model_copy(update=moved)


@dataclass(frozen=True)
class Located:
    patch: Patch
    report: Report


@dataclass(frozen=True)
class Unlocated:
    message: str
    offset: int
    data: bool
    """Nothing is wrong but a `sorry` that stands for data."""


def locate(
    text: str, span: Span, first: Report, attempt: Callable[[Patch], Report]
) -> Located | Unlocated:
    search = _Search(text, span)
    search.learn(first)
    tried: set[tuple[Region, ...]] = {()}
    problems = first.problems
    for _ in range(_MAX_ROUNDS):
        while (cuts := search.cuts()) in tried:
            if not search.widen():
                break
        if cuts in tried:
            break
        tried.add(cuts)
        patch = Patch(text, span, cuts)
        report = attempt(patch)
        data = {cut for cut, hole in zip(cuts, report.holes, strict=False) if hole.data}
        search.data |= data
        problems = report.problems or (problems if data else ())
        search.learn(report)
        clean = not (data or report.problems or report.timed_out)
        if clean and search.cuts() == cuts and search.settled():
            return Located(patch, report)
    if problems:
        # What is wrong with the statement is what remains once the proof is gone.
        earliest = min(problems, key=lambda problem: problem.offset)
        return Unlocated(earliest.message, min(earliest.offset, span[1]), data=False)
    if first.timed_out:
        return Unlocated(TIMED_OUT, span[0], data=False)
    return Unlocated("its `sorry` stands for data, not for a proof", span[0], data=True)


class _Search:
    def __init__(self, text: str, span: Span) -> None:
        self.data: set[Region] = set()
        self._text = text
        self._span = span
        self._regions: set[Region] = set()
        self._sorries: set[int] = set()
        self._errors: set[int] = set()
        self._suspects: set[int] = set()
        """Blocks that may be at fault, where Lean gives no position."""
        self._current: list[int] = []
        self._written: tuple[Written, ...] = ()
        self._wider: set[Region] = set()
        self._first = True

    def learn(self, report: Report) -> None:
        first, self._first = self._first, False
        self._written = report.written or self._written
        syntactic = [min(p.offset, self._span[1]) for p in report.problems if p.syntactic]
        if syntactic:
            self._current = [min(syntactic)]
            self._learn_by_layout(min(syntactic))
            return
        self._regions |= set(report.regions)
        self._sorries |= {r.outer[0] for r in report.regions if r.kind in ("term", "tactic")}
        self._current = [problem.offset for problem in report.problems]
        self._errors |= set(self._current)
        if report.timed_out or (first and not self._errors and not self._sorries):
            self._current = [w.span[0] for w in self._written]
            self._suspects |= {r.outer[0] for r in report.regions if r.kind == "block"}

    def _learn_by_layout(self, error: int) -> None:
        """The parser's regions end at the error, so the block around it is found by layout."""
        start, end = self._span
        margin = start - column(self._text, start)
        command = " " * (start - margin) + self._text[start:end]
        blocks = [
            Region(kind="block", outer=(margin + by, margin + b), inner=(margin + a, margin + b))
            for by, a, b in proof_blocks(command)
        ]
        self._regions |= set(blocks)
        before = [block for block in blocks if block.outer[0] <= error]
        if before and not masked(self._text[before[-1].outer[1] : error]).strip():
            error = before[-1].outer[0]
        self._errors.add(error)

    def _region_for(self, offset: int) -> Region | None:
        around = sorted(
            (r for r in self._regions - self.data if r.outer[0] <= offset < r.outer[1]),
            key=lambda region: (region.outer[0], -region.outer[1]),
        )
        kinds: tuple[str, ...] = ("term", "tactic") if offset in self._sorries else ("value",)
        kinds = () if offset in self._suspects else kinds
        blocks = (region for region in around if region.kind == "block")
        return next(blocks, None) or next((r for r in around if r.kind in kinds), None)

    def cuts(self) -> tuple[Region, ...]:
        marks = self._sorries | self._errors | self._suspects
        chosen = {self._region_for(mark) for mark in marks} | (self._wider - self.data)
        ordered = sorted(filter(None, chosen), key=lambda r: (r.outer[0], -r.outer[1], r.kind))
        cuts: list[Region] = []
        for region in ordered:
            if not cuts or region.outer[0] >= cuts[-1].outer[1]:
                cuts.append(region)
        return tuple(cuts)

    def _uncovered_sorries(self) -> list[int]:
        cuts = self.cuts()
        return [s for s in self._sorries if not any(c.outer[0] <= s < c.outer[1] for c in cuts)]

    def settled(self) -> bool:
        return not self._uncovered_sorries()

    def widen(self) -> bool:
        """Gives up the body of a declaration that still fails, then all after its statement."""
        widened = False
        for offset in [*self._current, *self._uncovered_sorries()]:
            holders = [w for w in self._written if w.span[0] <= offset] or self._written[:1]
            for written in holders[-1:]:
                fresh = [r for r in self._bodies(written) if r not in self._wider]
                if fresh:
                    self._wider.add(fresh[0])
                    widened = True
            if widened:
                break
        return widened

    def _bodies(self, written: Written) -> list[Region]:
        end = self._span[1] if len(self._written) == 1 else written.span[1]
        tokens = tokenize(self._text[written.start : end])
        opening = written.value[0] if written.value else _first_assignment(self._text, written, end)
        if opening is None:
            return [Region(kind="whole", outer=(end, end), inner=(end, end))]
        whole = Region(kind="whole", outer=(opening, end), inner=(opening, end))
        after = [written.start + t.start for t in tokens if written.start + t.start > opening]
        if not self._text.startswith(":=", opening) or not after:
            return [whole]
        parsed = [r for r in self._regions if r.outer[0] == after[0] and r.kind != "tactic"]
        rest = Region(kind="value", outer=(after[0], end), inner=(after[0], end))
        if len(after) > 1 and re.match(r"by\s", self._text[after[0] : after[0] + 3]):
            rest = Region(kind="block", outer=(after[0], end), inner=(after[1], end))
        return [*sorted(parsed, key=lambda r: -r.outer[1])[:1], rest, whole]


def _first_assignment(text: str, written: Written, end: int) -> int | None:
    tokens = tokenize(text[written.start : end])
    closers = partners(tokens)
    index = 0
    while index < len(tokens) and tokens[index].text != ":=":
        index = closers.get(index, index) + 1
    return written.start + tokens[index].start if index < len(tokens) else None
