"""Outlines, renders and places the proofs of one Lean file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from agent.provers.interface import Site, State
from agent.provers.lean.syntax import outliner, rendering
from agent.provers.lean.syntax.fence import Fence, cleaned
from agent.provers.outline import Block
from agent.source import Edit


@dataclass(frozen=True)
class LeanSyntax:
    fence: Fence
    edits: Mapping[State, Callable[[str | None], Edit]]
    """For each site, what writes a proof or a hole there."""

    async def outline(self, draft: str) -> Block:
        return outliner.outline(cleaned(draft), self.fence)

    def render(self, block: Block) -> str:
        return rendering.render(block)

    def place(self, site: Site, proof: str | None) -> Edit:
        return self.edits[site.state](proof)
