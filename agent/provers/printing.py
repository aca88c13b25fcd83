"""What the printers of both provers share: names for variables, and as few brackets as will do."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count

from agent.provers.exported import free_variables
from agent.provers.terms import Call, Claim, Lambda, Match, Problem, Term, Variable

LOOSE, APPLICATION, ATOM = 0, 1000, 1001
"""Levels of precedence. Those of the infix operators lie between the first two."""

_ARGUMENT = re.compile(r"ARG(\d+)")
_PREFIX = re.compile(r"(?:ARG\d+\.)?[^\s()\[\]]+(?: (?:ARG\d+|_))*")
_ENCLOSED = re.compile(r"[(\[{]ARG\d+(?:, ARG\d+)*[)\]}]")


@dataclass(frozen=True)
class Text:
    text: str
    level: int = ATOM

    def at(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"


@dataclass(frozen=True)
class Infix:
    level: int
    to_left: bool = False
    to_right: bool = False

    def joined(self, left: Text, operator: str, right: Text) -> Text:
        sides = left.at(self.level + (not self.to_left)), right.at(self.level + (not self.to_right))
        return Text(f" {operator} ".join(sides), self.level)


def filled(form: str, arguments: Sequence[str]) -> str:
    return _ARGUMENT.sub(lambda place: arguments[int(place[1])], form)


def variables_of(claim: Claim) -> list[Variable]:
    """In the order of their first use."""
    return [*dict.fromkeys(chain(*map(free_variables, (*claim.premises, claim.conclusion))))]


def within(term: Term) -> Iterator[Term]:
    """Itself and all its parts, patterns too, outermost first."""
    yield term
    match term:
        case Call(arguments=parts):
            pass
        case Lambda(body=body):
            parts = (body,)
        case Match(subject, branches):
            parts = (subject, *(part for branch in branches for part in branch))
        case _:
            parts = ()
    for part in parts:
        yield from within(part)


class Printer(ABC):
    """Prints the terms of one claim and of its proof. A variable has one name throughout."""

    infixes: Mapping[str, Infix]

    def __init__(self, problem: Problem, claim: Claim) -> None:
        self.problem, self.claim, self.spelling = problem, claim, problem.spelling
        self.variables = variables_of(claim)
        self.parts = [p for term in (claim.conclusion, *claim.premises) for p in within(term)]
        """Those of the claim, and of the equations of the functions beneath it."""
        self.symbols: list[str] = []
        for part in self.parts:
            if isinstance(part, Call) and part.symbol not in self.symbols:
                self.symbols.append(part.symbol)
                function = problem.functions.get(part.symbol)
                for equation in function.equations if function else ():
                    self.parts += within(equation.body)
        # The goal's own names are those of its state, and so hide nothing that is needed.
        self._taken = self.spelling.taken - {x.name for x in variables_of(problem.goal)}
        self._names: dict[str, str] = {}
        for x in sorted(self.variables, key=lambda x: not self._is_fit(x.name)):
            self.name(x.name)

    def _is_fit(self, name: str) -> bool:
        return bool(re.fullmatch(r"[^\W\d_][\w'\\<>^]*", name)) and name not in self._taken

    def name(self, variable: str) -> str:
        """Its own, unless that would hide a constant or another variable."""
        if variable not in self._names:
            used = {*self._names.values()}
            others = (n for n in _alternatives(variable) if self._is_fit(n) and n not in used)
            self._names[variable] = next(others)
        return self._names[variable]

    def cited(self, names: Mapping[str, str]) -> list[str]:
        """Those for the symbols beneath the claim."""
        return [names[symbol] for symbol in self.symbols if symbol in names]

    @abstractmethod
    def term(self, term: Term) -> Text: ...

    def written(self, form: str, arguments: Sequence[Text]) -> Text:
        if (parts := form.split(" "))[1:2] and parts[1] in self.infixes and len(parts) == 3:
            places = [_ARGUMENT.fullmatch(part) for part in parts[::2]]
            if places[0] and places[1]:
                left, right = arguments[int(places[0][1])], arguments[int(places[1][1])]
                return self.infixes[parts[1]].joined(left, parts[1], right)
        if _ENCLOSED.fullmatch(form):
            return Text(filled(form, [argument.text for argument in arguments]))
        level = ATOM if " " not in form else APPLICATION if _PREFIX.fullmatch(form) else LOOSE
        return Text(filled(form, [argument.at(ATOM) for argument in arguments]), level)

    def elements(self, term: Term) -> list[Term] | None:
        """Those of a list that is written out, if the library's brackets fit it."""
        form = self.spelling.forms.get(term.symbol) if isinstance(term, Call) else None
        if isinstance(term, Call) and form in ("ARG0 # ARG1", "ARG0 :: ARG1"):
            rest = self.elements(term.arguments[1])
            return None if rest is None else [term.arguments[0], *rest]
        return [] if form == "[]" else None

    def contracted(self, term: Lambda, show: Callable[[Term], Text]) -> Text | None:
        """`f a` for the function that takes `x` to `f a x`."""
        bound, body = [term.variable], term.body
        while isinstance(body, Lambda):
            bound, body = [*bound, body.variable], body.body
        if not isinstance(body, Call) or [*body.arguments[-len(bound) :]] != bound:
            return None
        kept = body.arguments[: -len(bound)]
        if {*bound} & {x for argument in kept for x in free_variables(argument)}:
            return None
        if body.symbol == "apply" and kept:
            return show(kept[0])
        form = self.spelling.forms.get(body.symbol, "")
        last = "".join(f" ARG{index}" for index in range(len(kept), len(body.arguments)))
        if form.endswith(last) and _PREFIX.fullmatch(form):
            return self.written(form.removesuffix(last), [*map(show, kept)])
        return None


def _alternatives(name: str) -> Iterator[str]:
    yield name
    if len(name) == 2 and name.endswith("s"):
        yield from ("xs", "ys", "zs", "us", "vs", "ws")
    yield from "xyzuvwabcde"
    yield from (f"v{number}" for number in count(1))
