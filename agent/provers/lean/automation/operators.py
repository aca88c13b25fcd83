"""Proves a goal with no loop in it from the rules of the library's operators."""

import re
from collections.abc import Sequence

from agent.provers.lean.automation.facts import missing_facts
from agent.provers.lean.automation.loops.recursions import calls_in, has_loop
from agent.provers.lean.automation.recipe import after, citing, listing
from agent.provers.lean.automation.rules import (
    BY_INDEX,
    FOR_GRIND,
    FOR_OPERATORS,
    TO_COUNTS,
    called_for,
    constant_in,
    rules_for,
)
from agent.provers.lean.automation.situation import Situation, mentions
from agent.provers.recipe import Recipe

_UNCHECKED = "(try simp only [← getElem!_pos, exists_prop] at *)"
_SIMP_SECONDS = 3


async def simplified(goal: Situation, *, by_index: bool = False) -> list[Recipe]:
    """By the rules of its operators. Each branch of a `match` apart, since `simp` cannot see in."""
    rules = await rules_for(goal, FOR_OPERATORS, BY_INDEX if by_index else ())
    if calls_in(goal, goal.statement) or (has_loop(goal) and not rules):
        return []
    has_branches = re.search(r"\b(?:match|if) " if by_index else r"\bmatch ", goal.profile.target)
    if by_index and not (has_branches or await rules_for(goal, BY_INDEX)):
        return []
    opening, rules = [*goal.opening, ""], [*goal.definitions, *rules]
    for first in ["(repeat' split) <;> "] * bool(has_branches) + [""]:
        opening[-1] = first
        step = "\n".join(opening) + listing("simp_all?", rules)
        if probe := await goal.probe.after(step, _SIMP_SECONDS):
            break
    else:
        return []
    used = [r for r in rules if r[0] == "-" or mentions(" ".join(probe.notes), constant_in(r))]
    left = " ".join(" ".join(each.text.split()) for each in await probe.printed())
    if re.search(r"\b(?:foldl|forIn)\b", left):
        return []
    hints = called_for(left, FOR_GRIND)
    grind = "grind" + " (genLocal := 2)" * by_index

    def recipe(*between: str) -> Recipe:
        def write(kept: Sequence[str]) -> str:
            simp = listing("simp_all", [rule for rule in kept if rule in used])
            last = [listing(grind, [rule for rule in kept if rule in hints])] if left else []
            return "\n".join(opening) + " <;> ".join([simp, *between, *last])

        return Recipe(write, (*used, *hints))

    # A witness is found only among terms of the same form.
    is_mixed = "]!" in left and re.search(r"\w\](?![!?])", left)
    return [recipe(), *([recipe(_UNCHECKED)] if is_mixed else [])]


async def by_counts(goal: Situation) -> list[Recipe]:
    """With `count` for each filter or fold that counts, since `grind` knows much more of that."""
    rules, printed = await rules_for(goal, TO_COUNTS), await goal.probe.printed()
    if not rules or len(printed) != 1 or calls_in(goal, goal.statement):
        return []
    opening = [*missing_facts(printed[0]), *goal.opening]
    cases = "(repeat' split) <;> " * bool(re.search(r"\b(?:match|if) ", printed[0].target))
    return [after(opening, citing(f"simp_all […] <;> {cases}grind", rules))]
