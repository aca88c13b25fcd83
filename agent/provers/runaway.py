"""Finds the proofs in which a quote that is not closed has swallowed other declarations."""

import re
from dataclasses import replace

from agent.provers.comments import Lexer
from agent.provers.interface import Target
from agent.provers.text import indentation_at
from agent.source import Source


def unless_runaway(target: Target, source: Source, lexer: Lexer, command_words: str) -> Target:
    """The prover takes all up to the next quote for one proof, and a repair would delete it.

    `command_words` is a pattern for the first word of a command.
    """
    margin = indentation_at(source.text, source.offset_at(target.line, 0))
    command = re.compile(rf"\n[ \t]{{0,{margin}}}(?:{command_words})(?![\w'.])")
    for site in target.sites:
        proof = source.text[site.start : site.end]
        for literal in lexer(proof):
            if not literal.comment and (found := command.search(proof, literal.start, literal.end)):
                opened, held = (
                    source.line_at(site.start + n) for n in (literal.start, found.end())
                )
                error = (
                    f"the quote on line {opened} is not closed before the command on line {held}"
                )
                return replace(target, sites=(), seat=None, error=error)
    return target
