"""What an audit asks a prover about a file's theorems. The prover reports; the audit judges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol


@dataclass(frozen=True)
class Statement:
    id: str
    name: str
    line: int
    error: str | None = None
    """Why it does not type-check. Nothing more can then be asked of it."""
    proved: bool = False
    """Its own proof checks, and rests on no hole."""


@dataclass(frozen=True)
class Variable:
    name: str
    type: str
    declared: bool
    """The author has bound it, and has not left that to the prover."""
    uses: int
    function: bool = False


@dataclass(frozen=True)
class Operation:
    """A subtraction of naturals, or a division of naturals or integers."""

    number: int
    kind: Literal["subtraction", "division"]
    text: str


@dataclass(frozen=True)
class Reading:
    variables: Sequence[Variable] = ()
    generic: Sequence[tuple[str, str]] = ()
    """A term that is used as a number, and its type: a variable that the prover made up."""
    operations: Sequence[Operation] = ()
    ignored: Sequence[tuple[str, str]] = ()
    """A user's definition that the statement reaches, and a named argument that it never reads."""
    may_be_vacuous: bool = False
    """It has hypotheses, and claims something other than that they are absurd."""
    unanswered: Sequence[str] = ()
    """What this release of the prover cannot be asked, as in "whether it is false"."""


class Statements(Protocol):
    """One file. Each search takes seconds, and gives up in silence. Any may raise `Crashed`."""

    @property
    def theorems(self) -> Sequence[Statement]: ...

    @property
    def faults(self) -> Sequence[tuple[int, str]]:
        """The line and message of each other command that is broken, or takes too long."""
        ...

    async def read(self, theorem: Statement) -> Reading: ...

    async def counterexample(self, theorem: Statement, limit: float) -> str | None:
        """Values at which the prover has confirmed each hypothesis, and refuted the conclusion."""
        ...

    async def contradiction(self, theorem: Statement, limit: float) -> str | None:
        """A checked proof of the theorem that derives falsity from its hypotheses alone."""
        ...

    async def is_safe(self, theorem: Statement, operation: Operation, limit: float) -> bool:
        """Whether the hypotheses, and the conditions around it, are proved to make it exact."""
        ...

    async def inexact_at(
        self, theorem: Statement, operation: Operation, limit: float
    ) -> str | None:
        """Values at which it is cut off or rounded, or "" if it always is.

        They meet each condition that can be evaluated, apart from the one that it stands in.
        """
        ...
