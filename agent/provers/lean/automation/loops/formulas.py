"""Takes printed propositions and values apart."""

import re
from collections.abc import Iterator
from itertools import groupby

from agent.provers.lean.automation.situation import mentions
from agent.provers.lean.process.server.terms import Term, chunks, parse

_CONSTRUCTORS = ("some", "none", "true", "false")


def conjuncts(term: Term) -> Iterator[Term]:
    if sides := term.sides("∧"):
        for side in sides:
            yield from conjuncts(side)
    else:
        yield term


def left_sides(text: str) -> list[str]:
    """Of each equation in a conjunction."""
    return [c.parts[0].text if c.parts else "" for c in conjuncts(parse(text))]


def demands(text: str) -> Iterator[str]:
    """Its conjuncts. Those in an arm of a `match` stand under the arm's equation."""
    for conjunct in conjuncts(parse(text)):
        subject, *arms = _between("|", chunks(conjunct.text)) or [""]
        if conjunct.head != "match" or "," in subject or conjunct.text.count("match ") > 1:
            yield conjunct.text
            continue
        for arm in arms:
            pattern, _, body = arm.partition(" => ")
            names = [
                x for x in re.findall(r"(?<![\w.])[a-z]\w*", pattern) if x not in _CONSTRUCTORS
            ]
            binder = f"∀ {' '.join(names)}, " * bool(names)
            equation = f"{subject.removeprefix('match ').removesuffix(' with')} = {pattern}"
            yield from (f"{binder}{equation} → {_as_conclusion(x)}" for x in demands(body))


def _as_conclusion(text: str) -> str:
    return f"({text})" if parse(text).head == "↔" else text


def _between(separator: str, row: list[str]) -> list[str]:
    runs = groupby(row, lambda chunk: chunk == separator)
    return [" ".join(run).replace(" ,", ",") for is_separator, run in runs if not is_separator]


def quantified(term: Term, *variables: str) -> Iterator[str]:
    """The outermost statements about all or some elements that mention none of the variables."""
    if term.head in ("∀", "∃", "∈", "List.Pairwise") and not mentions(term.text, *variables):
        yield term.text if " if " in term.text else term.text.partition(" else ")[0]
    elif term.head not in ("∀", "∃", "match"):
        yield from (inner for part in term.parts for inner in quantified(part, *variables))


def components(text: str) -> list[str]:
    """Of a tuple. Any other value is its own only one."""
    is_bracketed = len(chunks(text)) == 1 and text.startswith("(") and text.endswith(")")
    found = _between(",", chunks(text[1:-1])) if is_bracketed else []
    return found if len(found) > 1 else [text]


def factors(type_: str) -> list[str]:
    sides = parse(type_).sides("×")
    return [sides[0].text, *factors(sides[1].text)] if sides else [type_]


def branches(value: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """The conditions and the value of each way through its outermost `if`s."""
    row = chunks(parse(value).text)
    if row[:1] != ["if"] or "then" not in row:
        yield (), parse(value).text
        return
    then, depth = row.index("then"), 0
    for at, chunk in enumerate(row):
        if not (depth := depth + (chunk == "if") - (chunk == "else")):
            test = " ".join(row[3 if row[2] == ":" else 1 : then])
            for condition, part in ((test, row[then + 1 : at]), (negation(test), row[at + 1 :])):
                yield from (((condition, *more), x) for more, x in branches(" ".join(part)))
            return
    yield (), value


def negation(text: str) -> str:
    term = parse(text)
    if term.head == "¬":
        return term.parts[0].text
    return f"¬{text}" if term.sides("=", "<", "≤", ">", "≥", "∈", "∣") else f"¬({text})"
