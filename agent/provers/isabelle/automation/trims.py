"""Plainer forms of a proof that automation has found. Each is written only if it works too."""

import re
from collections.abc import Callable, Collection
from functools import partial

_OPENING = r"\((?:cases|induct|induction) [^()]+\)|standard|unfold_locales|transfer"
_STABLE = ("linarith", "auto", "argo", "force")
_REWRITES = (
    # Less of an induction, and then none.
    (r"(\(induction [^():]+?) arbitrary: [^():]+?(?=\)| rule:)", r"\1"),
    (r"\(induct(?:ion)? ([\w']+)\)", r"(cases \1)"),
    (r"\(induct(?:ion)? ([\w']+) rule: ([\w.']*)induct\)", r"(cases \1 rule: \2cases)"),
    (rf"\bby ?(?:{_OPENING}) ?(?=\(|\w)", "by "),
    # One goal may be all that is left.
    (r"\bsimp_all\b", "simp"),
    (r"(?<=[\w)])\+$", ""),
    (r" in (?:\\<open>|‹)(\w+)(?:\\<close>|›)\)$", r" in \1)"),
    # With few facts a plainer method often does what it could not with all.
    *((r"\bby \(smt \(verit\)\)$", f"by {method}") for method in _STABLE),
    *((r"\bby metis$", f"by {method}") for method in ("simp", "blast")),
    # As a person writes it.
    (r"^using ((?:(?!unfolding )[^\n])+) by (metis|meson)$", r"by (\2 \1)"),
    (r"\bby (?:\(intro (\S+); [^;]*\)|\(rule (\S+)\) auto)$", r"by (rule \1\2)"),
    (r"\bby \(intro (\S+); (\w+|\(.*\))\)$", r"by (intro \1) \2"),
    (r"\bby \(auto simp: ([^():]+)\)$", r"by (simp add: \1)"),
    (r"\(simp add: ([\w.']+)\[symmetric\]\)", r"(simp flip: \1)"),
    (r"(\) |\bby (?:\w+ )?)\((\w+)\)$", r"\1\2"),
    # A fact that stands twice.
    (r"(?<= )([\w.']+(?:\(\d+\))?)(?: \1(?=[ )]))+", r"\1"),
)


def _without_instances(text: str) -> str:
    """If there is one alone. With more, a method's search for them would be slow."""
    bare, count = re.subn(r'\[(?:rule_format, )?of (?:"[^"]*"|[^\]",])*\]', "", text)
    return bare if count == 1 else text


def _joined(facts: Collection[str], text: str) -> str:
    """`assms(1) assms(3)` as `assms(1,3)`, and as `assms` if there are no others."""

    def join(run: re.Match[str]) -> str:
        name, numbers = run[1], sorted(map(int, re.findall(r"\((\d+)\)", run[0])))
        is_whole = numbers[-1] == len(numbers) and f"{name}({len(numbers) + 1})" not in facts
        return name if is_whole else f"{name}({','.join(map(str, numbers))})"

    return re.sub(r"(?<= )([\w.'\"]+)\(\d+\)(?: \1\(\d+\)(?!\[))+", join, text)


def trims(facts: Collection[str]) -> list[Callable[[str], str]]:
    """`facts` are the local ones."""
    rewrites = (partial(re.sub, pattern, new) for pattern, new in _REWRITES)
    return [*rewrites, _without_instances, partial(_joined, facts)]
