"""Plainer forms of a proof that automation has found. Each is written only if it works too."""

import re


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


TRIMS = (_without_arbitrary, _by_cases, _without_cases, _by_simp, _without_cartouche)
