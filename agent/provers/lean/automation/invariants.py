"""Guesses what a loop keeps true, from its own text and from what is claimed of its result.

The main guess is the classical one: the claim holds of the part that the loop has visited.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent.provers.lean.automation.loops import Loop, Variable, conjuncts, operand
from agent.provers.lean.automation.situation import is_natural, mentions, substituted
from agent.provers.lean.process.server.terms import Term, chunks, parse

_OPPOSITE = {"<": "≥", "≤": ">", ">": "≤", "≥": "<"}
_ABOUT_PAIRS = re.compile(r"∀ \(\w+ \w+ : ")
_NAME = r"(?<![\w.'])[^\W\d][\w']*"


@dataclass(frozen=True)
class Claim:
    """What is to be shown of a loop."""

    text: str
    result: str
    """The variable that stands for the loop in it."""
    facts: Sequence[str]
    collections: dict[str, str]
    """The head of the type of each list, array and string in scope."""
    position: str
    """A name that is free, for a guess to quantify over."""


@dataclass(frozen=True)
class Region:
    """Some of the positions in the collections that a loop reads."""

    has: str
    """The condition on a position, at `{}`."""
    part: str = ""
    """Those elements of the list at `{}`, where they are contiguous."""
    size: str = ""

    def at(self, position: str) -> str:
        return self.has.replace("{}", position)

    def of(self, text: str, sources: dict[str, str]) -> str:
        """The text, said of these positions alone."""

        def restricted(binder: re.Match[str]) -> str:
            return f"{binder[0]}{self.at(binder[1] or binder[2])} {'→' if binder[1] else '∧'} "

        text = re.sub(
            r"∀ \((?:\S+ )*?(\S+) : (?:Nat|ℕ)\), |∃ (\w+), (?=\2 [<+≤])", restricted, text
        )
        for name, head in sources.items():
            whole = name if head == "List" else f"{name}.toList"
            part = f"({self.part.replace('{}', whole)})"
            start, name = r"(?<![\w.'])", re.escape(name)
            if self.size:
                size = rf"(\.(?:size|length) [=≤] ){name}(?:\.toList)?\.(?:size|length)\b"
                text = re.sub(size, rf"\g<1>{self.size}", text)
            if self.part:
                alone = rf"{start}{re.escape(whole)}(?![\w'\[]|\.length)"
                text = re.sub(rf"{alone}|(?<=∈ ){name}(?![\w'\[.])", part, text)
                if head == "Array" and self.size:
                    slice_ = f"({name}.extract 0 {operand(self.size)})"
                    text = re.sub(rf"{start}{name}(?![\w'\[]|\.size|\.toList)", slice_, text)
        return text


def before(index: str) -> Region:
    return Region(f"{{}} < {index}", f"{{}}.take {index}", index)


def from_on(index: str) -> Region:
    return Region(f"{index} ≤ {{}}", f"{{}}.drop {index}")


def sources_of(loop: Loop, claim: Claim) -> dict[str, str]:
    """The collections that it reads by position or goes through."""
    body = " ".join(text for p in loop.turns for text in (*p.conditions, p.outcome))
    read = {*re.findall(rf"({_NAME})(?:\.toList)?\[", body), *re.findall(_NAME, loop.swept)}
    return {name: head for name, head in claim.collections.items() if name in read}


def guesses(loop: Loop, claim: Claim) -> list[str]:
    """Some are false, and some have no type."""
    visited = _visited(loop)
    found = [
        *_of_counters(loop),
        *(_of_searches(loop, claim, visited) if visited else ()),
        *_of_totals(loop, claim, visited),
        *_of_results(loop, claim, visited),
        *_of_writes(loop, claim, visited),
        *_of_growth(loop),
    ]
    names = [x.name for x in loop.variables]
    return [x for x in dict.fromkeys(found) if "✝" not in x and mentions(x, *names)]


def _counters(loop: Loop, stride: int) -> list[Variable]:
    variables = [x for at, x in enumerate(loop.variables) if not (loop.swept and at == 1)]
    return [x for x in variables if x.stride == stride]


def _accumulators(loop: Loop) -> list[Variable]:
    """Each component of a tuple apart."""

    def components(x: Variable) -> Iterator[Variable]:
        types, values = parse(x.type).sides("×"), parse(x.initial).parts
        if not (types and x.initial.startswith("(") and len(values) > 1):
            yield x
            return
        first, *others = (value.text for value in values)
        rest = others[0] if len(others) == 1 else f"({', '.join(others)})"
        yield Variable(f"{x.name}.fst", types[0].text, first)
        yield from components(Variable(f"{x.name}.snd", types[1].text, rest))

    return [part for x in _counters(loop, 0) for part in components(x)]


def _guards(loop: Loop) -> Iterator[tuple[str, str, str]]:
    """The comparisons that hold in each turn, the smaller side first."""
    first, *others = loop.turns
    for condition in first.conditions:
        term = parse(condition)
        inner = term.parts[0] if term.head == "¬" else term
        if (sides := inner.sides(*_OPPOSITE)) and all(condition in p.conditions for p in others):
            sign = inner.head if inner is term else _OPPOSITE[inner.head]
            small, large = sides if sign in "<≤" else sides[::-1]
            yield small.text, "<" if sign in "<>" else "≤", large.text


def _visited(loop: Loop) -> Region | None:
    for i in _counters(loop, 1):
        return before(i.name)
    for j in _counters(loop, -1):
        return Region(f"{j.name} < {{}}") if j.initial.endswith("- 1") else from_on(j.name)
    return None


def _of_counters(loop: Loop) -> Iterator[str]:
    def plus(a: str, b: str) -> str:
        return b if a == "0" else a if b == "0" else f"{a} + {operand(b)}"

    counters = [x for x in loop.variables if x.stride]
    for y in counters[1:]:
        if (x := counters[0]).stride == y.stride:
            yield f"{plus(x.name, y.initial)} = {plus(y.name, x.initial)}"
        else:
            yield f"{x.name} + {y.name} = {plus(x.initial, y.initial)}"
    yield from (f"{x.initial} ≤ {x.name}" for x in _counters(loop, 1) if x.initial != "0")
    yield from (f"{x.name} ≤ {x.initial}" for x in counters if len(counters) == 1 and x.stride < 0)
    numbers = {x.name: x for x in loop.variables if is_natural(x.type)}
    for small, sign, large in _guards(loop):
        if small in numbers and not (large in numbers and numbers[large].stride):
            yield f"{small} ≤ {large}" + " + 1" * (sign == "≤")
        if large in numbers and not numbers[large].stride:
            yield f"{large} ≤ {numbers[large].initial}"


def _of_searches(loop: Loop, claim: Claim, visited: Region) -> Iterator[str]:
    """No position so far has made it stop."""
    if "ForInStep.done" in loop.general:
        yield from (f"{x.name} = none" for x in _accumulators(loop)[:1] if x.initial == "none")
    elif len(loop.exits) < 2:
        return
    index = [*_counters(loop, 1), *_counters(loop, -1)][0]
    if passed := _tests_passed(loop, index, claim.position):
        yield f"∀ ({claim.position} : Nat), {visited.at(claim.position)} → {passed}"
        if not _ABOUT_PAIRS.search(claim.text):
            return
    for text in (claim.text, *claim.facts):
        for statement in _quantified(parse(text), claim.result):
            if (part := visited.of(statement, sources_of(loop, claim))) != statement:
                yield part if part.startswith("∀") else f"¬({part})"
                if _ABOUT_PAIRS.match(part):
                    yield part.replace(f" < {index.name} →", f" ≤ {index.name} →", 1)


def _tests_passed(loop: Loop, index: Variable, k: str) -> str:
    """What the one way on says of the position `k`, if that depends on the position alone."""
    others = [x.name for x in loop.variables if x is not index]
    conditions = loop.turns[0].conditions if len(loop.turns) == 1 else ()
    tests = [c for c in conditions if mentions(c, index.name) and re.search(r"[\[(]", c)]
    if not tests or any("✝" in test or mentions(test, *others) for test in tests):
        return ""
    tests = [f"({t})" if parse(t).head in ("∨", "→", "↔", "∀", "∃") else t for t in tests]
    body = substituted(" ∧ ".join(tests), {index.name: k})
    body = re.sub(rf"\[([^\[\]]*\b{k}\b[^\[\]]*)\](?![!?])", r"[\1]!", body)
    if index.stride < 0:
        return f"{k} {'≤' if index.initial.endswith('- 1') else '<'} {index.initial} → {body}"
    return body if index.initial == "0" else f"{index.initial} ≤ {k} → {body}"


def _quantified(term: Term, result: str) -> Iterator[str]:
    """The outermost statements about all or some elements that do not speak of the result."""
    if term.head in ("∀", "∃", "∈") and not mentions(term.text, result):
        yield term.text if " if " in term.text else term.text.partition(" else ")[0]
    elif term.head not in ("∀", "∃"):
        yield from (inner for part in term.parts for inner in _quantified(part, result))


def _so_far(text: str, loop: Loop, claim: Claim, visited: Region | None) -> str:
    """Of the positions visited, or with the counter for its bound if it reads no collection."""
    if sources := sources_of(loop, claim):
        *call, last = chunks(text)
        sizes = [f"{name}.{size}" for name in sources for size in ("size", "length")]
        # A function that is told how many elements to take.
        if visited and visited.size and last in sizes and call and parse(text).head == call[0]:
            return " ".join([*call, visited.size])
        return visited.of(text, sources) if visited else text
    limits = [*_guards(loop)]
    if loop.swept.startswith("List.range'"):
        limits.append((loop.variables[0].name, "<", loop.variables[1].initial))
    counters = [x.name for x in _counters(loop, 1)]
    bounds = {n: i if sign == "<" else f"({i} - 1)" for i, sign, n in limits if i in counters}
    restricted = visited.of(text, {}) if visited else text
    return restricted if restricted != text else substituted(text, bounds)


def _about_the_result(claim: Claim) -> list[Term]:
    return [c for c in conjuncts(parse(claim.text)) if mentions(c.text, claim.result)]


def _totals(term: Term, result: str) -> Iterator[str]:
    """What the result is compared with, such as a sum or a count."""
    if not mentions(term.text, result):
        if len(chunks(term.text)) > 1 or re.search(r"\)\.\w+$|\.sum$", term.text):
            yield term.text
    elif term.head in ("=", "+", "-") and not re.match(rf"{result}\.(?:size|length) ", term.text):
        yield from (total for part in term.parts for total in _totals(part, result))


def _of_totals(loop: Loop, claim: Claim, visited: Region | None) -> Iterator[str]:
    """An accumulator is the total so far, or what a count-down still lacks of it."""
    totals = dict.fromkeys(t for c in _about_the_result(claim) for t in _totals(c, claim.result))
    for x in _accumulators(loop):
        for total in totals:
            if (part := _so_far(total, loop, claim, visited)) != total:
                yield f"{x.name} = {part}"
            for j in _counters(loop, -1):
                if (left := substituted(total, {j.initial: j.name})) != total:
                    yield f"{x.name} {'*' if x.initial == '1' else '+'} {operand(left)} = {total}"


def _returned(loop: Loop) -> list[str]:
    """What it would return if it stopped now."""
    outcomes = [*dict.fromkeys(path.outcome for path in loop.exits)]
    if "ForInStep.done (some" in loop.general:
        return []
    if not (held := [x.name for x in _counters(loop, 0)]):
        reads = any("[" in condition for condition in loop.turns[0].conditions)
        return [x.name for x in loop.variables if x.name in outcomes and not reads]
    # Two bounds close in on the result.
    if len(held) > 1 and all(is_natural(x.type) for x in loop.variables) and outcomes == held[:1]:
        return held
    return [outcome for outcome in outcomes if mentions(outcome, *held)]


def _of_results(loop: Loop, claim: Claim, visited: Region | None) -> Iterator[str]:
    sources = sources_of(loop, claim)
    for value in _returned(loop):
        for conjunct in _about_the_result(claim):
            if any(mentions(total, *sources) for total in _totals(conjunct, claim.result)):
                continue
            whole = substituted(conjunct.text, {claim.result: operand(value)})
            is_witness = conjunct.head in ("∃", "∈") and "∀" not in whole
            part = _so_far(whole, loop, claim, visited) if _counters(loop, 0) else whole
            yield whole if is_witness else part
            if not re.search("∀|↔", whole):
                yield whole


def _of_writes(loop: Loop, claim: Claim, visited: Region | None) -> Iterator[str]:
    """An array that is written in place keeps its size, and what has not been visited."""
    if not any(re.search(r"\.(?:set|swap|modify)", path.outcome) for path in loop.turns):
        return
    for x in (x for x in _accumulators(loop) if x.type.startswith("Array")):
        old, k = operand(x.initial), claim.position
        if f"{claim.result}.size = " not in claim.text:
            yield f"{x.name}.size = {old}.size"
        if visited and x.initial in claim.collections:
            same = f"{x.name}[{k}]! = {old}[{k}]!"
            yield f"∀ ({k} : Nat), {k} < {old}.size → ¬{visited.at(k)} → {same}"


def _of_growth(loop: Loop) -> Iterator[str]:
    """A collection that gains one element in each turn counts the turns."""
    grows = all(re.search(r"\.push | \+\+ #?\[| :: ", path.outcome) for path in loop.turns)
    for i in _counters(loop, 1)[:grows]:
        for x in _accumulators(loop):
            if size := {"#[]": "size", "[]": "length"}.get(x.initial):
                yield f"{x.name}.{size}{f' + {operand(i.initial)}' * (i.initial != '0')} = {i.name}"
