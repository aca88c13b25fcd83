"""Shortens a recipe that has proved its goal, so that what is written has only what it needs."""

import time
from dataclasses import dataclass, field, replace

from agent.provers.interface import Advanced, Session, State
from agent.provers.outline import Step
from agent.provers.recipe import Recipe

_SECONDS = 3, 15
_RUNS = 8
"""Dropping parts may take as long as so many runs of the recipe, within those bounds. The few
trims run in any case, since they spare the proof a linter's warning."""
_SLACK_SECONDS = 0.15


@dataclass
class Minimiser:
    """A shorter proof is about as fast as the recipe at least, and rests on no other target."""

    session: Session
    state: State
    recipe: Recipe
    best: Advanced
    """At first the recipe's own outcome. After a run, `found` has the shortest proof."""
    took: float
    _outcomes: dict[str, Advanced] = field(default_factory=dict)
    _refused: set[str] = field(default_factory=set)

    async def run(self) -> Advanced:
        """Drops halves of the parts, then quarters and so on.

        After it was cancelled, a second run goes on from where the first has stopped.
        """
        recipe, (least, most) = self.recipe, _SECONDS
        if self.best.found and not self._outcomes:
            return self.best
        self.best = self._outcomes.setdefault(recipe.text, replace(self.best, found=recipe.text))
        deadline = time.monotonic() + min(max(least, _RUNS * self.took), most)
        parts = list(recipe.parts)
        size = 1 if recipe.one_by_one else max(1, len(parts) // 2)
        while size and parts:
            for start in reversed(range(0, len(parts), size)):
                fewer = parts[:start] + parts[start + size :]
                if time.monotonic() < deadline and await self._takes(recipe.write(fewer)):
                    parts = fewer
            size = min(size // 2, max(1, len(parts) // 2))
        for trim in recipe.trims:
            await self._takes(trim(self.best.found or recipe.text))
        return self.best

    async def _takes(self, text: str) -> bool:
        """As the best proof, if it works."""
        if text not in self._outcomes and text not in self._refused:
            limit = min(self.recipe.limit, 1.5 * self.took + _SLACK_SECONDS)
            outcome = await self.session.step(self.state, Step((text,)), limit)
            if (
                isinstance(outcome, Advanced)
                and outcome.state.done
                and outcome.uses <= self._outcomes[self.recipe.text].uses
            ):
                self._outcomes[text] = replace(outcome, found=text)
            else:
                self._refused.add(text)
        self.best = self._outcomes.get(text, self.best)
        return text in self._outcomes
