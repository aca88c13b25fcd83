"""Keeps a mended proof from resting on a hole, or on compiled code, that the old one did without.

The old proof no longer checks, so what it rested on is read from what is left of it: the lemmas
that it names, at any remove, and its steps that still run.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from agent.provers.helper import in_use, mentions
from agent.provers.interface import Advanced, Crashed, Document, Examination, State, Target
from agent.provers.outline import Block
from agent.solving.case import Objection
from agent.upgrading.checkpoints import Checkpoint

_STEP_SECONDS = 3


@dataclass(frozen=True)
class NewHoles:
    document: Document
    imports: Sequence[Checkpoint]
    """The project's files that it imports, directly or not, in import order."""
    guards_compiler: bool

    async def before(self, target: Target, imported: Collection[str] = ()) -> frozenset[str]:
        """What its old proof used, of the file's declarations and of some imported holes."""
        names = {d.id: d.name for d in self.document.examination.declarations}
        text = self._reach(target)
        used = {id for id in {*names, *imported} if mentions(text, names.get(id, id))}
        for site in target.sites:
            used |= await self._uses(site.state, site.draft or Block())
        return frozenset(used - {target.id})

    async def objection(self, target: Target, checked: Examination) -> Objection | None:
        new = next(d for d in checked.declarations if d.id == target.id)
        if barred := await self._new_holes(target, checked):
            return Objection(
                f"its new proof rests on the hole in {min(barred & {*new.holes})}", barred
            )
        is_guarded = self.guards_compiler and new.compiled
        if is_guarded and not self.document.language.evaluates(self._reach(target)):
            return Objection("its new proof trusts compiled code, and the old one did not")
        return None

    async def _new_holes(self, target: Target, checked: Examination) -> frozenset[str]:
        """Nothing if its new proof rests on none. Else all that the next search has to avoid."""
        holes = {d.id: {*d.holes} for d in checked.declarations}
        opening = self.document.examination
        broken = opening.failing
        own = {hole for under in holes.values() for hole in under} - broken
        authors = {hole for hole in own if hole in holes or not self._is_stand_in(hole)}
        authors -= {hole for d in opening.declarations if d.id == target.id for hole in d.holes}
        if not authors & holes.get(target.id, set()):
            return frozenset()
        before = await self.before(target, authors)
        new = authors.difference(before, *(holes.get(id, ()) for id in before))
        if not new & holes[target.id]:
            return frozenset()
        # In a search, a broken lemma is itself a hole, and shows nothing of those beneath it.
        return frozenset(new | {id for id in broken - {target.id} if holes.get(id, set()) & new})

    def _is_stand_in(self, hole: str) -> bool:
        """It stands for what the release has broken in an import, which the run reports."""
        left = (t.name for file in self.imports for t in file.theorems if not t.proof)
        if any(f".{hole}".endswith(f".{name}") for name in left):
            return True
        words = self.document.language.holes
        has_own = any(mentions(file.original, word) for file in self.imports for word in words)
        return not has_own and any(file.is_broken for file in self.imports)

    def _reach(self, target: Target) -> str:
        """The old proof, and the project's declarations that it names, at any remove."""
        text, syntax = self.document.source.text, self.document.helpers
        proof = "\n".join(text[site.start : site.end] for site in target.sites)
        above = [*(file.original for file in self.imports), text[: target.sites[0].start]]
        declared = (
            [replace(d, rule="") for t in above for d in syntax.declared(t)] if syntax else []
        )
        return "\n".join([proof, *(d.text for d in in_use(proof, declared))])

    async def _uses(self, state: State, block: Block) -> set[str]:
        used = set[str]()
        for step in block.steps:
            if state.done or step.refused:
                break
            try:
                outcome = await self.document.session.step(state, step, _STEP_SECONDS)
            except Crashed:
                break
            if not isinstance(outcome, Advanced):
                break
            used |= outcome.uses
            for start, inner in zip(outcome.slots, step.slots, strict=True):
                used |= await self._uses(start, inner)
            state = outcome.state
        return used
