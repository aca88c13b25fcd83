"""A file's declarations, from the constants that its commands add: what each means and rests on."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from agent.provers.interface import Declaration, digest
from agent.provers.lean.process.replies import Constant, Ended, Shape, Span
from agent.source import Source

_NUMBERED = re.compile(r"_\d+(\.|$)")
"""Lean shares auxiliary definitions such as `f.match_1`, so earlier proofs affect their names."""


@dataclass(frozen=True)
class _Basis:
    holes: frozenset[str] = frozenset()
    axioms: frozenset[str] = frozenset()
    compiled: frozenset[str] = frozenset()

    def __or__(self, other: "_Basis") -> "_Basis":
        return _Basis(
            self.holes | other.holes, self.axioms | other.axioms, self.compiled | other.compiled
        )


@dataclass(frozen=True)
class Entry:
    declaration: Declaration
    span: Span
    constant: str | None
    is_proof: bool
    implicits: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Known:
    owner: str | None
    meaning: str
    refers: tuple[str, ...]
    basis: _Basis


class Ledger:
    def __init__(self, source: Source) -> None:
        self.entries: dict[str, Entry] = {}
        self.axioms: set[str] = set()
        """Those that the file declares."""
        self.constants: list[Constant] = []
        self._source = source
        self._known: dict[str, _Known] = {}
        self._ids: dict[str, str] = {}
        """By the name of a declaration's own constant."""
        self._names: Counter[str] = Counter()

    def add(self, constants: Sequence[Constant], error: str | None) -> list[Entry]:
        """The constants of one command. Those declared inside another count as part of it."""
        self.constants += constants
        own = _outermost(constants)
        ids = {c.name: self._new_id(_shown(c)) for c, _ in own}
        self._ids |= ids
        owners = {c.name: self._owner(c, own) for c in constants}
        by_name = {c.name: c for c in constants}
        bases = self._bases(constants, owners)
        meanings: dict[str, str] = {}

        def meaning(name: str) -> str:
            if name not in by_name:
                return self._known[name].meaning if name in self._known else name
            if name not in meanings:
                constant = by_name[name]
                anonymous = not constant.span and _NUMBERED.search(name)
                # Set before the descent, which unsafe definitions can bring back here.
                label = meanings[name] = "" if anonymous else constant.user_name
                shape = constant.shape
                meanings[name] = digest(label, shape.text, *map(meaning, shape.refers))
            return meanings[name]

        for c in constants:
            self._known[c.name] = _Known(
                owners[c.name], meaning(c.name), c.shape.refers, bases[c.name]
            )
            # After an error, Lean adds what its kernel refused as an axiom.
            if c.name in c.axioms and not error:
                self.axioms.add(c.name)

        added = []
        for constant, span in own:
            basis = _Basis()
            for name, owner in owners.items():
                basis = basis | bases[name] if owner == ids[constant.name] else basis
            declaration = Declaration(
                ids[constant.name],
                _shown(constant),
                self._source.line_at(span[0]),
                meaning(constant.name),
                error,
                tuple(sorted(basis.holes)),
                tuple(sorted(basis.axioms)),
                tuple(sorted(basis.compiled)),
            )
            added.append(
                Entry(declaration, span, constant.name, constant.is_proof, constant.implicits)
            )
        self.entries |= {entry.declaration.id: entry for entry in added}
        return added

    def add_broken(self, name: str, span: Span, statement: str, error: str) -> Entry:
        """A declaration of which Lean made no constant."""
        line = self._source.line_at(span[0])
        declaration = Declaration(self._new_id(name), name, line, digest(statement), error)
        entry = self.entries[declaration.id] = Entry(declaration, span, None, is_proof=True)
        return entry

    def blame(self, entry: Entry, error: str | None) -> None:
        """Notes what failed in the proof that a hole has replaced."""
        old = entry.declaration
        holes = tuple(hole for hole in old.holes if not error or hole != old.id)
        declaration = replace(old, error=error, holes=holes)
        self.entries[declaration.id] = replace(entry, declaration=declaration)

    def declarations(self, oracles: Sequence[str], ended: Ended) -> tuple[Declaration, ...]:
        """Compiled evaluation in this file relies on `oracles`, and on the compiler's equations."""
        beneath = _Basis(frozenset(ended.holes))
        for name in self._known.keys() & ended.equations:
            beneath |= self._known[name].basis
        return tuple(
            replace(
                d,
                axioms=(*sorted(beneath.axioms.union(d.axioms)), *oracles),
                holes=tuple(sorted(beneath.holes.union(d.holes))),
            )
            if d.compiled
            else d
            for d in (entry.declaration for entry in self.entries.values())
        )

    def holes_under(self, constants: Iterable[str]) -> frozenset[str]:
        known = (self._known[name] for name in constants if name in self._known)
        return frozenset().union(*(constant.basis.holes for constant in known))

    def holes_used(self, names: Sequence[str]) -> frozenset[str]:
        """For what a step uses: the file's constants, and imported holes, which it names itself."""
        return self.holes_under(names) | {name for name in names if name not in self._known}

    def meaning_of(self, shape: Shape) -> str:
        known = self._known
        return digest(shape.text, *(known[n].meaning if n in known else n for n in shape.refers))

    def reached(self, constants: Iterable[str]) -> list[Entry]:
        """The declarations that these constants are, or that their meaning rests on, in order."""
        seen, queue = set(), list(constants)
        while queue:
            if (name := queue.pop()) not in seen and name in self._known:
                seen.add(name)
                queue += self._known[name].refers
        owners = {self._known[name].owner for name in seen}
        return sorted((self.entries[o] for o in owners if o), key=lambda entry: entry.span)

    def _new_id(self, name: str) -> str:
        self._names[name] += 1
        count = self._names[name]
        return f"{name}#{count}" if count > 1 or name == "example" else name

    def _owner(self, constant: Constant, own: list[tuple[Constant, Span]]) -> str | None:
        if constant.name in self._ids:
            return self._ids[constant.name]
        for outer, (start, end) in own if constant.span else ():
            if constant.span and start <= constant.span[0] and constant.span[1] <= end:
                return self._ids[outer.name]
        # Lean makes `f.eq_1` inside the first proof that needs it, but it belongs to `f`.
        for name in (constant.name, constant.user_name):
            while name := name.rpartition(".")[0]:
                if name in self._ids:
                    return self._ids[name]
        return self._ids[own[0][0].name] if own else None

    def _bases(
        self, constants: Sequence[Constant], owners: dict[str, str | None]
    ) -> dict[str, _Basis]:
        bases = {}
        for c in constants:
            holes = {*c.imported_holes, *([owners[c.name] or c.user_name] if c.has_sorry else [])}
            bases[c.name] = _Basis(frozenset(holes), frozenset(c.axioms), frozenset(c.compiled))
        changed = True
        while changed:
            changed = False
            for c in constants:
                basis = bases[c.name]
                for used in c.uses:
                    if used in bases:
                        basis |= bases[used]
                    elif used in self._known:
                        basis |= self._known[used].basis
                    else:
                        basis |= _Basis(axioms=frozenset({used}))
                changed |= basis != bases[c.name]
                bases[c.name] = basis
        return bases


def _shown(constant: Constant) -> str:
    return "example" if constant.user_name.rpartition(".")[2] == "_example" else constant.user_name


def _outermost(constants: Sequence[Constant]) -> list[tuple[Constant, Span]]:
    placed = [(constant, constant.span) for constant in constants if constant.span]
    placed.sort(key=lambda item: (item[1][0], -item[1][1], len(item[0].name)))
    found: list[tuple[Constant, Span]] = []
    for constant, span in placed:
        if not found or span[1] > found[-1][1][1] or span == found[-1][1]:
            found.append((constant, span))
    return found
