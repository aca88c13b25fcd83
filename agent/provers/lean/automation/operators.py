"""Proves a goal with no loop in it from the rules of the library's operators."""

import re
from collections.abc import Sequence

from agent.provers.lean.automation.facts import missing_facts
from agent.provers.lean.automation.loops.loop import operand
from agent.provers.lean.automation.loops.recursions import calls_in, has_loop
from agent.provers.lean.automation.names import Names
from agent.provers.lean.automation.programs import Unfolded
from agent.provers.lean.automation.recipe import after, citing, listing
from agent.provers.lean.automation.rules import (
    BY_ELEMENTS,
    BY_INDEX,
    FOR_GRIND,
    FOR_OPERATORS,
    TO_COUNTS,
    called_for,
    constant_in,
    rules_for,
)
from agent.provers.lean.automation.situation import Situation, mentions
from agent.provers.lean.process.server.terms import chunks, parse
from agent.provers.lean.session import suggested
from agent.provers.recipe import Recipe, plain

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
    if calls_in(goal, goal.statement) or not (rules := await rules_for(goal, TO_COUNTS)):
        return []
    if len(printed := await goal.probe.printed()) != 1:
        return []
    opening = [*missing_facts(printed[0]), *goal.opening]
    cases = "(repeat' split) <;> " * bool(re.search(r"\b(?:match|if) ", printed[0].target))
    return [after(opening, citing(f"simp_all […] <;> {cases}grind", rules))]


async def by_elements(goal: Situation) -> list[Recipe]:
    """By induction on a list that only the library's functions go through."""
    lists = [x.name for x in goal.variables if x.head == "List" and x.in_target]
    if len(lists) != 1 or calls_in(goal, goal.statement) or "forIn" in goal.statement:
        return []
    rules = await rules_for(goal, BY_ELEMENTS)
    simp = listing("simp? only", rules)
    probe = await goal.probe.after("\n".join([*goal.opening, simp]))
    opening = [*goal.opening, *filter(None, [suggested(probe.notes if probe else ())])]
    left = " ".join(x.target for x in await (probe or goal.probe).printed())
    return [after(opening, plain(f"induction {lists[0]} <;> grind"))] * ("foldl" not in left)


async def with_a_sorted_list(goal: Situation) -> Unfolded | None:
    """With a name for what the library's sort returns, and with what is known of that."""
    terms = parse(" ".join(goal.profile.target.split())).walk()
    for function, *rest in filter(None, (chunks(term.text) for term in terms)):
        if not function.endswith(".mergeSort") or not rest:
            continue
        xs, order = function.removesuffix(".mergeSort"), operand(" ".join(rest))
        name = Names(goal.profile.target).new("sorted")
        steps = (
            *goal.opening,
            f"have ordered := List.pairwise_mergeSort (le := {order})",
            f"  (by grind) (by grind) {xs}",
            f"have same := {xs}.mergeSort_perm {order}",
            f"generalize {xs}.mergeSort _ = {name} at *",
            *["have := same.length_eq"] * ("length" in goal.profile.target),
            *["have := same.count_eq"] * bool(re.search("count|Perm", goal.profile.target)),
            "have := fun x => same.mem_iff (a := x)",
        )
        found = await goal.after("\n".join(steps))
        return Unfolded(steps, found) if found else None
    return None
