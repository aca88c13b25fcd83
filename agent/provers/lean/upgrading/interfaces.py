"""Functions and lemmas of the library that are now called in another way, for the same result."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from string import Template

from agent.provers.lean.syntax.calls import Span, arguments, as_argument, fields, receiver
from agent.provers.lean.syntax.lexer import PLAIN_NAME
from agent.provers.lean.upgrading.library import Library
from agent.provers.lean.upgrading.places import Places
from agent.provers.text import line_before, word_set
from agent.provers.upgrader import Basis, Change, Complaint, Suggestion
from agent.source import Edit


@dataclass(frozen=True)
class _Rewrite:
    """In a form, `$f` is the function, and `$r` its first argument or what stands before the dot.

    `$a` and `$b` are the next ones, `$i` is `$a` with no brackets, and `$a1` and `$a2` are its
    fields. The first form that fits is taken.
    """

    said: str
    functions: str
    forms: tuple[str, ...]
    why: str


_GONE = r"(?i:unknown|invalid field).*?\b"
_NO_FIN = r"expected type `Nat` has more than one"
_NO_PROOF = r"could not synthesize default value"
_NOTATION = "an earlier Lean deprecated it for this form"
_REWRITES = (
    _Rewrite(_GONE + r"(?:List|Array)\.get\?", "get?", ("$r[$i]?",), _NOTATION),
    _Rewrite(_GONE + r"(?:List|Array)\.get!", "get!", ("$r[$i]!",), _NOTATION),
    _Rewrite(_GONE + r"Array\.get`", "get", ("$r[$i]'$b", "($r[$a1]'$a2)", "$r[$i]"), _NOTATION),
    _Rewrite(_GONE + r"List\.enum`", "enum", ("($r.zipIdx.map Prod.swap)",), _NOTATION),
    _Rewrite(_GONE + r"List\.iota`", "iota", ("(List.range' 1 $r).reverse",), _NOTATION),
    _Rewrite(_NO_FIN, "set", ("$r.set $a1 $b $a2",), "it takes the index and its bound apart"),
    _Rewrite(_NO_FIN, "swap", ("$r.swap $a1 $b1 $a2 $b2",), "it takes indices and bounds apart"),
    _Rewrite(r"NeZero|→ Fin ", "ofNat", ("Fin.ofNat _ $r",), "it takes the bound first"),
    _Rewrite(_NO_PROOF, "back", ("$r.back!",), "the one that needs no proof is now back!"),
    _Rewrite(
        _NO_PROOF,
        "eraseIdx",
        ("$r.eraseIdxIfInBounds $a",),
        "the one that needs no proof is now eraseIdxIfInBounds",
    ),
    _Rewrite(
        r"Std\.Iter.*String\.Slice",
        "split",
        ("$r.splitToList $a",),
        "the one that gives a list of strings is now splitToList",
    ),
    _Rewrite(
        r"\.Pos\b(?!\.Raw)", "endPos", ("$r.rawEndPos",), "the byte offset is now rawEndPos"
    ),
    _Rewrite(
        r"\.Pos\b(?!\.Raw)",
        "extract",
        ("String.Pos.Raw.extract $r $a $b",),
        "the one for byte offsets is now String.Pos.Raw.extract",
    ),
    _Rewrite(
        r"String\.Slice", "drop take dropWhile takeWhile", ("($r.$f $a).copy",), "it gives a slice"
    ),
)  # fmt: skip
_SPACES = frozenset({"List", "Array", "String", "Fin"})
_APPLIED = re.compile(
    rf"[Ff]unction expected at\s+@?({PLAIN_NAME})|[Aa]pplication type mismatch.*"
    rf"\nin the application\s+@?({PLAIN_NAME})",
    re.DOTALL,
)
_BEFORE_A_TERM = word_set("if then else return in match do exact from unless while")
_POSITION = re.compile(r"type expected, got\s+\((?:String\.)?Pos : String →")
_MOST_DROPPED = 4


def changed_functions(places: Places, complaint: Complaint) -> Iterator[Suggestion]:
    """The call may stand above its error. One of another type's function would not check."""
    line = places.source.line_at
    yield from _raw_positions(places, complaint)
    changes = [*_string_of_list(places, complaint), *_bound_of_range(places, complaint)]
    for rewrite in _REWRITES:
        if not re.search(rewrite.said, complaint.message, re.DOTALL):
            continue
        found = [
            edit
            for use in places.fields(complaint.place)
            if use[1] in rewrite.functions.split() and line(use.start()) <= line(complaint.offset)
            if (edit := _rewritten(places, use.span(), rewrite.forms))
        ]
        here = [edit for edit in found if line(edit.end) >= line(complaint.offset)]
        is_gone = rewrite.said.startswith(_GONE)
        near = sorted(here if is_gone else found, key=lambda e: abs(e.start - complaint.offset))
        apart = all(a.end <= b.start for a, b in pairwise(here))
        groups = [(*here,)] * (apart and len(here) > 1) + [(edit,) for edit in near[:3]]
        evidence = f"the library has changed this function: {rewrite.why}"
        changes += [Change(edits, evidence, evidence, complaint.offset) for edits in groups]
    if changes:
        yield Suggestion(complaint.place, Basis.TRIAL, changes)


def _raw_positions(places: Places, complaint: Complaint) -> Iterator[Suggestion]:
    written = next(places.names((complaint.offset, complaint.place[1])), None)
    if _POSITION.match(complaint.message) and written and written[0] in ("String.Pos", "Pos"):
        uses = (use for use in places.names(complaint.place) if use[0] == written[0])
        edits = (Edit(*use.span(), f"{use[0]}.Raw") for use in uses)
        change = Change((*edits,), "the type of byte offsets is now String.Pos.Raw")
        yield Suggestion(complaint.place, Basis.RECORD, [change])


def _string_of_list(places: Places, complaint: Complaint) -> Iterator[Change]:
    if "Constructor `String.ofByteArray` has" in complaint.message:
        for span in arguments(places.text, complaint.offset)[:1]:
            if len(inner := fields(places.text[slice(*span)])) == 1:
                edit = Edit(*span, f"(String.ofList {as_argument(inner[0])})")
                yield Change((edit,), "a string is no longer a list", answers=complaint.offset)


def _bound_of_range(places: Places, complaint: Complaint) -> Iterator[Change]:
    use = next(places.names((complaint.offset, complaint.place[1])), None)
    if use and use[0].endswith((".2", ".right")) and re.search(r"\.stop ∧ ", complaint.message):
        edit = Edit(use.end(), use.end(), ".1")
        yield Change((edit,), "a range's members now also fit its step", answers=complaint.offset)


def _rewritten(places: Places, name: Span, forms: Sequence[str]) -> Edit | None:
    text, before = places.text, receiver(places.code, name[0])
    if not before:
        return None
    spans = arguments(text, name[1])
    if text[slice(*before)] in _SPACES:
        ends = [end for _, end in spans]
    else:
        spans, ends = [before, *spans], [name[1], *(end for _, end in spans)]
    # In `f xs.get i`, `i` is an argument of `f`.
    function = re.search(r"([\w'!?]+|[)\]⟩]) +\Z", line_before(places.code, before[0]))
    if function and function[1] not in _BEFORE_A_TERM:
        spans = spans[:1] if spans[:1] == [before] else []
    values = {"f": text[name[0] + 1 : name[1]]}
    for key, span in zip("rab", spans, strict=False):
        values[key] = term = text[slice(*span)]
        values |= {f"{key}{n}": as_argument(field) for n, field in enumerate(fields(term), 1)}
    if "a" in values and "a1" not in values:
        is_enclosed = values["a"].startswith("(") and not re.search(r"[:,·]|\)\S", values["a"])
        values["i"] = values["a"][1:-1] if is_enclosed else values["a"]
    for form in map(Template, forms):
        if {*form.get_identifiers()} <= values.keys():
            count = max("rab".find(key[0].replace("i", "a")) for key in form.get_identifiers())
            start, end, new = before[0], ends[count], form.substitute(values)
            is_enclosed = places.code[start - 1 : start] + places.code[end : end + 1] == "()"
            margin = is_enclosed and as_argument(new) == new
            return Edit(start - margin, end + margin, new)
    return None


def implicit_arguments(
    places: Places, complaint: Complaint, library: Library
) -> Iterator[Suggestion]:
    """A proof means nothing but its statement, so this may also be done inside a definition."""
    if not (applied := _APPLIED.match(complaint.message)):
        return
    last = (applied[1] or applied[2]).rpartition(".")[2]
    uses = [use for use in places.names(complaint.place) if use[0].rpartition(".")[2] == last]
    use = next((use for use in reversed(uses) if use.start() <= complaint.offset + 1), None)
    known = filter(None, map(library.named, places.readings(use))) if use else ()
    lemma = next((declared.name for declared in known if declared.is_theorem), None)
    # The library's index has no constructors.
    if (
        use
        and library.named(use[0].rpartition(".")[0])
        and places.cannot_change_meaning(use.start())
    ):
        lemma = lemma or use[0]
    if not (use and lemma):
        return
    count = len(arguments(places.text, use.end()))
    first = [range(n) for n in range(1, min(count, _MOST_DROPPED) + 1)]
    last_ones = [range(count - n, count) for n in range(1, min(count, 3))]
    if applied[1]:
        first.reverse()
    changes = [
        Change(
            (_without(places, use, dropped),),
            f"{lemma} now takes fewer explicit arguments",
            f"{lemma} {dropped}",
            complaint.offset,
        )
        for dropped in [*first, *last_ones]
    ]
    yield Suggestion(complaint.place, Basis.TRIAL, changes)


def _without(places: Places, use: re.Match[str], dropped: range) -> Edit:
    ends = [use.end(), *(end for _, end in arguments(places.text, use.end()))]
    start, end = ends[dropped.start], ends[dropped.stop]
    is_alone = start == use.end() and re.match(r"\)(?!\.)", places.code[end : end + 2])
    if is_alone and places.code[use.start() - 2 : use.start()] == " (":
        return Edit(use.start() - 1, end + 1, use[0])
    return Edit(start, end, "")
