"""The text that Lean checks for a request: the file down to a site, and the steps from there.

Holes are closed by axioms of our own, one for each declaration. So a `sorry` is always a step's
doing, and `#print axioms` says whose holes a proof rests on. No such text is ever saved.
"""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from agent.provers.interface import State
from agent.provers.lean.process.replies import Span
from agent.provers.lean.process.server.holed import Hole, HoledFile
from agent.provers.lean.process.stepper import Move
from agent.provers.lean.syntax.containment import uncommented
from agent.provers.lean.syntax.lexer import masked
from agent.provers.text import blanked, column

OURS = "_proofAgent"
"""Library search passes over a name that starts so."""
DENIAL = f"{OURS}.denial"
"""Turns a goal into its negation."""
_EXAMPLE = f"{OURS}_example"
_SKIP_KERNEL = "debug.skipKernelTC"
_SKIPPING = re.compile(r"(?<=skipKernelTC)(»?\s+)true\b")
"""What the kernel has not seen would show in no list of axioms, and could refute a theorem."""
_OPTIONS = {
    "warningAsError": "false",
    "warn.sorry": "true",
    "maxErrors": "0",
    "linter.all": "false",
    "linter.unusedVariables": "false",
    "linter.unusedSimpArgs": "false",
    "linter.mathlibStandardSet": "false",
    "pp.mvars": "true",
    "pp.showLetValues": "true",
}
"""Each is a command of its own, so that one which a release lacks fails alone."""
_GUARD = re.compile(r"(?:ſ+\s*)?#guard_msgs\s*(?:\([^)]*\)\s*)?in\b")
_EXAMPLE_WORD = re.compile(r"(?:noncomputable\s+)?(?<![\w.'])example(?![\w.'])")


class Writer:
    """Appends tactics, each on its own line, and remembers where the marked ones stand."""

    def __init__(self, axiom: str) -> None:
        self.text = ""
        self.marks: dict[Hashable, Span] = {}
        self.axiom = axiom
        self._margin = 0

    @property
    def column(self) -> int:
        return len(self.text) - self.text.rfind("\n") - 1

    def line(self, tactic: str, mark: Hashable = None) -> None:
        self.text += "\n" + " " * self._margin
        with self.marked(mark):
            self._lines(tactic)

    @contextmanager
    def marked(self, mark: Hashable) -> Iterator[None]:
        start = len(self.text)
        yield
        self.marks[mark] = start, len(self.text)

    @contextmanager
    def group(self, opening: str = "(") -> Iterator[None]:
        outer, self._margin = self._margin, self.column + 2
        self.text += opening
        yield
        self.line(")")
        self._margin = outer

    @contextmanager
    def hole(self, *, term: bool, block: bool) -> Iterator[None]:
        """The tactics in place of a `sorry`. The goals that they leave are closed."""
        with self.group("(by" if term else "(" if block else "(focus"):
            yield
            self.line(f"all_goals exact {self.axiom}")

    def step(self, move: Move, fill: Callable[[int], None]) -> None:
        """`fill(number)` writes the tactics of a slot."""
        text, position = uncommented(move.text), 0
        self.line("")
        with self.group():
            self.line("")
            for number, slot in enumerate(move.slots):
                self._lines(text[position : slot.offset])
                position, column = slot.offset + len("sorry"), self.column + len("sorry")
                with self.hole(term=slot.term, block=slot.block):
                    fill(number)
                self.text += _back_to(column, text, position)
            self._lines(text[position:])

    def draft(self, tactics: str) -> None:
        self.step(Move(tactics), lambda _: None)
        self.line("done")

    def path(self, states: Sequence[State], ending: Callable[[], None]) -> None:
        """The steps that lead to the last of the states, and there the ending."""
        for index, state in enumerate(states):
            move = Move.decoded(state.text)

            def fill(number: int, index: int = index, move: Move = move) -> None:
                if number == states[index].slot:
                    self.path(states[index + 1 :], ending)
                elif draft := move.slots[number].draft:
                    self.draft(draft)

            self.step(move, fill)
            if state.slot is not None:
                return
        ending()

    def _lines(self, text: str) -> None:
        self.text += text.replace("\n", "\n" + " " * self._margin)


def _back_to(column: int, text: str, position: int) -> str:
    """What follows a hole on its line keeps its column, with which later lines may be aligned."""
    rest = text[position : position + 1000].partition("\n")[0]
    return "\n" + " " * column if rest.strip() else ""


class Frame:
    """The file around one site, cut off after its command."""

    def __init__(self, file: HoledFile, hole: Hole) -> None:
        self.hole = hole
        self.name = hole.name or _EXAMPLE
        self._file = file
        owners = dict.fromkeys((h.command, h.constant) for h in file.holes.values())
        self._axioms = {owner: f"{OURS}.hole{number}" for number, owner in enumerate(owners)}
        self.axiom = self._axioms[hole.command, hole.constant]

    @property
    def print_axioms(self) -> str:
        return f"set_option pp.fullNames true in #print axioms {self.name}"

    @cached_property
    def holed_above(self) -> dict[str, str]:
        """The other declarations with a site that this one could use, by their axioms."""
        return {
            axiom: constant
            for (command, constant), axiom in self._axioms.items()
            if constant and command <= self.hole.command and axiom != self.axiom
        }

    @cached_property
    def above(self) -> str:
        """All before the command."""
        text, header = self._file.text, self._file.context.header
        header_end = masked(text).find(masked(header)) + len(header) if header else 0
        public = "public " if re.match(r"module\b", header) else ""
        axioms = [f"{name}.{{u}} {{α : Sort u}} : α" for name in self._axioms.values()]
        axioms.append(f"{DENIAL} {{p : Prop}} : ¬p → p")
        return "\n".join(
            [
                text[:header_end],
                *(f"{public}axiom {axiom}" for axiom in axioms),
                f"set_option {_SKIP_KERNEL} false",
                self._closed(header_end, max(header_end, self.hole.command[0])),
                *(f"set_option {name} {value}" for name, value in _OPTIONS.items()),
                "",
            ]
        )

    @cached_property
    def _opening(self) -> str:
        start = self.hole.command[0]
        text = " " * column(self._file.text, start) + self._closed(start, self.hole.start)
        if guard := _GUARD.search(masked(text)):
            text = text[: guard.start()] + blanked(guard[0]) + text[guard.end() :]
        if not self.hole.name and (word := _EXAMPLE_WORD.search(masked(text))):
            # What follows keeps its column.
            named = f"noncomputable def {_EXAMPLE}\n" + " " * (word.end() - self._line(text, word))
            text = text[: word.start()] + named + text[word.end() :]
        return text

    @cached_property
    def _closing(self) -> str:
        end = self.hole.end
        rest = self._closed(end, self.hole.command[1])
        return _back_to(column(self._file.text, end), self._file.text, end) + rest + "\n"

    def written(self, state: State, ending: Callable[[Writer], None]) -> Writer:
        """The command. Its marks count from its own start."""
        writer = Writer(self.axiom)
        writer.text = self._opening
        with writer.hole(term=self.hole.term, block=self.hole.block):
            writer.path(state.path()[1:], lambda: ending(writer))
        writer.text += self._closing
        return writer

    def _closed(self, start: int, end: int) -> str:
        text, pieces = self._file.text, []
        for hole in sorted(self._file.holes.values(), key=lambda hole: hole.start):
            if start <= hole.start and hole.end <= end:
                how = "by " if hole.term else "all_goals " if hole.block else ""
                closer = f"({how}exact {self._axioms[hole.command, hole.constant]})"
                pieces += [text[start : hole.start], closer]
                pieces.append(_back_to(column(self._file.text, hole.end), text, hole.end))
                start = hole.end
        return _SKIPPING.sub(r"\1false", "".join([*pieces, text[start:end]]))

    @staticmethod
    def _line(text: str, word: re.Match[str]) -> int:
        return text.rfind("\n", 0, word.end()) + 1
