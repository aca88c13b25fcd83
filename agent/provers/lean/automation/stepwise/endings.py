"""Puts the last steps of a proof into the one tactic that a person would write."""

import re
from collections.abc import Iterator
from itertools import permutations

from agent.provers.lean.automation.probe import Probe
from agent.provers.lean.automation.recipe import SIMP
from agent.provers.lean.automation.stepwise.moves import FINISHERS
from agent.provers.lean.automation.stepwise.writing import Proof
from agent.provers.lean.session import suggested

_MOST_FACTS = 5
_MOST_TRIES = 24
_MOST_RULES = 8
_RIGID = r"(?:rw|rwa|apply|exact|refine|unfold|induction|fun_induction)\b"


async def plainest(probe: Probe, proof: Proof) -> Proof:
    """A proof of the same goal."""
    if proof.tactic.startswith(f"first | {FINISHERS[0]} | "):
        texts = [*FINISHERS]
    elif proof.tactic.endswith(" <;> try assumption") or _ends_by_assumption(proof):
        printed = await probe.printed()
        facts = [b.name for goal in printed for b in goal.bindings if "✝" not in b.name]
        texts = [*_with_facts(proof, facts[::-1][:_MOST_FACTS])][:_MOST_TRIES]
    elif proof.tactic.startswith("apply ") and not proof.cases:
        lemma = proof.tactic.removeprefix("apply ")
        texts = [f"exact {lemma}", f"exact {lemma} _", f"exact {lemma} .."]
    else:
        texts = []
    for text in texts:
        if (after := await probe.after(text)) and not any(after.goals):
            return Proof(text)
    tactic = probe.for_grind.without_refused(proof.tactic.removesuffix("\ndone"))
    return Proof(await _squeezed(probe, proof) or tactic, proof.cases)


async def _squeezed(probe: Probe, proof: Proof) -> str | None:
    """What `simp` leaves changes with the library, which would break a step that reads it."""
    simp = re.fullmatch(rf"({SIMP})( \[.*\])?", proof.tactic)
    if not simp or not any(re.match(_RIGID, case.proof.tactic) for case in proof.cases):
        return None
    after = await probe.after(f"{simp[1]}?{simp[2] or ''}")
    only = suggested(after.notes) if after else None
    is_plain = only and only.count(",") < _MOST_RULES and not re.search(r"✝|\._|\.eq_\d", only)
    return only if only and is_plain and await probe.after(only) else None


def _ends_by_assumption(proof: Proof) -> bool:
    return {case.proof for case in proof.cases} == {Proof("assumption")}


def _with_facts(proof: Proof, facts: list[str]) -> Iterator[str]:
    if simp := re.fullmatch(r"simp(?:_all)?( \[.*\])?", proof.tactic):
        yield from (f"simpa{simp[1] or ''} using {fact}" for fact in facts)
    elif proof.tactic.startswith("rw ["):
        yield proof.tactic.replace("rw", "rwa", 1)
    elif applied := re.fullmatch(r"apply (\S+)( <;> try assumption)?", proof.tactic):
        for count in (1, 2) if applied[2] else (len(proof.cases),):
            for holes in range(3):
                for chosen in permutations(facts[: _MOST_FACTS - count + 1][::-1], count):
                    yield " ".join(["exact", applied[1], *["_"] * holes, *chosen])
