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

    def of(self, text: str, sources: dict[str, str]) -> str:
        """The text, said of these positions alone."""

        def restricted(binder: re.Match[str]) -> str:
            has = self.has.replace("{}", binder[1] or binder[2])
            has = f"({has})" if "∨" in has else has
            return f"{binder[0]}{has} {'→' if binder[1] else '∧'} "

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
    regions = [*_visited(loop)]
    kinds = (
        _of_counters(loop),
        _of_searches(loop, claim, regions),
        _of_results(loop, claim, regions),
    )
    found = (guess for kind in (*kinds, _of_writes(loop, claim, regions)) for guess in kind)
    names = [x.name for x in loop.variables]
    return [
        guess
        for guess in dict.fromkeys(found)
        if "✝" not in guess and any(mentions(guess, name) for name in names)
    ]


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


def _visited(loop: Loop) -> Iterator[Region]:
    up, down = _counters(loop, 1), _counters(loop, -1)
    guards = [*_guards(loop)]
    for i in up[:1]:
        body = " ".join(path.outcome for path in loop.turns)
        mirrors = [
            f"{j.name} < {{}}" for j in down if any(g[::2] == (i.name, j.name) for g in guards)
        ]
        for index in re.findall(
            rf"\.set! \(+([^()]*\b{i.name}\b[^()]* - 1|[^()]* - {i.name})\)", body
        ):
            mirrors.append(f"{substituted(index, {i.name: '{}'})} < {i.name}")
        if mirrors and ".set" in body:
            yield Region(f"{{}} < {i.name} ∨ {mirrors[0]}")
        else:
            yield before(i.name)
    for j in down[: not up]:
        yield Region(f"{j.name} < {{}}") if j.initial.endswith("- 1") else from_on(j.name)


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


def _of_searches(loop: Loop, claim: Claim, regions: Sequence[Region]) -> Iterator[str]:
    """No position so far has made it stop."""
    is_for = "ForInStep.done" in loop.general
    if not (is_for or len(loop.exits) > 1):
        return
    yield from (f"{x.name} = none" for x in _accumulators(loop)[:is_for] if x.initial == "none")
    index, *others = [x.name for x in sorted(loop.variables, key=lambda x: x.stride != 1)]
    tests = [c for c in loop.turns[0].conditions if mentions(c, index) and re.search(r"[\[(]", c)]
    is_plain = not any("✝" in c or mentions(c, name) for c in tests for name in others)
    for region in regions:
        if (
            tests
            and is_plain
            and len(loop.turns) == 1
            and len(_counters(loop, 1) + _counters(loop, -1)) < 3
        ):
            k, start = claim.position, next(x for x in loop.variables if x.name == index)
            body = " ∧ ".join(_as_conjunct(substituted(test, {index: k})) for test in tests)
            body = re.sub(rf"\[([^\[\]]*\b{k}\b[^\[\]]*)\](?![!?])", r"[\1]!", body)
            since = f"{start.initial} ≤ {k} → " * (start.initial != "0" and start.stride > 0)
            since += f"{k} {'≤' if start.initial.endswith('- 1') else '<'} {start.initial} → " * (
                start.stride < 0
            )
            yield f"∀ ({k} : Nat), {region.has.replace('{}', k)} → {since}{body}"
            if not re.search(r"∀ \(\w+ \w+ : ", claim.text):
                continue
        for statement in (claim.text, *claim.facts):
            for term in _quantified(parse(statement), claim.result):
                if (text := region.of(term.text, sources_of(loop, claim))) != term.text:
                    yield f"¬{text}" if term.head == "∃" else text
                    if re.match(r"∀ \(\w+ \w+ : ", text):
                        yield text.replace(f" < {index} →", f" ≤ {index} →", 1)


def _as_conjunct(text: str) -> str:
    return f"({text})" if parse(text).head in ("∨", "→", "↔", "∀", "∃") else text


def _quantified(term: Term, result: str) -> Iterator[Term]:
    """The outermost statements about all or some elements that do not speak of the result."""
    if term.head in ("∀", "∃", "∈") and not mentions(term.text, result):
        yield (
            Term(f"∃ x, x ∈ {term.parts[1].text} ∧ x = {term.parts[0].text}", "∃")
            if term.head == "∈"
            else term
        )
    elif term.head not in ("∀", "∃"):
        yield from (inner for part in term.parts for inner in _quantified(part, result))


def _of_results(loop: Loop, claim: Claim, regions: Sequence[Region]) -> Iterator[str]:
    sources, accumulators = sources_of(loop, claim), _accumulators(loop)
    claims = [c for c in conjuncts(parse(claim.text)) if mentions(c.text, claim.result)]
    names = [x.name for x in _counters(loop, 0)]
    values = [p.outcome for p in loop.exits if any(mentions(p.outcome, name) for name in names)]
    if len(names) > 1 and all(is_natural(x.type) for x in loop.variables) and values == names[:1]:
        values = names
    if not names and len(loop.exits) > 1 and not any("[" in c for c in loop.turns[0].conditions):
        values = [x.name for x in loop.variables if any(p.outcome == x.name for p in loop.exits)]
    limits = [(i, sign, n) for i, sign, n in _guards(loop) if n.isidentifier()]
    if loop.swept.startswith("List.range'"):
        limits.append((loop.variables[0].name, "<", loop.variables[1].initial))
    bounds = {n: i if sign == "<" else f"({i} - 1)" for i, sign, n in limits if not sources}
    totals = [*dict.fromkeys(t for c in claims for t in _totals(c, claim.result))]
    for x in accumulators:
        for total in totals:
            parts = [substituted(r.of(total, sources), bounds) for r in regions]
            yield from (f"{x.name} = {part}" for part in parts if part != total)
            for j in _counters(loop, -1):
                if not sources and (left := substituted(total, {j.initial: j.name})) != total:
                    sign = "*" if x.initial == "1" else "+"
                    yield f"{x.name} {sign} {operand(left)} = {total}"
        if x.initial == "0" and "." in x.name and loop.swept and f"{x.name} + 1" in loop.general:
            yield f"{x.name} = {loop.variables[0].name}"
    for value in dict.fromkeys(values) if "ForInStep.done (some" not in loop.general else ():
        for conjunct in claims:
            if any(total in conjunct.text for total in totals if mentions(total, *sources)):
                continue
            whole = substituted(conjunct.text, {claim.result: operand(value)})
            parts = [substituted(r.of(whole, sources), bounds) for r in regions if names]
            is_member = conjunct.head in ("∃", "∈") and "∀" not in whole
            yield from () if is_member else parts
            if is_member or not parts or not re.search("∀|↔", whole):
                yield whole


def _totals(term: Term, result: str) -> Iterator[str]:
    """What the result is compared with, such as a sum or a count."""
    if not mentions(term.text, result):
        if len(chunks(term.text)) > 1 or re.search(r"\)\.\w+$|\.sum$", term.text):
            yield term.text
    elif term.head in ("=", "+", "-"):
        for part in term.parts:
            if not re.fullmatch(rf"{result}\.(?:size|length)", term.parts[0].text):
                yield from _totals(part, result)


def _of_writes(loop: Loop, claim: Claim, regions: Sequence[Region]) -> Iterator[str]:
    """An array that is written in place keeps its size, and what has not been visited."""
    body = " ".join(path.outcome for path in loop.turns)
    if not re.search(r"\.(?:set|swap|modify)", body):
        return
    for x in _accumulators(loop):
        if x.type.startswith("Array"):
            old, k = operand(x.initial), claim.position
            if not re.search(rf"{claim.result}\.size = ", claim.text):
                yield f"{x.name}.size = {old}.size"
            for region in regions if x.initial in claim.collections else ():
                unvisited = f"¬({region.has.replace('{}', k)})"
                yield f"∀ ({k} : Nat), {k} < {old}.size → {unvisited} → {x.name}[{k}]! = {old}[{k}]!"
