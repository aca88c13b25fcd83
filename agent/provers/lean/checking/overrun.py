"""Finds the failing proofs that have run on into a misspelt command below them."""

from dataclasses import replace

from agent.provers.interface import Target
from agent.provers.lean.checking.layout import CONTINUING, resembles_keyword
from agent.provers.lean.syntax.lexer import CLOSING, tokenize
from agent.provers.text import indentation_at, line_before
from agent.source import Source


def unless_overrun(target: Target, source: Source) -> Target:
    """Lean reads such a line as more arguments of a term, and a repair would delete it."""
    text = source.text
    margin = indentation_at(text, source.offset_at(target.line, 0))
    for site in target.sites:
        before = line_before(text, site.start)
        start = site.start - len(before)
        # So that the first token has its column, and opens its line only if it does in the file.
        lead = "x".ljust(len(before)) if before.strip() else before
        tokens = tokenize(lead + text[site.start : site.end])[bool(before.strip()) :]
        proof = [t for t in tokens if t.text not in (":=", "by")]
        flush = bool(proof) and proof[0].opens_line and proof[0].column <= margin
        for token in (t for t in proof if t.opens_line and t.column <= margin):
            goes_on = flush or token.text in CONTINUING or token.text in (*CLOSING, "|")
            if resembles_keyword(token.text) or not goes_on:
                error = (
                    f"its proof runs on into line {source.line_at(start + token.start)}, which may"
                    " be a misspelt command. Correct that line, or indent it"
                )
                return replace(target, sites=(), seat=None, error=error)
    return target
