"""Finds the proof in Lean code that a model wrote. The fence, not this, decides what may run."""

import re
import textwrap
from dataclasses import dataclass

from agent.provers.answers import Stated, asked_for, command_starts, helpers_of
from agent.provers.lean.syntax.declarations import blank_comments
from agent.provers.lean.syntax.keywords import COMMAND_WORDS
from agent.provers.lean.syntax.lexer import PLAIN_NAME
from agent.provers.lean.syntax.signature import value_opener
from agent.provers.text import column, dedented_lines

_COMMAND = re.compile(
    rf"^(?!(?:open|set_option)\b.*\bin\b)(?=@\[|#[a-z]|(?:{COMMAND_WORDS})(?![\w'.]))", re.MULTILINE
)
_THEOREM = re.compile(
    r"\s*(?P<attributes>@\[[^\]]*\]\s*)?(?:(?:private|protected|public|nonrec)\s+)*"
    rf"(?:(?:theorem|lemma)\s+(?P<name>{PLAIN_NAME})|example\b)"
)
_BY = re.compile(r"\s*by(?![\w'])")
_HINTS = re.compile(r"^(?:termination_by|decreasing_by)\b", re.MULTILINE)
_STARTS_TERM = re.compile(r"\s*(?:fun\s|λ|⟨)")


@dataclass(frozen=True)
class _Lemma(Stated):
    signature: str


def proof_in(code: str, statement: str) -> str:
    """Tactics at column 0, with the helper lemmas that they use as `have` steps before them."""
    code = "\n".join(dedented_lines(code.replace("\r\n", "\n").expandtabs(2)))
    bare = blank_comments(code)
    starts, ours = command_starts(bare, _COMMAND), _THEOREM.match(blank_comments(statement))
    if found := asked_for(code, bare, starts, _theorem, (ours and ours["name"]) or ""):
        return _with_helpers(*found)
    if bare[: starts[0]].strip():
        return _unintroduced(code[: starts[0]], bare[: starts[0]])
    return _after_header(code, bare, starts)


def stated(declaration: str) -> tuple[str, str] | None:
    """A theorem's text up to its proof, and that proof as tactics with its termination hints."""
    bare = blank_comments(declaration)
    head, theorem = _THEOREM.match(bare), _theorem(declaration, bare)
    if not head or not theorem or not (end := value_opener(bare)):
        return None
    hints = _HINTS.search(bare)
    tail = f"\n{declaration[hints.start() :]}" if hints else ""
    return declaration[: end.start].rstrip(), theorem.proof and theorem.proof + tail


def _theorem(code: str, bare: str) -> _Lemma | None:
    head = _THEOREM.match(bare)
    if not head:
        return None
    name, is_simp = head["name"] or "", "simp" in (head["attributes"] or "")
    end = value_opener(bare)
    if not end or end.text == "where":
        return _Lemma(name, "", is_simp, can_help=False, signature="")
    if end.text == ":=":
        proof = _body(code, bare, end.end)
    else:
        proof = "exact fun\n" + _indented(_block(code, bare, end.start))
    signature = code[head.end() : end.start].rstrip()
    return _Lemma(name, proof, is_simp, bool(name and proof), signature)


def _unintroduced(code: str, bare: str) -> str:
    """A proof with no statement before it."""
    if bare.lstrip().startswith(":="):
        return _body(code, bare, bare.index(":=") + 2)
    if _BY.match(bare) or _STARTS_TERM.match(bare):
        return _body(code, bare, 0)
    return _block(code, bare, 0)


def _after_header(code: str, bare: str, starts: list[int]) -> str:
    """Tactics may follow `import` and `open` lines directly."""
    if len(starts) < 2 or not bare.startswith(("import", "open", "set_option"), starts[-2]):
        return ""
    start = bare.find("\n", starts[-2]) + 1 or len(code)
    return _unintroduced(code[start:], bare[start:])


def _body(code: str, bare: str, start: int) -> str:
    if by := _BY.match(bare, start):
        return _block(code, bare, by.end())
    first, _, rest = _block(code, bare, start).partition("\n")
    if first and (rest or first.startswith(("--", "/-"))):
        return "exact\n" + _indented(f"{first}\n{rest}")
    return first and f"exact {first}"


def _block(code: str, bare: str, start: int) -> str:
    """The text from `start`, moved to column 0. It ends at a line that is indented less."""
    first_column = column(code, start)
    texts = (" " * first_column + code[start:]).split("\n")
    bares = (" " * first_column + bare[start:]).split("\n")
    indents = {i: len(line) - len(line.lstrip()) for i, line in enumerate(bares) if line.strip()}
    if not indents:
        return ""
    first, *later = indents
    margin = indents[first]
    if first_column and first == 0:
        margin = min([margin, *(indents[i] or margin for i in later)])
    last = first
    for i in later:
        # Lean lets alternatives and closing brackets stand left of their tactic.
        if indents[i] < margin and not (
            bares[i].lstrip()[0] in ")]}⟩" or _is_case(bares[i], margin)
        ):
            break
        last = i
    lines = [line[min(margin, len(line) - len(line.lstrip())) :] for line in texts[: last + 1]]
    lines[first] = lines[first].lstrip()
    return "\n".join(line.rstrip() for line in lines).strip()


def _is_case(line: str, margin: int) -> bool:
    return line.startswith("|") and margin <= 2


def _with_helpers(theorem: _Lemma, above: list[_Lemma]) -> str:
    def words(text: str) -> set[str]:
        names = re.findall(PLAIN_NAME, text)
        return {part for name in names for part in (name, name.rpartition(".")[0])}

    helpers = helpers_of(theorem, above, words)
    steps = [
        f"have {x.name} {_indented(x.signature).lstrip()} := by\n{_indented(x.proof)}"
        for x in helpers
    ]
    # A local name has no namespace.
    local = {helper.name: helper.name.replace(".", "_") for helper in helpers}
    text = "\n".join([*steps, theorem.proof]) if theorem.proof else ""
    return re.sub(PLAIN_NAME, lambda name: local.get(name[0], name[0]), text)


def _indented(text: str) -> str:
    return textwrap.indent(text.rstrip(), "  ")
