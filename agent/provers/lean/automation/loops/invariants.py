"""Guesses what a loop keeps true, from what is claimed of its result and from its own text.

The main guess is the classical one: the claim holds of the part that the loop has visited.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import product

from agent.provers.lean.automation.loops import regions, updates
from agent.provers.lean.automation.loops.formulas import demands, negation, quantified
from agent.provers.lean.automation.loops.loop import Loop, Variable, all_of, operand, plus
from agent.provers.lean.automation.loops.regions import Region, Sources
from agent.provers.lean.automation.situation import as_a_word, is_natural, mentions, substituted
from agent.provers.lean.process.server.terms import Term, chunks, parse

_NO_MORE_THAN = re.compile(r"[^∀∃→]* - [^∀∃→]* = 0")
"""Half of an equation on `Nat`, for which a total is guessed."""
_OPERATORS = {"+", "*", "<", "≤", ">", "≥", "max", "min"}
_ASKS_FOR_ALL = re.compile(r"∀ \(")
_ABOUT_PAIRS = re.compile(r"∀ \(\w+ \w+ : ")


class Range(IntEnum):
    """How much is guessed. Each further guess makes `grind` slower."""

    CLAIM = 1
    """From the claim, and from the updates of the variables that it leaves out."""
    UPDATES = 2
    """From the updates of all variables too."""
    ALL = 3
    """Also kinds that are false more often than not."""


@dataclass(frozen=True)
class Claim:
    """What is to be shown of a loop."""

    text: str
    result: str
    """The variable that stands for the loop in it."""
    facts: Sequence[str]
    collections: Sources
    position: str
    element: str
    """Names that are free, for a guess to quantify over."""


def _bounds(loop: Loop) -> list[str]:
    """The lower and the upper one, if it bisects."""
    numbers = [x.name for x in loop.accumulators if is_natural(x.type)]
    return numbers if len(numbers) == 2 and ") / 2" in loop.body else []


def outcomes(loop: Loop) -> list[str]:
    """What it may return. Of two bounds that close in on the result, both count."""
    found = [x.outcome for x in loop.exits if "✝" not in x.outcome]
    if (bounds := _bounds(loop)) and {*bounds} & {*found}:
        found += [*bounds, *[f"{bounds[1]} - 1"] * (f"{bounds[0]} + 1" in loop.body)]
    return [*dict.fromkeys(found)]


def guesses(loop: Loop, claim: Claim, at_exits: Sequence[str], range_: Range) -> list[str]:
    """Some are false, and some have no type. `at_exits` has the claim for each of `outcomes`."""
    wanted = [x.replace(" - 1 + 1", "") for text in at_exits for x in demands(text)]
    sources, bold = regions.sources_of(loop, claim.collections), range_ is Range.ALL
    direct = [x for x in wanted if "match " not in x and not _NO_MORE_THAN.fullmatch(x)]
    claimed = [
        *(guess for demand in direct for guess in _of_a_demand(loop, demand, sources, bold)),
        *_of_totals(loop, claim, sources, bold),
    ]
    covered = [name for name in loop.names if mentions(" ".join(claimed), name)]
    spare = covered if range_ is Range.CLAIM else []
    found = [
        *_of_counters(loop),
        *_of_searches(loop, claim, wanted, sources, bold),
        *claimed,
        *updates.closed_forms(loop, claim.position, claim.element, spare),
        *_of_facts(loop, claim),
    ]
    return [x for x in dict.fromkeys(found) if "✝" not in x and mentions(x, *loop.names)]


def after_a_turn(loop: Loop, guesses: Sequence[str]) -> list[str]:
    """For guesses that fail at the start, where the accumulators may hold mere placeholders."""
    names = [x.name for x in loop.accumulators]
    later = [
        guess for guess in guesses if mentions(guess, *names) and not _ASKS_FOR_ALL.match(guess)
    ]
    if not (i := loop.index) or not later:
        return []
    at_first = " ∧ ".join(f"{x.name} = {x.initial}" for x in loop.accumulators)
    started = [f"{i.name} = {i.initial} ∨ {operand(guess)}" for guess in later]
    return [f"{i.name} = {i.initial} → {at_first}", *started]


def _of_counters(loop: Loop) -> Iterator[str]:
    counters = [x for x in loop.variables if x.stride]
    for y in counters[1:]:
        if (x := counters[0]).stride == y.stride:
            yield f"{plus(x.name, y.initial)} = {plus(y.name, x.initial)}"
        else:
            yield f"{x.name} + {y.name} = {plus(x.initial, y.initial)}"
    yield from (f"{x.initial} ≤ {x.name}" for x in counters if x.stride > 0 and x.initial != "0")
    yield from (f"{x.name} ≤ {x.initial}" for x in counters if len(counters) == 1 and x.stride < 0)
    if bounds := _bounds(loop):
        yield f"{bounds[0]} {'≤' if f'{bounds[0]} + 1' not in loop.body else '<'} {bounds[1]}"
    numbers = {x.name: x for x in loop.variables if is_natural(x.type)}
    for small, sign, large in loop.guards:
        if small in numbers and not (large in numbers and numbers[large].stride):
            yield f"{small} ≤ {large}" + " + 1" * (sign == "≤")
        if small.removesuffix(" + 1") in numbers and small.endswith(" + 1") and sign == "<":
            yield f"{small} ≤ {large}"
        if large in numbers and not numbers[large].stride:
            yield f"{large} ≤ {numbers[large].initial}"


def _of_searches(
    loop: Loop, claim: Claim, wanted: Sequence[str], sources: Sources, bold: bool
) -> Iterator[str]:
    """No position so far has made it stop."""
    if len(loop.exits) < 2 or not (i := loop.index) or not (visited := regions.visited(loop)):
        return
    others, is_known = [name for name in loop.names if name != i.name], False
    passed = [negation(all_of(tests)) for tests in map(loop.tests, loop.exits) if tests]
    if len(loop.turns) == 1:
        passed = [all_of(loop.tests(loop.turns[0]))]
    for text in passed:
        if mentions(text, i.name) and not mentions(text, *others) and "✝" not in text:
            yield regions.for_each_visited(loop, claim.position, "∀", text)
            is_known = True
    if is_known and not re.search(rf"{_ABOUT_PAIRS.pattern}|Pairwise", claim.text):
        return
    for text in (*wanted, *claim.facts):
        for statement in quantified(parse(text), *loop.names):
            if (part := visited.of(statement, sources)) != statement:
                yield f"¬({part})" if parse(part).head in ("∃", "∈") else part
                if _ABOUT_PAIRS.match(part):
                    # An inner loop settles all pairs of one position at once.
                    is_nested = re.search(r"find\?| = (?:none|false)", " ".join(passed))
                    variants = [*_of_pairs(part, i.name)]
                    yield from variants if bold else variants[bool(is_nested) :][:1]


def _of_pairs(text: str, i: str) -> Iterator[str]:
    """The text bounds the second of two positions. A turn may settle the first one's pairs."""
    if pair := re.match(rf"(∀ \((\w+) (\w+) : \w+\), )\3 < {i} → ", text):
        yield f"{pair[1]}{pair[3]} ≤ {i} → {text[pair.end() :]}"
        yield f"{pair[1]}{pair[2]} < {i} → {text[pair.end() :]}"


def _of_a_demand(loop: Loop, demand: str, sources: Sources, bold: bool) -> Iterator[str]:
    """What an exit needs of the variables: so far, and outright unless that asks for more."""
    if not mentions(demand, *loop.names):
        return
    index = [loop.index.name] if loop.index else []
    is_gathered = mentions(demand, *(name for name in loop.names if name not in index))
    parts = [*_so_far(demand, loop, sources)] if is_gathered else []
    names = as_a_word(*sources)
    covers_all = re.search(rf"(?:∈|<|::) {names}(?:\.toList|\.size|\.length)* →", demand)
    is_witness = re.search(rf"∈ {names}|∃", demand) and not covers_all and "↔" not in demand
    if bold or not parts or not covers_all:
        yield demand
    yield from parts if bold else parts[: not is_witness]
    if bold and parts and index:
        yield from _of_pairs(parts[0], index[0])


def _so_far(text: str, loop: Loop, sources: Sources) -> Iterator[str]:
    if not (visited := regions.visited(loop)):
        return
    restricted = visited.of(text, sources)
    found = [restricted, visited.elements_of(text, sources)]
    if restricted == text or not sources:
        found += regions.with_the_index_for_its_bound(text, loop)
    yield from (each for each in found if each != text)


def _totals(term: Term, result: str) -> Iterator[str]:
    """What the result is compared with, such as a sum or a count."""
    if not mentions(term.text, result):
        if len(chunks(term.text)) > 1 or re.search(r"\)\.\w+$|\.sum$", term.text):
            yield term.text
    elif term.head in ("=", "+", "-") and not re.match(rf"{result}\.(?:size|length) ", term.text):
        yield from (total for part in term.parts for total in _totals(part, result))


def _of_totals(loop: Loop, claim: Claim, sources: Sources, bold: bool) -> Iterator[str]:
    """An accumulator is the total so far, or makes the total with that of the work that is left."""
    about_it = (parse(x) for x in demands(claim.text) if mentions(x, claim.result))
    for total in dict.fromkeys(t for term in about_it for t in _totals(term, claim.result)):
        is_likely = bold or len(loop.accumulators) > 1 or f"{claim.result} - " in claim.text
        parts = [*_so_far(total, loop, sources)][: bool(is_likely)]
        holders = loop.accumulators if bold else _likest(loop, total)
        yield from (f"{x.name} = {part}" for x in holders for part in parts)
        for x, part in product(loop.accumulators, parts):
            yield from _one_turn_ahead(loop, x, part)
        left = _left_of(total, loop, sources)
        gathering = {x.name: updates.joined(loop, x, left) for x in loop.accumulators}
        if left != total:
            forms = [form for form in gathering.values() if form]
            yield from (f"{form} = {total}" for form in forms or [left])


def _one_turn_ahead(loop: Loop, x: Variable, part: str) -> Iterator[str]:
    """In a recurrence, an accumulator that `x` takes over holds the next total already."""
    ahead = {turn.values.get(x.name) for turn in loop.turns}
    for y in (y for y in loop.accumulators if ahead == {y.name} and y is not x):
        if (i := loop.index) and i.stride < 0:
            later = part.replace(f" - {i.name})", f" - {i.name} + 1)")
        else:
            later = substituted(part, {i.name: f"({i.name} + 1)"} if i else {})
        yield f"{y.name} = {later}"
        if i and i.stride > 0:
            yield f"{x.name} = {substituted(part, {i.name: f'({i.name} - 1)'})}"


def _likest(loop: Loop, total: str) -> list[Variable]:
    """The accumulators whose updates have the most of the total's operators."""

    def likeness(x: Variable) -> int:
        changes = (turn for turn in loop.turns if x.name in turn.values)
        tests = (c for t in changes for c in t.conditions if mentions(c, x.name) and c[0] != "¬")
        values = (turn.values.get(x.name, "") for turn in loop.turns)
        return len({*" ".join([*tests, *values]).split()} & {*total.split()} & _OPERATORS)

    best = max(map(likeness, loop.accumulators), default=0)
    return [x for x in loop.accumulators if likeness(x) == best]


def _left_of(total: str, loop: Loop, sources: Sources) -> str:
    """A library's function has rules for a longer prefix. The user's own has them for a suffix."""
    if (i := loop.index) and i.stride > 0 and sources:
        is_own = parse(total).head.isidentifier()
        return regions.from_on(i.name).elements_of(total, sources) if is_own else total
    if i and i.stride < 0 and sources:
        total = Region("", f"{{}}.take {i.name}").elements_of(total, sources)
    return _at_the_variables(total, loop)


def _at_the_variables(text: str, loop: Loop) -> str:
    """With each variable that starts as a name in the place of that name."""
    starts = {x.initial: x.name for x in loop.variables if x.stride <= 0}
    return substituted(text, starts)


def _of_facts(loop: Loop, claim: Claim) -> Iterator[str]:
    """What holds of the first values goes on holding, and the fuel that sufficed still does."""
    for fact in claim.facts:
        yield from (_at_the_variables(demand, loop) for demand in demands(fact))
    for fuel in filter(loop.is_fuel, loop.counters):
        starts = {x.initial: x.name for x in loop.accumulators}
        if mentions(fuel.initial, *starts):
            yield f"{substituted(fuel.initial, starts)} ≤ {fuel.name}"
        if bounds := _bounds(loop):
            yield f"{bounds[1]} ≤ {bounds[0]} + {operand(fuel.name)}"
