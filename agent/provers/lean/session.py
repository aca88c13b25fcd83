"""Runs steps and questions in an open Lean file, and gives their outcomes."""

import re
import textwrap
from collections.abc import Sequence
from contextlib import suppress

from agent.provers.interface import Advanced, Failed, Goal, Outcome, State, TimedOut, digest
from agent.provers.lean.checking.ledger import Ledger
from agent.provers.lean.process.errors import Hung, Rejected
from agent.provers.lean.process.stepper import Move, Moved, Slot, Stepper
from agent.provers.lean.syntax import rendering
from agent.provers.lean.syntax.fence import Fence
from agent.provers.lean.syntax.script import Style
from agent.provers.outline import Block, Step
from agent.source import Source

QUERY_SECONDS = 20
_MAX_GOAL_TEXT = 4000
_SEARCH = re.compile(r"(?:exact|apply|rw|simp|simp_all|grind|aesop|try)\?(?!\S)[^\n;]*")
_SUGGESTION = re.compile(
    r"Try (?:this|these):\s*?\n?( *)(?:\[apply\] |• )?(.*?)(?:\n *(?:\[apply\]|•).*)?\Z", re.S
)


class LeanSession:
    def __init__(
        self,
        stepper: Stepper,
        ledger: Ledger,
        source: Source,
        header: str,
        fence: Fence,
    ) -> None:
        self._stepper, self._ledger, self._fence = stepper, ledger, fence
        self._source, self._header = source, header

    async def step(self, state: State, step: Step, limit: float) -> Outcome:
        if step.refused:
            return Failed(step.refused)
        holed = rendering.with_holes(step)
        move = Move(holed.text, tuple(map(_slot, holed.offsets, step.slots)))
        moved, found = await self._move(state, move, limit), None
        if isinstance(moved, Moved) and _SEARCH.fullmatch(move.text):
            found = suggested(moved.notes)
            # A step can print whatever it likes, also what looks like a suggestion.
            if found and (reason := self._fence(found)):
                return Failed(reason)
            moved = await self._move(state, Move(found), limit) if found else moved
        if not isinstance(moved, Moved):
            return moved
        uses = self._ledger.holes_used(moved.uses)
        return Advanced(moved.state, moved.slots, found, uses)

    async def _move(self, state: State, move: Move, limit: float) -> Moved | Failed | TimedOut:
        try:
            return await self._stepper.move(state, move, limit)
        except Hung:
            return TimedOut(limit)
        except Rejected as error:
            return TimedOut(limit) if error.stopped else Failed(str(error))

    async def describe(self, state: State) -> Goal:
        if state.done:
            return Goal("no goals")
        try:
            goals = await self._stepper.describe(state, QUERY_SECONDS)
        except (Rejected, Hung) as error:
            return Goal(f"(Lean cannot print the goal: {error})")
        shapes = [goal.shape for goal in goals if goal.shape]
        reached = self._ledger.reached(name for shape in shapes for name in shape.refers)
        return Goal(
            "\n\n".join(_shortened(goal.text) for goal in goals),
            digest(*self._header.split(), *map(self._ledger.meaning_of, shapes))
            if len(shapes) == len(goals)
            else None,
            tuple(name for goal in goals for name in goal.names),
            tuple(self._source.text[slice(*e.span)] for e in reached if not e.is_proof),
        )

    async def refute(self, state: State, limit: float) -> str | None:
        with suppress(Rejected, Hung):
            return await self._stepper.refute(state, limit)
        return None

    def proof_so_far(self, state: State) -> str:
        lines, indent = [], ""
        for reached in state.path()[1:]:
            move = Move.decoded(reached.text)
            text = move.text
            if reached.slot is not None:
                text = text[: move.slots[reached.slot].offset].rstrip()
                text += " by" if text.endswith(":=") else ""
            lines.append(textwrap.indent(text, indent))
            if reached.slot is not None:
                last = text.rpartition("\n")[2]
                indent += " " * (len(last) - len(last.lstrip()) + 2)
        return "\n".join(lines)


def _slot(offset: int, block: Block) -> Slot:
    refused = any(step.refused for step in block.walk())
    draft = None if refused else rendering.stand_alone(block)
    style = Style(block.style or Style.BLOCK)
    return Slot(offset, style is not Style.FOCUS, draft, style.is_term)


def suggested(notes: Sequence[str]) -> str | None:
    """What a search says to write in its place. It may say another thing for each goal."""
    matches = filter(None, map(_SUGGESTION.match, notes))
    found = list(dict.fromkeys(re.sub(r"\n *--.*", "", match[2]).strip() for match in matches))
    found = [re.sub(r"\s*\n\s*", " ", text) for text in found]
    return "first | " + " | ".join(found) if len(found) > 1 else next(iter(found), None)


def _shortened(goal: str) -> str:
    half = _MAX_GOAL_TEXT // 2
    return goal if len(goal) <= _MAX_GOAL_TEXT else f"{goal[:half]}\n⋯\n{goal[-half:]}"
