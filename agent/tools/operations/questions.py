"""The operations at one goal. Their arguments are untrusted, and their replies are short."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from agent.graph.results import Closed, Refuted
from agent.provers.interface import Effort, Failed, State
from agent.task import Hole, Task
from agent.tools.automation import automation
from agent.tools.closers.refute import counterexample
from agent.tools.race import all_of, first_of, within
from agent.tools.repair.rounds import free_repairs
from agent.tools.semi_proof import SemiProof, find_semi_proof

_MOST_NAMES = 16
_MOST_STEPS = 12
_MOST_NEAREST = 4
_MOST_GOALS = 4
_REFUTE_SECONDS = 20
_LONGEST = 2400
_DIAGNOSTICS = re.compile(r"\n\[\w+\] (?:Goal d|D)iagnostics\n")
"""A trace that an editor shows folded."""
_NO_GUIDE = "This prover cannot be asked that."


@dataclass(frozen=True)
class Told:
    text: str
    proof: Closed | None = None
    """Of the goal that was asked about."""
    counterexample: str | None = None


def clipped(text: str, most: int = _LONGEST) -> str:
    """A goal has its conclusion at the end, and an error its cause at the start."""
    return text if len(text) <= most else f"{text[: most // 2]}\n⋯\n{text[-most // 2 :]}"


async def goal(task: Task, hole: Hole) -> Told:
    return Told((await task.theorem.goals.describe(hole.state)).text)


async def declarations(task: Task, hole: Hole, names: Sequence[str]) -> Told:
    """The statement or definition of each name, or else those of the names most like it."""
    if not (guide := task.document.guide):
        return Told(_NO_GUIDE)
    names = [word.strip("`@,") for name in names for word in name.split()][:_MOST_NAMES]
    found = await guide.declarations(hole.state, names)
    texts = [
        clipped(text) or await instead_of(task, hole.state, name)
        for name, text in zip(names, found, strict=True)
    ]
    return Told("\n".join(texts) or "Give at least one name.")


async def instead_of(task: Task, state: State, unknown: str) -> str:
    guide = task.document.guide
    assert guide
    nearest = (await guide.nearest(state, unknown))[:_MOST_NEAREST]
    texts = [clipped(text, 400) for text in await guide.declarations(state, nearest) if text]
    return "\n".join([f"There is no `{unknown}`.{' The nearest:' * bool(texts)}", *texts])


async def search(task: Task, hole: Hole, name: str, pattern: str) -> Told:
    """The theorems with each word of `name` in their own, and `pattern` in their statement."""
    if not (guide := task.document.guide):
        return Told(_NO_GUIDE)
    if not (name.strip() or pattern.strip()):
        return Told("Give a part of a name, or a pattern.")
    found = await guide.search(hole.state, name.split()[:_MOST_NAMES], pattern.strip())
    if isinstance(found, Failed):
        return Told(f"The search failed: {clipped(found.message, 600)}")
    lines = [clipped(" ".join(text.split()), 400) for text in found if text]
    return Told("\n".join(lines) or "Nothing was found. Try fewer words, or a smaller pattern.")


async def try_steps(task: Task, hole: Hole, steps: Sequence[str], repair: float = 0) -> Told:
    """Each is tried from the same goal. If none closes it, they get `repair` seconds together."""
    document = task.document

    async def run(text: str) -> SemiProof:
        block = await document.syntax.outline(document.language.proof_in(text, "") or text)
        return await find_semi_proof(task, hole.state, block)

    semis = await all_of(partial(run, text) for text in steps[:_MOST_STEPS])
    proof = next((semi.assemble(task) for semi in semis if not semi.holes()), None)
    lines = [f"{n}. {await _outcome(task, semi)}" for n, semi in enumerate(semis, 1)]
    lines += [f"Only the first {_MOST_STEPS} were tried."] * (len(steps) > _MOST_STEPS)
    if repair and not proof:
        repairs = [partial(free_repairs, task, semi) for semi in semis]
        if isinstance(result := await within(repair, partial(first_of, repairs)), Closed):
            return Told(f"After repair, this closes the goal:\n{result.proof}", result)
    return Told("\n".join(lines) or "Give at least one step.", proof)


async def _outcome(task: Task, semi: SemiProof) -> str:
    if not semi.holes():
        written = task.document.syntax.render(semi.outline())
        is_same = written == task.document.syntax.render(semi.draft)
        return "Closes the goal." if is_same else f"Closes the goal, as:\n{written}"
    notes = []
    for block in [block for block in semi.blocks() if block.hole][:_MOST_GOALS]:
        state, step, message = block.failure(task)
        left = clipped((await task.theorem.goals.describe(state)).text)
        if not step:
            notes.append(f"Leaves:\n{left}")
            continue
        notes.append(f"`{step.first_line}` fails: {await explained(task, state, message)}")
        if state != semi.start and left not in message:
            notes.append(f"The goal there:\n{left}")
    return "\n".join(notes)


async def explained(task: Task, state: State, message: str) -> str:
    """An error, with the theorems that may have been meant by a name that it does not know."""
    guide = task.document.guide
    unknown = [*dict.fromkeys(guide.unknown_in(message))][:2] if guide else []
    return "\n".join(
        [
            clipped(_DIAGNOSTICS.split(message)[0]),
            *[await instead_of(task, state, n) for n in unknown],
        ]
    )


async def automate(task: Task, hole: Hole, seconds: float) -> Told:
    """Every round of automation, for as long as there is time."""
    match await within(seconds, partial(automation(Effort.DEEP), task, hole)):
        case Closed() as closed:
            return Told(f"This closes the goal:\n{closed.proof}", closed)
        case Refuted(values):
            return _false(values)
        case gave_up:
            return Told(f"No proof. Tried: {gave_up.reason}.")


async def refute(task: Task, hole: Hole) -> Told:
    if isinstance(result := await counterexample(task, hole, seconds=_REFUTE_SECONDS), Refuted):
        return _false(result.counterexample)
    return Told("No counterexample was found, which does not show that the goal is true.")


def _false(values: str) -> Told:
    return Told(f"The goal is false. Counterexample: {values}", counterexample=values)
