"""What the Isabelle back end needs from either way of running commands."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from agent.provers.interface import Failed, Goal, State, TimedOut
from agent.provers.isabelle.syntax.commands import Command

ML = Path(__file__).parent.with_name("ml")
PARSERS = ("compatibility/parser_2025.ML", "compatibility/parser_2026.ML")
HOLE_ORACLE = "Pure.skip_proof"
ANY_EARLIER = "*"
"""The tag of a hole whose place a stepper cannot tell."""


@dataclass(frozen=True)
class Oracle:
    name: str
    tag: str
    """The id of the state whose text called it, if it is one of ours."""
    theorem: str = ""


@dataclass(frozen=True)
class Ran:
    in_proof: bool
    backward: bool
    """In Isar's prove mode, where a method can stand."""
    oracles: tuple[Oracle, ...] | None = None
    """Those of the goal that the last command finished, if it finished one."""


@dataclass(frozen=True)
class Survey:
    """What a search can start from. Every entry is Isar text."""

    goals: Sequence[str] = ()
    joined: bool = False
    """They are the statements of one claim, and no method has taken them apart yet."""
    of_locale: bool = False
    using: bool = False
    """Facts are chained into the method."""
    chained: Sequence[str] = ()
    """The local ones among them."""
    facts: Sequence[str] = ()
    """The local ones that are not chained, the most relevant first."""
    general: Sequence[str] = ()
    """Those with a quantifier."""
    within: Sequence[str] = ()
    """Those that have no variable but the goal's."""
    equations: Sequence[str] = ()
    """Those that are an equation or the denial of one."""
    denials: Sequence[str] = ()
    squares: Sequence[str] = ()
    """That each square in the goal or a fact is not negative."""
    residues: Sequence[str] = ()
    """Equations that take the remainders there down to their variables."""
    remainders: Sequence[str] = ()
    """That those of natural variables are small, as memberships."""
    bounds: Sequence[str] = ()
    """Those that keep a natural number small, as memberships."""
    unfoldings: Sequence[str] = ()
    """Instances of the user's functions that have one equation."""
    statements: Sequence[str] = ()
    """What the chained and the most relevant facts say."""
    looping: Sequence[str] = ()
    """Those with which the simplifier does not end."""
    instances: Sequence[str] = ()
    """Of the general facts, at the terms of the goal."""
    far_instances: Sequence[str] = ()
    """The same, and at the terms of the other facts."""
    near: Sequence[str] = ()
    """The `_def`, `.simps` or `.intros` of the user's constants in the goal."""
    rules: Sequence[str] = ()
    """The same, and those of the constants beneath."""
    variables: Sequence[str] = ()
    anchored: Sequence[str] = ()
    """Those that a general fact speaks of. It no longer applies once they are arbitrary."""
    inductive: Sequence[str] = ()
    casewise: Sequence[str] = ()
    numbers: Sequence[str] = ()
    recursions: Sequence[str] = ()
    """A function's induction rule, and its arguments."""
    derivations: Sequence[str] = ()
    """A predicate's induction rule, and the fact that it takes apart."""
    indices: Sequence[str] = ()
    """The variables of the first such fact."""
    splits: Sequence[str] = ()
    premises: Sequence[str] = ()


@dataclass(frozen=True)
class Fitting:
    """The library's theorems that match a goal, best first."""

    rules: Sequence[str] = ()
    equations: Sequence[str] = ()
    instances: Sequence[str] = ()
    """Some of both, at the terms that they matched."""


@dataclass(frozen=True)
class Case:
    name: str
    variables: tuple[str, ...]
    conclusion: str


@dataclass(frozen=True)
class Summary:
    constants: Sequence[tuple[str, str, str]] = ()
    """Tag, name and meaning."""
    axioms: Sequence[tuple[str, str]] = ()
    """Tag and text."""


def grouped(pairs: Iterable[tuple[str, str]]) -> defaultdict[str, list[str]]:
    fields = defaultdict(list)
    for name, value in pairs:
        fields[name].append(value)
    return fields


def isar_string(text: str) -> str:
    return '"' + text.replace("\\", "\\092").replace('"', "\\034") + '"'


def ml_string(text: str) -> str:
    return '"' + "".join(f"\\{byte:03}" for byte in text.encode()) + '"'


class Stepper(Protocol):
    """Runs one theory. Its root state stands just after the header."""

    root: State
    import_errors: Sequence[str]

    async def commands(self, text: str) -> list[Command]: ...

    async def run(self, state: State, limit: float, fact: str = "") -> Ran | Failed | TimedOut:
        """Run `state.text` on `state.parent`. `fact` names the theorem that it proves, if any."""
        ...

    def pin(self, state: State) -> None:
        """This state is dear to rebuild."""
        ...

    async def meaning(self, state: State) -> str: ...

    async def summary(self, state: State) -> Summary: ...

    async def describe(self, state: State) -> Goal: ...

    async def survey(self, state: State) -> Survey: ...

    async def fitting(self, state: State) -> Fitting: ...

    async def cases(self, state: State, opening: str) -> list[Case]: ...

    async def fact_names(self, state: State) -> list[str]: ...

    async def known_facts(self, state: State, names: Sequence[str]) -> list[str]: ...

    async def sledgehammer(self, state: State, limit: float, without: Sequence[str]) -> list[str]:
        """Its messages."""
        ...

    async def provers(self) -> list[str]: ...

    async def refute(self, state: State, limit: float) -> str | None: ...

    def close(self) -> None: ...
