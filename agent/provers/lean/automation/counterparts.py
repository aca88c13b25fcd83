"""What core Lean has in place of the tactics and principles that drafts borrow from Mathlib."""

import re
from collections.abc import Iterator

from agent.provers.lean.syntax.lexer import NAME

_NEGATIONS = (
    "Nat.not_le, Nat.not_lt, Int.not_le, Int.not_lt, not_or, not_and, not_exists,"
    " Classical.not_forall, Classical.not_not"
)
_DISTRIBUTION = "Nat.mul_add, Nat.add_mul, Int.mul_add, Int.add_mul, Int.mul_sub, Int.sub_mul"
_MONOTONE = (
    "(repeat' with_reducible first | assumption | apply Nat.le_refl | apply Nat.mul_le_mul"
    " | apply Nat.pow_le_pow_left | apply Nat.pow_le_pow_right | apply Nat.add_le_add)"
)
_TO_END = r"[^\n\0;]*?(?= <;>|[\n\0;]|\Z)"

# The tactic that has to be absent, what to look for, and the replacements, best first.
_TABLE: tuple[tuple[str, str, tuple[str, ...]], ...] = (
    ("norm_num", r"norm_num1?", ("simp", "simp +arith +decide")),
    ("linarith", r"linarith(?! *\[)", ("omega", "grind")),
    ("nlinarith", r"nlinarith(?! *\[)", ("omega", "grind")),
    ("ring", rf"(?:ring1?|abel|linear_combination{_TO_END})", ("omega", "grind")),
    ("ring_nf", r"ring_nf", (f"simp +arith only [{_DISTRIBUTION}]",)),
    ("tauto", r"(?:i?tauto|aesop)", ("grind", "simp_all")),
    ("positivity", r"positivity", ("omega", "grind")),
    ("gcongr", rf"gcongr{_TO_END}", (f"{_MONOTONE} <;> first | assumption | omega | grind",)),
    ("push_neg", r"push_neg", ("simp only [Nat.not_le, Nat.not_lt]", f"simp only [{_NEGATIONS}]")),
    ("simp_rw []", r"simp_rw", ("simp only",)),
    ("simp_rw []", r"nth_(?:rw|rewrite) (\d+)", (r"rw (occs := [\1])",)),
    ("split_ifs", r"split_ifs(?: with [^\n\0;<]*[^\s;<])?( at \S+)?", (r"(repeat' split\1)",)),
    ("by_contra h", rf"by_contra!? ({NAME})", (r"refine Classical.byContradiction fun \1 => ?_",)),
    ("by_contra h", r"by_contra!?", ("false_or_by_contra",)),
    ("use 0", rf"use ({_TO_END})", (r"refine ⟨\1, ?_⟩",)),
    ("use 0", rf"fin_cases ({NAME})", (r"cases \1",)),
    ("use 0", rf"set ({NAME}) := ([^\n\0]*) with ({NAME})", (r"generalize \3 : \2 = \1 at *",)),
    ("use 0", rf"cases' (\S+) with ({NAME}) ({NAME})",
        (r"obtain ⟨\2, \3⟩ := \1", r"obtain \2 | \3 := \1")),
    ("use 0",
        rf"induction {NAME}, ({NAME}) using Nat\.le_induction with(\s*)\| base([^|]*)\| succ",
        (r"induction \1 with\2| refl\3| @step",)),
    ("use 0", r"conv_([lr]hs) =>(?= \S)", (r"conv => \1;",)),
    ("", r"simp_arith", ("simp +arith",)),
    ("", r"(?:Nat\.)?strong_induction_on", ("Nat.strongRecOn",)),
)  # fmt: skip
_LEMMAS = (
    (r"Nat\.dvd_sub'", "Nat.dvd_sub"),
    (r"Dvd\.dvd\.mul_(left|right)", r"Nat.dvd_mul_\1_of_dvd"),
    (r"(\w+)\.mul_(left|right)", r"Nat.dvd_mul_\2_of_dvd \1"),
    (
        r"(?:Nat|Int)\.even_or_odd' (\w+)",
        r"(⟨\1 / 2, by omega⟩ : ∃ k, \1 = 2 * k ∨ \1 = 2 * k + 1)",
    ),
)
"""Those that no search for a near name finds."""
_MISSES_LEMMA = re.compile(r"dvd_sub'|even_or_odd'|(?:Exists|dvd)\.mul_(?:left|right)")


def core_names(text: str, message: str) -> str:
    """Only where Lean misses one: core has a `mul_right` of its own, for `Coprime`."""
    for pattern, replacement in _LEMMAS if _MISSES_LEMMA.search(message) else ():
        text = re.sub(rf"(?<![\w.']){pattern}(?![\w'.])", replacement, text)
    return text


def counterparts(text: str, tactics: frozenset[str]) -> Iterator[str]:
    """The text with every absent tactic replaced: by its best counterpart, then by its next."""
    if "linarith" not in tactics and (hinted := re.fullmatch(r"n?linarith *\[([^\0]*)\]", text)):
        facts = "".join(f"have := {term}\n" for term in _items(hinted[1]))
        yield from (f"{facts}omega", f"{facts}grind")
    for rank in range(2):
        variant = text
        for absent, pattern, replacements in _TABLE:
            if absent not in tactics:
                replacement = replacements[min(rank, len(replacements) - 1)]
                variant = re.sub(rf"(?<![\w.']){pattern}(?![\w'.])", replacement, variant)
        if variant != text:
            yield variant


def _items(text: str) -> list[str]:
    items, depth = [""], 0
    for char in " ".join(text.replace("\b", "").split()):
        depth += (char in "([⟨{") - (char in ")]⟩}")
        if char == "," and not depth:
            items.append("")
        else:
            items[-1] += char
    return [item.strip() for item in items]
