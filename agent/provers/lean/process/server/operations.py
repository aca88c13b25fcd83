"""The subtractions and divisions in a printed statement, each with what holds at its place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agent.provers.lean.process.server.terms import BINDERS, Term, bound_in, parse


@dataclass(frozen=True)
class Place:
    facts: tuple[str, ...] = ()
    own: tuple[str, ...] = ()
    """The hypothesis, or the body of the `∃`, that this is a part of."""
    binders: tuple[str, ...] = ()

    def given(self, fact: Term) -> "Place":
        return replace(self, facts=(*self.facts, *(part.text for part in conjuncts(fact))))

    def denying(self, fact: Term) -> "Place":
        return replace(self, facts=(*self.facts, f"¬({fact.text})"))

    def claim(self, facts: Sequence[str], target: str) -> str:
        """Lean cannot read an omitted proof back, so a fact with one is left out."""
        premises = "".join(f"({fact}) → " for fact in facts if "⋯" not in fact)
        return "".join(f"∀ {binder}, " for binder in self.binders) + premises + target


@dataclass(frozen=True)
class Operation:
    term: Term
    place: Place

    @property
    def kind(self) -> Literal["subtraction", "division"]:
        return "subtraction" if self.term.head == "-" else "division"

    @property
    def exact(self) -> str:
        a, b = (f"({part.text})" for part in self.term.parts)
        return f"{b} ≤ {a}" if self.kind == "subtraction" else f"{b} ≠ 0 ∧ {a} % {b} = 0"

    @property
    def vouched(self) -> str:
        """That it is exact, given also the fact that it stands in."""
        place = self.place
        if self.kind == "division":
            return place.claim([*place.facts, *place.own], self.exact)
        zeroed = [fact.replace(self.term.text, "(0 : Nat)") for fact in place.own]
        return place.claim([*place.facts, *zeroed], self.exact)


def conjuncts(fact: Term) -> list[Term]:
    sides = fact.sides("∧")
    return [part for side in sides for part in conjuncts(side)] if sides else [fact]


def operations(facts: Sequence[str], target: str) -> list[Operation]:
    """Of any type: the text does not tell which."""
    parts = [part for fact in facts for part in conjuncts(parse(fact))]
    texts, found = [part.text for part in parts], list[Operation]()
    for index, part in enumerate(parts):
        found += _walk(part, Place((*texts[:index], *texts[index + 1 :]), (part.text,)))
    found += _walk(conclusion := parse(target), Place(tuple(texts)))
    # A remainder by the same divisor, or of the quotient, shows that rounding is intended.
    remainders = [s for whole in (*parts, conclusion) for t in whole.walk() if (s := t.sides("%"))]
    return [
        operation
        for operation in found
        if operation.kind == "subtraction"
        or not any(a == operation.term or b == operation.term.parts[1] for a, b in remainders)
    ]


def _walk(term: Term, place: Place) -> Iterator[Operation]:
    match term.head, term.parts:
        case "∧", (a, b):
            yield from _walk(a, place.given(b))
            yield from _walk(b, place.given(a))
        case "∨", (a, b):
            yield from _walk(a, place.denying(b))
            yield from _walk(b, place.denying(a))
        case "→", (a, b):
            yield from _walk(a, replace(place, own=(*place.own, a.text)))
            yield from _walk(b, place.given(a))
        case "if", (condition, a, b):
            yield from _walk(condition, place)
            yield from _walk(a, place.given(condition))
            yield from _walk(b, place.denying(condition))
        case "∀" | "∃" | "∑" | "∏", (variables, body):
            inner = replace(place, binders=(*place.binders, _binder(variables)))
            own = (*place.own, body.text) if term.head == "∃" else place.own
            yield from _walk(body, replace(inner, own=own))
        # What any other function is applied to is unknown, so nothing in its body is judged.
        case head, parts if head not in BINDERS:
            for part in parts:
                yield from _walk(part, place)
            if term.sides("-", "/"):
                yield Operation(term, place)


def _binder(variables: Term) -> str:
    """Old releases of Mathlib write `∑ k in s`."""
    return variables.text if bound_in(variables.text) else variables.text.replace(" in ", " ∈ ", 1)
