"""What the sources of Lean and of a project's packages declare, imported or not."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agent.provers.lean.setup.copied import sources_in
from agent.provers.lean.setup.modules import name_of
from agent.provers.lean.syntax.declarations import Scopes
from agent.provers.lean.syntax.keywords import DECLARATIONS, MODIFIERS, THEOREMS
from agent.provers.lean.syntax.lexer import PLAIN_NAME

_LINE = re.compile(
    rf"^(?P<head>(?:@\[[^\]\n]*\]\s*)?(?:(?:{'|'.join(sorted(MODIFIERS))}) +)*)"
    rf"(?:(?P<keyword>{'|'.join(sorted(DECLARATIONS))}|namespace|section|mutual|end)\b"
    rf"(?: +(?P<name>{PLAIN_NAME}))?"
    r'|(?:syntax|macro|elab)\b[^"\n]*(?:\n[^"\n]*)?" ?(?P<word>[\w#!?\']{4,}) ?"'
    rf"|register_(?:builtin_)?option +(?P<option>{PLAIN_NAME}))",
    re.MULTILINE,
)
_NO_LIBRARY = re.compile(r"^[a-z]|Test|Archive|Counterexamples|^Cache$")


@dataclass(frozen=True)
class Declared:
    name: str
    module: str
    head: str
    """Its attributes and modifiers."""
    is_theorem: bool = False


class Library:
    """It is read when it is first needed, and from the text, so it misses generated names."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders

    @cached_property
    def modules(self) -> dict[str, Path]:
        files = ((folder, file) for folder in self._folders for file in sources_in(folder))
        named = ((file.relative_to(folder).with_suffix("").parts, file) for folder, file in files)
        return {name_of(parts): file for parts, file in named if not _NO_LIBRARY.search(parts[0])}

    def called(self, last: str) -> list[Declared]:
        """Those whose names end in this part, in any namespace."""
        return self._index.get(last, [])

    def named(self, name: str) -> Declared | None:
        return next((d for d in self.called(name.rpartition(".")[2]) if d.name == name), None)

    def with_syntax(self, word: str) -> list[str]:
        """The modules that declare a command or a tactic which starts with this word."""
        return [*dict.fromkeys(declared.module for declared in self.called(f'"{word}'))]

    def has_option(self, name: str) -> bool:
        return bool(self.called(f"option {name}"))

    @cached_property
    def _index(self) -> dict[str, list[Declared]]:
        index: defaultdict[str, list[Declared]] = defaultdict(list)
        for module, file in self.modules.items():
            scopes = Scopes([("", [])])
            for line in _LINE.finditer(file.read_text("utf-8", "replace")):
                name = line["name"] or ""
                is_visible = name and "private" not in (line["head"] or "")
                if not line["keyword"]:
                    key = f'"{line["word"]}' if line["word"] else f"option {line['option']}"
                    index[key].append(Declared(key, module, ""))
                elif not scopes.follow(line["keyword"], name, "") and is_visible:
                    full = ".".join([*scopes.namespace, name]).rpartition("_root_.")[2]
                    declared = Declared(full, module, line["head"], line["keyword"] in THEOREMS)
                    index[full.rpartition(".")[2]].append(declared)
        return dict(index)
