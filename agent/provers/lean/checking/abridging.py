"""A quick stand-in for a long file: only what some holes may need, with the lemmas assumed.

It is read from the text alone, and is a guess. A proof that is found there counts only once the
final check has passed it in the real file.
"""

import re
from collections.abc import Collection, Iterator, Sequence

from agent.provers.extent import Asked
from agent.provers.lean.checking.causes import last_names
from agent.provers.lean.checking.extent import commands_of, places
from agent.provers.lean.checking.layout import Command
from agent.provers.lean.syntax.keywords import THEOREMS
from agent.provers.lean.syntax.outliner import HOLES
from agent.source import Edit, Source

LEAST_SAVED = 300
"""To check fewer lines twice costs less than to start the process that reads a compiled file."""
_ASSUMPTION = "axiom _root_.ℨ {p : Prop} : p "
_ASSUMED = ":= ℨ"
_BY_DEFINITION = re.compile(r":=\s*(?:by\s+)?(?:Iff\.)?rfl")
"""`dsimp` reads off its proof that it may use such a lemma."""
_REGISTERS = re.compile(r"@\[(?!(?:simp|inline|grind|reducible)\])")
"""An attribute, such as `instance`, by which a definition may be used without its name."""


def abridged(source: Source, asked: Asked) -> Source | None:
    """Each theorem asked for stands at the same offset and line. None if little is saved."""
    text, commands = source.text, commands_of(source.text)
    chosen = asked.theorems_among(source, places(commands))
    wanted = [commands[number] for number in chosen]
    if not chosen or not all(c.written[0].name and _has_hole(text, c) for c in wanted):
        return None
    above = commands[: max(chosen) + 1]
    edits = [*_edits(text, above, _needed(text, above, chosen), chosen)]
    if sum(text.count("\n", edit.start, edit.end) for edit in edits) < LEAST_SAVED:
        return None
    short = _in_place(text[: above[-1].span[1]], edits)
    is_aligned = all(short[slice(*c.span)] == text[slice(*c.span)] for c in wanted)
    return Source(source.path, short + "\n") if is_aligned else None


def _needed(text: str, commands: Sequence[Command], chosen: Collection[int]) -> set[int]:
    """What the chosen ones name, at any remove, and the lemmas that speak of nothing else."""
    spare: dict[str, list[int]] = {}
    for number, command in enumerate(commands):
        if number not in chosen and _can_go(text, command):
            spare.setdefault(_own_name(command), []).append(number)
    needed = {*range(len(commands))}.difference(*spare.values())

    def names(number: int) -> set[str]:
        command = commands[number]
        proof = None if number in chosen else _assumable(text, command)
        found = last_names(text[command.span[0] : proof or command.span[1]])
        return (spare.keys() & found) - {""}

    def reach(waiting: list[int]) -> None:
        while waiting:
            needed.add(number := waiting.pop())
            waiting += {n for name in names(number) for n in spare[name]} - needed

    reach([*needed])
    left = [(n, commands[n]) for n in range(len(commands)) if n not in needed]
    gone = {_own_name(command) for _, command in left if command.keyword not in THEOREMS}
    lemmas = (n for n, command in left if command.keyword in THEOREMS and _own_name(command))
    reach([number for number in lemmas if gone.isdisjoint(names(number))])
    return needed


def _edits(
    text: str, commands: Sequence[Command], needed: Collection[int], chosen: Collection[int]
) -> Iterator[Edit]:
    is_declared = False
    for number, command in enumerate(commands):
        start, end = command.span
        if number not in needed:
            yield Edit(start, end, "")
        elif number not in chosen and (proof := _assumable(text, command)):
            if not is_declared:
                yield Edit(start, start, _ASSUMPTION)
                is_declared = True
            yield Edit(proof, end, _ASSUMED)


def _in_place(text: str, edits: Sequence[Edit]) -> str:
    """Each edit is padded, so that no line moves, and no offset where there is room."""
    pieces, position, length = [], 0, 0
    for edit in edits:
        new = text[position : edit.start] + edit.text
        lines = "\n" * text.count("\n", edit.start, edit.end)
        pieces.append(new.ljust(edit.end - length - len(lines)) + lines)
        position, length = edit.end, length + len(pieces[-1])
    return "".join([*pieces, text[position:]])


def _own_name(command: Command) -> str:
    return (command.written[0].name or "").rpartition(".")[2] if command.written else ""


def _can_go(text: str, command: Command) -> bool:
    """Whether only its name could show that it is missing."""
    if command.keyword not in THEOREMS | {"def", "abbrev"} or len(command.written) != 1:
        return False
    return command.keyword in THEOREMS or not _REGISTERS.search(text, *command.span)


def _assumable(text: str, command: Command) -> int | None:
    """Where the proof of a lemma starts, unless a search has to know what that is."""
    value = command.written[0].value if command.keyword in THEOREMS and command.written else None
    if not value or _has_hole(text, command) or _BY_DEFINITION.fullmatch(text, *value):
        return None
    return value[0]


def _has_hole(text: str, command: Command) -> bool:
    return not last_names(text[slice(*command.span)]).isdisjoint(HOLES)
