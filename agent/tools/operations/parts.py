"""The proofs of a text that have been run step by step, and the text that they make by now."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.graph.results import Closed
from agent.provers.helper import Helper, Proposal, apart_from, in_order
from agent.provers.interface import Site
from agent.task import Draft, Hole, Task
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


def site_of(task: Task) -> Site:
    return next(site for site in task.theorem.target.sites if site.state == task.state)


def absorbed(text: Proposal, parts: Sequence[Part]) -> Proposal:
    """The text with its parts as they are now, and with the lemmas that their proofs bring."""
    proof, helpers, edits, brought = text.proof, text.helpers, [], list[Helper]()
    for part in parts:
        document, written = part.task.document, part.text
        if closed := part.proof:
            written, own = apart_from([*helpers, *brought], written, closed.helpers)
            brought += own
        names = [helper.name for helper in helpers]
        above = helpers[: names.index(part.lemma)] if part.lemma else helpers
        if document.helpers:
            written = written.removeprefix(document.helpers.under(above, ""))
        if part.lemma is None:
            proof = written
        elif part.text != document.syntax.render(part.draft.block) or not part.proof:
            edits.append((part, document.syntax.place(site_of(part.task), written)))
    if edits:
        document, changed = edits[0][0].task.document, {part.lemma for part, _ in edits}
        assert document.helpers
        patched = document.source.patched(edit for _, edit in edits).text
        texts = {helper.name: helper.text for helper in document.helpers.declared(patched)}
        helpers = (*(replace(h, text=texts[h.name]) if h.name in changed else h for h in helpers),)
    return Proposal(proof, in_order([*helpers, *brought]))
