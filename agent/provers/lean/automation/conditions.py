"""Closes one verification condition: what a turn of a loop, or an exit, has to show."""

import re
from collections.abc import Iterator, Sequence

from agent.provers.lean.automation.probe import Probe
from agent.provers.lean.automation.recipe import listing
from agent.provers.lean.automation.rules import WRITES, called_for
from agent.provers.lean.automation.situation import mentions, substituted
from agent.provers.lean.process.server.goals import PrintedGoal

_FEEDS_ITSELF = re.compile(r"∀ \((\w+) : \w+\),[^∀]*\[[^\[\]]* - \1\b")
"""Each instance of such a fact has a term for one more, and `grind` would drown in them."""


async def closed(
    probe: Probe, goal: PrintedGoal, definitions: Sequence[str], seconds: float
) -> str | None:
    """Tactics for the probe's first goal. Steps that change nothing are left out."""
    for steps in _attempts(goal, definitions):
        reached, taken = probe, list[str]()
        for step in steps:
            if after := await reached.after(step, seconds):
                reached, taken = after, [*taken, step]
            if reached.goals < probe.goals:
                return "\n".join(taken)
    return None


def _attempts(goal: PrintedGoal, definitions: Sequence[str]) -> Iterator[list[str]]:
    """`grind` is slow on `xs[i]!` after a write, and `simp` is blind to witnesses."""
    values = {x.name: f"({x.value})" for x in goal.bindings if x.value}
    target = substituted(substituted(goal.target, values), values)
    # A fact that is a definition by name is the program's precondition, which it takes as it is.
    named = [x for x in goal.bindings if "✝" not in x.name and x.type.split()[0] in definitions]
    facts = " ".join(f"{x.type} {x.value or ''}" for x in goal.bindings if x not in named)
    text = f"{facts} {target}"
    own = [d for d in definitions if mentions(text.replace(".", " "), d.rpartition(".")[2])]
    writes, is_mirrored = called_for(target, WRITES), _FEEDS_ITSELF.search(text)
    by_simp = [
        listing("simp_all" + " +zetaDelta" * bool(values), [*own, *writes]),
        f"grind{' -ring' * (not re.search(' [*^] ', text))} (genLocal := 2)",
    ]
    steps = [*_openings(target)]
    whole = ["List.take_of_length_le"] * (not steps and bool(re.search(r"\btake\b", facts)))
    by_grind = [*steps, listing("grind" + " (genLocal := 1)" * bool(is_mirrored), [*own, *whole])]
    yield from [by_simp, by_grind] if writes and not steps else [by_grind, by_simp]
    # `grind` cannot multiply out `i - 1`.
    for x in goal.bindings if re.search(r"- 1\) \*", text) else ():
        if re.fullmatch(r"1 ≤ \S+", x.type) and "✝" not in x.name:
            successor = f"obtain ⟨_, rfl⟩ := Nat.exists_eq_add_of_le' {x.name}"
            yield [successor, "simp only [Nat.add_sub_cancel] at *", "grind"]


def _openings(target: str) -> Iterator[str]:
    if re.search(r"\btake \(\S+ \+ 1\)", target):
        yield "rw [List.take_succ_eq_append_getElem (by grind)]"
    if re.search(r"\bextract 0 \(\S+ \+ 1\)", target):
        yield "rw [Array.extract_succ_right (by omega) (by grind)]"
    if target.startswith("∃") and re.search(r"\](?![!?])", target):
        # The witness has to be found among terms of the same form.
        rules = ["Array.getElem_toList"] * (".toList[" in target)
        yield listing("simp only", [*rules, "← getElem!_pos"])
