"""The toy's logic, and what it says of a whole file."""

import re
from dataclasses import dataclass, field

from agent.provers.interface import Declaration, Examination, Fault, Site, State, Target
from agent.source import Source
from tests.toy.syntax import outline

_THEOREM = re.compile(r"(theorem (\w+): (\w+) :=) (.*)")
_AXIOM = re.compile(r"(fact|false|slow) (\w+)|rule (\w+):((?: \w+)+)")


@dataclass
class Theory:
    easy: set[str] = field(default_factory=set)
    false: set[str] = field(default_factory=set)
    slow: set[str] = field(default_factory=set)
    crashing: set[str] = field(default_factory=set)
    rules: list[tuple[str, tuple[str, ...]]] | None = field(default_factory=list)
    """With None, any goal follows from any others."""
    theorems: dict[str, tuple[str, tuple[str, ...]]] = field(default_factory=dict)
    """The goal of each, and the theorems whose holes it rests on."""

    def above(self, theorem):
        names = [*self.theorems, theorem]
        return {name: self.theorems[name] for name in names[: names.index(theorem)]}

    def holes_of(self, theorem, goal, step):
        """What a step of a theorem's proof rests on, or None if it is wrong."""
        if step.slots:
            return () if self.rules is None or (goal, step.parts[:-1]) in self.rules else None
        if step.text == "auto":
            return () if goal in self.easy else None
        proved, holes = self.above(theorem).get(step.text.removeprefix("use_"), (None, ()))
        return holes if proved == goal else None

    def check(self, theorem, goal, block):
        """The holes under a proof. Raises `ValueError` at a step that is wrong."""
        if block.rest:
            return {theorem}
        (step,) = block.steps
        if (holes := self.holes_of(theorem, goal, step)) is None:
            raise ValueError(f"{step.text} does not prove {goal}")
        premises = zip(step.parts, step.slots, strict=False)
        return set(holes).union(*(self.check(theorem, *premise) for premise in premises))


def imports_of(source):
    names = re.findall(r"^import (\w+)", source.text, re.MULTILINE)
    return [source.path.resolve().with_name(f"{name}.toy") for name in names]


def read(source):
    """A file's theory, its examination and its targets."""
    theory, declarations, faults, targets, start = Theory(), [], [], [], 0
    for imported in imports_of(source):
        theory = read(Source.read(imported))[0]
    for line, text in enumerate(source.text.split("\n"), 1):
        if found := _THEOREM.fullmatch(text):
            statement, name, goal, proof = found.groups()
            try:
                holes, error = theory.check(name, goal, block := outline(proof)), None
            except ValueError as wrong:
                holes, error = {name}, str(wrong)
            theory.theorems[name] = goal, (*sorted(holes),)
            under = () if error else (*sorted(holes),)
            declarations.append(Declaration(name, name, line, goal, error, under))
            if name in holes:
                span = start + found.start(4), start + found.end(4)
                site = Site(*span, State(name, text=goal), block if block.steps else None)
                targets.append(Target(name, name, line, line, statement, (site,)))
        elif (found := _AXIOM.fullmatch(text)) and found[3]:
            theory.rules.append((found[3], (*found[4].split(),)))
        elif found:
            {"fact": theory.easy, "false": theory.false, "slow": theory.slow}[found[1]].add(
                found[2]
            )
        elif text.strip() and not text.startswith("import "):
            faults.append(Fault(line, "this is no command"))
        start += len(text) + 1
    return theory, Examination((*declarations,), (*faults,)), (*targets,)
