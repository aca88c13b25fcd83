"""Reads a term as Lean prints it, well enough to guide automation. Nothing trusts the result.

Lean puts spaces around each infix operator, so a term is a row of chunks that spaces part.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agent.provers.lean.syntax.lexer import NAME, masked

_LEVELS = (
    *("↔", "→", "∨ ||", "⊕", "∧ × &&", "¬", "= ≠ < ≤ > ≥ ∣ ∈ ∉ ⊆ ⊂ == != ≡ ≍ ~ <+ <+: <:+"),
    *("+ - ++ ∪", "::", "* / % ∩ \\", "•", "^", "∘"),
)
"""From the loosest."""
_LEVEL = {operator: level for level, row in enumerate(_LEVELS) for operator in row.split()}
_TO_THE_RIGHT = {"→", "∨", "∧", "×", "⊕", "::", "^", "∘"}
BINDERS = {"∀", "∃", "∃!", "fun", "λ", "∑", "∏", "let", "have", "let_fun", "match", "if", "bif"}
_SEPARATORS = {"=>", "↦", "then", "else", "with", "|", ":=", ":", "//"}
_OPENERS, _CLOSERS = "([{⟨⦃", ")]}⟩⦄"
_NAME = re.compile(rf"(?<![\w.'✝]){NAME}(?:✝[⁰¹²³⁴⁵⁶⁷⁸⁹]*)?")
_MAX_DEPTH = 150


@dataclass(frozen=True)
class Term:
    text: str
    head: str = ""
    """An operator, a binder, or the name that is applied to the parts."""
    parts: tuple["Term", ...] = ()

    def walk(self) -> Iterator["Term"]:
        """Outermost first."""
        yield self
        for part in self.parts:
            yield from part.walk()

    def sides(self, *operators: str) -> tuple["Term", "Term"] | None:
        is_infix = self.head in operators and len(self.parts) == 2
        return (self.parts[0], self.parts[1]) if is_infix else None

    @property
    def conclusion(self) -> "Term":
        """What stands after all its `∀` and `→`."""
        is_function = self.head in ("∀", "→") and self.parts
        return self.parts[-1].conclusion if is_function else self


def names_in(text: str) -> list[str]:
    return list(dict.fromkeys(name for name in _NAME.findall(masked(text)) if name[0] != "ſ"))


def bound_in(text: str) -> list[str]:
    """The variables that stand with their types in a binder."""
    groups = re.findall(r"[({\[⦃]((?:[^\s()\[\]{}:]+\s+)+): ", masked(text))
    return list(dict.fromkeys(name for group in groups for name in group.split()))


def renamed(text: str, names: dict[str, str]) -> str:
    return _NAME.sub(lambda name: names.get(name[0], name[0]), text)


def quoted(name: str) -> str:
    """So that no part of it is taken for a keyword."""
    return ".".join(f"«{part.strip('«»')}»" for part in name.split("."))


def chunks(text: str) -> list[str]:
    """A comma outside brackets is a chunk of its own."""
    found, start, depth = [], 0, 0
    for index, char in enumerate(masked(text) + " "):
        depth += (char in _OPENERS) - (char in _CLOSERS)
        if depth <= 0 and char in " ,;":
            found += [text[start:index], char.strip()]
            start, depth = index + 1, 0
    return [chunk for chunk in [*found, text[start:]] if chunk]


def parse(text: str) -> Term:
    return _row(chunks(text), 0)


def _row(row: list[str], depth: int) -> Term:
    text = " ".join(row).replace(" ,", ",").replace(" ;", ";")
    if not row or depth > _MAX_DEPTH:
        return Term(text)
    if row[0] in BINDERS:
        return Term(text, row[0], _under(row, depth + 1))
    reach = next((n for n, chunk in enumerate(row) if chunk.lstrip("¬") in BINDERS), len(row))
    infix = [n for n in range(1, min(reach, len(row) - 1)) if row[n] in _LEVEL]
    loosest = min((_LEVEL[row[n]] for n in infix), default=len(_LEVELS))
    if row[0].startswith("¬") and loosest > _LEVEL["¬"]:
        return Term(text, "¬", (_row([*filter(None, [row[0][1:]]), *row[1:]], depth + 1),))
    if infix:
        places = [n for n in infix if _LEVEL[row[n]] == loosest]
        at = places[0] if row[places[0]] in _TO_THE_RIGHT else places[-1]
        return Term(text, row[at], (_row(row[:at], depth + 1), _row(row[at + 1 :], depth + 1)))
    if len(row) == 1:
        return _chunk(text, depth + 1)
    arguments = [_chunk(chunk, depth + 1) for chunk in row[1:reach]]
    arguments += [_row(row[reach:], depth + 1)] if 0 < reach < len(row) else []
    if _NAME.fullmatch(head := row[0].removeprefix("@")):
        return Term(text, head, tuple(arguments))
    return Term(text, "", (_chunk(row[0], depth + 1), *arguments))


def _under(row: list[str], depth: int) -> tuple[Term, ...]:
    """A quantifier has its variables and its body. Any other binder has all its pieces."""
    if row[0] in ("∀", "∃", "∃!", "∑", "∏") and "," in row:
        comma = row.index(",")
        return Term(" ".join(row[1:comma]), "", _pieces(row[1:comma], depth)), _row(
            row[comma + 1 :], depth
        )
    return _pieces(row[1:], depth)


def _pieces(row: list[str], depth: int) -> tuple[Term, ...]:
    pieces: list[list[str]] = [[]]
    for index, chunk in enumerate(row):
        if chunk in _SEPARATORS or chunk in ",;":
            pieces.append([])
        elif chunk in BINDERS:
            pieces[-1] += row[index:]
            break
        else:
            pieces[-1].append(chunk)
    return tuple(_row(piece, depth) for piece in pieces if piece)


def _chunk(text: str, depth: int) -> Term:
    if _NAME.fullmatch(text):
        return Term(text, text)
    groups, level, start = [], 0, 0
    for index, char in enumerate(masked(text)):
        if char in _OPENERS:
            start, level = start if level else index + 1, level + 1
        elif char in _CLOSERS and (level := level - 1) == 0:
            groups.append(text[start:index])
    parts = tuple(piece for group in groups for piece in _pieces(chunks(group), depth))
    if len(parts) == 1 and text == f"({groups[0]})":
        return parts[0]
    return Term(text, "", parts)
