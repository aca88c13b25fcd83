"""Reads a theory's header and `ROOT` files: the little that is needed before Isabelle can start."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import dropwhile, pairwise, takewhile

from agent.errors import BadInput
from agent.provers.isabelle.syntax.lexer import quoted
from agent.source import Edit, Source

_OPENERS = ("(*", "\\<open>", "‹")
_WORD = re.compile(r'\(\*|\\<open>|‹|\\<\^?\w+>|"(?:[^"\\]|\\.)*"|[\w.\'/~$-]+|\S', re.DOTALL)


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int

    @property
    def value(self) -> str:
        return self.text.strip('"')


def words(text: str) -> Iterator[Word]:
    """Names, strings and signs. Comments and cartouches, which nest, are passed over."""
    position = 0
    while match := _WORD.search(text, position):
        if match[0] in _OPENERS:
            position = next(quoted(text, match.start())).end
        else:
            position = match.end()
            yield Word(match[0], match.start(), position)


@dataclass(frozen=True)
class Header:
    name: str
    imports: tuple[Word, ...]
    start: int
    end: int
    """Just after `begin`."""
    options: tuple[Word, ...] = ()
    """From `options` to its closing bracket."""

    def keeping_options(self, text: str, is_kept: Callable[[str], bool]) -> list[Edit]:
        """What takes the others out of the theory's text, by their names. No line moves."""
        if not self.options:
            return []
        start, end = self.options[0].start, self.options[-1].end
        signs = [i for i, word in enumerate(self.options) if word.text in ("[", ",", "]")]
        kept = ",".join(
            text[self.options[before].end : self.options[after].start]
            for before, after in pairwise(signs)
            if is_kept(self.options[before + 1].value)
        )
        lines = "\n" * (text.count("\n", start, end) - kept.count("\n"))
        return [Edit(start, end, f"options [{kept}]{lines}" if kept else f" {lines}")]


def read_header(source: Source) -> Header:
    found: list[Word] = []
    for word in dropwhile(lambda word: word.text != "theory", words(source.text)):
        found.append(word)
        if word.text == "begin":
            break
    texts = [word.text for word in found]
    if texts[-1:] != ["begin"] or "imports" not in texts:
        raise BadInput(
            f"{source.path} has no theory header. "
            f"Start it with: theory {source.path.stem} imports Main begin"
        )
    first = texts.index("imports")
    name = found[first - 1].value
    if name != source.path.stem:
        raise BadInput(
            f"{source.path} holds the theory {name}, and Isabelle wants the two names to agree. "
            f"Rename the file to {name}.thy, or the theory to {source.path.stem}."
        )
    # `options` is a keyword from Isabelle2026 on. Before, it may name a theory.
    last = next(
        index
        for index, text in enumerate(texts)
        if text in ("keywords", "abbrevs", "begin") or texts[index : index + 2] == ["options", "["]
    )
    imports = tuple(word for word in found[first + 1 : last] if word.text != "\\<comment>")
    size = len([*takewhile(lambda text: text != "]", texts[last:])]) + 1
    is_closed = texts[last] == "options" and last + size < len(texts)
    options = found[last : last + size] if is_closed else ()
    return Header(name, imports, found[0].start, found[-1].end, (*options,))
