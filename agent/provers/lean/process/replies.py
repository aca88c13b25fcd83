"""What Lean answers, as the REPL spells it. Offsets count characters."""

from typing import Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

Span = tuple[int, int]


class Reply(BaseModel):
    model_config = ConfigDict(
        frozen=True, alias_generator=to_camel, validate_by_name=True, defer_build=True
    )


class Begun(Reply):
    axioms: tuple[str, ...]


class Problem(Reply):
    offset: int
    message: str
    syntactic: bool


class Region(Reply):
    kind: Literal["block", "term", "tactic", "value", "whole"]
    """`whole` is all that follows a statement. The REPL reports only the others."""
    outer: Span
    inner: Span


class Written(Reply):
    span: Span
    start: int
    keyword: str
    name: str | None
    value: Span | None


class Shape(Reply):
    text: str
    refers: tuple[str, ...]


class Constant(Reply):
    name: str
    user_name: str
    span: Span | None
    shape: Shape
    is_proof: bool
    implicits: tuple[str, ...]
    uses: tuple[str, ...]
    has_sorry: bool
    imported_holes: tuple[str, ...]
    axioms: tuple[str, ...]
    compiled: tuple[str, ...]


class Kept(Reply):
    """A state that the REPL now holds."""

    handle: int
    goals: tuple[int, ...]
    """How many goals each of its captures has."""
    data: bool = False
    inlined: bool = False


class Report(Reply):
    span: Span
    last: bool
    problems: tuple[Problem, ...]
    written: tuple[Written, ...]
    regions: tuple[Region, ...]
    constants: tuple[Constant, ...]
    timed_out: bool
    holes: tuple[Kept, ...] = ()


class Stepped(Reply):
    after: Kept
    holes: tuple[Kept, ...]
    uses: tuple[str, ...]
    notes: tuple[str, ...]


class DescribedGoal(Reply):
    text: str
    shape: Shape | None
    names: tuple[str, ...]


class Described(Reply):
    goals: tuple[DescribedGoal, ...]


class Local(Reply):
    name: str | None
    type: str
    head: str
    is_fact: bool
    constructors: int
    recursive: bool
    in_target: bool
    fixed_indices: tuple[str, ...]


class Call(Reply):
    function: str
    text: str
    recursive: bool
    two_cases: bool


class Premise(Reply):
    constant: str
    name: str


class Inequality(Reply):
    small: str
    large: str
    strict: bool
    type: str


class Profile(Reply):
    """The first goal of a state, as automation sees it.

    `Repl/Automation/Profile.lean` explains each field and fills it in for the REPL, as
    `server/profiling.py` does for the language server.
    """

    goals: tuple[int, ...]
    introduced: tuple[str, ...]
    target: str
    head: str
    locals: tuple[Local, ...]
    definitions: tuple[str, ...]
    predicates: tuple[str, ...]
    calls: tuple[Call, ...]
    premises: tuple[Premise, ...]
    moduli: tuple[int, ...]
    products: tuple[tuple[str, str], ...]
    powers: tuple[tuple[str, str], ...]
    inequalities: tuple[Inequality, ...]
    witness: str | None


class Library(Reply):
    definitions: tuple[str, ...]
    theorems: tuple[str, ...]
    background: tuple[str, ...] = ()


class Fit(Reply):
    """A theorem that matches a goal. `Repl/Automation/Matching.lean` explains each field."""

    constant: str
    name: str
    use: Literal["forward", "backward", "conclusion", "bound"]
    matched: float
    shared: float
    growth: int
    conditions: int
    guesses: bool
    in_target: bool
    is_simp: bool
    is_users: bool
    line: int | None


class Unfolding(Reply):
    """The defaults are those of a definition of the file that the target names."""

    names: tuple[str, ...]
    recursive: bool
    rarity: float = 10
    in_target: bool = True
    is_users: bool = True


class Fits(Reply):
    theorems: tuple[Fit, ...] = ()
    definitions: tuple[Unfolding, ...] = ()


NO_VALUES = "it evaluates to false"
"""The counterexample to a goal without variables."""


class Binder(Reply):
    name: str
    type: str
    implicit: bool
    sort: bool


class StatementParts(Reply):
    variables: tuple[Binder, ...]
    operations: tuple[tuple[Literal["subtraction", "division"], str], ...]
    ignored: tuple[tuple[str, str], ...]
    """A definition, and a named argument that it never reads."""
    may_be_vacuous: bool
    unanswered: tuple[str, ...] = ()
    """What this release of Lean cannot be asked."""


class Safety(Reply):
    safe: bool


class Exported(Reply):
    problem: str


class Counterexample(Reply):
    values: str | None


class Ended(Reply):
    replaced: tuple[str, ...]
    """The definitions for which compiled code runs something else."""
    equations: tuple[str, ...]
    holes: tuple[str, ...] = ()
    """Those beneath the imported equations that the compiler rewrites with."""
    accepted_all: bool
    """The kernel has refused nothing in the final check's second pass."""


class Resolved(Reply):
    name: str
    kind: Literal["theorem", "definition", "other", "unknown"]
    nearest: tuple[str, ...]


class Resolutions(Reply):
    names: tuple[Resolved, ...]


class Texts(Reply):
    texts: tuple[str, ...]
