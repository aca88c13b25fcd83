"""The store as a growing library: proofs found earlier, of statements that look like this one."""

import math
import re
from collections import Counter
from functools import lru_cache, partial

from agent.graph.store import Lemma
from agent.record.legible import legible
from agent.task import Task

_OFFERED = 3
_SEARCHED = 2000
_LONGEST = 2000
_LEAST_LIKENESS = 0.2
_SYMBOL = re.compile(r"[^\W\d][\w']{2,}|[^\w\s(){}\[\]:,.\"'=]")
"""Names and operators. Short names are variables, which say nothing."""


def relevant_lemmas(task: Task, statement: str) -> tuple[Lemma, ...]:
    """By the share of symbols in common, where a rare symbol weighs more."""
    language = task.document.language
    symbols_of = partial(_symbols, language.filler_words.union(language.theorem_words))
    stored = task.run.store.lemmas(language.name, _SEARCHED)
    lemmas = {x.statement: x for x in stored if len(x.statement + x.proof) <= _LONGEST}
    ours = symbols_of(statement)
    spread = Counter(symbol for text in lemmas for symbol in symbols_of(text))

    def weight(symbols: frozenset[str]) -> float:
        return sum(math.log(2 + len(lemmas) / (1 + spread[symbol])) for symbol in symbols)

    likeness = {
        text: weight(shared) / weight(ours | symbols_of(text))
        for text in lemmas
        if (shared := ours & symbols_of(text))
    }
    best = sorted(likeness, key=lambda text: (-round(likeness[text], 6), text))[:_OFFERED]
    return tuple(lemmas[text] for text in best if likeness[text] >= _LEAST_LIKENESS)


@lru_cache(2 * _SEARCHED)
def _symbols(keywords: frozenset[str], text: str) -> frozenset[str]:
    return frozenset(_SYMBOL.findall(legible(text))) - keywords
