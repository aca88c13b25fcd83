"""Names that Lean's own library has changed, and whose deprecation it has since removed."""

import re
from collections.abc import Iterator

_WORDS = {
    "join": "flatten", "bind": "flatMap", "concatMap": "flatMap", "get?": "getElem?",
    "get!": "getElem!", "get": "getElem", "mkArray": "replicate", "data": "toList",
    "indexOf": "idxOf", "minimum?": "min?", "maximum?": "max?", "groupBy": "splitBy",
    "setD": "setIfInBounds", "removeNth": "eraseIdx", "val": "toFin", "ofNat": "natCast",
    "sorted": "pairwise", "find?": "get?", "toBitVec_eq": "toBitVec_inj",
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
    (r"(?:Lean\.|Batteries\.)?(Hash(?:Map|Set))", r"Std.\1"),
)
"""Each is the same function under another name."""


def renamed_function(name: str) -> str | None:
    matches = ((re.fullmatch(old, name), new) for old, new in _FUNCTIONS)
    return next((match.expand(new) for match, new in matches if match), None)


def likely_successors(lemma: str) -> Iterator[str]:
    """Guesses, which may not exist."""
    space, dot, last = lemma.rpartition(".")
    words = last.split("_")
    renamed = "_".join(_WORDS.get(word, word) for word in words)
    swapped = "_".join(words[::-1]) if len(words) == 2 else last.lower()
    others = last.rstrip("'"), swapped, last.lower(), last.replace("not_mem", "notMem")
    guesses = f"{last}_iff", renamed, f"{renamed}_iff", *others
    yield from (space + dot + guess for guess in dict.fromkeys(guesses) if guess != last)
