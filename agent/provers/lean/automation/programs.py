"""Goals that say that a program meets its specification. Both have to be unfolded first."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.provers.lean.automation.loops.recursions import has_loop
from agent.provers.lean.automation.recipe import listing
from agent.provers.lean.automation.situation import Situation, mentions
from agent.provers.lean.process.stepper import BEFORE_EQUATION
from agent.provers.lean.syntax.lexer import masked

_MAX_DEPTH = 4


@dataclass(frozen=True)
class Unfolded:
    steps: tuple[str, ...]
    goal: Situation
    """What they leave."""


async def unfolded(goal: Situation) -> Unfolded | None:
    """With each of the user's functions unfolded that is not recursive, and those beneath them.

    That brings to light the loops and the library's functions that they call.
    """
    names: list[str] = []
    found = None
    for _ in range(_MAX_DEPTH):
        last = found.goal if found else goal
        calls = [c.function for c in last.profile.calls if not c.recursive]
        calls += await _wrappers(last)
        new = [f for f in dict.fromkeys(calls) if f in last.definitions and f not in names]
        if not new or not (deeper := await _unfolding(goal, [*names, *new])):
            break
        # One that is defined by cases may not unfold here.
        shown = " ".join([deeper.goal.profile.target, *(x.type for x in deeper.goal.facts)])
        stuck = {c.function for c in deeper.goal.profile.calls if c.text in shown}
        if stuck.issuperset(new):
            break
        names += [name for name in new if name not in stuck]
        found = await _unfolding(goal, names) or deeper
    return await _in_instances_too(goal, names, found) if found else None


async def _in_instances_too(goal: Situation, names: Sequence[str], found: Unfolded) -> Unfolded:
    """`simp` leaves the old names in the instance of an `if`, where they make `split` fail."""
    last, target = found.steps[-1], found.goal.profile.target
    if not re.search(r"\bdecide \(|^if ", target):
        return found
    facts = last.partition("] at ")[2].removesuffix(" ⊢").split()
    in_facts = [n for n in names if any(mentions(x.type, n) for x in goal.facts)]
    steps = [*goal.opening, f"unfold {' '.join(n for n in names if n not in in_facts)}"]
    steps += [f"{listing('simp only', in_facts)} at {' '.join(facts)}"] * bool(facts)
    for more in (["dsimp +instances only"], ["dsimp only"], []):
        if after := await goal.after("\n".join([*steps, *more])):
            return Unfolded((*steps, *more), after)
    return found


async def _wrappers(goal: Situation) -> list[str]:
    """Those that hide a loop, and that `calls` lacks: under a binder, or on no plain variable."""
    called = {call.function for call in goal.profile.calls}
    others = [d for d in goal.definitions if d not in called and mentions(goal.profile.target, d)]
    texts = await goal.probe.signatures(others) if others else {}
    bodies = {name: text.split(BEFORE_EQUATION)[1:] for name, text in texts.items()}
    return [
        name
        for name, equations in bodies.items()
        if len(equations) == 1 and (body := equations[0].partition(" =")[2])
        if not re.search(rf"{re.escape(name)}\s", body)
        if has_loop(goal, body) or mentions(body, *goal.definitions)
    ]


async def _unfolding(goal: Situation, names: Sequence[str]) -> Unfolded | None:
    """A fact is left alone if it says nothing, or if the program takes it as an argument."""

    def named_in(text: str) -> list[str]:
        return [n for n in names if mentions(text.replace(".", " "), n.rpartition(".")[2])]

    async def attempt(rules: Sequence[str], facts: Sequence[str]) -> Unfolded | None:
        steps = (*goal.opening, listing("simp only", rules) + at_facts(facts))
        after = await goal.after("\n".join(steps))
        return Unfolded(steps, after) if after else None

    facts = {x.name: named_in(x.type) for x in goal.facts if x.name and named_in(x.type)}
    if not (found := await attempt(names, [*facts])):
        return None
    left = [x.name for x in found.goal.facts if x.type != "True"]
    if idle := [f for f in facts if f not in left or f"{f}✝" in found.goal.profile.target]:
        spare = {name for fact in idle for name in facts[fact]} - {*named_in(goal.profile.target)}
        rules = [name for name in names if name not in spare]
        return await attempt(rules, [fact for fact in facts if fact not in idle]) or found
    return found


def at_facts(facts: Sequence[str]) -> str:
    return f" at {' '.join(facts)} ⊢" if facts else ""


def unfolds_forever(name: str, declaration: str) -> bool:
    """Whether a function calls itself under an `if` and under no pattern, so that `simp` loops."""
    head, *rest = re.split(r"\bif\b", masked(declaration), maxsplit=1)
    has_patterns = re.search(r"\bmatch\b|\|", head)
    return bool(rest) and not has_patterns and mentions(rest[0], name.rpartition(".")[2])
