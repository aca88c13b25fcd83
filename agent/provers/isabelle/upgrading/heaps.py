"""A small heap in place of a library's that is not built, such as that of `HOL-Library`.

A theory sees only what it imports. So a heap of just those theories checks it the same way.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from agent.provers.interface import digest
from agent.provers.isabelle.setup.roots import Session
from agent.provers.isabelle.upgrading.sessions import Layout
from agent.source import Edit, Source

PREFIX = "Upgrade_Imports_"
_LARGEST_SHARE = 0.4
"""Of the library's text. For more, its own heap is worth building, since the user needs it too."""


@dataclass(frozen=True)
class SmallHeap:
    replaces: str
    parent: str
    """The nearest session beneath that is built."""
    theories: tuple[str, ...]

    @property
    def name(self) -> str:
        """The same in each run, so that it is built once."""
        return PREFIX + digest(self.replaces, self.parent, *self.theories)[:8]

    @property
    def entry(self) -> str:
        theories = "".join(f' "{theory}"' for theory in self.theories)
        head = f'session {self.name} in {self.name} = "{self.parent}" + sessions "{self.replaces}"'
        return f"\n{head}{' theories' if theories else ''}{theories}\n"


def use_small_heaps(layout: Layout, built: Collection[str]) -> list[SmallHeap]:
    """Rewrites the `ROOT` file of the working copy."""
    heaps = [*_small_heaps(layout, built)]
    if heaps:
        root = Source.read(layout.own[0].root / "ROOT")
        edits = [
            Edit(session.named[0].start, session.named[0].end, heap.name)
            for heap in heaps
            for session in layout.own
            if session.parent == heap.replaces
        ]
        edits.append(Edit(len(root.text), len(root.text), "".join(heap.entry for heap in heaps)))
        for heap in heaps:
            (root.path.parent / heap.name).mkdir(exist_ok=True)
        root.patched(edits).write(root.path)
    return heaps


def _small_heaps(layout: Layout, built: Collection[str]) -> Iterator[SmallHeap]:
    for parent in dict.fromkeys(s.parent for s in layout.own if s.entry and s.named):
        missing, name = list[Session](), parent
        while name not in built and (session := layout.sessions.get(name)):
            missing.append(session)
            name = session.parent
            if not session.root.is_relative_to(layout.home) or name == session.name:
                break
        if not missing or name not in built or not missing[-1].root.is_relative_to(layout.home):
            continue
        needed = {file: s for file, s in layout.reached.items() if s in missing}
        whole = [file for s in missing for folder in s.folders for file in folder.glob("*.thy")]
        if _size(needed) <= _LARGEST_SHARE * _size(whole):
            names = sorted(f"{session.name}.{file.stem}" for file, session in needed.items())
            yield SmallHeap(parent, name, (*names,))


def _size(files: Collection[Path]) -> int:
    return sum(file.stat().st_size for file in files)
