"""Guesses what each accumulator holds, from the way that the turns change it.

These need no specification, so they also cover what it does not mention: a running sum, a flag,
the set of what has been seen.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from agent.provers.lean.automation.loops import regions
from agent.provers.lean.automation.loops.loop import (
    Loop,
    Variable,
    all_of,
    comparison,
    operand,
    plus,
)
from agent.provers.lean.automation.situation import is_natural, mentions, substituted
from agent.provers.lean.process.server.terms import chunks, parse

_WRITE = re.compile(r"(.*)\.(?:set!?|setIfInBounds)")
_EMPTY = {"#[]": "size", "[]": "length"}


@dataclass(frozen=True)
class _Update:
    """What one turn makes of one accumulator."""

    loop: Loop
    x: Variable
    i: Variable
    tests: Sequence[str]
    value: str
    is_only: bool
    """No other turn changes it."""
    k: str
    y: str

    def is_plain(self, *texts: str) -> bool:
        """Whether they depend on no variable but the index."""
        others = [name for name in self.loop.names if name != self.i.name]
        return not mentions(" ".join(texts), *others)

    def for_all(self, *chain: str) -> str:
        return regions.for_each_visited(self.loop, self.k, "∀", " → ".join(filter(None, chain)))

    def for_some(self, *propositions: str) -> str:
        return regions.for_each_visited(self.loop, self.k, "∃", all_of(propositions))

    def other_side(self, *operators: str) -> str:
        """What the accumulator is combined with, by one of these operators or functions."""
        term = parse(self.value)
        sides = [part.text for part in term.parts] if term.head in operators else []
        return sides[sides[0] == self.x.name] if len(sides) == 2 and self.x.name in sides else ""

    def passed(self, value: str = "") -> str:
        """The list of the elements so far that pass the tests, or of what they give as `value`."""
        test, i, y = all_of(self.tests), self.i, self.y
        reads = {*re.findall(rf"([\w.']+)\[{i.name}\]!", f"{test} {value}")}
        whole, element = "", i.name
        if len(reads) == 1:
            whole, element = (read := reads.pop()), f"{read}[{i.name}]!"
            is_list = self.loop.sweep and self.loop.sweep.list == read
            whole = read if is_list or f"{read}.length" in self.loop.body else f"{read}.toList"
        if whole and not mentions(f"{test} {value}".replace(element, ""), i.name):
            text = f"({whole}.take {i.name})" + f".drop {operand(i.initial)}" * (i.initial != "0")
            test, value = test.replace(element, y), value.replace(element, y)
        else:
            count = i.name if i.initial == "0" else f"({i.name} - {operand(i.initial)})"
            text = f"List.range' {operand(i.initial)} {count}"
            test, value = (substituted(each, {i.name: y}) for each in (test, value))
        text = f"{operand(text)}.filter (fun {y} => {test})" if test else text
        return operand(
            f"{operand(text)}.map (fun {y} => {value})" if value not in ("", y) else text
        )


def closed_forms(loop: Loop, k: str, y: str, spare: Collection[str] = ()) -> Iterator[str]:
    """`k` and `y` are free names, for a position and for an element.

    Of the accumulators to `spare`, it says only what writes leave as it was.
    """
    if not (i := loop.index):
        return
    for x in loop.accumulators:
        changes = [turn for turn in loop.turns if x.name in turn.values]
        values = {turn.values[x.name] for turn in changes}
        is_uniform = len(values) == 1 and len(changes) == len(loop.turns)
        for turn in changes[:1] if is_uniform else changes:
            tests = [] if is_uniform else loop.tests(turn)
            # A test that every turn passes says nothing of this one.
            tests = [t for t in tests if not all(t in each.conditions for each in loop.turns)]
            is_only = is_uniform or len(changes) == 1
            update = _Update(loop, x, i, tests, turn.values[x.name], is_only, k, y)
            yield from _of_writes(update)
            for kind in () if x.name in spare else _KINDS:
                yield from kind(update)


def joined(loop: Loop, x: Variable, rest: str) -> str:
    """The accumulator with the rest, by the operation that the turns apply to it. Or nothing."""
    for value in (turn.values[x.name] for turn in loop.turns if x.name in turn.values):
        term = parse(value)
        if term.head in ("+", "*", "++") and x.name in (part.text for part in term.parts):
            return f"{x.name} {term.head} {operand(rest)}"
        if term.head == "::":
            return f"{x.name}.reverse ++ {operand(rest)}"
        if term.head == f"{x.name}.push":
            return f"{x.name}.toList ++ {operand(rest)}"
    return ""


def _of_numbers(u: _Update) -> Iterator[str]:
    """Sums, counts and powers."""
    x, i = u.x, u.i
    turns = i.name if i.initial == "0" else f"({i.name} - {operand(i.initial)})"
    if i.stride < 0:
        turns = f"({i.initial} - {i.name})"
    if (addend := u.other_side("+")) == "1" and is_natural(x.type):
        yield f"{x.name} ≤ {plus(x.initial, turns)}"
    if not u.is_only or not u.is_plain(*u.tests):
        return
    if addend and u.is_plain(addend) and i.stride > 0:
        total = f"{u.passed()}.length" if addend == "1" else f"{u.passed(addend)}.sum"
        yield f"{x.name} = {plus(x.initial, total)}"
    if (base := u.other_side("*")) and not u.tests and not mentions(base, *u.loop.names):
        factor = f"{operand(x.initial)} * " * (x.initial != "1")
        yield f"{x.name} = {factor}{operand(base)} ^ {turns}"


def _of_the_last_turn(u: _Update) -> Iterator[str]:
    """It remembers what the last turn has read."""
    if u.is_only and not u.tests and u.i.stride > 0 and u.is_plain(u.value):
        form = f"{u.x.name} = {substituted(u.value, {u.i.name: f'({u.i.name} - 1)'})}"
        yield from (form, f"{u.i.name} = {u.i.initial} ∨ {form}")


def _of_extremes(u: _Update) -> Iterator[str]:
    """No element so far beats the best one, and the best one is among them."""
    x, i = u.x.name, u.i.name
    value, plain = u.value, [test for test in u.tests if u.is_plain(test)]
    contests = [comparison(test) for test in u.tests if mentions(test, x) and mentions(test, i)]
    if rival := u.other_side("max", "Nat.max", "min", "Nat.min"):
        is_max = parse(value).head.endswith("max")
        value, contests = rival, [(x, "<", rival) if is_max else (rival, "<", x)]
    for small, _, large in filter(None, contests):
        if not u.is_plain(substituted(f"{small} {large}", {x: ""})):
            continue
        yield u.for_all(*plain, f"{large} ≤ {small}")
        if value == i:
            yield f"{x} = {u.x.initial} ∨ {x} < {i}"
        elif u.is_plain(value):
            yield f"{x} = {u.x.initial} ∨ {u.for_some(*plain, f'{x} = {value}')}"


def _of_flags(u: _Update) -> Iterator[str]:
    if u.x.type != "Bool" or not u.is_only:
        return
    if u.value in ("true", "false") and u.tests and u.is_plain(*u.tests):
        yield f"{u.x.name} = {u.value} ↔ {u.for_some(*u.tests)}"
    elif (test := u.other_side("&&")) and u.is_plain(test):
        yield f"{u.x.name} = true ↔ {u.for_all(f'{operand(test)} = true')}"
    elif (test := u.other_side("||")) and u.is_plain(test):
        yield f"{u.x.name} = true ↔ {u.for_some(f'{operand(test)} = true')}"


def _of_growth(u: _Update) -> Iterator[str]:
    """A list or an array that gains an element at one end."""
    x, i = re.escape(u.x.name), u.i
    gain = re.fullmatch(rf"{x}\.push (.*)|{x} \+\+ #?\[(.+)\]|(.*) :: {x}", u.value)
    if not gain or not (size := _EMPTY.get(u.x.initial)) or i.stride < 0:
        return
    element = parse(gain[1] or gain[2] or gain[3]).text
    in_order = f"{u.x.name}.reverse" if gain[3] else u.x.name
    grows_always = all(u.x.name in turn.values for turn in u.loop.turns)
    yield f"{plus(f'{u.x.name}.{size}', i.initial)} {'=' if grows_always else '≤'} {i.name}"
    if not u.is_plain(element, *u.tests):
        yield from _of_members(u, element)
        return
    if grows_always:
        at = i.name if i.initial == "0" else f"{i.name} - {operand(i.initial)}"
        yield u.for_all(*u.tests, f"{in_order}[{at}]! = {operand(element)}")
    elif u.is_only:
        yield f"{in_order}{'.toList' * (size == 'size')} = {u.passed(element)}"


def _of_members(u: _Update, element: str) -> Iterator[str]:
    """A test whether it has the element already changes nothing about its members."""
    if u.is_plain(element):
        u = replace(u, tests=[test for test in u.tests if u.is_plain(test)])
        by_position = u.for_some(*u.tests, f"{element} = {u.y}")
        seen = f"{u.y} ∈ {u.passed(element)}" if u.loop.sweep else by_position
        yield f"∀ {u.y}, {u.y} ∈ {u.x.name} ↔ {seen}"


def _of_tables(u: _Update) -> Iterator[str]:
    """A set of what has been seen, or a map that counts it."""
    function, *arguments = chunks(u.value)
    if function != f"{u.x.name}.insert" or not u.is_plain(arguments[0]) or u.i.stride < 0:
        return
    x, y, key = u.x.name, u.y, parse(arguments[0]).text
    yield from _of_members(u, key)
    if len(arguments) == 2 and arguments[1].endswith(" + 1)") and u.is_plain(*u.tests):
        seen = u.passed(key)
        yield f"∀ {y}, {x}.getD {y} 0 = {seen}.count {y}"
        yield f"∀ {y}, {x}[{y}]? = if {y} ∈ {seen} then some ({seen}.count {y}) else none"


def _writes(value: str, x: str) -> list[tuple[str, str]]:
    """The position and the value of each, if that is all that the text does to the array."""
    function, *arguments = chunks(parse(value).text)
    if len(arguments) < 2 or not (write := _WRITE.fullmatch(function)):
        return []
    earlier = [] if write[1] == x else _writes(write[1], x)
    is_of_x = write[1] == x or earlier
    return [*earlier, (parse(arguments[0]).text, arguments[1])] if is_of_x else []


def _written(loop: Loop, position: str, k: str) -> str:
    """That `k` is among the positions so far, where they follow a counter."""
    moving = [x for x in loop.counters if mentions(position, x.name)]
    if len(moving) != 1 or re.search(r"[\[*/%]", position):
        return ""
    (x,) = moving
    first = substituted(position, {x.name: operand(x.initial)})
    if (x.stride > 0) != position.endswith(f" - {x.name}"):
        return f"{first} ≤ {k} ∧ " * (first != "0") + f"{k} < {position}"
    return f"{position} < {k}" + f" ∧ {k} ≤ {first}" * (".size" not in first)


def _of_written_values(u: _Update) -> Iterator[str]:
    """Each position so far holds what its turn has made of the first array."""
    at_first = {u.x.name: operand(u.x.initial)}
    for write in _writes(u.value, u.x.name):
        position, value, *tests = (substituted(text, at_first) for text in (*write, *u.tests))
        is_own = mentions(position, u.i.name) and "[" not in position
        if is_own and u.is_plain(position, value, *tests):
            yield u.for_all(*tests, f"{u.x.name}[{position}]! = {value}")


def _of_writes(u: _Update) -> Iterator[str]:
    """An array that is written in place keeps its size, and what has not been written."""
    x, old, k = u.x.name, operand(u.x.initial), u.k
    if not (writes := _writes(u.value, x)) and not re.search(r"\.(?:swap|modify)", u.value):
        return
    size = "length" if u.x.type.startswith("List") else "size"
    is_filled = parse(old).head.endswith((".replicate", ".mkArray")) and len(parse(old).parts) == 2
    extent = parse(old).parts[0].text if is_filled else f"{old}.{size}"
    yield f"{x}.{size} = {extent}"

    positions = (substituted(position, {x: old}) for position, _ in writes)
    written = [region for position in positions if (region := _written(u.loop, position, k))]
    if not writes and (visited := regions.visited(u.loop)):
        written.append(visited.at(k))
    if len(written) < len(writes):
        return
    untouched = "".join(f"¬({region}) → " for region in written)
    first = parse(old).parts[1].text if is_filled else f"{old}[{k}]!"
    yield f"∀ ({k} : Nat), {k} < {extent} → {untouched}{x}[{k}]! = {first}"


_KINDS = (
    _of_numbers,
    _of_the_last_turn,
    _of_extremes,
    _of_flags,
    _of_growth,
    _of_tables,
    _of_written_values,
)
