"""Says of the positions that a loop has visited what a text says of all of them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from agent.provers.lean.automation.loops.loop import Loop, Variable, operand
from agent.provers.lean.automation.situation import mentions, substituted
from agent.provers.lean.process.server.terms import parse

Sources = Mapping[str, str]
"""The head of the type of each of some lists, arrays and strings."""

_NAME = r"(?<![\w.'])[^\W\d][\w']*"
_START = r"(?<![\w.'])"
_SIZE = r"(?:\.toList)?\.(?:size|length)\b"
_OVER_NUMBERS = re.compile(r"([∀∃]) \(((?:\S+ )*?(\S+)) : (?:Nat|ℕ)\), (?!\3 ∈)")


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

    def of(self, text: str, sources: Sources) -> str:
        """The text, said of these positions alone."""
        return self.elements_of(self.positions_of(text, sources), sources)

    def positions_of(self, text: str, sources: Sources) -> str:
        """With its quantifiers over numbers restricted, apart from those that another bounds."""
        bound: list[str] = []
        sizes = "|".join(f"{re.escape(name)}{_SIZE}" for name in sources) or "$^"
        names = "|".join(map(re.escape, sources))
        has_whole = self.elements_of(text, sources) != text

        def restricted(binder: re.Match[str]) -> str:
            quantifier, variables, whole = binder[1], binder[2].split(), binder[4]
            x = variables[0 if ".drop " in self.part else -1]
            limit = re.match(rf"{x} [<≤] (\w+) [→∧]", binder.string[binder.end() :])
            is_position = re.search(rf"(?:{names})(?:\.toList)?\[[^\[\]]*\b{x}\b", text)
            if limit and (limit[1] in bound or (has_whole and not is_position)):
                return binder[0]
            bound.append(x)
            opening = binder[0].removesuffix(whole) if whole and self.size else binder[0]
            return f"{opening}{self.at(x)} {'→' if quantifier == '∀' else '∧'} "

        return re.sub(rf"{_OVER_NUMBERS.pattern}(\3 < (?:{sizes}) [→∧] )?", restricted, text)

    def elements_of(self, text: str, sources: Sources) -> str:
        """With this part for each collection as a whole, and its size where a size is compared."""
        for name, head in sources.items():
            if self.part and (
                zipped := re.search(rf"{_START}{name}(?:\.toList)?\.zip [\w.']+", text)
            ):
                return text.replace(zipped[0], self.part.replace("{}", f"({zipped[0]})"))
            whole = name if head == "List" else f"{name}.toList"
            part, name = f"({self.part.replace('{}', whole)})", re.escape(name)
            if self.size:
                text = re.sub(
                    rf"( [=≤] (?:\d+ \* )?){name}{_SIZE}(?! -)", rf"\g<1>{self.size}", text
                )
            if self.part:
                # A part of a part is the same part, where it is in range.
                cut = rf"List\.(?:take|drop) (?:\S+|\([^()]*\)) {re.escape(whole)}(?![\w'.])"
                alone = rf"{_START}{re.escape(whole)}(?![\w'\[]|\.length)"
                text = re.sub(
                    rf"({cut})|{alone}|(?<=∈ ){name}(?![\w'\[.])",
                    lambda found, part=part: found[1] or part,  # type: ignore[misc]
                    text,
                )
                if head == "Array" and self.size:
                    slice_ = f"({name}.extract 0 {operand(self.size)})"
                    text = re.sub(rf"{_START}{name}(?![\w'\[]|\.size|\.toList)", slice_, text)
        return text


def before(index: str) -> Region:
    return Region(f"{{}} < {index}", f"{{}}.take {index}", index)


def from_on(index: str) -> Region:
    return Region(f"{index} ≤ {{}}", f"{{}}.drop {index}")


def visited(loop: Loop) -> Region | None:
    if not (i := loop.index):
        return None
    if i.stride > 0:
        return before(i.name)
    return Region(f"{i.name} < {{}}") if _reads_at(loop, i) else from_on(i.name)


def _reads_at(loop: Loop, j: Variable) -> bool:
    """Whether a count-down reads at its counter, and not just below it."""
    return f"[{j.name}]" in loop.body or ("[" not in loop.body and j.initial.endswith("- 1"))


def for_each_visited(loop: Loop, k: str, quantifier: str, text: str) -> str:
    """What the text says of this turn, said of all or some of those before it."""
    i, region = loop.index, visited(loop)
    assert i
    assert region
    limits = [region.at(k)]
    if i.stride > 0:
        limits[:0] = [f"{i.initial} ≤ {k}"] * (i.initial != "0")
    elif _reads_at(loop, i):
        limits.append(f"{k} ≤ {i.initial}")
    else:
        limits.append(f"{k} < {i.initial}")
        text = re.sub(rf"\({i.name} - 1\)|(?<=\[){i.name} - 1(?=\])", k, text)
        text = substituted(text, {i.name: f"({k} + 1)"})
    connective = " → " if quantifier == "∀" else " ∧ "
    body = connective.join([*limits, substituted(text, {i.name: k})])
    return f"{quantifier} ({k} : Nat), {body}"


def sources_of(loop: Loop, collections: Sources) -> Sources:
    """Those that it reads by position or goes through, or starts from and writes to."""
    read = {*re.findall(rf"({_NAME})(?:\.toList)?\[", loop.body)}
    read |= {*re.findall(_NAME, loop.sweep.list if loop.sweep else "")}
    read |= {x.initial for x in loop.variables if x.name in read}
    return {name: head for name, head in collections.items() if name in read}


def with_the_index_for_its_bound(text: str, loop: Loop) -> Iterator[str]:
    """The text, as if the loop had been told to stop here."""
    if not (i := loop.index) or i.stride < 0:
        return
    ends = [loop.sweep.end] if loop.sweep else []
    ends += [n if sign == "<" else f"{n} + 1" for x, sign, n in loop.guards if x == i.name]
    for end in ends:
        term, value = parse(end), i.name
        if (sides := term.sides("+", "-")) and sides[1].text.isdigit():
            end, value = sides[0].text, f"({i.name} {'+-'[term.head == '+']} {sides[1].text})"
        if not end.isdigit() and mentions(text, end):
            yield re.sub(rf"{_START}{re.escape(end)}(?![\w'])", value, text)
