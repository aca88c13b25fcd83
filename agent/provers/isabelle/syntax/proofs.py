"""Outlines, renders and places the proofs of one theory."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial

from agent.provers.comments import keeping_comments
from agent.provers.interface import Site, State
from agent.provers.isabelle.syntax import outliner
from agent.provers.isabelle.syntax.commands import HOLES, Command
from agent.provers.isabelle.syntax.comments import enclosed
from agent.provers.isabelle.syntax.fence import refusal
from agent.provers.outline import Block
from agent.provers.wrapping import wrapped
from agent.source import Edit

Commands = Callable[[str], Awaitable[list[Command]]]
"""Cuts text into commands, by the keywords that the theory has."""
Spell = Callable[[str], str]
"""Writes symbols as the theory does: raw, or by their names."""


def _breaks(code: str) -> list[list[int]]:
    """Best before a command, then before a method or a modifier, and else between two facts.

    Attributes are broken last, and a claim stays beside its `have`.
    """
    places = (
        r" (?=(?:using|unfolding|by) )",
        r"(?<=\)) (?=\()| (?=(?:simp del|\w+!?): )",
        r" (?![^\[]*\])",
        " ",
    )
    first = claim.end() if (claim := re.match(r" *(?:then )?have (?:\w+: )?", code)) else 0
    return [[s.start() for s in re.compile(pattern).finditer(code, first)] for pattern in places]


@dataclass(frozen=True)
class Place:
    """One site, with the text around it."""

    text: str
    start: int
    end: int
    statement: str
    abandoned: bool

    async def draft(self, commands: Commands) -> Block | None:
        """What the author wrote here. It is theirs, so it passes no fence."""
        text = outliner.dedented(self.text[self.start : self.end], self._margin)
        block = outliner.outline(text, await commands(text), None)
        return block if block.steps else None

    def edit(self, proof: str | None) -> Edit:
        written = self.text[self.start : self.end]
        if proof is None and (self.abandoned or written in HOLES):
            return Edit(self.start, self.end, "oops" if self.abandoned else written)
        text = outliner.indented(proof or "sorry", self._margin)
        edit = Edit(self.start, self.end, text if written else f"\n{self._margin}{text}")
        if proof is None:
            return edit
        edit = wrapped(self.text, edit, enclosed, _breaks)
        return keeping_comments(self.text, edit, enclosed)

    @property
    def _margin(self) -> str:
        if self.start < self.end:
            return outliner.margin_of(self.text, self.start, self.end)
        return outliner.indentation([self.statement.partition("\n")[0]]) + "  "


@dataclass(frozen=True)
class IsabelleSyntax:
    commands: Commands
    spell: Spell
    places: Mapping[State, Place]
    trust_compiler: bool

    async def outline(self, draft: str) -> Block:
        text = self.spell(draft.strip().encode(errors="replace").decode())
        fence = partial(refusal, trust_compiler=self.trust_compiler)
        return outliner.outline(text, await self.commands(text), fence)

    def render(self, block: Block) -> str:
        return outliner.render(block)

    def place(self, site: Site, proof: str | None) -> Edit:
        return self.places[site.state].edit(proof)
