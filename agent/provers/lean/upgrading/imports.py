"""Imports that have moved or gone, and those that a file now needs."""

import re
from collections.abc import Collection, Iterator, Sequence

from agent.provers.lean.setup.modules import parts_of
from agent.provers.lean.upgrading.library import Library
from agent.provers.lean.upgrading.places import Places
from agent.provers.upgrader import Basis, Change, Complaint, Suggestion
from agent.source import Edit

_LINE = re.compile(r"(?P<words>(?:public +)?(?:meta +)?import +(?:all +)?)(?P<module>[\w'.]+)")
_DEPRECATED = re.compile(r"'(\S+)' has been deprecated: please replace this import by\s*(.*)", re.S)
_ADVISED = re.compile(r"`((?:public |meta )*import (?:all )?[\w.]+)`")
_MERGED = {"LeanSAT": "Std.Tactic.BVDecide"}
"""Packages that have become a part of Lean."""


def missing(places: Places, library: Library, own: Collection[str]) -> Iterator[Suggestion]:
    """An import that a library has dropped is removed. The errors then show what is needed."""
    if "Init" not in library.modules:
        return
    roots = {parts_of(module)[0] for module in (*library.modules, *_MERGED)}
    roots -= {parts_of(module)[0] for module in own}
    for line in _LINE.finditer(places.code, 0, places.body + 1):
        module = places.text[slice(*line.span("module"))]
        root = parts_of(module)[0]
        # A package that has not been fetched has lost nothing.
        if module in library.modules or root not in roots:
            continue
        if new := _MERGED.get(root) or _moved(module, library):
            edit, evidence = Edit(*line.span("module"), new), f"{module} is gone, and {new} exists"
        else:
            edit, evidence = _replaced(places, line, []), f"{root} has no module {module} any more"
        yield Suggestion(places.whole, Basis.RECORD, [Change((edit,), evidence)])


def _moved(module: str, library: Library) -> str | None:
    parts = parts_of(module)
    for near in (f"{module}.Basic", module.removesuffix(".Basic"), module.removesuffix(".Defs")):
        if near in library.modules:
            return near
    for start in range(1, len(parts) - 1):
        ending = "." + ".".join(parts[start:])
        if found := [other for other in library.modules if other.endswith(ending)]:
            # What was `Std` is now `Batteries`, which imports the part that went into Lean.
            found = [other for other in found if other.startswith("Batteries.")] or found
            return found[0] if len(found) == 1 else None
    return None


def advised(places: Places, complaint: Complaint) -> Iterator[Suggestion]:
    """Where Lean itself names the import."""
    if found := _DEPRECATED.search(complaint.message):
        lines = [*_LINE.finditer(places.code, 0, places.body + 1)]
        new = re.findall(r"import (\S+)", found[2])
        new = [module for module in new if module not in (line["module"] for line in lines)]
        for line in lines:
            if line["module"] == found[1]:
                edit = _replaced(places, line, new)
                change = Change((edit,), f"Lean: the module {found[1]} is deprecated")
                yield Suggestion(complaint.place, Basis.RECORD, [change])
    elif complaint.breaks and (lines_advised := _ADVISED.findall(complaint.message)):
        changes = [Change((_added(places, n),), f"Lean asks for `{n}`", n) for n in lines_advised]
        yield Suggestion(complaint.place, Basis.TRIAL, changes)


def importing(places: Places, module: str, what: str) -> list[Change]:
    """The ways to import a module, for a file that does not yet."""
    lines = [*_LINE.finditer(places.code, 0, places.body + 1)]
    forms = [] if module.startswith("Init.") else ["import"]
    if forms and re.match(r"\s*module\b", places.code):
        is_meta = any("meta" in line["words"] for line in lines)
        forms = ["public import", "public meta import"][:: -1 if is_meta else 1]
    new = [f"{form} {module}" for form in forms]
    present = {line[0].strip() for line in lines}
    evidence = f"{what} is declared in {module}"
    return [Change((_added(places, n),), evidence, n) for n in new if n not in present]


def _replaced(places: Places, line: re.Match[str], modules: Sequence[str]) -> Edit:
    """A comment beside the import stays."""
    rest = None if modules else re.compile(r" *\n").match(places.text, line.end())
    text = "\n".join(line["words"] + module for module in modules)
    return Edit(line.start(), (rest or line).end(), text)


def _added(places: Places, line: str) -> Edit:
    if not places.body:
        start = len(places.code) - len(places.code.lstrip())
        return Edit(start, start, f"{line}\n")
    end = (places.text + "\n").index("\n", places.body)
    return Edit(end, end, f"\n{line}")
