"""The arguments that a definition never reads, from its printed equations."""

import re
from collections.abc import Iterator, Mapping

from agent.provers.lean.process.server.catalog import (
    PLAINLY,
    Argument,
    Printed,
    read_printed,
    signature,
)
from agent.provers.lean.process.server.terms import Term, chunks, names_in, parse, quoted

_EXPLICITLY = f"set_option pp.explicit true in set_option pp.proofs true in {PLAINLY}"
_EQUATION = re.compile(r"^(?:@\[.*?\] )?(?:private )?theorem \S+(?:, \S+)*(.*(?:\n .*)*)", re.M)
_UNNAMED = re.compile(r".*✝.*|x(?:_\d+)?")
"""Lean calls an argument `x` that a pattern leaves unnamed."""
_DATA_BY_NOTATION = ("×", "ℕ", "ℤ", "ℚ", "ℝ")


def commands(name: str) -> list[str]:
    """They print what `ignored` reads."""
    return [f"{_EXPLICITLY}#print {what}{quoted(name)}" for what in ("", "equations ")]


def ignored(
    name: str, definition: str, equations: str, types: Mapping[str, Printed]
) -> list[str] | None:
    """The named data that it only hands on to itself, if at all. None if Lean does not say."""
    printed = read_printed(name, definition)
    read = [signature(equation) for equation in _EQUATION.findall(equations)]
    if not printed or any(term.head != "Eq" or len(term.parts) != 3 for _, term in read):
        return None
    if not read and (printed.recursive or printed.body.startswith("<not imported>")):
        return None
    found = []
    for index, argument in enumerate(printed.arguments):
        # Old releases have no equation for a definition without recursion.
        names = [_unread(name, index, *e) for e in read] or [_unread_in_body(printed, index)]
        named = [x for x in names if x and (x == argument.name or not _UNNAMED.fullmatch(x))]
        head = parse(argument.type).conclusion.head
        is_data = head in _DATA_BY_NOTATION or (head in types and "Type" in types[head].result)
        if argument.bracket == "(" and is_data and all(names):
            found += [x for x in named if not x.startswith("_")][:1]
    return found


def _unread(function: str, index: int, variables: tuple[Argument, ...], eq: Term) -> str | None:
    """The variable at this place of an equation's left side, if nothing else has it."""
    call, value = eq.parts[1:]
    x = call.parts[index].text if index < len(call.parts) else ""
    uses = [*_leaves(value, function, index, x), *(variable.type for variable in variables)]
    is_variable = any(variable.name == x for variable in variables)
    return x if is_variable and x not in names_in(" ".join(uses)) else None


def _unread_in_body(definition: Printed, index: int) -> str | None:
    bound, *rest = re.split(r" (?:=>|↦)\s", definition.body, maxsplit=1)
    if not bound.startswith("fun "):
        return None
    binders = (re.split(r" : ", chunk)[0].strip("(){}[]⦃⦄") for chunk in chunks(bound)[1:])
    x = next(iter(" ".join(binders).split()[index:]), None)
    uses = names_in(" ".join([*rest, *(other.type for other in definition.arguments)]))
    return None if x in uses else x


def _leaves(term: Term, function: str, index: int, x: str) -> Iterator[str]:
    """All that a term names, but for `x` where the function hands it on to itself."""
    yield term.head if term.parts else term.text
    for place, part in enumerate(term.parts):
        if (term.head, place, part.text) != (function, index, x):
            yield from _leaves(part, function, index, x)
