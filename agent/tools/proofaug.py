"""Algorithm 2 of ProofAug: close each hole of a semi-proof, or back off to the enclosing block."""

from dataclasses import replace
from functools import partial

import anyio

from agent.graph.results import Closed, GaveUp, Refuted
from agent.task import Closer, Hole, Task
from agent.tools.race import all_of
from agent.tools.semi_proof import SemiProof


async def augment(task: Task, semi: SemiProof, close: Closer) -> Closed | GaveUp:
    """If it gives up, the reason is that of the first hole that stayed open."""
    filled = await _fill(task, semi, close)
    if isinstance(filled, GaveUp):
        return filled
    proof = filled.assemble(task)
    return proof if filled.holes() == semi.holes() else replace(proof, by=proof.by | {"back-off"})


async def close_holes(task: Task, semi: SemiProof, close: Closer) -> Closed | GaveUp:
    """Try every hole, and change nothing else."""
    filled, failures = await try_each_hole(task, semi, close)
    return failures[0] if failures else filled.assemble(task)


async def try_each_hole(
    task: Task, semi: SemiProof, close: Closer
) -> tuple[SemiProof, list[GaveUp]]:
    """The semi-proof with the proofs found, and why each other hole stayed open."""
    holes = semi.holes()
    results = await all_of(partial(try_hole, task, hole, close) for hole in holes)
    proofs = {h.state: r for h, r in zip(holes, results, strict=True) if isinstance(r, Closed)}
    return semi.filled(proofs), [result for result in results if isinstance(result, GaveUp)]


async def _fill(task: Task, semi: SemiProof, close: Closer) -> SemiProof | GaveUp:
    """The part of the semi-proof that stays, once its holes are closed."""
    first_failure = None
    while True:
        semi, failure = await _fill_once(task, semi, close)
        if failure is None:
            return semi
        index, why = failure
        first_failure = first_failure or why
        if not semi.kept:
            return first_failure
        place = _retreat(semi, index)
        task.log.info("back_off", kept=place, of=len(semi.kept), why=why.reason)
        semi = semi.cut(place, why.reason)


def _retreat(semi: SemiProof, index: int) -> int:
    """How many steps stay when the step at `index`, or the hole after the last, stays open."""
    return semi.last_place_for_hole(index) if index < len(semi.kept) else 0


async def _fill_once(
    task: Task, semi: SemiProof, close: Closer
) -> tuple[SemiProof, tuple[int, GaveUp] | None]:
    """Fill each slot and the hole. Gives the earliest step that stays open, if one does."""
    slots = [list(kept.slots) for kept in semi.kept]
    scopes: list[tuple[int, anyio.CancelScope]] = []
    failures: dict[int, GaveUp] = {}
    proof: Closed | None = None

    def fail(index: int, why: GaveUp) -> None:
        failures[index] = why
        pointless_from = _retreat(semi, index)
        for other, scope in scopes:
            if other >= pointless_from:
                scope.cancel()

    async def fill_slot(index: int, slot: int, scope: anyio.CancelScope) -> None:
        with scope:
            filled = await _fill(task, slots[index][slot], close)
            if isinstance(filled, GaveUp):
                fail(index, filled)
            else:
                slots[index][slot] = filled

    async def fill_hole(hole: Hole, scope: anyio.CancelScope) -> None:
        nonlocal proof
        with scope:
            if isinstance(result := await try_hole(task, hole, close), GaveUp):
                fail(len(slots), result)
            else:
                proof = result

    def scope_for(index: int) -> anyio.CancelScope:
        scopes.append((index, anyio.CancelScope()))
        return scopes[-1][1]

    works = [
        partial(fill_slot, index, slot, scope_for(index))
        for index, blocks in enumerate(slots)
        for slot, block in enumerate(blocks)
        if block.holes()
    ]
    if hole := semi.hole:
        works.append(partial(fill_hole, hole, scope_for(len(slots))))
    if task.run.preset.holes_in_order:
        for work in works:
            if not failures:
                await work()
    else:
        await all_of(works)

    kept = tuple(replace(k, slots=tuple(s)) for k, s in zip(semi.kept, slots, strict=True))
    # The failure that retreats furthest decides, since it has cancelled the work beyond.
    worst = min(failures, key=lambda index: (_retreat(semi, index), index), default=None)
    filled = replace(semi, kept=kept, proof=proof)
    return filled, None if worst is None else (worst, failures[worst])


async def try_hole(task: Task, hole: Hole, close: Closer) -> Closed | GaveUp:
    """Run a closer on a draft's hole. Its proof is progress, whatever becomes of the draft."""
    if known := task.theorem.progress.proof(hole.state):
        return known
    result = await close(task, hole)
    if isinstance(result, Closed):
        return task.theorem.progress.add_proof(hole.state, result)
    goal = task.theorem.goals.known(hole.state)
    lines = [f"This goal stayed open:\n{goal.text}"] if goal else []
    if isinstance(result, Refuted):
        lines.append(f"It is false. Counterexample: {result.counterexample}")
    else:
        lines += [f"The prover said: {hole.message}"] if hole.failed and hole.message else []
        lines.append(f"Tried: {result.reason}")
    return GaveUp("\n".join(lines))
