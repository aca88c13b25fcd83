"""Fits a tactic's text to what this release of Lean and these imports have.

Lean is asked which texts parse, so no release is known here by its number.
"""

import re
from collections.abc import Callable, Collection

from agent.provers.lean.automation.recipe import OPTIONS
from agent.provers.lean.syntax.lexer import NAME

_FROM_LIBRARIES = (
    *("aesop", "norm_num", "linarith", "nlinarith", "ring", "ring_nf", "field_simp", "positivity"),
    *("tauto", "gcongr", "by_contra h", "push_neg", "split_ifs", "use 0", "interval_cases x"),
    "simp_rw []",
)


def _as_config(match: re.Match[str]) -> str:
    options = ", ".join(f"{name} := true" for name in re.findall(r"\w+", match[2]))
    return f"{match[1]} (config := {{ {options} }})"


def _by_own_rule(match: re.Match[str]) -> str:
    return f"induction {', '.join(match[2].split())} using {match[1]}.induct"


_GRIND = f"grind{OPTIONS}(?: only)?"
# A text that parses where the tactic exists, what uses it, and what stands in for it, if anything.
# Even `omega` is missing from a file that starts with `prelude`.
_FROM_CORE: tuple[tuple[str, str, str | Callable[[re.Match[str]], str] | None], ...] = (
    ("grind", rf"(simp(?:_all)?(?: \[[^\]]*\])? <;>) {_GRIND}(?: \[[^\]]*\])?", r"\1 omega"),
    ("grind", rf"{_GRIND}( \[[^\]]*\])?", r"(try simp_all\1) <;> omega"),
    ("fun_induction f", rf"fun_induction ({NAME})((?: {NAME})+)(?= *$| with| <;>)", _by_own_rule),
    ("fun_induction f", r"fun_induction", None),
    ("fun_cases f", r"fun_cases", None),
    ("simp +arith", r"(simp|simp_all|simpa)((?: \+\w+)+)", _as_config),
    ("decide +kernel", r"decide \+kernel", "decide"),
    ("rw (occs := [1]) []", r"rw \(occs := (\[\d+\])\)", r"rw (config := { occs := .pos \1 })"),
    ("false_or_by_contra", r"false_or_by_contra", "apply Classical.byContradiction; intro _"),
    ("exact?", r"exact\?", None),
    ("omega", r"omega", None),
)

OPTIONAL_TACTICS = tuple(dict.fromkeys([*_FROM_LIBRARIES, *(row[0] for row in _FROM_CORE)]))
"""Each is a text that parses where the tactic exists."""


def fitted(text: str, tactics: Collection[str]) -> str | None:
    """The text without the core tactics that are missing, or None if it cannot do without one.

    An alternative of `first` that uses one is left out. Elsewhere it gets an older stand-in.
    """
    missing = [
        (re.compile(rf"(?<![\w.']){pattern}(?![\w'.?])", re.MULTILINE), stand_in)
        for sample, pattern, stand_in in _FROM_CORE
        if sample not in tactics
    ]

    def runs(part: str) -> bool:
        return not any(pattern.search(part) for pattern, _ in missing)

    if runs(text):
        return text
    for first in reversed([*re.finditer(r"\bfirst \| ", text)]):
        alternatives, end = _alternatives(text, first.end())
        kept = [alternative for alternative in alternatives if runs(alternative)]
        if kept and kept != alternatives:
            choice = f"first | {' | '.join(kept)}" if len(kept) > 1 else kept[0]
            text = text[: first.start()] + choice + text[end:]
    for pattern, stand_in in missing:
        if stand_in:
            text = pattern.sub(stand_in, text)
    return text if runs(text) else None


def _alternatives(text: str, start: int) -> tuple[list[str], int]:
    """Those of a `first` on one line, and where the last one ends."""
    found, depth, end = [], 0, len(text)
    for mark in re.compile(r"[(\[⟨{]|[)\]⟩}]|\n| \| ").finditer(text, start):
        depth += (mark[0] in "([⟨{") - (mark[0] in ")]⟩}")
        if depth < 0 or (not depth and mark[0] == "\n"):
            end = mark.start()
            break
        if not depth and mark[0] == " | ":
            found.append(text[start : mark.start()])
            start = mark.end()
    return [*found, text[start:end]], end
