"""Declarations whose names an import now has.

One with the same statement goes. Any other theorem gets a new name, which changes no meaning. A
definition that differs is left to the user, since its uses would silently become the library's.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from agent.provers.lean.checking.rewriting import Rewritten
from agent.provers.lean.process.replies import Span, Written
from agent.provers.lean.syntax.keywords import THEOREMS
from agent.provers.lean.upgrading.library import Library
from agent.provers.lean.upgrading.places import Places
from agent.provers.lean.upgrading.rechecking import Rechecker
from agent.provers.upgrader import Basis, Change, Complaint, Suggestion
from agent.source import Edit, Source

_DECLARED = re.compile(r"[`'](\S+)[`'] has already been declared")
_OURS = "_as_it_was"
_RULES = re.compile(r"(?:@\[|, *)((?:simp|grind|ext)\b[^,\]]*)(?=[^\[]*\])")
"""The attributes that later proofs rely on."""


@dataclass(frozen=True)
class _Duplicate:
    name: str
    place: Span
    written: Written
    spelled: Span
    """Where its name stands."""


@dataclass(frozen=True)
class Duplicates:
    places: Places
    library: Library
    rechecker: Rechecker
    own: Collection[str]
    broken: Collection[str]
    """The project's definitions that do not elaborate."""
    renamed: dict[str, str]
    """The project's theorems that have got a new name, by their old ones."""

    async def suggestions(self, complaints: Sequence[Complaint]) -> list[Suggestion]:
        found = [*filter(None, map(self._duplicate, complaints))]
        same = await self._same(found) if found else ()
        changes = ((d.place, self._removal(d) if d in same else self._renaming(d)) for d in found)
        return [Suggestion(place, Basis.RECORD, [change]) for place, change in changes if change]

    def _duplicate(self, complaint: Complaint) -> _Duplicate | None:
        said, written = (
            _DECLARED.search(complaint.message),
            self.places.written_at(complaint.offset),
        )
        spelled = next(self.places.names((complaint.offset, complaint.place[1])), None)
        if not (said and written and spelled and written.name == said[1] and written.value):
            return None
        names = [w.name for command in self.places.commands for w in command.written]
        if written.span[1] < complaint.place[1] or names.count(written.name) > 1:
            return None
        if self.places.used(complaint.place, self.broken) - {written.name}:
            return None  # Lean would compare it as one about the library's definition.
        return _Duplicate(said[1], complaint.place, written, spelled.span())

    async def _same(self, found: Sequence[_Duplicate]) -> list[_Duplicate]:
        """Asks Lean, with each under another name. The import's has to serve in all universes."""
        places, tests = self.places, {}
        edits = places.thinned([duplicate.place for duplicate in found])
        for duplicate in found:
            (_, end), value = duplicate.spelled, duplicate.written.value
            assert value is not None
            theirs, ours = f"@_root_.{duplicate.name}", f"@_root_.{duplicate.name}{_OURS}"
            is_theorem = duplicate.written.keyword in THEOREMS
            of, how = ("type_of% ", "with_reducible ") if is_theorem else ("", "")
            test = f"\n#check (by {how}exact Eq.refl _ : ({of}{ours}) = ({of}{theirs}))"
            test += f"\n#check {ours}\n#check {theirs}"
            tests[duplicate] = Edit(value[1], value[1], test)
            edits += [Edit(end, end, _OURS), tests[duplicate]]
            edits += [Edit(*value, ":= sorry")] * is_theorem
        probe = Rewritten(places.text, sorted(edits))
        verdict = await self.rechecker.aside(Source(places.source.path, probe.text))
        same = []
        for duplicate, edit in () if verdict.failure else tests.items():
            start, end = probe.moved(duplicate.place[0]), probe.placed[edit][1]
            said = [m for m in verdict.messages if start <= m.offset <= end and not m.of_a_hole]
            types = [message.text for message in said if not message.of_a_linter][-2:]
            if not any(message.is_error for message in said) and _alike(types):
                same.append(duplicate)
        return same

    def _removal(self, duplicate: _Duplicate) -> Change:
        (start, end), text = duplicate.place, self.places.text
        theirs = self.library.named(duplicate.name)
        evidence = f"{theirs.module if theirs else 'an import'} has {duplicate.name}, stated alike"
        ours = _RULES.findall(self.places.code, start, duplicate.spelled[0])
        if lost := [
            rule for rule in ours if rule not in _RULES.findall(theirs.head if theirs else "")
        ]:
            line = f"attribute [{', '.join(lost)}] {text[slice(*duplicate.spelled)]}"
            return Change((Edit(start, end, line),), evidence)
        gap = re.compile(r" *\n(?: *\n)?").match(text, end)
        return Change((Edit(start, gap.end() if gap else end, ""),), evidence)

    def _renaming(self, duplicate: _Duplicate) -> Change | None:
        if duplicate.written.keyword not in THEOREMS:
            return None
        names = (duplicate.name + "'" * primes for primes in count(1))
        new = next(name for name in names if name not in self.own and not self.library.named(name))
        self.renamed[duplicate.name] = new
        spelled = self.places.text[slice(*duplicate.spelled)]
        uses = {Edit(*duplicate.spelled, spelled + new.removeprefix(duplicate.name))}
        uses.update(_uses(self.places, duplicate.place, duplicate.name, new))
        return Change((*sorted(uses),), _evidence(duplicate.name, new))


def follow_renamings(
    places: Places,
    complaints: Sequence[Complaint],
    renamed: Mapping[str, str],
    own: Collection[str],
) -> Iterator[Suggestion]:
    """A proof that works with the library's theorem keeps it. One that fails gets its own back."""
    for place in dict.fromkeys(c.place for c in complaints if c.breaks):
        for old, new in renamed.items():
            if new in own and (edits := (*_uses(places, place, old, new),)):
                yield Suggestion(place, Basis.RECORD, [Change(edits, _evidence(old, new))])


def _uses(places: Places, place: Span, old: str, new: str) -> Iterator[Edit]:
    for use in places.names(place):
        if old.endswith(use[0]) and old in places.readings(use):
            yield Edit(*use.span(), use[0] + new.removeprefix(old))


def _evidence(old: str, new: str) -> str:
    return f"an import has another {old}, so the project's own is now {new}"


def _alike(types: Sequence[str]) -> bool:
    """Two types that unify may still differ in their universes, and in what is explicit."""

    def shape(text: str) -> tuple[int, list[str]]:
        binders = re.findall(r"([({\[⦃])([^():{}\[\]]+) :", text)
        explicit = [bracket for bracket, names in binders if bracket == "(" for _ in names.split()]
        return len({*re.findall(r"\bu_\d+", text)}), explicit

    return len(types) == 2 and shape(types[0]) == shape(types[1])
