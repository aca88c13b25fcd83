"""Puts the last steps of a proof into the one tactic that a person would write."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice

from agent.provers.lean.automation.probe import Probe
from agent.provers.lean.automation.recipe import SIMP
from agent.provers.lean.automation.stepwise.moves import ANY_FINISHER, FINISHERS
from agent.provers.lean.automation.stepwise.writing import Proof
from agent.provers.lean.session import suggested

_MOST_FACTS = 6
_MOST_TRIES = 48
_MOST_RULES = 8
_RIGID = r"(?:rw|rwa|apply|exact|refine|unfold|induction|fun_induction)\b"


async def plainest(probe: Probe, proof: Proof) -> Proof:
    """A proof of the same goal."""
    for other in await _plainer(probe, proof):
        text = "\n".join([other.tactic, *(case.proof.tactic for case in other.cases)])
        if (after := await probe.after(text)) and not any(after.goals):
            return other
    tactic = probe.for_grind.without_refused(proof.tactic.removesuffix("\ndone"))
    return Proof(await _squeezed(probe, proof) or tactic, proof.cases)


async def _plainer(probe: Probe, proof: Proof) -> Iterable[Proof]:
    first, combinator, _ = proof.tactic.partition(" <;> ")
    is_last = not any(case.proof.cases for case in proof.cases)
    if proof.tactic == ANY_FINISHER:
        return map(Proof, FINISHERS)
    if is_last and re.fullmatch(r"apply \S+", first):
        counts = (1, 2, 3) if combinator else (len(proof.cases),)
        terms = _applications(first.removeprefix("apply "), await _facts(probe), counts)
        verb, left = ("apply", proof.cases) if combinator and proof.cases else ("exact", ())
        return (Proof(f"{verb} {term}", left) for term in islice(terms, _MOST_TRIES))
    if {case.proof for case in proof.cases} == {Proof("assumption")}:
        return map(Proof, _by_assumption(proof.tactic, await _facts(probe)))
    return [Proof(first)] if combinator and not proof.cases and "\n" not in first else []


async def _squeezed(probe: Probe, proof: Proof) -> str | None:
    """What `simp` leaves changes with the library, which would break a step that reads it."""
    simp = re.fullmatch(rf"({SIMP})( \[.*\])?", proof.tactic)
    if not simp or not any(re.match(_RIGID, case.proof.tactic) for case in proof.cases):
        return None
    after = await probe.after(f"{simp[1]}?{simp[2] or ''}")
    only = suggested(after.notes) if after else None
    is_plain = only and only.count(",") < _MOST_RULES and not re.search(r"✝|\._|\.eq_\d", only)
    return only if only and is_plain and await probe.after(only) else None


async def _facts(probe: Probe) -> list[str]:
    """The last names of the context, where its facts mostly stand."""
    printed = await probe.printed()
    return [b.name for goal in printed for b in goal.bindings if "✝" not in b.name][-_MOST_FACTS:]


def _applications(lemma: str, facts: Sequence[str], counts: Sequence[int]) -> Iterator[str]:
    for blanks in range(3):
        for count in counts:
            for chosen in combinations(facts, count):
                yield " ".join([lemma, *["_"] * blanks, *chosen])


def _by_assumption(tactic: str, facts: Sequence[str]) -> list[str]:
    if simp := re.fullmatch(rf"{SIMP}( \[.*\])?", tactic):
        return [f"simpa{simp[1] or ''} using {fact}" for fact in facts]
    return [tactic.replace("rw", "rwa", 1)] if tactic.startswith("rw [") else []
