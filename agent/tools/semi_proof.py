"""Algorithm 1 of ProofAug: the maximal compatible semi-proof of a draft."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from agent.graph.results import Closed
from agent.progress import Snapshot
from agent.provers.interface import Advanced, Outcome, State, Syntax
from agent.provers.outline import Block, Step
from agent.task import Hole, Task
from agent.tools.race import all_of

STEP_SECONDS = 10


@dataclass(frozen=True)
class Kept:
    """A step that ran."""

    step: Step
    outcome: Advanced
    slots: tuple["SemiProof", ...] = ()
    by: str | None = None
    """What made this step, if the draft did not have it."""


Mend = Callable[[Task, State, Step, str], Awaitable[Sequence[Kept] | None]]
"""Given a step that failed with a message: the steps to go on with, or None to leave a hole."""


@dataclass(frozen=True)
class SemiProof:
    """The steps of a block that ran, and the hole after them unless they prove its goal."""

    start: State
    draft: Block
    kept: tuple[Kept, ...]
    dropped: tuple[Step, ...] = ()
    """The rest of the draft."""
    message: str = ""
    """Why that was dropped."""
    conclusive: bool = True
    """No time-out, crash or lemma to avoid had a part in that."""
    proof: Closed | None = None
    """Of its hole, once that is closed."""

    def state_at(self, index: int) -> State:
        return self.kept[index - 1].outcome.state if index else self.start

    def last_place_for_hole(self, index: int) -> int:
        """Where a failure at `index` is mended: there, or at the head of the enclosing block."""
        return next((i for i in range(index, 0, -1) if self.state_at(i).takes_hole), 0)

    def cut(self, index: int, message: str) -> "SemiProof":
        undone = tuple(kept.step for kept in self.kept[index:])
        kept, dropped = self.kept[:index], undone + self.dropped
        return replace(self, kept=kept, dropped=dropped, message=message, proof=None)

    @property
    def hole(self) -> Hole | None:
        end = self.state_at(len(self.kept))
        failed = "\n".join(step.text for step in Block(self.dropped).walk())
        return None if end.done else Hole(end, failed, self.message)

    def failure(self, task: Task) -> tuple[State, Step | None, str]:
        """Where it stops, and any step that failed there. The hole may stand some steps before."""
        state = self.state_at(len(self.kept))
        for step in self.dropped:
            outcome = task.theorem.steps.known(state, step, 0)
            if not isinstance(outcome, Advanced):
                return state, step, outcome.message if outcome else self.message
            state = outcome.state
        return state, None, ""

    def blocks(self) -> Iterator["SemiProof"]:
        """Those inside it, in the order of the text, and then itself."""
        for kept in self.kept:
            for slot in kept.slots:
                yield from slot.blocks()
        yield self

    def holes(self) -> list[Hole]:
        return [hole for block in self.blocks() if (hole := block.hole)]

    @property
    def is_open(self) -> bool:
        """Its own hole has no proof."""
        return self.hole is not None and self.proof is None

    def filled(self, proofs: Mapping[State, Closed]) -> "SemiProof":
        kept = (replace(k, slots=tuple(s.filled(proofs) for s in k.slots)) for k in self.kept)
        proof = proofs.get(hole.state) if (hole := self.hole) else None
        return replace(self, kept=tuple(kept), proof=proof)

    def outline(self) -> Block:
        if self.start.done:  # No goal has reached it, or it has run as a part of its step.
            return replace(self.draft, rest=None)
        steps = tuple(
            replace(kept.step, slots=tuple(slot.outline() for slot in kept.slots))
            for kept in self.kept
        )
        if not self.hole:
            return replace(self.draft, steps=steps, rest=None)
        proof = self.proof.proof if self.proof else None
        return replace(self.draft, steps=steps + self.dropped).cut(len(steps), proof)

    def snapshot(self, syntax: Syntax, proofs: Mapping[State, Closed]) -> Snapshot:
        return Snapshot(
            syntax.render(self.filled(proofs).outline()),
            holes=tuple(hole.state for hole in self.holes() if hole.state not in proofs),
            steps=sum(len(block.kept) for block in self.blocks()),
        )

    def assemble(self, task: Task) -> Closed:
        """The proof. Each hole has to be closed."""
        blocks = [*self.blocks()]
        if any(block.is_open for block in blocks):
            raise ValueError("a semi-proof with an open hole is no proof")
        steps = [kept for block in blocks for kept in block.kept]
        own = Closed(
            task.document.syntax.render(self.outline()),
            by=frozenset(kept.by for kept in steps if kept.by),
            uses=frozenset().union(*(kept.outcome.uses for kept in steps)),
            depth=task.depth,
        )
        return own.including(block.proof for block in blocks if block.proof)


async def find_semi_proof(
    task: Task,
    start: State,
    draft: Block,
    limit: float = STEP_SECONDS,
    mend: Mend | None = None,
) -> SemiProof:
    kept: list[Kept] = []
    state, dropped, message, conclusive = start, draft.steps[:0], "", True
    for index, step in enumerate(draft.steps):
        if state.done:
            break
        outcome = await _run(task, state, step, limit)
        if isinstance(outcome, Advanced):
            kept.append(keep(step, outcome))
        elif mend and (instead := await mend(task, state, step, outcome.message)) is not None:
            kept += instead
        else:
            dropped, message, conclusive = draft.steps[index:], outcome.message, outcome.conclusive
            break
        state = kept[-1].outcome.state if kept else start

    semi = SemiProof(start, draft, tuple(kept), dropped, message, conclusive)
    if not state.done:
        semi = semi.cut(semi.last_place_for_hole(len(kept)), message)

    async def with_slots(kept: Kept) -> Kept:
        slots = await all_of(
            partial(find_semi_proof, task, state, block, limit, mend)
            for state, block in zip(kept.outcome.slots, kept.step.slots, strict=True)
        )
        return replace(kept, slots=tuple(slots))

    if any(kept.step.slots for kept in semi.kept):
        semi = replace(semi, kept=tuple(await all_of(partial(with_slots, k) for k in semi.kept)))
    return semi


async def _run(task: Task, state: State, step: Step, limit: float) -> Outcome:
    """A few steps that loop would otherwise leave no time to replace them."""
    steps, allowance = task.theorem.steps, task.run.preset.looping_share * task.settings.timeout
    # One that has been replaced by now is not waited for again.
    if known := steps.known(state, step, 0 if task.theorem.progress.proof(state) else limit):
        return known
    async with task.run.prover_turns:
        return await steps.run_drafted(state, step, limit, task.log, allowance)


def keep(step: Step, outcome: Advanced, by: str | None = None) -> Kept:
    """A search that the draft calls for is kept as what it found."""
    if outcome.found and not step.slots:
        step = replace(step, parts=(outcome.found,))
    return Kept(step, outcome, by=by)
