"""First-order terms with no type variables to instantiate. Equal terms are one object."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import count
from typing import NamedTuple

from agent.provers.terms import BOOL, INT, NAT, Function, Type


class Kind(Enum):
    VARIABLE = auto()
    HOLE = auto()
    """A variable of a rule, for which matching finds a term."""
    NUMBER = auto()
    CONSTRUCTOR = auto()
    CLOSURE = auto()
    """A lambda, with what it captures as arguments. Its equation has one more."""
    BUILT_IN = auto()
    CASE = auto()
    """A match, with its subject and then what it captures as arguments."""
    FUNCTION = auto()


@dataclass(eq=False)
class Sort:
    type: Type
    arguments: tuple["Sort", ...]
    constructors: list["Symbol"] = field(default_factory=list, repr=False)
    _atoms: dict[tuple[Kind, int], "Node"] = field(default_factory=dict, repr=False)

    @cached_property
    def is_bool(self) -> bool:
        return self.type == BOOL

    @cached_property
    def is_number(self) -> bool:
        return self.type in (NAT, INT)

    @cached_property
    def cases(self) -> list["Node"]:
        """Each constructor, applied to holes."""
        if self.type == NAT:
            return [self.number(0), self.constructors[0](self.atom(Kind.HOLE, 0))]
        return [
            c(*(sort.atom(Kind.HOLE, i) for i, sort in enumerate(c.parameters)))
            for c in self.constructors
        ]

    def atom(self, kind: Kind, index: int) -> "Node":
        if (kind, index) not in self._atoms:
            prefix = {Kind.VARIABLE: self.type.name[-4:], Kind.HOLE: "?", Kind.NUMBER: ""}[kind]
            self._atoms[kind, index] = Symbol(f"{prefix}{index}", kind, (), self, index)()
        return self._atoms[kind, index]

    def number(self, value: int) -> "Node":
        return self.atom(Kind.NUMBER, value)

    def fresh(self, used: Collection["Node"], kind: Kind = Kind.VARIABLE) -> "Node":
        return next(atom for index in count() if (atom := self.atom(kind, index)) not in used)


@dataclass(eq=False)
class Symbol:
    name: str
    kind: Kind
    parameters: tuple[Sort, ...] = field(repr=False)
    sort: Sort = field(repr=False)
    index: int = 0
    """A number's value, a variable's number, or the order in which other symbols were met."""
    source: Function | None = field(default=None, repr=False)
    equations: list[tuple[tuple["Node", ...], "Node"]] = field(default_factory=list, repr=False)
    level: int = 0
    """Above that of each symbol that its equations use."""
    _nodes: dict[tuple["Node", ...], "Node"] = field(default_factory=dict, repr=False)

    def __call__(self, *arguments: "Node") -> "Node":
        return self._nodes.get(arguments) or self._nodes.setdefault(
            arguments, Node(self, arguments)
        )


class Node:
    __slots__ = "_parts", "arguments", "has_hole", "head", "kind", "op", "size", "sort"

    def __init__(self, head: Symbol, arguments: tuple["Node", ...]) -> None:
        self.head, self.arguments, self.kind, self.sort = head, arguments, head.kind, head.sort
        self.op = head.name if head.kind is Kind.BUILT_IN else ""
        self.size: int = 1 + sum([argument.size for argument in arguments])
        self.has_hole: bool = head.kind is Kind.HOLE or any(a.has_hole for a in arguments)
        self._parts: dict[Node, None] | None = None

    @property
    def parts(self) -> Collection["Node"]:
        """Itself and its distinct subterms, outermost and leftmost first."""
        if self._parts is None:
            self._parts = {self: None}
            for argument in self.arguments:
                self._parts.update(dict.fromkeys(argument.parts))
        return self._parts

    @property
    def is_value(self) -> bool:
        """At its head."""
        return self.kind is Kind.CONSTRUCTOR or self.kind is Kind.NUMBER

    def __repr__(self) -> str:
        name = self.head.name.rpartition(".")[2]
        return f"({name} {' '.join(map(repr, self.arguments))})" if self.arguments else name


Binding = dict[Node, Node]
Path = tuple[int, ...]


def parts_of(nodes: Iterable[Node], kind: Kind | None = None) -> list[Node]:
    return [*{part: None for node in nodes for part in node.parts if kind in (None, part.kind)}]


def occurrences(node: Node, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    yield path, node
    for index, argument in enumerate(node.arguments):
        yield from occurrences(argument, (*path, index))


def replaced_at(node: Node, path: Path, new: Node) -> Node:
    if not path:
        return new
    arguments = [*node.arguments]
    arguments[path[0]] = replaced_at(arguments[path[0]], path[1:], new)
    return node.head(*arguments)


def replaced(node: Node, binding: Mapping[Node, Node]) -> Node:
    if node in binding:
        return binding[node]
    return node.head(*[replaced(a, binding) for a in node.arguments]) if node.arguments else node


def matches(pattern: Node, node: Node, binding: Binding) -> bool:
    """Extends `binding`, also where it fails."""
    if pattern.sort is not node.sort:
        return False
    if not pattern.has_hole and pattern is node:
        return True
    if pattern.kind is Kind.HOLE:
        return binding.setdefault(pattern, node) is node
    if pattern.head is node.head:
        for inner, part in zip(pattern.arguments, node.arguments, strict=True):
            if not matches(inner, part, binding):
                return False
        return True
    if node.kind is Kind.NUMBER and pattern.kind is Kind.CONSTRUCTOR and node.head.index > 0:
        return matches(pattern.arguments[0], node.sort.number(node.head.index - 1), binding)
    return False


def has_instance(node: Node, pattern: Node) -> bool:
    return any(part.head is pattern.head and matches(pattern, part, {}) for part in node.parts)


def fresh_for(atoms: Iterable[Node], used: Iterable[Node], kind: Kind = Kind.VARIABLE) -> Binding:
    """A different variable or hole for each, none of which is in `used`."""
    taken, binding = {*used}, Binding()
    for atom in atoms:
        if atom not in binding:
            binding[atom] = atom.sort.fresh(taken, kind)
            taken.add(binding[atom])
    return binding


def embeds(small: Node, large: Node) -> bool:
    """Whether striking out symbols of the one gives the other, up to its variables."""
    if small.size > large.size:
        return False
    if small.kind is large.kind is Kind.VARIABLE:
        return True
    if small.head is large.head and all(map(embeds, small.arguments, large.arguments)):
        return True
    return any(embeds(small, argument) for argument in large.arguments)


def is_above(one: Node, other: Node) -> bool:
    """The lexicographic path order, with callers above what they call."""
    if one is other or not one.arguments:
        return one.kind is Kind.FUNCTION and other.is_value and not other.arguments
    if other in one.parts:
        return True
    if other.kind in (Kind.VARIABLE, Kind.HOLE):
        return False
    if any(is_above(argument, other) for argument in one.arguments):
        return True
    if one.head is other.head:
        pairs = zip(one.arguments, other.arguments, strict=True)
        leads = is_above(*next((a, b) for a, b in pairs if a is not b))
    else:
        leads = other.kind is Kind.NUMBER or _rank(one.head) > _rank(other.head)
    return leads and all(is_above(one, argument) for argument in other.arguments)


def _rank(symbol: Symbol) -> tuple[int, int]:
    return symbol.level, symbol.index


def order(node: Node) -> tuple[object, ...]:
    """A total order, which decides the way of a rule such as commutativity."""
    head = node.head
    return node.size, head.kind.value, head.index, head.name, [order(a) for a in node.arguments]


class Clause(NamedTuple):
    """A claim or a goal. A premise with holes is true for all their values."""

    premises: tuple[Node, ...]
    conclusion: Node

    @property
    def terms(self) -> tuple[Node, ...]:
        return self.conclusion, *self.premises

    @property
    def size(self) -> int:
        return sum(term.size for term in self.terms)

    @property
    def variables(self) -> list[Node]:
        return parts_of(self.terms, Kind.VARIABLE)

    def map(self, change: Callable[[Node], Node]) -> "Clause":
        return Clause((*map(change, self.premises),), change(self.conclusion))

    def replaced(self, binding: Mapping[Node, Node]) -> "Clause":
        return self.map(lambda term: replaced(term, binding))

    def renamed(self, kind: Kind = Kind.VARIABLE) -> "Clause":
        """Its variables are numbered as they occur, so that equal claims are equal."""
        return self.replaced(fresh_for(self.variables, (), kind))

    def flipped(self) -> "Clause":
        equation = self.conclusion
        if equation.op != "=":
            return self
        return Clause(self.premises, equation.head(*reversed(equation.arguments))).renamed()
