"""Reads Isar text as a row of declarations, with no prover."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from agent.provers.helper import before_prose
from agent.provers.isabelle.syntax.lexer import masked

THEOREMS = ("lemma", "theorem", "corollary", "proposition")
DEFINITIONS = ("definition", "fun", "primrec", "function", "inductive", "inductive_set")
TYPES_AND_LOCALES = (
    *("datatype", "codatatype", "type_synonym", "typedef", "typedecl", "record", "abbreviation"),
    *("coinductive", "primcorec", "partial_function", "lift_definition", "locale", "class"),
    *("consts", "axiomatization"),
)
FRAME = (
    *("theory", "end", "context", "chapter", "section", "subsection", "subsubsection", "text"),
    *("value", "thm", "term", "find_theorems"),
)
"""Commands that an answer may have, and that nothing rests on."""
_OTHERS = (
    r"lemmas|declare|instantiation|instance|interpretation|sublocale|(?:no_)?notation|syntax"
    r"|translations|ML\w*|(?:\w+_)?setup|oracle|hide_\w+|code_\w+|export_code|overloading"
    r"|inductive_cases|named_theorems|method|bundle|unbundle|notepad"
)
_WORDS = "|".join([*THEOREMS, *DEFINITIONS, *TYPES_AND_LOCALES, *FRAME, _OTHERS])
_START = re.compile(rf"^[ \t]*(?:private |qualified )?({_WORDS})(?![\w'.])|\b(end)\s*\Z", re.M)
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
        end = re.search(r"(?<![\w'])(?:by|proof|apply|using|unfolding|sorry)(?![\w'])|\Z", bare)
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
