"""Turns what the scan found into targets, and writes proofs back at their sites."""

import re
from dataclasses import dataclass, replace

from agent.provers.comments import keeping_comments
from agent.provers.interface import Site, State, Target
from agent.provers.lean.checking.scan import Unproved
from agent.provers.lean.process.replies import Region
from agent.provers.lean.syntax.comments import enclosed
from agent.provers.lean.syntax.indentation import breaks_in_lists, clipped, overhang, shifted
from agent.provers.lean.syntax.lexer import masked, outer_words
from agent.provers.lean.syntax.outliner import HOLES, hole_style, outline
from agent.provers.lean.syntax.rendering import embed
from agent.provers.lean.syntax.script import EXACT, Style
from agent.provers.text import line_before
from agent.provers.wrapping import wrapped
from agent.source import Edit, Source

_COMMENT_LINES = re.compile(r"(?:^ *--.*\n)+ *\Z", re.MULTILINE)


@dataclass(frozen=True)
class Place:
    """One site, with the text around it."""

    text: str
    cut: Region
    style: Style
    margin: int | None = None
    """The indentation of the declaration, if this is all of its proof."""

    @property
    def _line(self) -> str:
        return line_before(self.text, self.cut.inner[0])

    @property
    def _relative(self) -> str:
        """What stands there, as tactics, relative to its first column."""
        written = self.text[slice(*self.cut.inner)]
        if self.cut.kind == "value":
            return EXACT + shifted(written, len(EXACT) - len(self._line))
        return shifted(written, -len(self._line))

    @property
    def _overhang(self) -> int:
        return overhang(self._relative) if self._line.strip() else 0

    @property
    def draft(self) -> str | None:
        if self.cut.kind == "whole" or self.text[slice(*self.cut.inner)] in ("", *HOLES):
            return None
        return clipped(shifted(self._relative, self._overhang))

    def edit(self, proof: str | None) -> Edit:
        """A hole is only ever checked, so it need not keep the comments of what it replaces."""
        edit = self._spelled(proof)
        if proof is None:
            return edit
        edit = wrapped(self.text, edit, enclosed, breaks_in_lists)
        return keeping_comments(self.text, edit, enclosed)

    def _spelled(self, proof: str | None) -> Edit:
        start, end = self.cut.inner
        written, line = self.text[start:end], self._line
        if proof is not None and proof == self.draft:
            return Edit(start, end, written)
        opening = " " * (start == end) + ":= " if self.cut.kind == "whole" else ""
        if proof is None:
            several = self.text.startswith("decreasing_by", self.cut.outer[0])
            hole = "all_goals sorry" if several else written if written in HOLES else "sorry"
            return Edit(start, end, (opening or " " * (start == end)) + hole)
        if self.cut.kind == "value" and proof.startswith(EXACT) and _is_one_step(proof):
            return Edit(start, end, clipped(shifted(proof[len(EXACT) :], 2 + _indent(line))))
        proof, kept_layout = self._as_it_was(proof)
        following = self.text[end : end + 200]
        spelled, strip = embed(
            proof, self.style, line + opening, following, may_break=not kept_layout
        )
        if spelled.startswith(("\n", "by\n")) and self.margin is not None:
            # Under a statement of several lines, a proof is indented from the first of them.
            spelled = shifted(spelled, self.margin - _indent(line))
        start -= len(line) - len(line.rstrip(" ")) if strip else 0
        return Edit(start, end, opening + clipped(spelled))

    def _as_it_was(self, proof: str) -> tuple[str, bool]:
        """Gives the draft's own lines their places back, where it has some left of its start."""
        draft = self.draft
        if self.style is not Style.BLOCK or draft is None or "\n" not in draft:
            return proof, False
        if self._overhang:
            same_start = proof.split()[:1] == draft.split()[:1]
            if not (same_start and _is_one_step(proof)):
                return proof, False
            return shifted(proof, -self._overhang), True
        was = dict(zip(draft.split("\n"), self._relative.split("\n"), strict=True))
        return "\n".join(was.get(line, line) for line in proof.split("\n")), True


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _is_one_step(proof: str) -> bool:
    return not re.search(r"\n[^\s|]", masked(proof)) and ";" not in outer_words(proof)


def target_of(source: Source, unproved: Unproved) -> tuple[Target, list[Place]]:
    text, entry, written = source.text, unproved.entry, unproved.written
    start = written.start if written else entry.span[0]
    value = written.value if written else None
    statement_end = value[0] if value else entry.span[1]
    places = [_place(text, cut, entry.span, statement_end) for cut, _ in unproved.cuts]
    sites: list[Site] = []
    for place, (cut, state) in zip(places, unproved.cuts, strict=True):
        is_body = value is not None and masked(text[value[0] : cut.outer[0]]).strip() == ":="
        is_body &= value is not None and not masked(text[cut.outer[1] : value[1]]).strip()
        whole = entry.is_proof and (is_body or cut.kind == "whole")
        if whole:
            statement_end = cut.outer[0]
            place = places[len(sites)] = replace(place, margin=_column(text, start))
        # The author's own text needs no fence: checking the file has run it already.
        draft = outline(place.draft, lambda _: None) if place.draft else None
        sites.append(Site(*cut.inner, State(state), draft, whole))
    doc = text[entry.span[0] : start]
    above = _COMMENT_LINES.search(text, max(0, start - 2000), start)
    comment = re.sub(r"^\s*/--|-/\s*\Z|^ *--", "", doc or (above[0] if above else ""), flags=re.M)
    target = Target(
        entry.declaration.id,
        entry.declaration.name,
        source.line_at(start),
        source.line_at(entry.span[1]),
        text[start:statement_end].rstrip(),
        tuple(sites),
        comment.strip(),
        unproved.error,
        unproved.unknown,
        unproved.doubtful,
        errors=unproved.errors,
        slow=unproved.slow,
    )
    return target, places


def _column(text: str, offset: int) -> int:
    return _indent(text[text.rfind("\n", 0, offset) + 1 : offset + 1])


def _place(text: str, cut: Region, span: tuple[int, int], statement_end: int) -> Place:
    if cut.kind == "term" and cut.inner[0] < statement_end:
        # A bare `:= by` would make of a default value a tactic that is run at each use.
        return Place(text, cut, Style.TERM)
    if cut.kind == "term":
        return Place(text, cut, hole_style(text[slice(*span)], cut.inner[0] - span[0]))
    before = text[max(0, cut.inner[0] - 200) : cut.inner[0]].rstrip()
    after = masked(text[cut.inner[1] : span[1]]).lstrip()
    styles = {
        "block": Style.BLOCK,
        "tactic": Style.ARGUMENT if before.endswith(("<;>", "|")) else Style.FOCUS,
        "value": Style.ITEM if after.startswith((",", "⟩", "}", ")")) else Style.VALUE,
        "whole": Style.VALUE,
    }
    return Place(text, cut, styles[cut.kind])
