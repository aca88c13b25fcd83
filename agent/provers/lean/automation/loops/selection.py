"""Finds, among guesses that hold at the start, some that the turns keep and that give the claim.

All are assumed, and one that a turn does not keep is dropped (Flanagan and Leino's Houdini). Lean
says which guesses each proof has used, so only those that the claim needs have to be shown.
"""

from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from agent.provers.lean.automation.loops.conditions import Shown
from agent.provers.lean.automation.loops.reading import tag_of
from agent.provers.lean.automation.probe import Probe
from agent.provers.lean.process.server.goals import PrintedGoal

Key = tuple[str | None, int]
"""A guess's label, or None for the claim, and the number of a turn or an exit."""
Split = Callable[[Sequence[str]], Awaitable[Probe | None]]
"""With these labels assumed, a state whose goals but the last are all that has to be shown."""
Show = Callable[[Probe, PrintedGoal, str | None], Awaitable[Shown | None]]


@dataclass(frozen=True)
class Selection:
    labels: list[str]
    tactics: list[str]
    """For each goal that the induction leaves with these guesses, in order."""


async def selected(
    labels: Sequence[str], always: Collection[str], split: Split, show: Show, *, sift: bool
) -> list[Selection]:
    """With `sift`, each guess is tried before the claim is: false ones can slow `grind` down.

    A second selection then has all that hold, since `grind` may need one just for its terms.
    """
    assumed, shown = [*labels], dict[Key, Shown]()
    while state := await split(assumed):
        goals = dict(_keyed((await state.printed())[:-1], assumed))
        shown = {key: x for key, x in shown.items() if x.uses <= {*assumed}}
        failed = set[str | None]()
        while not failed or sift:
            needed = _needed(shown, always)
            left = [key for key in goals if key not in shown and key[0] not in failed]
            wanted = [key for key in left if key[0] in needed]
            if not (wanted := [key for key in left if sift and key[0]] or wanted * (not failed)):
                break
            at, goal = goals[key := wanted[0]]
            first = await state.after(f"rotate_left {at}")
            if first and (proof := await show(first, goal, key[0])):
                shown[key] = proof
            elif key[0] is None:
                return []
            else:
                failed.add(key[0])
        if not failed:
            choices = [[label for label in assumed if label in needed], *[assumed] * sift]
            return [_selection(kept, [*goals], shown) for kept in choices]
        assumed = [label for label in assumed if label not in failed]
    return []


def _selection(kept: list[str], goals: Sequence[Key], shown: dict[Key, Shown]) -> Selection:
    return Selection(kept, [shown[key].among(kept) for key in goals if key[0] in (None, *kept)])


def _keyed(
    goals: Sequence[PrintedGoal], labels: Collection[str]
) -> Iterator[tuple[Key, tuple[int, PrintedGoal]]]:
    counts = Counter[str | None]()
    for at, goal in enumerate(goals):
        label = tag if (tag := tag_of(goal)) in labels else None
        yield (label, counts[label]), (at, goal)
        counts[label] += 1


def _needed(shown: dict[Key, Shown], always: Collection[str]) -> set[str | None]:
    needed: set[str | None] = {None, *always}
    while (
        more := {x for key, proof in shown.items() if key[0] in needed for x in proof.uses} - needed
    ):
        needed |= more
    return needed
