"""Drafts that make one induction or case split, best first."""

import re
from collections.abc import Iterator
from itertools import combinations, islice

from agent.provers.lean.automation.situation import Situation, mentions
from agent.provers.lean.automation.tactics import fitted
from agent.provers.lean.process.replies import Local

_MAX_SPLITS = 6
_MAX_CASES = 24
_NOT_WORTH_CASES = {"Eq", "HEq", "Int", "Nat.le", "LE.le", "LT.lt", "String", "Char", "Real", "Rat"}


async def splits(goal: Situation) -> list[str]:
    """Each case has its own bullet, so that each is hammered with its own names and facts."""
    if len(set(goal.profile.goals)) > 1:
        return []
    if (goals := goal.profile.goals[0]) > 1:
        return ["\n".join(["· sorry"] * goals)]
    drafts = []
    for tactic in dict.fromkeys(openings(goal)):
        split = "\n".join([*goal.opening, tactic])
        after = await goal.probe.after(split)
        if after and len(set(after.goals)) == 1 and (cases := after.goals[0]) <= _MAX_CASES:
            drafts.append("\n".join([split, *(["sorry"] if cases == 1 else ["· sorry"] * cases)]))
        if len(drafts) == _MAX_SPLITS:
            break
    return drafts


def openings(goal: Situation) -> Iterator[str]:
    return filter(None, (fitted(opening, goal.tactics) for opening in _openings(goal)))


def _openings(goal: Situation) -> Iterator[str]:
    profile = goal.profile
    calls = [call for call in profile.calls if "✝" not in call.text]
    arguments = " ".join(call.text for call in calls if call.recursive)
    predicates = [x for x in goal.facts if x.name and has_cases(x)]
    inductive = _inductive(goal)
    for fact in predicates:
        if fact.recursive and not fact.fixed_indices:
            yield f"induction {fact.name}{generalizing(goal, fact, spare=fact.type, widely=True)}"
    for call in [call for call in calls if call.recursive][:1]:
        yield f"fun_induction {call.text}"
    for fact in goal.facts:
        # From a base case other than 0, which is what Mathlib's `Nat.le_induction` is for.
        if fact.name and (
            bound := re.fullmatch(r"([1-9]\d*) ≤ (\w+)|(\w+) ≥ ([1-9]\d*)", fact.type)
        ):
            name, base = bound[2] or bound[3], bound[1] or bound[4]
            if mentions(arguments, name) or any(mentions(e, name) for _, e in profile.powers):
                yield (
                    f"obtain ⟨k, rfl⟩ : ∃ k, {name} = k + {base} := ⟨{name} - {base}, by omega⟩\n"
                    f"clear {fact.name}\ninduction k"
                )
    for x in inductive[:2]:
        yield f"induction {x.name}{generalizing(goal, x)}"
    for call in [call for call in calls if call.recursive][1:3]:
        yield f"fun_induction {call.text}"
    for fact in predicates:
        if fact.recursive and len(fact.fixed_indices) == 1:
            yield (
                f"generalize index_eq : {fact.fixed_indices[0]} = index at {fact.name}\n"
                f"induction {fact.name}"
            )
    if profile.head in ("And", "Iff"):
        yield "constructor"
    if " if " in f" {profile.target}" or "match " in profile.target:
        yield "split"
    for x in goal.variables:
        if has_cases(x) and not x.recursive and x.in_target:
            yield f"cases {x.name}"
    for fact in predicates:
        if fact.head not in ("And", "Iff", "Exists"):
            yield f"cases {fact.name}"
    for call in [call for call in calls if not call.recursive][:2]:
        yield f"fun_cases {call.text}"
    for x in inductive[:2]:
        yield f"cases {x.name}"
        yield f"induction {x.name}"


def has_cases(x: Local) -> bool:
    return bool(x.constructors) and x.head not in _NOT_WORTH_CASES


def _inductive(goal: Situation) -> list[Local]:
    """The variables that an induction can be on, the likeliest first."""
    arguments = " ".join(call.text for call in goal.profile.calls if call.recursive)
    return sorted(
        (x for x in goal.variables if x.recursive),
        key=lambda x: (not mentions(arguments, str(x.name)), not x.in_target, x.head == "Nat"),
    )


def in_step(goal: Situation) -> Iterator[str]:
    """On two variables at once, where a recursive function takes both."""
    calls = [call.text.split() for call in goal.profile.calls if call.recursive]
    for x, y in islice(combinations(_inductive(goal), 2), 3):
        if any(x.name in words and y.name in words for words in calls):
            yield f"induction {x.name}{generalizing(goal, x)} <;> cases {y.name}"


def nested(goal: Situation) -> Iterator[str]:
    for x, y in islice(combinations(_inductive(goal), 2), 1):
        yield f"induction {x.name} <;> induction {y.name}"


def by_rule_generalizing(goal: Situation) -> Iterator[str]:
    """A function's own rule, for all values of the variables that are not its arguments."""
    calls = [call for call in goal.profile.calls if call.recursive and "✝" not in call.text]
    for call in calls[:2]:
        others = [x for x in goal.variables if x.in_target and x.constructors]
        if names := [str(x.name) for x in others if not mentions(call.text, str(x.name))]:
            yield f"fun_induction {call.text} generalizing {' '.join(names)}"


def mutual(goal: Situation) -> Iterator[str]:
    """For a conjunction with a statement about each of some mutually recursive functions.

    The first of them names their rule. For any other function the tactic fails at once.
    """
    if goal.profile.head == "And" and goal.profile.target.startswith("(∀"):
        yield from (f"apply {name}.mutual_induct <;> intros" for name in goal.definitions[:4])


def generalizing(goal: Situation, subject: Local, spare: str = "", *, widely: bool = False) -> str:
    """The other variables that vary in the goal. An induction hypothesis is stronger with them.

    `widely` also takes those whose type is a variable or a definition, such as a fold's start.
    """
    others = [
        str(x.name)
        for x in goal.variables
        if x.name != subject.name
        and x.in_target
        and x.head != "∀"
        and not x.type.startswith(("Type", "Sort"))
        and not mentions(f"{subject.type} {spare}", str(x.name))
        and not mentions(x.type, str(subject.name))
        and (widely or x.constructors or x.head in ("Array", "String"))
    ]
    return f" generalizing {' '.join(others)}" if others else ""
