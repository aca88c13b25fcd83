"""The lists of lemmas in a tactic's text."""

import re
from collections.abc import Callable, Iterator

from agent.provers.lean.automation.recipe import listing
from agent.provers.lean.syntax.lexer import partners, tokenize

_TAKES_LEMMAS = re.compile(r"\b(?:simp|simp_all|simpa|dsimp|grind)( only)? \Z")


def lemmas_in(text: str) -> list[str]:
    return [item for _, _, items in _lists(text) for item in items]


def keeping(is_kept: Callable[[str], bool], text: str) -> str:
    for start, end, items in reversed([*_lists(text)]):
        if (kept := [*filter(is_kept, items)]) != items:
            text = listing(text[: start - 1], kept) + text[end:]
    return text


def _lists(text: str) -> Iterator[tuple[int, int, list[str]]]:
    """Where each outermost list starts and ends, and its items."""
    tokens = tokenize(text)
    closers, reached = partners(tokens), 0
    for first, last in sorted(closers.items()):
        is_list = tokens[first].text == "[" and _TAKES_LEMMAS.search(text, 0, tokens[first].start)
        if is_list and first > reached:
            ends, at, reached = [tokens[first]], first + 1, last
            while at < last:
                ends += [tokens[at]] * (tokens[at].text == ",")
                at = closers.get(at, at) + 1
            pairs = zip(ends, [*ends[1:], tokens[last]], strict=True)
            items = [" ".join(text[a.end : b.start].split()) for a, b in pairs]
            yield tokens[first].start, tokens[last].end, items
