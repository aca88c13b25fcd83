"""Names that Lean's own library has changed, and whose deprecation it has since removed."""

import re
from collections.abc import Iterator, Sequence

_WORDS = {
    "join": "flatten", "bind": "flatMap", "concatMap": "flatMap", "get?": "getElem?",
    "get!": "getElem!", "get": "getElem", "mkArray": "replicate", "data": "toList",
    "indexOf": "idxOf", "minimum?": "min?", "maximum?": "max?", "groupBy": "splitBy",
    "setD": "setIfInBounds", "removeNth": "eraseIdx", "val": "toFin", "ofNat": "natCast",
    "sorted": "pairwise", "enum": "zipIdx",
    "coe": "natCast", "find?": "get?", "toBitVec_eq": "toBitVec_inj",
}  # fmt: skip
"""In the names of lemmas, which follow those of the functions that they are about."""

_UNSIGNED = r"(UInt(?:8|16|32|64)|USize)"
_FUNCTIONS = (
    (r"List\.join", "List.flatten"),
    (r"List\.bind", "List.flatMap"),
    (r"List\.pure", "List.singleton"),
    (r"List\.groupBy", "List.splitBy"),
    (r"List\.(min|max)imum\?", r"List.\1?"),
    (r"List\.indexOf(\??)", r"List.idxOf\1"),
    (r"List\.hasDecidableLt", "List.decidableLT"),
    (r"List\.removeNth", "List.eraseIdx"),
    (r"Array\.concatMap(M?)", r"Array.flatMap\1"),
    (r"(?:Array\.)?mkArray", "Array.replicate"),
    (r"Array\.data", "Array.toList"),
    (r"Array\.setD", "Array.setIfInBounds"),
    (r"Array\.swap!", "Array.swapIfInBounds"),
    (r"Array\.getIdx\?", "Array.idxOf?"),
    (r"Array\.indexOf\?", "Array.finIdxOf?"),
    (r"Array\.zipWithIndex", "Array.zipIdx"),
    (r"Array\.sequenceMap", "Array.mapM"),
    (r"Option\.toMonad", "Option.getM"),
    (r"Int\.(div|mod)", r"Int.t\1"),
    (r"Fin\.ofNat'", "Fin.ofNat"),
    (r"BitVec\.ofNatLt", "BitVec.ofNatLT"),
    (rf"{_UNSIGNED}\.val", r"\1.toFin"),
    (rf"{_UNSIGNED}\.ofNat(?:Core|')", r"\1.ofNatLT"),
    (r"((?:Std\.)?D?Hash(?:Map|Set))\.empty", r"\1.emptyWithCapacity"),
    (r"(?:Lean\.|Std\.)?mkHash(Map|Set)", r"Std.Hash\1.emptyWithCapacity"),
    (r"(Std\.HashMap)\.find([?!D])", r"\1.get\2"),
    (r"Array\.feraseIdx", "Array.eraseIdx"),
    (r"Array\.insertAt(!?)", r"Array.insertIdx\1"),
    (r"Nat\.sum", "List.sum"),
    (r"Std\.Range", "Std.Legacy.Range"),
    (r"(?:Lean\.|Batteries\.)?(Hash(?:Map|Set))", r"Std.\1"),
)
"""Each is the same function under another name."""

_LEMMAS = (
    (r"Nat\.strongInductionOn", "Nat.strongRecOn"),
    (r"Nat\.caseStrongInductionOn", "Nat.caseStrongRecOn"),
    (r"Nat\.pos_pow_of_pos", "Nat.pow_pos"),
    (r"Nat\.pow_le_pow_of_le_(left|right)", r"Nat.pow_le_pow_\1"),
    (r"Nat\.not_eq_zero_of_lt", "Nat.ne_zero_of_lt"),
    (r"Int\.ofNat_zero_le", "Int.natCast_nonneg"),
    (r"List\.subset_cons", "List.subset_cons_self"),
    (r"List\.getD_eq_get(?:Elem)?\?", "List.getD_eq_getElem?_getD"),
    (r"Bool\.(and|or)_iff_(left|right)_iff_imp", r"Bool.\1_eq_\2_iff_imp"),
    (r"Function\.funext_iff", "funext_iff"),
    (r"((?:List|Array)\.)isEmpty_eq_true", r"\1isEmpty_iff"),
    (r"Array\.(size_toArray|toList_toArray|getElem_toArray)", r"List.\1"),
    (r"List\.lt\.nil", "List.Lex.nil"),
    (r"List\.lt\.head", "List.Lex.rel"),
    (r"List\.lt\.tail", "List.Lex.cons"),
)
"""Those that follow no habit. Their arguments may differ."""


def renamed_function(name: str) -> str | None:
    return _renamed(name, _FUNCTIONS)


def renamed_lemma(name: str) -> str | None:
    return _renamed(name, _LEMMAS)


def _renamed(name: str, table: Sequence[tuple[str, str]]) -> str | None:
    matches = ((re.fullmatch(old, name), new) for old, new in table)
    return next((match.expand(new) for match, new in matches if match), None)


def likely_successors(lemma: str) -> Iterator[str]:
    """Guesses, which may not exist."""
    space, dot, last = lemma.rpartition(".")
    words, plain = last.split("_"), last.rstrip("'")
    renamed = [_WORDS.get(word, word) for word in words]
    swapped = ["_".join(pair[::-1]) for pair in (words, renamed) if len(pair) == 2]
    guesses = [
        *(stem + end for stem in (last, "_".join(renamed), plain) for end in ("", "_iff")),
        "_".join([*words[:-1], renamed[-1]]),
        *swapped,
        last.lower(),
        last.replace("not_mem", "notMem"),
    ]
    yield from (space + dot + guess for guess in dict.fromkeys(guesses) if guess != last)
