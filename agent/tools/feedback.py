"""Says what the prover made of a draft: each error at its line, and what has been mended since."""

from collections.abc import Iterator, Sequence

from agent.provers.interface import Advanced, State
from agent.provers.outline import Step
from agent.task import Draft, Task
from agent.tools.helping import line_of
from agent.tools.semi_proof import SemiProof

_MOST_PLACES = 12


async def feedback(task: Task, draft: Draft, semis: Sequence[SemiProof]) -> str:
    """`semis` are the draft's own semi-proof, and then any of its mended ones."""
    lines = _lines(draft)
    notes: dict[State, str] = {}
    for block in (block for semi in semis for block in semi.blocks()):
        if not (hole := block.hole) or len(notes) >= _MOST_PLACES:
            continue
        state, step, message = _failure(task, block)
        if state in notes:
            continue
        last = step or (block.draft.steps[-1] if block.draft.steps else None)
        place = f"Line {lines[id(last)]}" if id(last) in lines else "In the proof"
        if step:
            first = step.text.strip().partition("\n")[0]
            parts = [f"{place}, `{first}`:", message]
        elif last and not block.draft.rest:
            parts = [f"{place}: the steps end here, and the goal is not proved."]
        else:
            around = next((s for s in draft.block.walk() if _holds(s, block)), None)
            place = f"Line {lines[id(around)]}" if id(around) in lines else place
            parts = [f"{place}: a hole is left here."]
        goal = await task.theorem.goals.describe(state)
        parts.append(f"The goal there:\n{goal.text}")
        if proof := task.theorem.progress.proof(hole.state):
            parts.append(f"Mended. From here, this closes the goal:\n{proof.proof}")
        elif values := task.theorem.counterexamples.known(hole.state):
            parts.append(f"It is false. Counterexample: {values}")
        notes[state] = "\n".join(parts)
    mends = [f"A corrected step that runs: `{text}`" for text in _mends(semis[-1])]
    sound = [f"`{text}`" for text in _proved_claims(task, semis[-1])]
    proved = [f"Proved, and can stay: {', '.join(sound)}"] if sound else []
    return "\n\n".join([*notes.values(), *mends, *proved])


def _holds(step: Step, block: SemiProof) -> bool:
    return any(slot is block.draft for slot in step.slots)


def _failure(task: Task, block: SemiProof) -> tuple[State, Step | None, str]:
    """The hole may stand some steps before the one that failed."""
    state = block.state_at(len(block.kept))
    for step in block.dropped:
        outcome = task.theorem.steps.known(state, step, 0)
        if not isinstance(outcome, Advanced):
            return state, step, outcome.message if outcome else block.message
        state = outcome.state
    return state, None, ""


def _lines(draft: Draft) -> dict[int, int]:
    """Of each step in the draft's code, by identity, since equal steps recur."""
    code, found = draft.code, {}
    position = sum(len(line) + 1 for line in code.split("\n")[: draft.line])
    for step in draft.block.walk():
        first = step.parts[0].strip().partition("\n")[0]
        if first and (start := code.find(first, position)) >= 0:
            found[id(step)], position = code.count("\n", 0, start) + 1, start + len(first)
        elif line := line_of(code, first, code.count("\n", 0, position)):
            found[id(step)] = line
    return found


def _mends(semi: SemiProof) -> Iterator[str]:
    return (kept.step.text for block in semi.blocks() for kept in block.kept if kept.by)


def _proved_claims(task: Task, semi: SemiProof) -> Iterator[str]:
    for kept in (kept for block in semi.blocks() for kept in block.kept):
        holes = (hole for slot in kept.slots for hole in slot.holes())
        is_claim = task.document.language.claim.match(kept.step.text)
        if is_claim and all(task.theorem.progress.proof(hole.state) for hole in holes):
            yield " ".join(kept.step.parts[0].split())
