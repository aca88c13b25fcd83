"""Renames in a project's ML, by `NEWS` and by the sources of Isabelle/Pure. It needs no prover."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agent.provers.isabelle.syntax.lexer import masked, quoted
from agent.provers.isabelle.upgrading.news import News
from agent.provers.isabelle.upgrading.old_syntax import without_verbatim
from agent.provers.text import blanked, overwritten
from agent.provers.upgrader import Change
from agent.source import Edit, Source

_QUALIFIED = re.compile(r"(?<![\w.'])([A-Z]\w*)\.([a-z][\w']*)(?![\w']|\.\w)")
_STRUCTURE = re.compile(r"^\s*structure (\w+)", re.MULTILINE)
_ANY_STRUCTURE = re.compile(r"\b(?:structure|and)\s+([A-Z]\w*)\s*[:=]")
_DECLARATION = re.compile(
    r"Local_Theory\.declaration\s*\{\s*(?:(?:syntax|pervasive)\s*=\s*\w+\s*,?\s*){2}(?<!\s)()\s*\}"
)
_INLINE = re.compile(
    r'\b(?:ML|(?:local_)?setup|declaration|\w+_translation|\w+_setup\s[^=]*=)\s*("\s*")'
)
_OPENER = re.compile(
    r'\(\*(?!\))|\\<open>|‹|(?P<whole>"(?:[^"\\]|\\.)*"|@\{(?:"[^"]*"|[^}"])*\})', re.S
)


@dataclass
class OldML:
    home: Path
    news: News
    texts: Iterable[str]
    """Of the project and its imports, since a structure of theirs hides one of Pure's."""

    def changes(self, source: Source) -> Iterator[Change]:
        """In an ML file, or in the commands of a theory that take ML."""
        if source.path.suffix == ".ML":
            yield from self._between(source.text, 0, len(source.text))
            return
        for body in _INLINE.finditer(masked(without_verbatim(source.text))):
            yield from self._between(source.text, body.start(1) + 1, body.end(1) - 1)

    def _between(self, text: str, start: int, end: int) -> Iterator[Change]:
        code = _code(text[start:end])
        for use in _QUALIFIED.finditer(code):
            if found := self._successor(use[1], use[2]):
                yield Change((Edit(start + use.start(), start + use.end(), found[0]),), found[1])
        for call in _DECLARATION.finditer(code):
            if re.search(r"val declaration: \{[^}]*pos:", self._sources.get("Local_Theory", "")):
                edit = Edit(start + call.start(1), start + call.start(1), ", pos = \\<^here>")
                yield Change((edit,), "the signature of Local_Theory.declaration has a position")

    def _successor(self, structure: str, name: str) -> tuple[str, str] | None:
        source = self._sources.get(structure)
        if not source or re.search(rf"(?<![\w'.]){name}(?![\w'])", source):
            return None
        for new in self.news.successors(f"{structure}.{name}"):
            home, _, value = new.name.rpartition(".")
            if self._declares(home, value):
                return new.name, new.evidence
        homes = [home for home in self._sources if self._declares(home, name)]
        evidence = f"{structure} has no {name}, and in Pure only {''.join(homes)} has"
        return (f"{homes[0]}.{name}", evidence) if len(homes) == 1 else None

    def _declares(self, structure: str, name: str) -> bool:
        return bool(re.search(rf"\bval {re.escape(name)} ?:", self._sources.get(structure, "")))

    @cached_property
    def _sources(self) -> dict[str, str]:
        """Of each structure that has a file to itself, and takes no names from elsewhere."""
        found: dict[str, dict[str, str]] = {}
        for file in (self.home / "src" / "Pure").rglob("*.ML"):
            text = file.read_text(errors="replace")
            for name in _STRUCTURE.findall(text):
                found.setdefault(name, {})[file.stem] = text
        own = {name for text in self.texts for name in _ANY_STRUCTURE.findall(text)}
        # Later files may define it again, with more names.
        sources = {n: "".join(files.values()) for n, files in found.items() if n.lower() in files}
        return {
            name: source
            for name, source in sources.items()
            if name not in own
            and re.search(rf"structure {name}\b[^=]*=\s*struct", source)
            and not re.search(rf"^\s*open (?!Basic_|{name}\b)", source, re.MULTILINE)
        }


def _code(ml: str) -> str:
    """Blanks for its comments, strings and antiquotations, in which a name is no ML."""
    covers, position = [], 0
    while opener := _OPENER.search(ml, position):
        position = opener.end() if opener["whole"] else next(quoted(ml, opener.start())).end
        covers.append((opener.start(), blanked(ml[opener.start() : position])))
    return overwritten(ml, covers)
