"""A small typed term language, in which a back end tells a goal and the functions that it reaches.

Nothing here is trusted. A wrong export costs a proof, since the prover checks all that comes of it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Type:
    """A type variable's name starts with `'`. A datatype has the name of its `Datatype`."""

    name: str
    arguments: tuple["Type", ...] = ()


BOOL, NAT, INT = Type("bool"), Type("nat"), Type("int")
FUNCTION, SET = "fun", "set"
"""`Type(FUNCTION, (a, b))` is curried. Any other type is opaque: its values can only be equal."""

BUILT_IN = frozenset(
    {"true", "false", "not", "and", "or", "implies", "=", "if", "all", "exists"}
    | {"succ", "+", "-", "*", "div", "mod", "^", "negate", "abs", "min", "max", "<=", "<"}
    | {"to_int", "to_nat"}
    | {"empty", "insert", "union", "inter", "minus", "member", "subset", "all_in", "exists_in"}
    | {"apply", "update"}
)
"""The symbols that need no `Function`, each with all its arguments, in the usual order.

`=` is also `iff`, and `bool` is also `Prop`. `succ` is a pattern too, as is a `Number`. `all` and
`exists` take a `Lambda`; `all_in` and `exists_in` a set and then a `Lambda`. `apply` takes a
function that is a variable or another term, and one argument; `update` a function, a point and a
value. Orders may be on a type variable. Lists, options and pairs are datatypes like any other.
"""


@dataclass(frozen=True)
class Variable:
    name: str
    type: Type


@dataclass(frozen=True)
class Number:
    value: int
    type: Type


@dataclass(frozen=True)
class Call:
    """A built-in symbol, a constructor or a function, with all its arguments.

    With fewer it stands under a `Lambda`. A symbol that the `Problem` lacks cannot be run.
    """

    symbol: str
    arguments: tuple["Term", ...]
    type: Type
    """Of the result, at this use."""


@dataclass(frozen=True)
class Lambda:
    variable: Variable
    body: "Term"

    @property
    def type(self) -> Type:
        return Type(FUNCTION, (self.variable.type, self.body.type))


@dataclass(frozen=True)
class Match:
    """The first pattern that fits decides. A `let` is a match whose pattern is a variable."""

    subject: "Term"
    branches: tuple[tuple["Term", "Term"], ...]

    @property
    def type(self) -> Type:
        return self.branches[0][1].type


Term = Variable | Number | Call | Lambda | Match


@dataclass(frozen=True)
class Claim:
    """It holds for all values of its free variables."""

    premises: tuple[Term, ...]
    conclusion: Term


@dataclass(frozen=True)
class Constructor:
    symbol: str
    fields: tuple[Type, ...]


@dataclass(frozen=True)
class Datatype:
    type: Type
    """With a type variable for each parameter."""
    constructors: tuple[Constructor, ...]


@dataclass(frozen=True)
class Equation:
    patterns: tuple[Term, ...]
    body: Term


@dataclass(frozen=True)
class Function:
    symbol: str
    parameters: tuple[Type, ...]
    result: Type
    equations: tuple[Equation, ...]
    """The first that fits decides. Where none does, the value is unspecified."""
    word: str
    """What stands for it in the name of a lemma: `append`, `rev`."""
    library: bool = False
    """It is imported, so automation may know more of it than its equations."""
    has_rule: bool = False
    """The prover has an induction rule that follows its equations."""


@dataclass(frozen=True)
class Fact:
    name: str
    """As a proof cites it."""
    claim: Claim
    automatic: bool = False
    """The simplifier uses it without being told."""


@dataclass(frozen=True)
class Spelling:
    """What a back end needs to write claims and proofs. The search never reads it."""

    forms: Mapping[str, str] = field(default_factory=dict)
    """How each symbol is written, with `ARG0`, `ARG1`… for its arguments."""
    types: Mapping[str, str] = field(default_factory=dict)
    """The same for types. For a type variable, what declares it with its classes."""
    inductions: Mapping[str, str] = field(default_factory=dict)
    """What a proof cites for a function's own rule."""
    unfoldings: Mapping[str, str] = field(default_factory=dict)
    """What it cites for the equations of a function, where automation has to be told."""
    predicates: Mapping[str, str] = field(default_factory=dict)
    """What it cites for the rules of an inductive predicate."""
    splittings: Mapping[str, str] = field(default_factory=dict)
    """What it cites to split a match on a datatype."""
    propositions: frozenset[str] = frozenset()
    """The functions and variables that give a proposition, where that is no Boolean."""
    introduced: tuple[str, ...] = ()
    """The names for what the goal's own quantifiers bind."""
    assumptions: tuple[str, ...] = ()
    """The local facts that a proof of the goal has to bring in."""
    taken: frozenset[str] = frozenset()
    """The names that no new variable may have."""


@dataclass(frozen=True)
class Problem:
    goal: Claim
    """Its variables have the names by which a proof at its state knows them."""
    datatypes: Mapping[str, Datatype]
    functions: Mapping[str, Function]
    facts: tuple[Fact, ...] = ()
    """The user's own lemmas about these functions, and the library's simplification rules that
    speak of these symbols alone."""
    spelling: Spelling = Spelling()


@dataclass(frozen=True)
class Induction:
    variables: tuple[str, ...]
    """One, for the rule of its datatype. With `rule`, the arguments of that function."""
    rule: str = ""
    """The symbol of the function whose equations it follows."""
    arbitrary: tuple[str, ...] = ()


@dataclass(frozen=True)
class Case:
    """One case of an induction, in the order of the constructors or of the rule's equations."""

    variables: tuple[Variable, ...] = ()
    """Names for the constructor's fields, or for the variables of the equation's patterns from
    left to right. The arbitrary variables keep their own names."""
    splits: tuple[Term, ...] = ()
    """Terms whose constructors have to be told apart first, since they block a definition."""
    searches: bool = False
    """Simplifying is not enough: it takes `facts`, or a hypothesis from right to left."""


@dataclass(frozen=True)
class Plan:
    """How a claim is expected to be proved: an induction or none, and automation on each case."""

    induction: Induction | None = None
    cases: tuple[Case, ...] = (Case(),)
    rewrites: tuple[str, ...] = ()
    """The names of lemmas that are safe to simplify with, from left to right."""
    facts: tuple[str, ...] = ()
    """The names of lemmas that are needed in another way, and may loop as rewrite rules."""
