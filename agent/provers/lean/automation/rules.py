"""The library's rewrite rules that are no default, each with the operator that calls for it."""

import re
from collections.abc import Sequence

from agent.provers.lean.automation.situation import Situation

Table = Sequence[tuple[str, Sequence[str]]]
"""A pattern in the printed goal, and its rules."""

_WORDS = (8, 16, 32, 64)
_STRINGS: Table = (
    # Lean has no lemma about these three, which it keeps for old programs.
    (r"\bString\.mk\b", ["show String.mk = String.ofList from rfl"]),
    (r"\bString\b.*\.data\b|\.data\b.*\bString\b", ["show String.data = String.toList from rfl"]),
    (r"\.asString\b", ["List.asString"]),
    (r"\bString\.foldl\b", ["String.foldl_eq_foldl_toList"]),
    (
        r"\bString\b",
        [
            *("← String.length_toList", "String.toList_ofList", "String.toList_map"),
            *("String.all_bool_eq", "String.contains_bool_eq", "String.contains_char_eq"),
        ],
    ),
)

_WRITES: Table = (
    (r"\.push\b.*\)\[", ["Array.getElem_push"]),
    (r"\.set(?:!|IfInBounds)? .*\)\[", ["Array.getElem_setIfInBounds"]),
    (r" (?:\+\+|::) .*\)(?:\.reverse)?\[", ["List.getElem_append"]),
)

FOR_OPERATORS: Table = (
    *_STRINGS,
    *_WRITES,
    (r"\bisPerm\b", ["List.isPerm_iff"]),
    (r"\)\.(?:all|any) ", ["↓Array.all_eq_true", "↓Array.any_eq_true"]),
    (r"\beraseIdx!", ["Array.eraseIdx!"]),
    (r"\binsertIdx!", ["Array.insertIdx!"]),
    (r"\bback!", ["Array.back!"]),
    (r"\bfoldl\b.* if ", ["← Array.foldl_toList", "List.foldl_ite_left", "List.foldl_ite_right"]),
    (r"\bfoldl\b.* if |\bcountP?\b.*\bfilter\b|\bfilter\b.*\bcountP?\b", [
        "List.countP_eq_length_filter", "List.count_eq_length_filter", "Bool.beq_eq_decide_eq",
    ]),
    (r"\bfoldl\b.*\.sum\b|\.sum\b.*\bfoldl\b", ["List.sum_eq_foldl"]),
    (r"\bmin\?", ["List.min?_eq_some_iff"]),
    (r"\bmax\?", ["List.max?_eq_some_iff"]),
    *((rf"\bUInt{bits}\b", [f"← UInt{bits}.toBitVec_inj"]) for bits in _WORDS),
    *(
        (rf"\.{name}\b.*\bUInt{bits}\b", [f"UInt{bits}.{name}"])
        for bits in _WORDS
        for name in ("xor", "land", "lor")
    ),
)  # fmt: skip

BY_ELEMENTS: Table = (
    (r"\bfoldl\b", ["← List.sum_eq_foldl"]),
    (r"\.(?:all|any)\b", ["List.all_eq_true", "List.any_eq_true", "decide_eq_true_eq"]),
)

TO_COUNTS: Table = (
    (r"\bfoldl\b.* if .* \+ 1\b|\bfilter\b.*\)\.length\b|\bcount\b", [
        *("List.foldl_ite_left", "← List.countP_eq_length_filter"),
        *("← Bool.beq_eq_decide_eq", "← List.count_eq_countP"),
    ]),
)  # fmt: skip

FOR_GRIND: Table = (
    (r"\bArray\.ofFn\b", ["Array.size_ofFn", "Array.getElem_ofFn"]),
    (r"\bArray\.zipWith\b", ["Array.size_zipWith"]),
    (r"\.zip\b", ["Array.size_zip"]),
    (r"\.zipIdx\b", ["List.length_zipIdx"]),
    (r"\.insertIdx\b", ["Array.size_insertIdx"]),
    (r"\.eraseDups\b", ["List.mem_eraseDups"]),
    (r"\bcount\b.*\bfilter\b", ["List.count_filter"]),
    (r"\[[^\[\]]* % [^\d]", ["Nat.mod_lt"]),
)
"""What `simp` knows and `grind` does not."""

BEFORE_GRIND: Table = (
    *_WRITES,
    (r" \+\+ .*\)\.Nodup\b", ["List.nodup_append"]),
    (r"\bPairwise .* \+\+ |\bPairwise .*\btake \(", ["List.pairwise_append"]),
)
"""For what a turn of a loop has to show, where `grind` alone would be slow."""

FOR_CONDITIONS: Table = (
    (r"(\w+) % \1\b", ["Nat.mod_self"]),
    (r"\.zip\b.*\+\+|\+\+.*\.zip\b", ["List.zip_append"]),
)
"""What `grind` lacks for a turn of a loop."""

_PAIRS = ["List.pairwise_iff_getElem", "Array.getElem_toList", "Array.length_toList"]
_MIRROR = ["List.ext_getElem_iff", "List.getElem_reverse", "List.length_reverse"]

BY_INDEX: Table = (
    (r"\bPairwise\b", _PAIRS[:1]),
    (r"\.reverse\b", _MIRROR[:1]),
    (r"\bList\.find\?", ["List.find?_eq_some_iff_getElem"]),
    (r"\bArray\.find\?", ["Array.find?_eq_some_iff_getElem"]),
    (r"\bList\.findIdx\?", ["List.findIdx?_eq_some_iff_getElem"]),
    (r"\bArray\.findIdx\?", ["Array.findIdx?_eq_some_iff_getElem"]),
    (r"∈|\.(?:all|any|contains|elem)\b|\bfind(?:Idx)?\?", [
        "List.forall_mem_iff_forall_getElem", "Array.forall_mem_iff_forall_getElem", "-Prod.forall",
    ]),
)  # fmt: skip
"""They say by positions what the goal says by members."""

FOR_LOOPS: Table = (
    *_STRINGS,
    (r"\bforIn\b", [
        *("Std.Legacy.Range.forIn_eq_forIn_range'", "Std.Legacy.Range.size"),
        *("Std.Range.forIn_eq_forIn_range'", "Std.Range.size"),
        *("Nat.sub_zero", "Nat.add_sub_cancel", "Nat.div_one", "← Array.forIn_toList"),
        *("Id.run_bind", "Id.run_pure", "pure_bind", "apply_ite Id.run"),
    ]),
    (r"\b(?:forIn|foldl)\b.*\brange\b", ["List.range_eq_range'", "List.mem_range'_1"]),
    (r"\bArray\.foldl\b", ["← Array.foldl_toList"]),
    (r"\bArray\.foldl\b.*∈|∈.*\bArray\.foldl\b", ["Array.mem_def"]),
    (r"\(List\.map .*\)\.(?:all|contains)\b|∈ List\.map ", [
        "↓List.forall_mem_map", "List.mem_map",
    ]),
    (r"\bfoldl\b.* \(List\.(?:map|filter) ", ["List.foldl_map", "List.foldl_filter"]),
    (r"\bArray\.count\b", ["← Array.count_toList"]),
    (r"∣", ["Nat.dvd_iff_mod_eq_zero", "Int.dvd_iff_emod_eq_zero"]),
    (r"Perm\b", ["List.isPerm_iff", "List.perm_iff_count"]),
    (r"\.(?:all|any|contains)\b", [
        *("List.all_eq_true", "List.any_eq_true", "↓Array.all_eq_true", "↓Array.any_eq_true"),
        *("List.contains_iff_mem", "Array.contains_iff_mem", "List.mem_range"),
        *("Array.take_eq_extract", "Array.drop_eq_extract", "Array.getElem_extract"),
        *("Array.size_extract", "decide_eq_true_eq", "Nat.zero_add", "Nat.sub_zero"),
        *("Nat.min_self", "Nat.lt_min", "and_imp"),
    ]),
    (r"^(?!.*\]!).* [=≠] [^∧∨]*\.reverse\b", [*_MIRROR, "ne_eq"]),
)  # fmt: skip
"""Each loop comes to run over a list, and each quantifier to show its range."""

PAIRS_BY_POSITION: Table = ((r"\bPairwise |\bNodup\b", [*_PAIRS, "List.nodup_iff_pairwise_ne"]),)

WITH_MEMBERSHIP: Table = ((r"\bforIn'", ["← getElem!_pos", "forIn'_eq_forIn"]),)
"""A `for h : i in …` needs its `h` only to index with."""

UNCHECKED: Table = (
    (r"\](?![!?])|toList\[", ["← getElem!_pos", "exists_prop", "Array.getElem!_toList"]),
)
"""With no proof in an index, a quantifier can be given another range."""


def called_for(text: str, *tables: Table) -> list[str]:
    found = (rules for table in tables for pattern, rules in table if re.search(pattern, text))
    return [*dict.fromkeys(rule for rules in found for rule in rules)]


async def rules_for(goal: Situation, *tables: Table) -> list[str]:
    """Those that the goal calls for, and that this release has."""
    text = " ".join([goal.profile.target, *(x.type for x in goal.profile.locals)])
    rules = {rule: constant_in(rule) for rule in called_for(" ".join(text.split()), *tables)}
    known = await goal.probe.signatures({*rules.values()}) if rules else {}
    return [rule for rule, constant in rules.items() if constant in known]


def constant_in(rule: str) -> str:
    return re.sub(r"^(?:← |[-↓]|show )", "", rule).split()[0]
