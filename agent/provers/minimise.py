"""Shortens a recipe that has proved its goal, so that what is written has only what it needs."""

import time
from dataclasses import replace

from agent.provers.interface import Advanced, Session, State
from agent.provers.outline import Step
from agent.provers.recipe import Recipe

_SECONDS = 2
_SLACK_SECONDS = 0.15


async def minimise(
    session: Session, state: State, recipe: Recipe, proved: Advanced, took: float
) -> Advanced:
    """Drops halves of its parts, then quarters and so on. `found` has the shortest proof.

    That takes about as long as the recipe `took` at most, and rests on no other target.
    """
    if proved.found:
        return proved
    best = replace(proved, found=recipe.text)
    limit = min(recipe.limit, 1.5 * took + _SLACK_SECONDS)

    async def works(text: str) -> bool:
        nonlocal best
        if text == best.found:
            return True
        outcome = await session.step(state, Step((text,)), limit)
        if isinstance(outcome, Advanced) and outcome.state.done and outcome.uses <= proved.uses:
            best = replace(outcome, found=text)
        return best.found == text

    deadline = time.monotonic() + _SECONDS
    parts = list(recipe.parts)
    size = max(1, len(parts) // 2)
    while size and parts:
        for start in reversed(range(0, len(parts), size)):
            fewer = parts[:start] + parts[start + size :]
            if time.monotonic() < deadline and await works(recipe.write(fewer)):
                parts = fewer
        size = min(size // 2, max(1, len(parts) // 2))
    for trim in recipe.trims:
        await works(trim(best.found or recipe.text))
    return best
