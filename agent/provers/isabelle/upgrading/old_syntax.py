"""Rewrites the outer syntax that Isabelle can no longer cut into commands. It needs no prover.

No pattern here matches in a theory that is well-formed today.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

from agent.provers.isabelle.syntax.lexer import masked, quoted
from agent.provers.isabelle.upgrading.news import News
from agent.provers.text import blanked, overwritten
from agent.provers.upgrader import Change
from agent.source import Edit

OPEN, CLOSE = "\\<open>", "\\<close>"
_OPENER = re.compile(r"""\{\*|\(\*|\\<open>|[‹"`]""")
_VARIABLE = r"(?:[\w']|\\<(?!equiv>)\^?\w+>)+"
_DEFINITION = (
    rf"\s*(?P<label>(?:{_VARIABLE}\s*)?(?:\[[^\]]*\]\s*)?:(?!:)\s*)?(?P<name>{_VARIABLE})"
    rf'(?P<type>\s*::\s*(?:"[^"]*"|{_VARIABLE}))?\s*(?:==|\\<equiv>|≡)\s*'
    rf'(?P<term>"[^"]*"|\??{_VARIABLE})'
)
_DEF = re.compile(rf"(?<![\w'.?])def(?![\w'])(?={_DEFINITION})")
_DEFINED = re.compile(rf"(?:\s*and\b)?{_DEFINITION}")
_HEADER = re.compile(r'(?<![\w\'.])header(?=\s*")')
_COMMENT = re.compile(r'(?<![-<>=|!#$%&*+/?@^~])--(?=\s*("[^"]*"|[A-Za-z]\w*))')
_COMMANDS = re.compile(
    r"^[ \t]*(theorems(?=\s+[\w']+\s*[=\[])|schematic_(?:lemma|theorem|corollary))\b",
    re.MULTILINE,
)
_RAW = re.compile(r"\\<\^raw:([^>\n]*)>")


def old_syntax(text: str, news: News) -> list[Change]:
    """Each change stands alone, and no two overlap."""
    verbatim = [*_verbatim(text)]
    bare = masked(without_verbatim(text))
    theory = re.search(r"\btheory\b", bare)
    headers = _HEADER.finditer(bare, 0, theory.start() if theory else len(bare))
    by_entry: dict[str, list[tuple[Edit, ...]]] = {
        "Old-style {* verbatim *} tokens": [_cartouche(text, *span) for span in verbatim],
        "Old 'header' command is no longer": [(Edit(*m.span(), "section"),) for m in headers],
        "Marginal comments need to be": [_comment(text, m) for m in _COMMENT.finditer(bare)],
        "The old 'def' command": [_define(text, bare, m) for m in _DEF.finditer(bare)],
        'command-line terminator ";"': [(edit,) for edit in _terminators(bare)],
    }
    changes = [
        Change(edits, evidence, phrase)
        for phrase, found in by_entry.items()
        if found and (evidence := news.cite(phrase))
        for edits in found
        if edits
    ]
    for command in _COMMANDS.finditer(bare):
        for new in news.successors(command[1])[:1]:
            changes.append(Change((Edit(*command.span(1), new.name),), new.evidence, command[1]))
    return changes


def without_verbatim(text: str) -> str:
    """With an empty string of the same size for each `{* … *}`."""
    covers = ((start, f'"{blanked(text[start + 1 : end - 1])}"') for start, end in _verbatim(text))
    return overwritten(text, covers)


def with_latex(text: str) -> str:
    """A cartouche for each `\\<^raw:…>`."""
    return _RAW.sub(lambda raw: f"\\<^latex>{OPEN}{raw[1]}{CLOSE}", text)


def _verbatim(text: str) -> Iterator[tuple[int, int]]:
    """Where each `{* … *}` stands. Quotes inside one mean nothing, and need not be closed."""
    position = 0
    while opener := _OPENER.search(text, position):
        if opener[0] != "{*":
            position = next(quoted(text, opener.start())).end
        elif (end := text.find("*}", opener.end())) >= 0:
            yield opener.start(), (position := end + 2)
        else:
            return


def _cartouche(text: str, start: int, end: int) -> tuple[Edit, ...]:
    if not _is_balanced(text[start:end]):
        return ()
    return Edit(start, start + 2, OPEN), Edit(end - 2, end, CLOSE)


def _is_balanced(text: str) -> bool:
    signs = re.findall(r"\\<open>|\\<close>|[‹›]", text)
    depths = [0, *accumulate(1 if sign in (OPEN, "‹") else -1 for sign in signs)]
    return min(depths) == depths[-1] == 0


def _comment(text: str, match: re.Match[str]) -> tuple[Edit, ...]:
    sign, (start, end) = Edit(*match.span(), "\\<comment>"), match.span(1)
    if text.startswith(("{*", OPEN, "‹"), start):
        return (sign,)
    words = text[start:end]
    if words[0] == '"':
        words = re.sub(r'\\(["\\])', r"\1", words[1:-1])
    return (sign, Edit(start, end, f"{OPEN}{words}{CLOSE}")) if _is_balanced(words) else ()


def _define(text: str, bare: str, keyword: re.Match[str]) -> tuple[Edit, ...]:
    """`def x ≡ t` gave the fact `x ≡ t`, and so does what is written in its place."""
    edits: list[Edit] = []
    position = keyword.end()
    while found := _DEFINED.match(bare, position):
        label, name, kind, term = (
            text[slice(*found.span(part))] for part in ("label", "name", "type", "term")
        )
        term = re.sub(r'\A(?:"|‹|\\<open>)(.*)(?:"|›|\\<close>)\Z', r"\1", term, flags=re.DOTALL)
        if label.startswith("["):
            label = f"{name}_def {label}"
        equation = f"{name} \\<equiv> {term}"
        is_cartouche = text.startswith((OPEN, "‹"), found.start("term"))
        equation = f"{OPEN}{equation}{CLOSE}" if is_cartouche else f'"{equation}"'
        start = found.start("label" if found["label"] else "name")
        edits.append(Edit(start, found.end(), f"{name}{kind} where {label}{equation}"))
        if joint := re.compile(r"\s*(and)\b").match(bare, position):
            edits.append(Edit(*joint.span(1), "define"))
        position = found.end()
    return Edit(*keyword.span(), "define"), *edits


def _terminators(bare: str) -> Iterator[Edit]:
    """Today a semicolon joins methods: in brackets, or in the body of an Eisbach `method`."""
    if re.search(r"^\s*(?:private\s+|qualified\s+)?method\b", bare, re.MULTILINE):
        return
    depth = 0
    for sign in re.finditer(r"[()\[\]]|;(?=[ \t]*$)", bare, re.MULTILINE):
        depth += (sign[0] in "([") - (sign[0] in ")]")
        if sign[0] == ";" and not depth:
            yield Edit(*sign.span(), "")
