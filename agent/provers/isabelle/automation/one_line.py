"""An induction or case split whose cases each take `auto` or `simp`, as one `by`."""

import re
from collections.abc import Sequence

from agent.provers.isabelle.automation.situation import method_call, unique
from agent.provers.recipe import Recipe

_SECONDS = 1.5
_METHOD = r"(?:auto|simp_all|simp)\b|\((?:auto|simp_all|simp) [^;\"\n]*?\)(?= next| qed|$)"
_CASE = rf"case (?:\([^()]*\)|\S+) then show \?\w+ by (?:{_METHOD})"
_BY_CASES = re.compile(
    rf"(?P<chain>using .*? )?proof (?P<opening>\([^()]*\)) "
    rf"(?P<cases>{_CASE}(?: next {_CASE})* qed(?: (?:{_METHOD}))?)"
)
_ROLES = {"add": "simp"} | {role: role for role in ("simp", "split", "intro", "elim", "dest")}


def in_one_line(proof: str) -> list[Recipe]:
    if not (found := _BY_CASES.fullmatch(" ".join(proof.split()))):
        return []
    rules: dict[str, list[str]] = {role: [] for role in _ROLES.values()}
    for method in re.findall(_METHOD, found["cases"]):
        _, *lists = re.split(r" (\S+): ?", method.removeprefix("(").removesuffix(")"))
        for role, facts in zip(lists[::2], lists[1::2], strict=True):
            if role not in _ROLES:
                return []
            rules[_ROLES[role]] += facts.split()

    def write(kept: Sequence[str]) -> str:
        lists = {role: [r for r in unique(facts) if r in kept] for role, facts in rules.items()}
        return f"{found['chain'] or ''}by {found['opening']} {method_call('auto', **lists)}"

    return [Recipe(write, (*unique(*rules.values()),), _SECONDS)]
