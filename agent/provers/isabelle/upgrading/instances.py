"""Other ways to instantiate a fact whose premises or variables have changed, as text."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations

from agent.provers.isabelle.syntax.lexer import masked
from agent.provers.isabelle.upgrading.variants import Variant

MISFIT = re.compile(
    r"no unifiers|multiple unifiers|More instantiations|Type unification failed|exception THM"
    r"|Bad fact selection|Ill-typed instantiation|Failed to meet type constraint"
)
NO_VARIABLE = re.compile(r'No such variable in theorem: "?\??([^\s".]+)')
_ATTRIBUTES = re.compile(r"([\w'.>]+(?:\([\d,-]+\))?)(\s*\[(?:[^\[\]]|\[[^\[\]]*\])*\])")
_ARGUMENTS = re.compile(r"(?<=[\[,])\s*(OF|of)\b((?:[^\[\],]|\[[^\[\]]*\])*)")
_ARGUMENT = re.compile(r'(?:"[^"]*"|[^\s"\[]+)(?:\s*\[[^\]]*\])?')
_MOST_PERMUTED = 3


def reinstantiated(text: str) -> Iterator[Variant]:
    """With one argument of `OF` or `of` fewer, with one skipped, in another order, or with none."""
    bare = masked(text)
    for found in _ARGUMENTS.finditer(bare):
        spans = [each.span() for each in _ARGUMENT.finditer(bare, *found.span(2))]
        own = [text[start:end] for start, end in spans]
        others = [own[:i] + own[i + 1 :] for i in reversed(range(len(own))) if own[1:]]
        others += [[*own[:i], "_", *own[i:]] for i in range(len(own))]
        others += (
            [[*order] for order in permutations(own)][1:] if len(own) <= _MOST_PERMUTED else []
        )
        for number, other in enumerate(others):
            new = text[: spans[0][0]] + " ".join(other) + text[spans[-1][1] :]
            yield f"{found[1]} {len(own)} {number}", new
    for found in _ATTRIBUTES.finditer(bare):
        if re.search(r"[A-Za-z]", found[2]) and found[1] not in ("using", "supply", "note"):
            yield f"{found[1]} as it is", text[: found.end(1)] + text[found.end() :]


def with_variable(text: str, old: str, statements: Sequence[str]) -> Iterator[Variant]:
    """With each variable of these facts, for one that `where` or `rule_tac` names in vain."""
    named = re.compile(rf"(?<![\w'.])\??{re.escape(old)}(?:\.0)?(?=\s*=)")
    variables = re.findall(r"\?([A-Za-z][\w']*(?:\.\d+)?)", " ".join(statements))
    for use in named.finditer(masked(text)):
        for new in dict.fromkeys(variables):
            written = f"?{new}" if "." in new else new
            yield f"{written} for {old}", text[: use.start()] + written + text[use.end() :]
