"""Goals that say that a program meets its specification. Both have to be unfolded first."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent.provers.lean.automation.situation import Situation, mentions
from agent.provers.lean.syntax.lexer import masked

_MAX_DEPTH = 4
_RULES = (
    (r"\bisPerm\b", "List.isPerm_iff"),
    (r"\bString\b", "← String.length_toList"),
    *((rf"\bUInt{bits}\b", f"← UInt{bits}.toBitVec_inj") for bits in (8, 16, 32, 64)),
)


@dataclass(frozen=True)
class Unfolded:
    opening: str
    goal: Situation
    """What the opening leaves."""


async def unfolded(goal: Situation) -> Unfolded | None:
    """With each of the user's functions unfolded that is not recursive, and those beneath them.

    That brings to light the loops and the library's functions that they call.
    """
    names: list[str] = []
    found, last = None, goal
    for _ in range(_MAX_DEPTH):
        calls = (c.function for c in last.profile.calls if not c.recursive)
        new = [f for f in dict.fromkeys(calls) if f in last.definitions and f not in names]
        opening = "\n".join([*goal.opening, _unfolding(goal, [*names, *new])])
        if not new or not (after := await goal.after(opening)):
            break
        # One that is defined by cases may not unfold here.
        stuck = {call.function for call in after.profile.calls}
        if stuck.issuperset(new):
            break
        names += [name for name in new if name not in stuck]
        opening = "\n".join([*goal.opening, _unfolding(goal, names)])
        found, last = Unfolded(opening, after), after
    return found


def _unfolding(goal: Situation, names: Sequence[str]) -> str:
    """`at *` would skip a fact that the program takes as an argument."""
    endings = [name.rpartition(".")[2] for name in names]
    facts = [
        x.name
        for x in goal.facts
        if x.name and any(mentions(x.type.replace(".", " "), name) for name in endings)
    ]
    return f"simp only [{', '.join(names)}]" + (f" at {' '.join(facts)} ⊢" if facts else "")


def unfolds_forever(name: str, declaration: str) -> bool:
    """Whether a function calls itself under an `if` and under no pattern, so that `simp` loops."""
    head, *rest = re.split(r"\bif\b", masked(declaration), maxsplit=1)
    has_patterns = re.search(r"\bmatch\b|\|", head)
    return bool(rest) and not has_patterns and mentions(rest[0], name.rpartition(".")[2])


def rules_for(goal: Situation) -> Iterator[str]:
    """Rewrite rules that are no default, and that go with a function or a type in the goal."""
    text = " ".join([goal.profile.target, *(x.type for x in goal.profile.locals)])
    return (rule for pattern, rule in _RULES if re.search(pattern, text))
