"""A state on which automation tries tactics, to learn what to offer."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from agent.provers.interface import State
from agent.provers.lean.automation.grind import GrindArguments
from agent.provers.lean.automation.tactics import fitted
from agent.provers.lean.process.errors import Hung, Rejected
from agent.provers.lean.process.server.goals import PrintedGoal, goals_in
from agent.provers.lean.process.stepper import Move, Moved, Slot, Stepper
from agent.provers.lean.session import QUERY_SECONDS

SECONDS = 1
_FAILS_WITH_TYPES = (
    "set_option pp.funBinderTypes true in set_option pp.coercions.types true in done"
)


@dataclass(frozen=True)
class Probe:
    stepper: Stepper
    state: State
    goals: tuple[int, ...]
    tactics: Collection[str]
    for_grind: GrindArguments
    moves: dict[tuple[State, str, float], Moved | None] = field(default_factory=dict)
    """Shared, so that an inquiry that was interrupted, or is made in two rounds, pays once."""
    notes: tuple[str, ...] = ()
    """What the tactic that led here has said."""

    async def after(self, tactic: str, seconds: float = SECONDS) -> "Probe | None":
        """None if the tactic fails."""
        if not (text := fitted(tactic or "skip", self.tactics)):
            return None
        if (key := (self.state, text, seconds)) not in self.moves:
            moved = None
            with suppress(Rejected, Hung):
                step = Move(await self.for_grind.accepted(text, self.state))
                moved = await self.stepper.move(self.state, step, seconds)
            self.moves[key] = moved
        if moved := self.moves[key]:
            return replace(self, state=moved.state, goals=moved.goals, notes=moved.notes)
        return None

    async def case(self, place: int, names: Sequence[str]) -> "Probe | None":
        """One of its goals alone, with names for the last of its inaccessible variables."""
        text = f"rotate_left {place}\n{' '.join(['next', *names])} => sorry"
        with suppress(Rejected, Hung):
            move = Move(text, (Slot(text.rindex("sorry"), block=True, draft=None),))
            moved = await self.stepper.move(self.state, move, SECONDS)
            return replace(self, state=moved.slots[0], goals=(1,), notes=())
        return None

    async def holds(self, claim: str) -> bool:
        return await self.after(f"have : {claim} := by omega") is not None

    async def printed(self, *, typed: bool = False) -> list[PrintedGoal]:
        """Empty if Lean cannot print them in time. `typed` shows the type of each bound variable,
        so that the text means the same when Lean reads it again."""
        with suppress(Rejected, Hung):
            if typed:
                try:
                    await self.stepper.move(self.state, Move(_FAILS_WITH_TYPES), QUERY_SECONDS)
                except Rejected as error:
                    if goals := goals_in(str(error).partition("\n")[2]):
                        return goals
            described = await self.stepper.describe(self.state, QUERY_SECONDS)
            return [goal for each in described for goal in goals_in(each.text)]
        return []

    async def signatures(self, names: Collection[str]) -> dict[str, str]:
        """Of those of the names that stand for a constant here."""
        with suppress(Rejected, Hung):
            texts = await self.stepper.declarations(self.state, [*names], QUERY_SECONDS)
            return {name: text for name, text in zip(names, texts, strict=True) if text}
        return {}
