"""Likely corrections of an Isar step that failed."""

import difflib
import re
from collections.abc import Iterator, Sequence

_CHAIN = re.compile(
    r"(?:(?:then|also|moreover|finally|ultimately)\s+|(?:from|with)\s[^\"]*?\s)+(?=have|show|obtain)"
)
_EMPTY_LIST = re.compile(
    # Where `simp` is the method itself, it stays.
    r"\b(?:(?:(?<![(,;|])(?<![(,;|] )(?:simp|split|cong) )?(?:add|del|flip)"
    r"|simp|intro!?|elim!?|dest!?|split|cong):"
    r"\s*(?=[),;|]|(?:(?:simp|split|cong) )?\w+!?:)"
)
_BARE_METHOD = re.compile(r"(?:(?<=\bby)|(?<=\bapply)|(?<=\bproof)|(?<=\bqed)) ?\((\w+)\)")
_OTHER_PROVERS = {"nlinarith": "sos", "ring": "algebra", "omega": "presburger", "norm_num": "simp"}


def nearest_facts(name: str, known: Sequence[str]) -> list[str]:
    """The likeliest new names of a fact. The user's own facts come first in `known`."""
    base = name.rpartition(".")[2]
    stem = base[: max(3, len(base) // 2)]
    tail = base[-max(3, len(base) // 2) :]
    short = list(dict.fromkeys(map(_as_cited, known)))
    alike = [fact for fact in short if stem in fact or tail in fact]
    close = difflib.get_close_matches(name, alike, n=4, cutoff=0.6)
    longer = sorted((fact for fact in alike if base in fact and fact != name), key=len)
    words = {*_words(name)}
    shared = {
        fact: len(words & own) / len(words | own) for fact in alike if (own := {*_words(fact)})
    }
    worded = sorted((fact for fact in shared if shared[fact] >= 0.5), key=lambda f: -shared[f])
    reordered = [fact for fact in worded if shared[fact] == 1]
    found = [*reordered, *close[:2], *longer[:2], *worded[:3], *close[2:]]
    return [fact for fact in dict.fromkeys(found) if fact != name]


def respelled_facts(name: str, known: Sequence[str]) -> list[str]:
    """Those with the same words in the same order: `card.empty` for `card_empty`.

    The name of the old theory does not count, nor a qualifier that the new name needs.
    """
    words = _words(re.sub(r"^[A-Z]\w*\.(?=\w)", "", name))
    last = [fact for fact in known if fact.endswith(words[-1])] if words else []
    found = [short for short in map(_as_cited, last) if _words(short) == words and short != name]
    qualified = [fact for fact in last if _as_cited(fact) == name]
    return list(dict.fromkeys(found or qualified))


def _as_cited(long_name: str) -> str:
    """Without its theory and its type class."""
    return re.sub(r"^\w+_class\.", "", long_name.partition(".")[2]) or long_name


def _words(name: str) -> list[str]:
    return re.findall(r"[^._]+", name)


def with_fact(text: str, old: str, new: str) -> str:
    """The step with a fact renamed, or left out together with its attributes if `new` is empty."""
    attributes = "" if new else r"(?:\(\d[\d,-]*\))?(?:\s*\[[^\]]*\])?"
    name = rf"(?<![\w.']){re.escape(old)}(?![\w']|\.\w){attributes}"
    if new:
        return re.sub(name, lambda _: new, text)
    text = _EMPTY_LIST.sub("", re.sub(rf" ?{name}", "", text))
    text = _BARE_METHOD.sub(r" \1", re.sub(r" +(?=[),;])", "", text))
    text = re.sub(r"^with\s+(?=have|show|obtain)", "then ", text)
    return re.sub(r"^from\s+(?=have|show|obtain)|^(?:using|unfolding)\s*$", "", text)


def reshaped(text: str, message: str, is_claim: bool) -> Iterator[str]:
    """Corrections that need no knowledge of the context. A claim's proof is a `sorry` in them."""
    if is_claim:
        if chain := _CHAIN.match(text):
            bare = text[chain.end() :]
            yield from (f"then {bare} sorry", f"{bare} sorry")
        if "?thesis" in text:
            yield f"{text.replace('?thesis', '?case')} sorry"
        if "?case" in text:
            yield f"{text.replace('?case', '?thesis')} sorry"
    elif text.startswith("qed"):
        yield from ("qed auto", "qed")
        for conclusion in ("?case", "?thesis"):
            yield from (f"{chain}show {conclusion} sorry\nqed" for chain in ("then ", ""))
    elif text.strip() == "proof":
        yield "proof -"
    elif method := re.search(r'Undefined method: "(\w+)"', message):
        if method[1] in _OTHER_PROVERS:
            yield text.replace(method[1], _OTHER_PROVERS[method[1]])
    elif "Failed to finish" in message and re.fullmatch(r"by\s+(\w+|\([^()]*\))", text):
        yield f"{text} auto"


def fact_like(hint: str) -> list[str]:
    """The words of a step that may name facts: none from a term or a method's place."""
    bare = re.sub(r'"[^"]*"|\[[^\]]*\]|\b(?:by|apply|proof|qed)\s*\(?\s*\w+', " ", hint)
    words = re.findall(r"(?<![\w.'<^])[^\W\d][\w']*(?:\.[\w']+)*(?![\w']|!?:)", bare)
    return [word for word in dict.fromkeys(words) if word not in ("this", "simp", "rule")][:12]
