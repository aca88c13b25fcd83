"""A theory's declarations, and the holes, axioms and evaluations on which each rests."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from agent.provers.interface import Declaration, Examination
from agent.provers.isabelle.checking.imports import Imports, hole_name
from agent.provers.isabelle.process.stepper import HOLE_ORACLE, Oracle, Summary
from agent.provers.isabelle.syntax.commands import Command

_COMPILED = {"holds_by_evaluation": "eval", "normalization_by_evaluation": "normalization"}
_UNFOLLOWED = "unfollowed"
"""From `trust.ML`, for an evaluation whose equations it could not all list."""
_RETARGETS_CODE = frozenset({"code_printing", "code_identifier", "code_reflect"})


class Ledger:
    def __init__(self, imports: Imports) -> None:
        self.declarations: list[Declaration] = []
        self.owners: dict[str, str] = {}
        """For the state after a proof, the id of its declaration."""
        self.lines: dict[str, int] = {}
        """For each state of the scan, the line of its text."""
        self._imports = imports
        self._seen: Counter[str] = Counter()
        self._unchecked: list[tuple[int, str]] = []
        """Blocks whose definitions may be circular, and so are axioms. Each with its line."""
        self._printings: list[tuple[int, str]] = []
        """Commands that make evaluation run other code than was proved."""

    def new_id(self, name: str) -> str:
        self._seen[name] += 1
        return name if self._seen[name] == 1 else f"{name}#{self._seen[name]}"

    def note_command(self, command: Command, line: int) -> None:
        """Records a command that has run, if later theorems have to take it on trust."""
        text = " ".join([command.name, *command.words])
        if command.name == "overloading" and "unchecked" in command.words:
            self._unchecked.append((line, text))
        elif command.name in _RETARGETS_CODE:
            self._printings.append((line, text))

    def hole_of(self, oracle: Oracle) -> str | None:
        imported = self._imports.hole_in(oracle.theorem) if oracle.theorem else None
        return self.owners.get(oracle.tag, imported)

    def with_oracles(self, declaration: Declaration, oracles: Sequence[Oracle]) -> Declaration:
        holes, axioms, compiled = set[str](), set[str](), set[str]()
        for oracle in oracles:
            owner, base = self.owners.get(oracle.tag), oracle.name.rpartition(".")[2]
            if oracle.name == HOLE_ORACLE:
                holes.add(self.hole_of(oracle) or hole_name("an import"))
            elif oracle.name == _UNFOLLOWED:
                holes.update(self._every_hole())
            elif base in _COMPILED:
                compiled.add(_COMPILED[base])
                holes.update(self._beneath_evaluation(oracle))
            else:
                axioms.add(f"{oracle.name} (in {owner or oracle.theorem or 'an import'})")
        return replace(
            declaration,
            holes=(*sorted(holes),),
            axioms=(*sorted(axioms),),
            compiled=(*sorted(compiled),),
        )

    def _beneath_evaluation(self, oracle: Oracle) -> Iterable[str]:
        """The holes under an evaluation in an earlier proof, whose equations may since have been
        replaced. For this proof's own evaluations, the stepper reports them."""
        if owner := self.owners.get(oracle.tag):
            return [hole for d in self.declarations if d.id == owner for hole in d.holes]
        if oracle.tag in self.lines:
            return self._every_hole()
        return self._imports.holes(oracle.theorem) if oracle.theorem else ()

    def _every_hole(self) -> list[str]:
        return [*(d.id for d in self.declarations if d.id in d.holes), *self._imports.holes()]

    def examination(self, summary: Summary) -> Examination:
        axioms = [(self.lines.get(tag, 0), text) for tag, text in summary.axioms] + self._unchecked
        declarations = []
        for d in self.declarations:
            assumed = axioms + self._printings if d.compiled else axioms
            above = (text for line, text in assumed if line <= d.line)
            declarations.append(replace(d, axioms=(*d.axioms, *above)))
        declarations += [
            Declaration(f"constant {name}", name, self.lines.get(tag, 0), meaning)
            for tag, name, meaning in summary.constants
        ]
        known = {text for _, text in axioms + self._printings}
        known.update(axiom for d in declarations for axiom in d.axioms)
        return Examination(tuple(declarations), axioms=frozenset(known))
