"""Plainer forms of a proof that automation has found. Each is written only if it works too."""

import re
from collections.abc import Callable, Collection
from functools import partial

_PLAINER = {"(smt (verit))": ("linarith", "auto", "argo", "force"), "metis": ("simp", "blast")}


def _without_arbitrary(text: str) -> str:
    return re.sub(r"(\(induction [^():]+?) arbitrary: [^():]+?(?=\)| rule:)", r"\1", text)


def _by_cases(text: str) -> str:
    return re.sub(r"\(induct(?:ion)? ([\w']+)\)", r"(cases \1)", text)


def _by_rule_of_cases(text: str) -> str:
    return re.sub(
        r"\(induct(?:ion)? ([\w']+) rule: ([\w.']*)induct\)", r"(cases \1 rule: \2cases)", text
    )


def _without_opening(text: str) -> str:
    opening = r"\((?:cases|induct|induction) [^()]+\)|standard|unfold_locales|transfer"
    return re.sub(rf"\bby ?(?:{opening}) ?(?=\(|\w)", "by ", text)


def _by_simp(text: str) -> str:
    return re.sub(r"\bsimp_all\b", "simp", text)


def _simp_for_auto(text: str) -> str:
    return re.sub(r"\bby \(auto simp: ([^():]+)\)$", r"by (simp add: \1)", text)


def _replaced(old: str, new: str, text: str) -> str:
    """With few facts a plainer method often does what it could not with all."""
    return re.sub(rf"\bby {re.escape(old)}$", f"by {new}", text)


def _facts_into_metis(text: str) -> str:
    return re.sub(r"^using ((?:(?!unfolding )[^\n])+) by (metis|meson)$", r"by (\2 \1)", text)


def _by_rule(text: str) -> str:
    return re.sub(r"\bby (?:\(intro (\S+); [^;]*\)|\(rule (\S+)\) auto)$", r"by (rule \1\2)", text)


def _intro_first(text: str) -> str:
    return re.sub(r"\bby \(intro (\S+); (\w+|\(.*\))\)$", r"by (intro \1) \2", text)


def _without_instances(text: str) -> str:
    """If there is one alone. With more, a method's search for them would be slow."""
    bare, count = re.subn(r'\[(?:rule_format, )?of (?:"[^"]*"|[^\]",])*\]', "", text)
    return bare if count == 1 else text


def _each_once(text: str) -> str:
    return re.sub(r"(?<= )([\w.']+(?:\(\d+\))?)(?: \1(?=[ )]))+", r"\1", text)


def _flipped(text: str) -> str:
    return re.sub(r"\(simp add: ([\w.']+)\[symmetric\]\)", r"(simp flip: \1)", text)


def _without_cartouche(text: str) -> str:
    return re.sub(r" in (?:\\<open>|‹)(\w+)(?:\\<close>|›)\)$", r" in \1)", text)


def _without_brackets(text: str) -> str:
    return re.sub(r"(\) |\bby (?:\w+ )?)\((\w+)\)$", r"\1\2", text)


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
    forms = [
        _without_arbitrary,
        _by_cases,
        _by_rule_of_cases,
        _without_opening,
        _by_simp,
        _once,
        _without_cartouche,
    ]
    stable = [partial(_replaced, old, new) for old, news in _PLAINER.items() for new in news]
    rules = [_by_rule, _intro_first, _simp_for_auto, _flipped, _without_brackets, _each_once]
    return [*forms, *stable, _facts_into_metis, *rules, _without_instances, partial(_joined, facts)]
