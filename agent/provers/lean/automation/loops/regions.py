"""Says of the positions that a loop has visited what a text says of all of them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from agent.provers.lean.automation.loops.loop import Loop, Variable, operand
from agent.provers.lean.automation.situation import as_a_word, mentions, substituted
from agent.provers.lean.process.server.terms import parse

Sources = Mapping[str, str]
"""The head of the type of each of some lists, arrays and strings."""

_NAME = r"(?<![\w.'])[^\W\d][\w']*"
_SIZE = r"(?:\.toList)?\.(?:size|length)\b"
_OVER_NUMBERS = r"([∀∃]) \(((?:[\w']+ )*([\w']+)) : (?:Nat|ℕ)\), (?!\3 ∈)"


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
        return self.elements_of(self._positions_of(text, sources), sources)

    def _positions_of(self, text: str, sources: Sources) -> str:
        """With each quantifier over positions restricted, unless an outer one bounds it."""
        names, outer = as_a_word(*sources), list[str]()
        has_whole = self.elements_of(text, sources) != text

        def restricted(binder: re.Match[str]) -> str:
            quantifier, variables, whole = binder[1], binder[2].split(), binder[4]
            x = variables[0 if ".drop " in self.part else -1]
            limit = re.match(rf"{x} [<≤] (\w+) [→∧]", text[binder.end() :])
            is_read = re.search(rf"{names}(?:\.toList)?\[[^\[\]]*\b{x}\b", text)
            if limit and (limit[1] in outer or (has_whole and not is_read)):
                return binder[0]
            outer.append(x)
            opening = binder[0].removesuffix(whole) if whole and self.size else binder[0]
            return f"{opening}{self.at(x)} {'→' if quantifier == '∀' else '∧'} "

        return re.sub(rf"{_OVER_NUMBERS}(\3 < {names}{_SIZE} [→∧] )?", restricted, text)

    def elements_of(self, text: str, sources: Sources) -> str:
        """With this part for each collection as a whole, and its size where a size is compared."""
        zipped = re.search(rf"{as_a_word(*sources)}(?:\.toList)?\.zip [\w.']+", text)
        if zipped and self.part:
            return text.replace(zipped[0], self.part.replace("{}", f"({zipped[0]})"))
        for name, head in sources.items():
            if self.size:
                size = rf"( [=≤] (?:\d+ \* )?){as_a_word(name)}{_SIZE}(?! -)"
                text = re.sub(size, rf"\g<1>{self.size}", text)
            text = self._for_the_whole(text, name, head) if self.part else text
        return text

    def _for_the_whole(self, text: str, name: str, head: str) -> str:
        whole = name if head == "List" else f"{name}.toList"
        part = f"({self.part.replace('{}', whole)})"
        # A part of a part is the same part, where it is in range.
        cut = rf"List\.(?:take|drop) (?:\S+|\([^()]*\)) {as_a_word(whole)}(?!\.)"
        alone = rf"{as_a_word(whole)}(?!\[|\.length)|(?<=∈ ){as_a_word(name)}(?![\[.])"
        text = re.sub(rf"({cut})|{alone}", lambda found: found[1] or part, text)
        if head == "Array" and self.size:
            slice_ = f"({name}.extract 0 {operand(self.size)})"
            text = re.sub(rf"{as_a_word(name)}(?!\[|\.size|\.toList)", lambda _: slice_, text)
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
    read = {*re.findall(rf"({_NAME})(?:\.toList)?(?:\[|\.getD )", loop.body)}
    read |= {*re.findall(_NAME, loop.sweep.list if loop.sweep else "")}
    read |= {x.initial for x in loop.variables if x.name in read}
    return {name: head for name, head in collections.items() if name in read}


def with_the_index_for_its_bound(text: str, loop: Loop) -> Iterator[str]:
    """The text, as if the loop had been told to stop here."""
    if not (i := loop.index):
        return
    if i.stride < 0:
        if i.initial.isidentifier() and loop.is_fuel(i):
            yield substituted(text, {i.initial: f"({i.initial} - {i.name})"})
        return
    ends = [loop.sweep.end] if loop.sweep else []
    ends += [n if sign == "<" else f"{n} + 1" for x, sign, n in loop.guards if x == i.name]
    ends += [f"{n} - 1" for x, sign, n in loop.guards if (x, sign) == (f"{i.name} + 1", "<")]
    for end in ends:
        term, value = parse(end), i.name
        if (sides := term.sides("+", "-")) and sides[1].text.isdigit():
            end, value = sides[0].text, f"({i.name} {'+-'[term.head == '+']} {sides[1].text})"
        if not end.isdigit() and mentions(text, end):
            yield re.sub(as_a_word(end), value, text)
