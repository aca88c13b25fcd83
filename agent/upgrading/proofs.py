"""Gives the proofs that still fail to the search of `solve`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.provers.interface import Prover, Target
from agent.provers.upgrader import Complaint
from agent.record.upgrade_result import EditResult
from agent.solving.document import Solved, Solver
from agent.solving.selection import Selection
from agent.solving.stop import Stop
from agent.solving.turns import Turn
from agent.source import Source
from agent.task import Run
from agent.upgrading.checkpoints import Checkpoint
from agent.upgrading.holes import NewHoles

_MOST_NOTES = 12


@dataclass(frozen=True)
class ProofSearch:
    run: Run
    prover: Prover
    drafts: Sequence[str]
    stop: Stop
    guards_compiler: bool = False
    """Compiled code is trusted only because the project has proofs that trust it."""

    async def mend(
        self,
        name: str,
        source: Source,
        errors: Sequence[Complaint],
        known: Sequence[EditResult],
        imports: Sequence[Checkpoint],
    ) -> tuple[Solved, list[Complaint]]:
        """A hole that the author has left is not asked for. `known` are the edits made so far.

        It also gives the errors that are answered: by a new proof, or by more time for a slow one.
        """

        def targets_at(error: Complaint, targets: Sequence[Target]) -> list[Target]:
            first, last = map(source.line_at, error.place)
            return [
                target for target in targets if first <= target.last_line and target.line <= last
            ]

        async with self.prover.open(source) as document:
            failing = document.examination.failing
            targets = [
                _with_evidence(target, known)
                for target in Selection(self.run.settings).targets(document)
                if target.id in failing
                if any(targets_at(error, [target]) for error in errors)
            ]
            solver = Solver(self.run, self.prover, document, self.drafts, self.stop)
            holes = NewHoles(document, imports, self.guards_compiler)
            solver.objection, solver.accepted = holes.objection, holes.before
            solver.take(targets)
            self.run.log.info("file_opened", file=name, targets=len(targets))
            await solver.solve([Turn()])
            solved = solver.solved()
        unproved = [case.target for case in solver.cases.values() if not case.verified]
        return solved, [e for e in errors if targets_at(e, targets) and not targets_at(e, unproved)]


def _with_evidence(target: Target, known: Sequence[EditResult]) -> Target:
    """A model reads the comment above a theorem."""
    notes = [*dict.fromkeys(edit.evidence for edit in reversed(known))][:_MOST_NOTES]
    lines = ["This proof worked with an earlier release of the prover."]
    lines += ["Known changes:", *(f"- {note}" for note in notes)] if notes else []
    return replace(target, comment="\n".join([target.comment, *lines]).strip())
