"""Finds the proof in Isar text that a model wrote. The fence, not this, decides what may run."""

import re
import textwrap
from dataclasses import dataclass

from agent.provers.answers import Stated, asked_for, command_starts, helpers_of
from agent.provers.isabelle.syntax.keywords import COMMAND_WORDS, PROOF_START
from agent.provers.isabelle.syntax.lexer import masked
from agent.provers.text import column, dedented_lines

_COMMAND = re.compile(rf"^ *(?:{COMMAND_WORDS})(?![\w'.])|(?<![\w'.])end\s*\Z", re.MULTILINE)
_THEOREM = re.compile(
    r"\s*(?:lemma|theorem|corollary|proposition)\b\s*(?:\(in [\w. ]+\)\s*)?"
    r"(?:(?P<name>[\w']+)\s*)?(?P<attributes>\[[^\]]*\]\s*)?(?P<colon>:(?!:))?"
)
_ELEMENT = re.compile(r"\b(fixes|assumes|shows|obtains|if|for)\b")
_QUOTED = re.compile(r'"[^"]*"')
_WORD = re.compile(r"(?<![\w'<?^])[^\W\d][\w']*")
_VARIABLE = re.compile(r"(?:[a-np-zA-Z]s{0,2}|acc)\d?'*")
_STRUCTURED = re.compile(r"⟹|⋀|==>|!!|\\<Longrightarrow>|\\<And>")


@dataclass(frozen=True)
class _Lemma(Stated):
    attributes: str
    elements: dict[str, str]
    """The text after each of `fixes`, `assumes`, `shows` and their like."""


def proof_in(code: str, statement: str) -> str:
    """Isar text at column 0, with the helper lemmas that it uses as `have` steps."""
    code = code.replace("\r\n", "\n").expandtabs(2)
    bare = masked(code)
    starts, ours = command_starts(bare, _COMMAND), _theorem(statement, masked(statement))
    if not (found := asked_for(code, bare, starts, _theorem, ours.name if ours else "")):
        return _standing_alone(code[: starts[0]], bare[: starts[0]], 0)
    theorem, above = found
    steps = [_as_have(helper) for helper in helpers_of(theorem, above, _WORD.findall)]
    if not steps or not theorem.proof:
        return theorem.proof
    steps.append(f"show {_thesis(ours)}\n{_below(theorem.proof)}")
    return "proof -\n" + textwrap.indent("\n".join(steps), "  ") + "\nqed"


def stated(declaration: str) -> tuple[str, str] | None:
    """A theorem's text up to its proof, and that proof."""
    bare = masked(declaration)
    if not (head := _THEOREM.match(bare)) or not (theorem := _theorem(declaration, bare)):
        return None
    proof = PROOF_START.search(bare, head.end())
    return declaration[: len(bare[: proof.start() if proof else None].rstrip())], theorem.proof


def _theorem(code: str, bare: str) -> _Lemma | None:
    head = _THEOREM.match(bare)
    if not head:
        return None
    named = head["colon"] is not None
    start = head.end() if named or not head["name"] else head.start("name")
    proof = PROOF_START.search(bare, start)
    end = proof.start() if proof else len(code)
    marks = [*_ELEMENT.finditer(bare, start, end)]
    bounds = [*(mark.start() for mark in marks), end]
    texts = {"shows": [code[start : bounds[0]].strip()]}
    for mark, stop in zip(marks, bounds[1:], strict=True):
        element = {"if": "assumes", "for": "fixes"}.get(mark[0], mark[0])
        texts.setdefault(element, []).append(code[mark.end() : stop].strip())
    elements = {element: " and ".join(filter(None, each)) for element, each in texts.items()}
    name = (head["name"] or "") if named else ""
    attributes = (head["attributes"] or "").strip()
    text = _standing_alone(code, bare, end)
    can_help = bool(text and elements["shows"])
    return _Lemma(name, text, bool(attributes), can_help, attributes, elements)


def _standing_alone(code: str, bare: str, start: int) -> str:
    """From `start` to the last token, which leaves out a comment on what follows."""
    text = code[start : len(bare.rstrip())]
    lines = dedented_lines(" " * column(code, start) + text)
    return "\n".join(line.rstrip() for line in lines).strip()


def _as_have(helper: _Lemma) -> str:
    """A lemma generalises its free variables, and `have` only those after `for`.

    Without the prover, a variable is known by its `fixes`, or by a name such as `n` or `xs`.
    """
    shows, assumes, fixes = (helper.elements.get(e, "") for e in ("shows", "assumes", "fixes"))
    fixed = set(_WORD.findall(_QUOTED.sub("", fixes)))
    terms = f"{assumes} {shows}"
    quoted = _QUOTED.finditer(masked(terms))
    words = (word for term in quoted for word in _WORD.findall(terms, term.start(), term.end()))
    free = dict.fromkeys(w for w in words if _VARIABLE.fullmatch(w) and w not in fixed)
    variables = " and ".join(filter(None, [fixes, " ".join(free)]))

    label = " ".join(filter(None, [helper.name, helper.attributes]))
    claim = f"have {label}: {shows}"
    claim += f" if {assumes}" if assumes else ""
    claim += f" for {variables}" if variables else ""
    proof = re.sub(r"(?<![\w'.])assms\b", "that", helper.proof)
    return f"{claim}\n{_below(proof)}"


def _thesis(ours: _Lemma | None) -> str:
    """`?thesis` is only the conclusion of a rule, and only one of several claims."""
    shows = ours.elements["shows"] if ours else ""
    several = len(_QUOTED.findall(masked(shows))) > 1
    return shows if several or _STRUCTURED.search(shows) else "?thesis"


def _below(proof: str) -> str:
    return proof if proof.startswith("proof") else textwrap.indent(proof, "  ")
