"""An application as it is written: what stands before its dot, and its arguments."""

import re

from agent.provers.lean.syntax.lexer import CLOSING, partners, tokenize
from agent.provers.text import word_set

Span = tuple[int, int]

_NO_ARGUMENT = word_set("at with using then else do in from generalizing where deriving")
_REACH = 2000


def arguments(text: str, start: int) -> list[Span]:
    """Those that follow an offset, on its line."""
    tokens = tokenize(text[start : start + _REACH])
    closers, found, index = partners(tokens), list[Span](), 0
    while index < len(tokens):
        token = tokens[index]
        last = found[-1][1] - start if found else 0
        if "\n" in text[start + last : start + token.start]:
            break
        is_attached = token.start == last and token.text in ".[!?"
        is_attached |= token.start == last and text[start + last - 1] == "."
        if token.text in _NO_ARGUMENT | {"by", "fun"} or (is_attached and not found):
            break
        if not (is_attached or re.match(r"[\w(\[⟨‹#]", token.text)):
            break
        index = closers.get(index + (token.text == "#"), index)
        first = found.pop()[0] if is_attached else start + token.start
        found.append((first, start + tokens[index].end))
        index += 1
    return found


def receiver(code: str, dot: int) -> Span | None:
    """The term before a dot, in masked text. There is none in `|>.f` or `.f`."""
    start, depth = dot, 0
    while start and (
        depth or re.match(r"[\w'!?.#]", code[start - 1]) or code[start - 1] in CLOSING
    ):
        start -= 1
        depth += (code[start] in CLOSING) - (code[start] in "([{⟨⦃‹⟦")
    return (start, dot) if start < dot and not depth else None


def fields(term: str) -> list[str]:
    """Those of `⟨a, b⟩`. Any other term has none."""
    tokens = tokenize(term)
    closers = partners(tokens)
    if not term.startswith("⟨") or closers.get(0) != len(tokens) - 1:
        return []
    edges, index = [tokens[0].end], 1
    while index < len(tokens) - 1:
        edges += [tokens[index].start, tokens[index].end] * (tokens[index].text == ",")
        index = closers.get(index, index) + 1
    edges.append(tokens[-1].start)
    return [term[a:b].strip() for a, b in zip(edges[::2], edges[1::2], strict=True)]


def as_argument(term: str) -> str:
    return term if arguments(f" {term}", 0) == [(1, len(term) + 1)] else f"({term})"
