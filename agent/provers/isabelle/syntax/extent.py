"""Where a theory can end, if only some of its theorems are of interest."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from agent.provers.extent import Asked, Place
from agent.provers.isabelle.syntax.commands import Command, end_of_proof, theorem_name
from agent.source import Source

_THEOREMS = frozenset({"lemma", "theorem", "corollary", "proposition"})
_UNENDING = frozenset({"instantiation", "overloading"})
"""Blocks that cannot end before all that they promise is there."""


def shortened(source: Source, commands: Sequence[Command], asked: Asked) -> Source:
    found = [*_places(commands)]
    last = asked.last_among(source, [place for place, _ in found])
    if last is None or _UNENDING & {*(blocks := found[last][1])}:
        return source
    return _ended(source, found[last][0], blocks)


def above(source: Source, commands: Sequence[Command], line: int) -> Source:
    """What ends before this line, as a theory."""
    offset, start = source.offset_at(line, 0), None
    for place, blocks in takewhile(lambda found: found[0].end <= offset, _places(commands)):
        if blocks and not _UNENDING & {*blocks}:
            start = place, blocks
    return _ended(source, *start) if start else source


def theorems(source: Source, commands: Sequence[Command], asked: Asked) -> list[tuple[Place, int]]:
    """Those asked for, each with the number of `end`s that it needs. Empty if a theory cannot end
    before one of them."""
    found = [*_places(commands)]
    chosen = [found[n] for n in sorted(asked.theorems_among(source, [p for p, _ in found]))]
    if any(_UNENDING & {*blocks} for _, blocks in chosen):
        return []
    return [(place, len(blocks)) for place, blocks in chosen]


def _ended(source: Source, last: Place, blocks: Sequence[str]) -> Source:
    return source.cut(last.end, "\nend" * len(blocks) + "\n")


def _places(commands: Sequence[Command]) -> Iterator[tuple[Place, tuple[str, ...]]]:
    """Each with the blocks that are open after it, the theory first."""
    index, blocks = 0, list[str]()
    while index < len(commands):
        head = commands[index]
        after = end_of_proof(commands, index) if head.states_theorem else index + 1
        last = commands[after - 1]
        if head.name == "end":
            del blocks[-1:]
        elif head.name == "theory" or (
            head.kind == "thy_decl_block" and head.words[-1:] == ["begin"]
        ):
            blocks.append(head.name)
        # To prove what its author has abandoned adds a fact.
        is_theorem = head.name in _THEOREMS and last.name != "oops"
        names = (theorem_name(head),) if head.states_theorem else ()
        yield Place(head.start, last.end, names, is_theorem), (*blocks,)
        index = after
