"""The forms of tactic that the hammer offers."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from math import inf

from agent.provers.recipe import Recipe

SIMP = "simp(?:_all)?"
OPTIONS = r"(?: \(\w+ := \d+\)| -\w+)*"
"""Patterns for both simplifiers, and for what stands between a tactic and its lemmas."""
_WIDTH = 94
"""That leaves room for the proof's own indentation."""
_ARM = re.compile(r""" \| (?=[^"]*(?:"[^"]*"[^"]*)*$)""")
"""The bar before an arm of a `match`, outside strings."""
_FURTHER = " " * 6
_BY_COLUMNS = re.compile(r"\b(?:let|have) ")
_CONNECTIVE = re.compile(r"(?<=[∧∨→↔]) |(?<= =) (?=List\.)")
_WORD = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|' '|\bby [^()]*|\S)+""")
"""A literal is one, and so is a tactic block."""
_NEVER_LEAVE_GOALS = (
    "assumption",
    "omega",
    "grind",
    "decide",
    "rfl",
    "linarith",
    "nlinarith",
    "positivity",
    "exact",
)


def listing(tactic: str, lemmas: Sequence[str]) -> str:
    return f"{tactic} [{', '.join(dict.fromkeys(lemmas))}]" if lemmas else tactic


def citing(template: str, lemmas: Sequence[str], limit: float = inf) -> Recipe:
    """Each `[…]` in the template takes the lemmas."""

    def write(kept: Sequence[str]) -> str:
        return template.replace(" […]", f" [{', '.join(kept)}]" if kept else "")

    return Recipe(write, tuple(dict.fromkeys(lemmas)), limit)


def statement(text: str) -> str:
    """Further lines of a `have`, broken after connectives, and between words where that is not
    enough. Lean reads a `let` by columns, so a text with one stays whole."""
    if len(text) + 4 < _WIDTH or _BY_COLUMNS.search(text):
        return f"    {text}"
    first, *arms = _ARM.split(text)
    lines = _wrapped(first, "    ", _FURTHER)
    # The rest of an arm may not stand to the left of its bar.
    lines += (line for arm in arms for line in _wrapped(f"| {arm}", _FURTHER, f"{_FURTHER}  "))
    return "\n".join(lines)


def _wrapped(text: str, first: str, further: str) -> list[str]:
    lines = [first[1:]]
    for piece in _CONNECTIVE.split(text):
        is_long = len(further + piece) > _WIDTH and " do " not in text
        for part in _WORD.findall(piece) if is_long else [piece]:
            if lines[-1].strip() and len(lines[-1]) + len(part) >= _WIDTH:
                lines.append(further + part)
            else:
                lines[-1] += f" {part}"
    return lines


def after(steps: Sequence[str], recipe: Recipe) -> Recipe:
    return replace(recipe, write=lambda kept: "\n".join([*steps, recipe.write(kept)]))


def after_facts(opening: Sequence[str], facts: Sequence[str], closer: str) -> Recipe:
    return Recipe(lambda kept: "\n".join([*opening, *kept, closer]), tuple(facts))


def on_each_case(opening: str, closers: Sequence[str]) -> Recipe:
    """The first closer that works. `opening` ends with a combinator, or with a new line."""
    opening += " " * bool(opening.rpartition("\n")[2])

    def write(kept: Sequence[str]) -> str:
        if len(kept) <= 1:
            only = kept[0] if kept else "skip"
            return f"{opening}({only})" if ";" in only.replace("<;>", "") else f"{opening}{only}"
        return f"{opening}first | {' | '.join([*map(_closing, kept[:-1]), kept[-1]])}"

    return Recipe(write, tuple(closers))


def _lists(tactic: str) -> re.Pattern[str]:
    return re.compile(rf"(\b{tactic}{OPTIONS}) \[([^\[\]]+)\]")


def given_to(tactic: str, text: str) -> list[str]:
    """The names in the lists of each tactic that matches this pattern."""
    return [name for call in _lists(tactic).finditer(text) for name in call[2].split(", ")]


def withheld_from(tactic: str, names: Collection[str], text: str) -> str:
    def fewer(call: re.Match[str]) -> str:
        return listing(call[1], [name for name in call[2].split(", ") if name not in names])

    return _lists(tactic).sub(fewer, text)


def _closing(tactic: str) -> str:
    last = tactic.rpartition(";>")[2].strip()
    return tactic if last.startswith(_NEVER_LEAVE_GOALS) else f"({tactic}; done)"
