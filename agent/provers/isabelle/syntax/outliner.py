"""Isar text as an outline, and back."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agent.provers.isabelle.syntax.commands import HOLES, SEARCHES, Command
from agent.provers.outline import MAX_NESTING, MAX_STEPS, Block, Rest, Step
from agent.provers.text import line_before

_CHAINS = frozenset({"then", "from", "with", "also", "moreover", "finally", "ultimately"})
_LONGEST_CHAIN = 8
_BACKWARD = frozenset({"using", "unfolding", "including", "subgoal", "proof", "oops"})

Fence = Callable[[Command], str | None]


def outline(text: str, commands: Sequence[Command], fence: Fence | None) -> Block:
    """Without a fence the text is the author's, and all between its steps is kept."""
    if len(commands) > MAX_STEPS:
        return Block((Step(("",), refused=f"it has more than {MAX_STEPS} commands"),))
    return _Reader(text, commands, fence).block(0)


@dataclass
class _Reader:
    text: str
    commands: Sequence[Command]
    fence: Fence | None
    index: int = 0
    position: int = 0

    def block(self, depth: int) -> Block:
        steps: list[Step] = []
        forward = False
        while True:
            mark = self.index, self.position
            lead = self._lead()
            if self.index == len(self.commands):
                break
            command = self.commands[self.index]
            backward = command.name in _BACKWARD or command.kind in (
                "prf_script",
                "qed",
                "qed_script",
            )
            if depth and not forward and not backward and command.is_proof_text:
                break  # This claim has no proof, and the command is its parent's.
            if not forward and (command.name in HOLES or command.name == "oops"):
                self._take(1)
                return Block(tuple(steps), Rest(lead))
            steps.append(self._step(lead, depth))
            if command.ends_goal and forward == (command.name == "qed"):
                return Block(tuple(steps))
            forward = forward or command.name == "proof"
        self.index, self.position = mark
        return Block(tuple(steps))

    def _step(self, lead: str, depth: int) -> Step:
        """A claim takes the words that chain facts into it along, so that they go together."""
        last, furthest = self.index, min(self.index + _LONGEST_CHAIN, len(self.commands) - 1)
        while self.commands[last].name in _CHAINS and last < furthest:
            last += 1
        claim = self.commands[last].states_claim
        taken = self._take(last - self.index + 1 if claim else 1)
        text = self.text[taken[0].start : taken[-1].end]
        refusals = [self.fence(command) for command in taken] if self.fence else []
        refused = next(filter(None, refusals), None)
        if taken[0].name in HOLES or taken[0].name == "oops":
            refused = f"`{taken[0].name}` stands where no goal is open"
        if not claim:
            return Step((text,), lead=lead, refused=refused)
        if depth >= MAX_NESTING:
            return Step((text,), lead=lead, refused=f"it is nested deeper than {MAX_NESTING}")
        return Step((text, ""), (self.block(depth + 1),), lead, refused)

    def _take(self, count: int) -> Sequence[Command]:
        taken = self.commands[self.index : self.index + count]
        self.index, self.position = self.index + count, taken[-1].end
        return taken

    def _lead(self) -> str:
        """The text up to the next step. A search is left out, and of a model's text each remark."""
        lead = ""
        while True:
            command = self.commands[self.index] if self.index < len(self.commands) else None
            gap = self.text[self.position : command.start if command else self.position]
            if self.fence and self._has_formal_comment(command):
                gap = gap[len(gap.rstrip()) :]
            if not command or not command.is_remark:
                return lead + gap
            if not self.fence and command.name not in SEARCHES:
                lead += gap + self.text[command.start : command.end]
            elif not self.fence:
                lead += gap.rstrip()
            self._take(1)

    def _has_formal_comment(self, command: Command | None) -> bool:
        adjacent = [
            *self.commands[max(0, self.index - 1) : self.index],
            *([command] if command else []),
        ]
        return not self.index or any(token.code == "f" for c in adjacent for token in c.tokens)


def render(block: Block) -> str:
    pieces: list[str] = []

    def write(lead: str, text: str) -> None:
        if pieces:
            pieces.append(lead or (" " if "\n" not in text else "\n" + indentation(pieces) + "  "))
        elif lead.strip():
            pieces.append(lead.lstrip())
        pieces.append(text)

    def visit(block: Block, margin: str) -> None:
        """`margin` is that of the claim that the block proves."""
        for step in block.steps:
            if not step.lead and pieces and step.parts[0].startswith("."):
                pieces.append(step.parts[0])
            else:
                write(step.lead, step.parts[0])
            for slot in step.slots:
                visit(slot, indentation(pieces))
        if block.rest:
            proof = block.rest.proof or "sorry"
            last = block.steps[-1].parts[0] if block.steps else ""
            if block.rest.lead in ("", " ") and last.startswith("using ") and "(*" not in last:
                # A fact that `using` brings in can be cited by its statement only after that.
                is_apart = re.search(r"(?:\\<close>|›)\[", proof)
                proof = proof if is_apart else proof.removeprefix("using ")
            is_structured = proof.startswith("proof") and not block.rest.lead.strip()
            write(f"\n{margin}" if is_structured else block.rest.lead, proof)
            pieces.append(indented(pieces.pop(), indentation(pieces)))

    visit(block, "")
    return "".join(pieces)


def indentation(pieces: Sequence[str]) -> str:
    """Of the last line of a text."""
    line = ""
    for piece in reversed(pieces):
        _, newline, tail = piece.rpartition("\n")
        line = tail + line
        if newline:
            break
    return line[: len(line) - len(line.lstrip(" \t"))]


def indented(proof: str, margin: str) -> str:
    first, *rest = proof.split("\n")
    return "\n".join([first, *(line and margin + line for line in rest)])


def margin_of(text: str, start: int, end: int) -> str:
    """The indentation that a stretch can lose from each line, and get back unchanged."""
    first = indentation([line_before(text, start)])
    later = [
        line if line.strip() else line[:-1] for line in text[start:end].split("\n")[1:] if line
    ]
    return os.path.commonprefix([first, *later])


def dedented(text: str, margin: str) -> str:
    return text.replace("\n" + margin, "\n")
