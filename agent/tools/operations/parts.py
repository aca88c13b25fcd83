"""The proofs of a text that have been run step by step, and the text that they make by now."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.graph.results import Closed
from agent.provers.helper import Proposal, apart_from, in_order
from agent.provers.interface import Site
from agent.task import Draft, Hole, Task
from agent.tools.helping import filled
from agent.tools.semi_proof import SemiProof


@dataclass
class Part:
    """The proof of one lemma, or of the goal itself."""

    task: Task
    draft: Draft
    semis: list[SemiProof]
    """That of the draft as it was written, and then any of it mended."""
    lemma: str | None
    errors: Sequence[str] = ()
    """What the prover has against the whole, although each step runs."""

    @property
    def proof(self) -> Closed | None:
        if self.errors:
            return None
        known = self.task.theorem.progress.proof
        for semi in reversed(self.semis):
            proofs = {hole.state: proof for hole in semi.holes() if (proof := known(hole.state))}
            if len(proofs) == len({hole.state for hole in semi.holes()}):
                return known(self.task.state) or semi.filled(proofs).assemble(self.task)
        return known(self.task.state)

    @property
    def holes(self) -> list[Hole]:
        """Those that are open."""
        known = self.task.theorem.progress.proof
        return [] if self.proof else [h for h in self.semis[-1].holes() if not known(h.state)]

    @property
    def text(self) -> str:
        """With what has been mended, and a hole for each goal that is open."""
        if proof := self.proof:
            return proof.proof
        semi, known = self.semis[-1], self.task.theorem.progress.proof
        proofs = {hole.state: proof for hole in semi.holes() if (proof := known(hole.state))}
        return semi.snapshot(self.task.document.syntax, proofs).text

    @property
    def proposal(self) -> Proposal:
        return Proposal(self.text, proof.helpers if (proof := self.proof) else ())

    @property
    def is_changed(self) -> bool:
        written = self.task.document.syntax.render(self.draft.block)
        return not self.proof or self.proposal != Proposal(written)


def site_of(task: Task) -> Site:
    return next(site for site in task.theorem.target.sites if site.state == task.state)


def absorbed(text: Proposal, parts: Sequence[Part]) -> Proposal:
    """The text with its parts as they are now, and with the lemmas that their proofs bring."""
    proof, helpers = text.proof, text.helpers
    if lemmas := [
        (part.lemma, site_of(part.task), part.proposal)
        for part in parts
        if part.lemma and part.is_changed
    ]:
        helpers = filled(parts[0].task.document, helpers, lemmas)
    for part in (part for part in parts if part.lemma is None):
        syntax, new = part.task.document.helpers, part.proposal
        proof, own = apart_from(helpers, new.proof, new.helpers)
        proof = proof.removeprefix(syntax.under(text.helpers, "") if syntax else "")
        helpers = (*helpers, *own)
    return Proposal(proof, in_order(helpers))
