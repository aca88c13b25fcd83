"""The proofs above a hole. Their author mostly proves like lemmas alike, with the same lemmas."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import log

from agent.provers.lean.process.replies import Span
from agent.provers.lean.syntax.fence import Fence
from agent.provers.lean.syntax.indentation import clipped, overhang, shifted
from agent.provers.lean.syntax.lexer import PLAIN_NAME, masked, partners, tokenize
from agent.provers.lean.syntax.outliner import outline, proof_blocks
from agent.provers.text import line_before

_LOOKED_AT, _READ = 200, 12
_MOST_LINES = 6
_BY = re.compile(r"(?<=:=)\s*by\b|\bdecreasing_by\b")
_WORD = re.compile(r"[^\W\d_][^\W_]*[?!]?|[^\s\w(){}:,.]")
_CITATION = re.compile(rf"(← *)?(?<![\w.']){PLAIN_NAME}")
_UNFIT = re.compile(r"\b(?:sorry|admit|stop|(?:exact|apply|rw|simp|simp_all|grind|try)\?)|ſ")
"""A hole, a search, or a literal, which belongs to its own statement."""


@dataclass(frozen=True)
class Habits:
    """Each with a weight, which is 1 for a use in one proof of the very same statement."""

    line: int
    """That of the hole."""
    name: str
    """That of its theorem, which mostly shares words with those that the proof uses."""
    proofs: Mapping[str, float]
    steps: Mapping[str, float]
    cited: Mapping[tuple[str, bool], float]
    """By the last part of a name, and whether it was used from right to left."""

    def citing(self, name: str, *, backward: bool = False) -> float:
        return self.cited.get((name.rpartition(".")[2], backward), 0)


def habits_at(text: str, declarations: Sequence[Span], hole: int, fence: Fence) -> Habits:
    code = masked(text)
    start = max((start for start, _ in declarations if start <= hole), default=hole)
    above = sorted({span for span in declarations if span[1] <= start})[-_LOOKED_AT:]
    parts = [(s, found.start(), e) for s, e in above if (found := _BY.search(code, s, e))]
    likeness = _likeness(code[start:hole], [code[s:by] for s, by, _ in parts])
    proofs: dict[str, float] = defaultdict(float)
    steps: dict[str, float] = defaultdict(float)
    cited: dict[tuple[str, bool], float] = defaultdict(float)
    ranked = sorted(zip(likeness, parts, strict=True), reverse=True)
    for rank, (weight, (_, by, end)) in enumerate(ranked):
        for citation in citations(code[by:end]):
            cited[citation] += weight
        for proof in _blocks(code, by, end) if rank < _READ else ():
            if proof.count("\n") < _MOST_LINES and not (_UNFIT.search(proof) or fence(proof)):
                proofs[proof] += weight
            for step in dict.fromkeys(_steps(proof, fence)):
                steps[step] += weight
    named = re.search(rf"\b(?:theorem|lemma)\s+({PLAIN_NAME})", code[start:hole])
    return Habits(text.count("\n", 0, hole) + 1, named[1] if named else "", proofs, steps, cited)


def citations(proof: str) -> set[tuple[str, bool]]:
    def last_name(written: str) -> str:
        return re.sub(r"(?:\.(?:mpr?|symm))+$", "", written.lstrip("← ")).rpartition(".")[2]

    return {(last_name(found[0]), bool(found[1])) for found in _CITATION.finditer(proof)}


def _likeness(statement: str, others: Sequence[str]) -> list[float]:
    """By the words that they share, of which the rare ones count more, and by how near they are."""
    own, theirs = {*_WORD.findall(statement)}, [{*_WORD.findall(other)} for other in others]
    rarity = {
        word: log((len(theirs) + 2) / (1 + sum(word in words for words in theirs)))
        for word in own.union(*theirs)
    }

    def weight(words: set[str]) -> float:
        return sum(sorted(rarity[word] for word in words))

    return [
        (weight(own & words) / (weight(own | words) or 1)) ** 1.5 + 0.15 / (len(theirs) - place)
        for place, words in enumerate(theirs)
    ]


def _blocks(code: str, start: int, end: int) -> Iterator[str]:
    """Each stands alone, without comments."""
    line = start - len(line_before(code, start))
    for _, first, last in proof_blocks(code[line:end]):
        block = re.sub(r"\s*\n", "\n", code[line + first : line + last])
        block = shifted(block, -len(line_before(code, line + first)))
        if block:
            yield clipped(shifted(block, overhang(block)))


def _steps(proof: str, fence: Fence) -> Iterator[str]:
    """Those that hold no block, and the heads of inductions, cut at each `<;>`."""
    for step in outline(proof, fence).walk():
        head = " ".join(step.parts[0].split())
        if re.match(r"(?:fun_)?(?:induction|cases) ", head):
            head = head.partition(" with")[0]
        elif step.slots and not head.endswith("<;>"):
            continue
        tokens = tokenize(head)
        inside = {n for a, b in partners(tokens).items() for n in range(a, b)}
        cuts = [t.start for n, t in enumerate(tokens) if t.text == "<;>" and n not in inside]
        for start, end in zip([-3, *cuts], [*cuts, len(head)], strict=True):
            piece = head[start + 3 : end].strip()
            if piece and not (step.refused or _UNFIT.search(piece)):
                yield piece
