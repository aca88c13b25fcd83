"""Runs steps in an open theory, and gives their outcomes as the search's values."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

from agent.provers.interface import Advanced, Failed, Goal, Outcome, State
from agent.provers.isabelle.process.stepper import HOLE_ORACLE, UNSOUND_ORACLE, Oracle, Ran, Stepper
from agent.provers.isabelle.syntax.proofs import Spell
from agent.provers.outline import Step

_CLOSES = re.compile(r"(?:^|\s)(?:by\b|qed\b|done\b|\.\.?$)")
HoleOf = Callable[[Oracle], str | None]
"""The declaration that a hole stands in. None for one in the proof at hand."""


class IsabelleSession:
    def __init__(
        self, stepper: Stepper, hole_of: HoleOf, sites: Collection[State], spell: Spell
    ) -> None:
        self._stepper, self._hole_of, self._sites, self._spell = stepper, hole_of, sites, spell

    async def step(self, state: State, step: Step, limit: float) -> Outcome:
        text = step.parts[0]
        if step.refused:
            return Failed(step.refused)
        if not step.slots:
            return await self._run(state, text, limit)
        slot = state.after(text, slot=0)
        stated = await self._stepper.run(slot, limit)
        if not isinstance(stated, Ran):
            return stated
        holed = await self._stepper.run(state.after(f"{text} sorry"), limit)
        if not isinstance(holed, Ran):
            return holed
        return Advanced(state.after(f"{text} sorry", takes_hole=holed.backward), (slot,))

    async def _run(self, state: State, text: str, limit: float) -> Outcome:
        after = state.after(text)
        ran = await self._stepper.run(after, limit)
        if not isinstance(ran, Ran):
            return ran
        holes = [oracle for oracle in ran.oracles or () if oracle.name == HOLE_ORACLE]
        if any(hole.tag == after.id for hole in holes):
            return Failed("this skips the proof")
        if any((o.name, o.tag) == (UNSOUND_ORACLE, after.id) for o in ran.oracles or ()):
            return Failed(f"this rests on {UNSOUND_ORACLE}")
        done = ran.oracles is not None and bool(_CLOSES.search(re.sub(r'"[^"]*"', '""', text)))
        uses = frozenset(filter(None, map(self._hole_of, holes)))
        return Advanced(replace(after, done=done, takes_hole=ran.backward), uses=uses)

    async def describe(self, state: State) -> Goal:
        goal = await self._stepper.describe(state)
        definitions = tuple(map(self._spell, goal.definitions))
        return replace(goal, text=self._spell(goal.text), definitions=definitions)

    async def refute(self, state: State, limit: float) -> str | None:
        values = await self._stepper.refute(state, limit)
        return values and self._spell(values)

    def proof_so_far(self, state: State) -> str:
        path = state.path()
        first = max(index for index, step in enumerate(path) if step in self._sites)
        lines, depth = [], 0
        for step in path[first + 1 :]:
            depth -= step.text.startswith(("qed", "next"))
            lines.append("  " * depth + step.text)
            depth += step.text.startswith(("proof", "next"))
        return "\n".join(lines)
