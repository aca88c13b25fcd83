"""A loop as its variables, its turns and its exits, whether it is a fold, a `for` or a function."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from agent.provers.lean.automation.situation import mentions
from agent.provers.lean.process.server.terms import chunks, parse

_OPPOSITE = {"<": "≥", "≤": ">", ">": "≤", "≥": "<"}


@dataclass(frozen=True)
class Variable:
    name: str
    type: str
    initial: str
    stride: int = 0
    """What each turn adds to it, if it is a counter."""


@dataclass(frozen=True)
class Turn:
    """One way through the body that goes on, in terms of the variables."""

    conditions: tuple[str, ...]
    values: Mapping[str, str]
    """The next value of each variable that it changes."""
    outcome: str = ""
    """What it makes of the later turns' result, unless the loop is tail recursive."""

    def texts(self, but: str = "") -> list[str]:
        values = (value for name, value in self.values.items() if name != but)
        return [*self.conditions, *values, self.outcome]


@dataclass(frozen=True)
class Exit:
    conditions: tuple[str, ...]
    outcome: str


@dataclass(frozen=True)
class Sweep:
    """How a loop goes through a list."""

    list: str
    position: Variable
    left: Variable
    """The number of turns that are left."""
    rest: str
    element: str
    end: str
    """The position after the last turn."""
    at_the_end: str
    at_a_turn: str
    """The rules that open `rest`."""


@dataclass(frozen=True)
class Loop:
    call: str
    """As the goal has it."""
    general: str
    """The call on the variables."""
    type: str
    variables: tuple[Variable, ...]
    turns: tuple[Turn, ...]
    exits: tuple[Exit, ...]
    induction: tuple[str, ...]
    """Tactics that turn `run : general = result` into what each turn and each exit has to show."""
    sweep: Sweep | None = None
    is_tail_recursive: bool = True

    @property
    def names(self) -> list[str]:
        return [x.name for x in self.variables]

    @property
    def accumulators(self) -> list[Variable]:
        return [x for x in self.variables if not x.stride]

    @property
    def counters(self) -> list[Variable]:
        return [x for x in self.variables if x.stride and not (self.sweep and x is self.sweep.left)]

    @property
    def body(self) -> str:
        """All that its turns read."""
        return " ".join(text for turn in self.turns for text in turn.texts())

    @property
    def index(self) -> Variable | None:
        """The counter that says how far it has come."""
        if self.sweep:
            return self.sweep.position
        read = " ".join(re.findall(r"\[[^\[\]]*\]", self.body))
        counters = [x for x in self.counters if not self.is_fuel(x)] or self.counters
        ranked = sorted(counters, key=lambda x: (not mentions(read, x.name), -x.stride))
        return ranked[0] if ranked else None

    @property
    def guards(self) -> Iterator[tuple[str, str, str]]:
        """The comparisons that hold in each turn, the smaller side first."""
        for condition in self.turns[0].conditions:
            if all(condition in turn.conditions for turn in self.turns):
                yield from filter(None, [comparison(condition)])

    def is_fuel(self, x: Variable) -> bool:
        """Whether it only counts down."""
        texts = " ".join(text for turn in self.turns for text in turn.texts(but=x.name))
        others = re.sub(rf"¬{x.name} = 0|\({x.name} - 1\) (?=\w)", "", texts)
        return x.stride < 0 and not mentions(others, x.name)

    def tests(self, path: Turn | Exit) -> list[str]:
        """Its conditions, without those that only say whether the index is in range."""
        index = self.index
        return [c for c in path.conditions if self.sweep or not index or not _is_range(c, index)]


def _is_range(condition: str, index: Variable) -> bool:
    sides = comparison(condition) or re.fullmatch(r"¬?(\S+) (=) 0", condition)
    return bool(
        sides and not re.search(r"[\[%]|\.getD ", condition) and mentions(condition, index.name)
    )


def comparison(condition: str) -> tuple[str, str, str] | None:
    """The smaller side, `<` or `≤`, and the larger side."""
    term = parse(condition)
    inner = term.parts[0] if term.head == "¬" else term
    if not (sides := inner.sides(*_OPPOSITE)):
        return None
    sign = inner.head if inner is term else _OPPOSITE[inner.head]
    small, large = sides if sign in "<≤" else sides[::-1]
    return small.text, "<" if sign in "<>" else "≤", large.text


def operand(text: str) -> str:
    return text if len(chunks(text)) == 1 and text[0] not in "-!¬" else f"({text})"


def all_of(propositions: Sequence[str]) -> str:
    is_loose = ("∨", "→", "↔", "∀", "∃", "if", "match")
    return " ∧ ".join(f"({p})" if parse(p).head in is_loose else p for p in propositions)


def plus(a: str, b: str) -> str:
    return b if a == "0" else a if b == "0" else f"{a} + {operand(b)}"
