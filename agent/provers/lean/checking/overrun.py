"""Finds the failing proofs that have run on into a misspelt command below them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from agent.provers.interface import Target
from agent.provers.lean.checking.layout import CONTINUING, resembles_keyword
from agent.provers.lean.syntax.lexer import CLOSING, NAME, Token, outer_words, tokenize
from agent.provers.text import indentation_at, line_before
from agent.source import Source


def unless_overrun(target: Target, source: Source) -> Target:
    """Lean reads such a line as more arguments of a term, and a repair would delete it."""
    text = source.text
    margin = indentation_at(text, source.offset_at(target.line, 0))
    for site in target.sites:
        before = line_before(text, site.start)
        # So that the first token has its column, and opens its line only if it does in the file.
        lead = "x".ljust(len(before)) if before.strip() else before
        code = lead + text[site.start : site.end]
        tokens = tokenize(code)[bool(before.strip()) :]
        outdented = [*_at_the_margin(tokens, margin)]
        if foreign := outdented or [*_shaped_as_declarations(code, tokens)]:
            line = source.line_at(site.start - len(before) + foreign[0].start)
            error = (
                f"its proof runs on into line {line}, which may be a misspelt command."
                f" Correct that line{', or indent it' if outdented else ''}"
            )
            return replace(target, sites=(), seat=None, error=error)
    return target


def _at_the_margin(tokens: Sequence[Token], margin: int) -> Iterator[Token]:
    proof = [t for t in tokens if t.text not in (":=", "by")]
    flush = bool(proof) and proof[0].opens_line and proof[0].column <= margin
    for token in (t for t in proof if t.opens_line and t.column <= margin):
        goes_on = flush or token.text in CONTINUING or token.text in (*CLOSING, "|")
        if resembles_keyword(token.text) or not goes_on:
            yield token


def _shaped_as_declarations(code: str, tokens: Sequence[Token]) -> Iterator[Token]:
    """At any depth: nearly a keyword, a name, and then a type or a value. No tactic is like it."""
    for index, token in enumerate(tokens[:-1]):
        if token.opens_line and resembles_keyword(token.text):
            rest = [*_item(tokens[index + 1 :], token.column)]
            words = outer_words(code[token.end : rest[-1].end]) if rest else [""]
            head = [*takewhile(lambda word: word not in ("by", "fun", "have", "let"), words)]
            if re.fullmatch(NAME, words[0]) and {":", ":="} & {*head}:
                yield token


def _item(tokens: Sequence[Token], column: int) -> Iterator[Token]:
    return takewhile(lambda token: not token.opens_line or token.column > column, tokens)
