"""Reads Isar text as a row of declarations, with no prover."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from agent.provers.helper import before_prose
from agent.provers.isabelle.syntax.keywords import (
    DECLARING_WORDS,
    DEFINITIONS,
    PROOF_START,
    THEOREMS,
)
from agent.provers.isabelle.syntax.lexer import masked

_START = re.compile(
    rf"^[ \t]*(?:private |qualified )?({DECLARING_WORDS})(?![\w'.])|\b(end)\s*\Z", re.M
)
NAME = r"[^\W\d](?:[\w']|\\<\^sub>)*"
_OPTIONS = re.compile(r"\s*(?:\([^()]*\)\s*)*")
_LABEL = re.compile(rf"(?<![\w'])({NAME})\s*(?:\[[^\[\]]*\]\s*)?:(?!:)")


@dataclass(frozen=True)
class Declared:
    keyword: str
    text: str
    """From its keyword to its last token, at column 0. `termination` is part of a `function`."""

    @property
    def names(self) -> tuple[str, ...]:
        """Of the theorems or constants that it binds, and then of a definition's rules."""
        bare = masked(self.text)
        options = _OPTIONS.match(bare, len(self.keyword))
        assert options is not None
        start = options.end()
        end = PROOF_START.search(bare, start)
        head = bare[start : end.start() if end else None]
        if self.keyword in THEOREMS:
            context = r"\b(?:fixes|assumes|defines|notes|obtains|if)\b.*?(?:\bshows\b|\Z)"
            return (*_LABEL.findall(re.sub(context, "", head, flags=re.DOTALL)),)
        fixes, where, rules = re.split(r"(\bwhere\b|\Z)", head, maxsplit=1)
        if self.keyword in DEFINITIONS and not where:
            # As in `definition "f x = x"`.
            term = self.text[start + max(0, head.find('"')) :].removeprefix("\\<open>")
            return (*re.findall(NAME, term)[:1], *_LABEL.findall(head))
        constants = re.findall(rf"(?:^|\band\s+)({NAME})", re.split(r"\bfor\b", fixes)[0])
        return (*constants, *_LABEL.findall(rules))


def declared_in(code: str) -> Iterator[Declared]:
    bare = masked(code)
    for match, following in pairwise([*_START.finditer(bare), None]):
        assert match is not None
        start = match.start(1) if match[1] else match.start(2)
        end = start + len(bare[start : following.start() if following else None].rstrip())
        margin = re.match(r"[ \t]*", match[0])
        text = textwrap.dedent((margin[0] if margin else "") + code[start:end]).lstrip()
        yield Declared(match[1] or match[2], before_prose(text))
