"""Plainer forms of a proof that automation has found. Each is written only if it works too."""

import re


def _without_last_closer(text: str) -> str:
    head, combinator, _ = text.rpartition(" <;> ")
    return head if combinator and "first |" not in text else text


def _without_generalizing(text: str) -> str:
    return re.sub(r"^(induction \S+) generalizing(?: \w\S*)+?(?= <;>)", r"\1", text, flags=re.M)


def _by_cases(text: str) -> str:
    return re.sub(r"^(fun_)?induction (?=.* <;> )", r"\1cases ", text, flags=re.M)


def _without_arguments(text: str) -> str:
    """Lean finds the call itself, and its printed form may have names such as `x_1`."""
    return re.sub(r"^(fun_(?:induction|cases) \S+) .*?\(fun .*?(?= <;> )", r"\1", text, flags=re.M)


def _on_the_goal_alone(text: str) -> str:
    return re.sub(r"(?<![\w.'])simp_all\b", "simp", text)


def _on_the_one_goal(text: str) -> str:
    """Batteries and Mathlib warn of a `<;>` after a tactic that leaves one goal."""
    head, combinator, last = text.rpartition(" <;> ")
    is_outermost = not re.search(r"^\s|^all_goals|first \|| by ", head.rpartition("\n")[2])
    return f"{head}\n{last}" if combinator and is_outermost and "\n" not in last else text


def _on_one_line(text: str) -> str:
    return text if "\n" in text else _on_the_one_goal(text).replace("\n", "; ")


TRIMS = (
    _without_last_closer,
    _without_generalizing,
    _by_cases,
    _without_arguments,
    _on_the_goal_alone,
    _on_the_one_goal,
)
INLINE_TRIMS = (*TRIMS[:-1], _on_one_line)
"""For a proof that stands after `<;>` or `all_goals`."""
AS_IT_IS = (str,)
"""For a proof whose steps were each found to be needed, and which is slow to run again."""
