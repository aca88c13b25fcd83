"""Plainer forms of a proof that automation has found. Each is written only if it works too."""

import re
from collections.abc import Callable, Collection
from functools import partial


def _without_arbitrary(text: str) -> str:
    return re.sub(r"(\(induction [^():]+?) arbitrary: [^():]+?(?=\)| rule:)", r"\1", text)


def _by_cases(text: str) -> str:
    return re.sub(r"\(induction ([\w']+)\)", r"(cases \1)", text)


def _without_cases(text: str) -> str:
    return re.sub(r"\bby \(cases [\w']+\) ", "by ", text)


def _by_simp(text: str) -> str:
    return re.sub(r"\bsimp_all\b", "simp", text)


def _without_cartouche(text: str) -> str:
    return re.sub(r" in (?:\\<open>|‹)(\w+)(?:\\<close>|›)\)$", r" in \1)", text)


def _without_brackets(text: str) -> str:
    return re.sub(r"(\) |\bby \w+ )\((\w+)\)$", r"\1\2", text)


def _once(text: str) -> str:
    return re.sub(r"(?<=[\w)])\+$", "", text)


def _joined(facts: Collection[str], text: str) -> str:
    """`assms(1) assms(3)` as `assms(1,3)`, and as `assms` if there are no others."""

    def join(run: re.Match[str]) -> str:
        name, numbers = run[1], sorted(map(int, re.findall(r"\((\d+)\)", run[0])))
        is_whole = numbers[-1] == len(numbers) and f"{name}({len(numbers) + 1})" not in facts
        return name if is_whole else f"{name}({','.join(map(str, numbers))})"

    return re.sub(r"(?<= )([\w.'\"]+)\(\d+\)(?: \1\(\d+\)(?!\[))+", join, text)


def trims(facts: Collection[str]) -> list[Callable[[str], str]]:
    """`facts` are the local ones."""
    forms = [_without_arbitrary, _by_cases, _without_cases, _by_simp, _once, _without_cartouche]
    return [*forms, _without_brackets, partial(_joined, facts)]
