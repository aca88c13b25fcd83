"""Small values of a type, as text."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from agent.provers.lean.process.server.catalog import Argument, Constructor, Printed
from agent.provers.lean.process.server.terms import Term, parse, renamed

_MAX_VALUES = 60
_MAX_DEPTH = 3


@dataclass(frozen=True)
class Value:
    term: str
    """It can stand as an argument."""
    shown: str


def _plain(*texts: object) -> list[Value]:
    return [Value(f"({text})" if str(text)[0] == "-" else str(text), str(text)) for text in texts]


def _argument(shown: str) -> str:
    is_closed = shown[0] in '[(#"' or not (" " in shown or shown[0] == "-")
    return shown if is_closed else f"({shown})"


class Values:
    """Types are printed without notation. `families` has the inductive ones."""

    def __init__(self, families: Mapping[str, Printed]) -> None:
        self._families = families

    def of(self, type_: Term, size: int) -> list[Value]:
        return list(itertools.islice(self._of(type_, size), _MAX_VALUES))

    def _of(self, type_: Term, size: int) -> Iterator[Value]:
        match type_.head, type_.parts:
            case "Nat", ():
                yield from _plain(*range(size + 1))
            case "Int", ():
                yield from _plain(0, *(sign * n for n in range(1, size + 1) for sign in (1, -1)))
            case "Bool", ():
                yield from _plain("false", "true")
            case "String", ():
                yield from _plain('""', '"a"', '"b"')
            case "Char", ():
                yield from _plain("'a'", "'b'")
            case "Fin", (bound,) if bound.text.isdecimal():
                yield from _plain(*range(min(size + 1, int(bound.text))))
            case "ULift", (inner,):
                yield from (Value(f"(ULift.up {v.term})", v.shown) for v in self.of(inner, size))
            case "List" | "Array", (inner,):
                items = self.of(inner, min(size - 1, 2))[:3]
                opening = "#[" if type_.head == "Array" else "["
                for length in range(min(size, _MAX_DEPTH) + 1):
                    for row in itertools.product(items, repeat=length):
                        yield _joined(row[::-1], opening, "]")
            case "Prod", (first, second):
                pairs = itertools.product(self.of(first, size)[:7], self.of(second, size)[:7])
                yield from (_joined(pair, "(", ")") for pair in pairs)
            case "→", (domain, range_):
                for value in self.of(range_, min(size, 2)):
                    yield Value(f"(fun _ => {value.term})", f"fun _ => {value.shown}")
                if domain == range_:
                    yield Value("(fun x => x)", "fun x => x")
            case name, arguments if (family := self._families.get(name)) and not family.indices:
                for constructor in family.constructors:
                    yield from self._built(family, constructor, arguments, size)

    def _built(
        self, family: Printed, constructor: Constructor, arguments: Sequence[Term], size: int
    ) -> Iterator[Value]:
        parameters = constructor.arguments[: family.parameters]
        fields = constructor.arguments[family.parameters :]
        if family.recursive and fields and size <= 0:
            return
        given = {p.name: f"({a.text})" for p, a in zip(parameters, arguments, strict=False)}
        smaller = min(size - 1, _MAX_DEPTH - 1) if family.recursive else size
        few = max(2, round(_MAX_VALUES ** (1 / max(1, len(fields)))))
        choices = [self._field(field, given, smaller, few) for field in fields]
        name = constructor.name.removeprefix("Option.")
        for row in itertools.product(*choices):
            term = " ".join(
                [f"@{constructor.name}", *"_" * len(parameters), *(v.term for v in row)]
            )
            yield Value(f"({term})", " ".join([name, *(_argument(v.shown) for v in row)]))

    def _field(self, field: Argument, given: dict[str, str], size: int, few: int) -> list[Value]:
        return self.of(parse(renamed(field.type, given)), size)[:few]


def _joined(values: Sequence[Value], opening: str, closing: str) -> Value:
    return Value(
        opening + ", ".join(value.term for value in values) + closing,
        opening + ", ".join(value.shown for value in values) + closing,
    )
