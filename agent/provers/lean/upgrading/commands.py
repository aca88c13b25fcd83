"""Commands that Lean once took as they are written, and that now have to say more."""

import re
from collections.abc import Iterator

from agent.provers.lean.syntax.keywords import THEOREMS
from agent.provers.lean.syntax.lexer import PLAIN_NAME
from agent.provers.lean.upgrading.places import UNKNOWN, Places
from agent.provers.upgrader import Basis, Change, Complaint, Suggestion
from agent.source import Edit

_NEW_KEYWORD = re.compile(r"(?<![\w'.«])(meta|public|coinductive|omit|include)(?![\w'!?»])")
_AS_KEYWORD = re.compile(
    r" +(?:meta|public|import|section|def|theorem|abbrev|instance|structure|inductive|class|opaque"
    r"|partial|unsafe|protected|noncomputable|initialize)\b"
)
_PARENTS = re.compile(r"(extends [^\n:]*?) (: [^\n]*?)(?= where\b| :=|\s*$)", re.MULTILINE)
_NO_THEOREM = re.compile(r"should not be an instance as its return|type of theorem \S+ is not a p")
_MISMATCH = "Docstring on `#guard_msgs` does not match"


def stricter(places: Places, complaint: Complaint) -> Iterator[Suggestion]:
    for remedy in (_included, _escaped, _as_definition, _parents_last, _reworded):
        if found := remedy(places, complaint):
            edits, evidence = found
            change = Change((*edits,), evidence, answers=complaint.offset)
            yield Suggestion(complaint.place, Basis.TRIAL, [change])


_Found = tuple[list[Edit], str] | None


def _included(places: Places, complaint: Complaint) -> _Found:
    """A theorem used to take each section variable that its proof named."""
    unknown, written = UNKNOWN.match(complaint.message), places.written_at(complaint.offset)
    if not (unknown and written and written.keyword in THEOREMS and complaint.in_proof):
        return None
    name = unknown["name"].partition(".")[0]
    uses = (u for u in places.names(complaint.place) if u[0].partition(".")[0] == name)
    is_first = next((use.start() for use in uses), None) == complaint.offset
    if not (is_first and places.has_variable(name, complaint.place[0])):
        return None
    evidence = f"the theorem had the variable {name} because its proof names it: Lean now asks"
    return [places.before(complaint.place, f"include {name} in")], f"{evidence} for `include`"


def _escaped(places: Places, complaint: Complaint) -> _Found:
    code = places.code
    if not complaint.message.startswith("unexpected token"):
        return None
    words = (w for w in _NEW_KEYWORD.finditer(code) if not _AS_KEYWORD.match(code, w.end()))
    names = [word for word in words if word[0] not in ("omit", "include") or _is_inside(word)]
    at = (w[0] for w in names if w.start() <= complaint.offset <= w.end() + 1)
    if not (name := next(at, None)):
        return None
    edits = [Edit(*word.span(), f"«{name}»") for word in names if word[0] == name]
    return edits, f"{name} has become a keyword"


def _is_inside(word: re.Match[str]) -> bool:
    return word.start() > 0 and word.string[word.start() - 1] != "\n"


def _as_definition(places: Places, complaint: Complaint) -> _Found:
    named = re.compile(rf"\b(instance|theorem|lemma) +{PLAIN_NAME}")
    found = _NO_THEOREM.search(complaint.message) and named.search(places.code, *complaint.place)
    if not found:
        return None
    return [Edit(*found.span(1), "def")], "Lean: " + complaint.message.partition("\n")[0]


def _parents_last(places: Places, complaint: Complaint) -> _Found:
    is_old = "change in the `structure` syntax" in complaint.message
    if not (found := is_old and _PARENTS.search(places.text, *complaint.place)):
        return None
    return [Edit(*found.span(), f"{found[2]} {found[1]}")], "Lean: the type stands before `extends`"


def _reworded(places: Places, complaint: Complaint) -> _Found:
    """An expected message is a test, so only its wording may change."""
    if _MISMATCH not in complaint.message:
        return None
    lines = [line for line in complaint.message.split("\n")[1:] if line]
    old, new = ("\n".join(line[2:] for line in lines if line[0] != other) for other in "+-")
    comment = re.compile(r"/--(\s*)(.*?)\s*-/", re.DOTALL).match(places.text, complaint.place[0])
    if not comment or len({*map(_content, (old, new, comment[2]))}) > 1:
        return None
    return [
        Edit(*comment.span(2), new)
    ], "Lean words the same message with other quotes or capitals"


def _content(message: str) -> str:
    """Without layout and quotes. An `info` may be a computed value, in which capitals count."""
    if "info:" in message:
        return " ".join(re.sub(r"[`‘’]", "'", message).split())
    return re.sub(r"[\s'`‘’]", "", message).lower()
