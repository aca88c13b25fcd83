"""Keeps from `grind` the names that it refuses.

It fails outright on an `abbrev`, and on a theorem in which it finds no pattern. So Lean is asked
about each name, once, when the first recipe that gives it has its turn.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from agent.provers.interface import State
from agent.provers.lean.automation.recipe import given_to, listing, withheld_from
from agent.provers.lean.process.errors import Hung, Rejected
from agent.provers.lean.process.stepper import Move, Stepper
from agent.provers.methods import Candidate, Inquiry
from agent.provers.recipe import Recipe

_SECONDS = 2


@dataclass(frozen=True)
class GrindArguments:
    stepper: Stepper
    _asked: set[str] = field(default_factory=set)
    _refused: set[str] = field(default_factory=set)

    def without_refused(self, text: str) -> str:
        return withheld_from("grind", self._refused, text)

    async def accepted(self, text: str, state: State) -> str:
        await self._vet([text], state)
        return self.without_refused(text)

    def vetted(self, candidate: Candidate, state: State) -> Candidate:
        async def recipes() -> list[Recipe]:
            found = [*await candidate.recipes()]
            await self._vet((recipe.text for recipe in found), state)
            return found

        if isinstance(offer := candidate.offer, Inquiry):
            return replace(candidate, offer=replace(offer, recipes=recipes))
        is_new = self._new_in([offer.text])
        return replace(candidate, offer=Inquiry(recipes)) if is_new else candidate

    def _new_in(self, texts: Iterable[str]) -> list[str]:
        given = dict.fromkeys(name for text in texts for name in given_to("grind", text))
        return [name for name in given if name not in self._asked]

    async def _vet(self, texts: Iterable[str], state: State) -> None:
        if names := self._new_in(texts):
            await self._ask(state, names)
            self._asked.update(names)

    async def _ask(self, state: State, names: list[str]) -> None:
        with suppress(Hung):
            try:
                step = Move(f"have : True := by {listing('grind', names)}")
                await self.stepper.move(state, step, _SECONDS)
            except Rejected as error:
                if error.stopped:
                    return
                if half := len(names) // 2:
                    await self._ask(state, names[:half])
                    await self._ask(state, names[half:])
                else:
                    self._refused.update(names)
