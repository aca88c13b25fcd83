"""Old syntax, and the options and attributes that give a declaration the behaviour that it had."""

import re
from collections.abc import Iterator, Sequence

from agent.provers.lean.syntax.keywords import THEOREMS
from agent.provers.lean.upgrading.library import Library
from agent.provers.lean.upgrading.places import UNKNOWN, Places
from agent.provers.text import column
from agent.provers.upgrader import Basis, Change, Complaint, Suggestion
from agent.source import Edit

# What Lean says, the text at its position, and the same in today's syntax.
_SYNTAX = (
    (r"`(simp|simp_all)_arith!?` has been deprecated", r"(\w+)_arith(!?)", r"\1\2 +arith +decide"),
    (r"`(?:structure|class|inductive) \.\.\. :=` has been deprecated", r":=", "where"),
    (
        r".*no longer expects the function name",
        r"termination_by +\S+[^=\n/]*=> *",
        "termination_by ",
    ),
    (r"[Uu]nknown option|invalid 'set_option' command", r"set_option +\S+ +\S+(?: +in\b)?\s*", ""),
)
_UNFOLDING = ("backward.isDefEq.respectTransparency", "false")
_DEFEQ = ("backward.defeqAttrib.useBackward", "true")
# What the declaration or its error has to have, and the options to try.
_OPTIONS: tuple[tuple[str, tuple[tuple[str, str], ...]], ...] = (
    (r"maximum number of heartbeats", (("maxHeartbeats", "800000"),)),
    (r"synthInstance\.maxHeartbeats", (("synthInstance.maxHeartbeats", "80000"),)),
    (r"maximum recursion depth", (("maxRecDepth", "4096"),)),
    (r"(?<![\w.])do\s", (("backward.do.legacy", "true"),)),
    (r"private declaration|✝.*private", (("backward.privateInPublic", "true"),)),
    (r"", (("backward.isDefEq.respectTransparency.types", "false"),)),
    (r"", (_UNFOLDING,)),
    (r"\bd?simp", (_DEFEQ, _UNFOLDING)),
    (r"\binst[A-Z]\w+(?s:.*)\bd?simp", (("backward.dsimp.instances", "true"),)),
    (r"\bdecreasing_by\b", (("wf.preprocess", "false"),)),
    (r"\binferInstanceAs\b|\bderiving\b", (("backward.inferInstanceAs.wrap", "false"),)),
    (r"[Mm]issing cases|[Rr]edundant alternative", (("backward.match.sparseCases", "false"),)),
)
_BEYOND_OPTIONS = re.compile(r"unexpected|unknown tactic|expected token|.*already been declared")
_NO_GOALS = re.compile(r"no goals", re.IGNORECASE)
"""To delete the step is the smaller change."""


def old_syntax(places: Places, complaint: Complaint) -> Iterator[Suggestion]:
    for said, old, new in _SYNTAX:
        found = re.compile(old).search(places.code, complaint.offset)
        # In the code, comments are blanks. So the edit is what matches the text itself there.
        found = found and re.compile(old).match(places.text, found.start())
        if re.match(said, complaint.message) and found and found.start() < complaint.place[1]:
            edit = Edit(*found.span(), found.expand(new))
            evidence = "Lean: " + complaint.message.partition("\n")[0]
            yield Suggestion(complaint.place, Basis.RECORD, [Change((edit,), evidence)])


def stale_tactics(places: Places, errors: Sequence[Complaint]) -> Iterator[Suggestion]:
    """For a place whose only errors are tactics that come after their goal is closed."""
    edits = set()
    for error in errors:
        code, margin = places.code[: error.place[1]], column(places.text, error.offset)
        before = re.search(r"(?:;|\n) *\Z", code[error.place[0] : error.offset])
        further = rf"(?:\n {{{margin},}}\S.*)*" if before and before[0][0] == "\n" else ""
        stale = re.compile(rf".*{further}" if further else r"[^\n()⟨⟩,]*")
        found = stale.match(code, error.offset)
        if not (before and found and _NO_GOALS.match(error.message)):
            return
        span = error.offset - len(before[0]), error.offset + len(found[0].rstrip())
        if places.text[slice(*span)] != code[slice(*span)]:
            return  # It has a comment, which the search keeps.
        edits.add(Edit(*span, ""))
    change = Change((*sorted(edits),), "Lean: no goal is left for it")
    yield Suggestion(errors[0].place, Basis.TRIAL, [change])


def options(places: Places, errors: Sequence[Complaint], library: Library) -> Suggestion:
    """For the errors of one place."""
    place, said = errors[0].place, "\n".join(error.message for error in errors)
    command, code = places.command_at(place[0]), places.code[slice(*place)]
    hopeless = any(UNKNOWN.match(e.message) or _BEYOND_OPTIONS.match(e.message) for e in errors)
    hopeless |= all(_NO_GOALS.match(error.message) for error in errors)
    likely = [
        settings
        for sign, settings in (_OPTIONS if command and command.written and not hopeless else ())
        if re.search(sign, f"{said}\n{code}")
        if not any(f"set_option {name} " in code for name, _ in settings)
        if all(library.has_option(name) or "max" in name for name, _ in settings)
    ]

    def change(settings: Sequence[tuple[str, str]]) -> Change:
        margin = "\n" + " " * column(places.text, place[0])
        lines = margin.join(f"set_option {name} {value} in" for name, value in settings)
        evidence = f"it checks with {' and '.join(f'{name} {value}' for name, value in settings)}"
        return Change((places.before(place, lines),), evidence, evidence)

    written = places.written_at(errors[0].offset)
    if "consider marking it as 'noncomputable'" in said and written:
        keyword = re.compile(rf"\b{written.keyword}\b").search(places.code, written.start)
        if keyword and written.keyword not in THEOREMS:
            edit = Edit(keyword.start(), keyword.start(), "noncomputable ")
            marked = Change((edit,), "Lean: it depends on something noncomputable")
            return Suggestion(place, Basis.TRIAL, [marked])
    every = [*dict.fromkeys(setting for settings in likely for setting in settings)]
    return Suggestion(place, Basis.TRIAL, [*map(change, likely)], change(every))
