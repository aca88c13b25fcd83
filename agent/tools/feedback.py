"""Says what the prover made of a draft: each error at its line, and what has been mended since."""

from collections.abc import Iterator, Mapping, Sequence

from agent.provers.interface import State
from agent.provers.outline import Step
from agent.task import Draft, Task
from agent.tools.helping import line_of
from agent.tools.operations.questions import clipped, explained
from agent.tools.semi_proof import SemiProof

_MOST_PLACES = 12
_LONGEST_GOAL = 4000


async def feedback(
    task: Task, draft: Draft, semis: Sequence[SemiProof], numbers: Mapping[State, int] | None = None
) -> str:
    """`semis` are the draft's own semi-proof, and then any of its mended ones.

    With `numbers`, the goals that are open are called by them, and the others are not shown.
    """
    lines = _lines(draft)
    notes: dict[State, str] = {}
    for block in (block for semi in semis for block in semi.blocks()):
        if not (hole := block.hole) or len(notes) >= _MOST_PLACES:
            continue
        state, step, message = block.failure(task)
        if state in notes:
            continue
        last = step or (block.draft.steps[-1] if block.draft.steps else None)
        place = f"Line {lines[id(last)]}" if id(last) in lines else "In the proof"
        proof = task.theorem.progress.proof(hole.state)
        if step and numbers is not None and hole.state not in numbers:
            parts = [f"{place}, `{step.first_line}`:", message.partition("\n")[0]]
        elif step:
            parts = [f"{place}, `{step.first_line}`:", await explained(task, state, message)]
        elif last and not block.draft.rest:
            parts = [f"{place}: the steps end here, and the goal is not proved."]
        else:
            around = next((s for s in draft.block.walk() if _holds(s, block)), None)
            place = f"Line {lines[id(around)]}" if id(around) in lines else place
            parts = [f"{place}: a hole is left here."]
        goal = clipped((await task.theorem.goals.describe(state)).text, _LONGEST_GOAL)
        if numbers is None:
            parts.append(f"The goal there:\n{goal}")
        elif hole.state in numbers and state == hole.state:
            parts.append(
                f"Goal {numbers[state]}, before that step:\n{goal}"
                if step
                else f"Goal {numbers[state]}:\n{goal}"
            )
        elif hole.state in numbers:
            parts.append(
                f"The goal there:\n{goal}\nThe block around it is goal {numbers[hole.state]}."
            )
        if proof:
            parts.append(f"Mended. From here, this closes the goal:\n{proof.proof}")
        elif values := task.theorem.counterexamples.known(hole.state):
            parts.append(f"It is false. Counterexample: {values}")
        notes[state] = "\n".join(parts)
    mends = [f"A corrected step that runs: `{text}`" for text in _mends(semis[-1])]
    sound = [f"`{text}`" for text in _proved_claims(task, semis[-1])]
    proved = [f"Proved, and can stay: {', '.join(sound)}"] if sound else []
    return "\n\n".join([*notes.values(), *mends, *proved * (numbers is None)])


def _holds(step: Step, block: SemiProof) -> bool:
    return any(slot is block.draft for slot in step.slots)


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
