"""Mends an author's proof with the smallest changes, each judged by how much of the rest checks.

The step that fails is often right, and an earlier one now does more or less than it did. So the
steps before it are revised too, out to those that enclose it.
"""

import re
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass, replace

import anyio

from agent.provers.interface import Advanced, State
from agent.provers.outline import Block, Step
from agent.task import Task
from agent.tools.heuristics import corrections
from agent.tools.semi_proof import SemiProof, find_semi_proof

_STEP_SECONDS = 3
_ENOUGH = 3
"""A change with which so many more steps run is taken without a look at the others."""
_MOST_REVISED = 3
_MOST_NESTED = 12
_WORD = re.compile(r"[+-]?[\w.'?!]+")

Route = tuple[tuple[int, int], ...]
"""From a draft to one of its blocks: the step and the slot at each level."""


@dataclass(frozen=True)
class _Change:
    route: Route
    index: int
    old: Step
    new: Sequence[Step]

    @property
    def words(self) -> tuple[str, str]:
        """Those that it takes out, and those that it puts in."""
        old = Counter(_WORD.findall(self.old.text))
        new = Counter(word for step in self.new for word in _WORD.findall(step.text))
        return " ".join(old - new), " ".join(new - old)

    def made(self, draft: Block) -> Block:
        steps = [*draft.steps]
        if self.route:
            (index, slot), *rest = self.route
            slots = [*steps[index].slots]
            slots[slot] = replace(self, route=(*rest,)).made(slots[slot])
            steps[index] = replace(steps[index], slots=(*slots,))
        else:
            steps[self.index : self.index + 1] = self.new
            if self.index < len(steps):
                steps[self.index] = replace(steps[self.index], lead=self._lead(steps[self.index]))
        return replace(draft, steps=(*steps,))

    def _lead(self, follower: Step) -> str:
        return self.old.lead if self.new or not self.index else follower.lead


async def least_change(task: Task, semi: SemiProof, seconds: float, at_stake: int) -> SemiProof:
    """Earlier steps are revised only for a failure that loses at least `at_stake` steps.

    It ends when `seconds` have passed with no gain.
    """
    progress = task.theorem.progress
    draft = progress.corrected.get((semi.start, semi.draft), semi.draft)
    search = _Search(task, await find_semi_proof(task, semi.start, draft), at_stake)
    with anyio.move_on_after(seconds) as clock:
        while await search.advance():
            clock.deadline = anyio.current_time() + seconds
    progress.corrected[semi.start, semi.draft] = search.semi.draft
    return search.semi


@dataclass
class _Search:
    task: Task
    semi: SemiProof
    at_stake: int

    async def advance(self) -> bool:
        """Gives whether it has made a change."""
        progress = self.task.theorem.progress
        for route, block in _failures(self.semi):
            stuck = block.state_at(len(block.kept))
            looks_back = _steps_in(block.dropped) >= self.at_stake
            if not progress.proof(stuck) and (stuck, looks_back) not in progress.uncorrectable:
                if await self._mend(route, block, looks_back):
                    return True
                progress.uncorrectable.add((stuck, looks_back))
        return False

    async def _mend(self, route: Route, block: SemiProof, looks_back: bool) -> bool:
        before, lessons = self.semi, self.task.run.graph.corrections
        lost, whole = _lost(before), 1 + _steps_in(block.dropped)
        most = 0
        best: _Change | None = None

        def is_enough(steps: int) -> bool:
            # What follows a step that is left out often runs for a while without it.
            return most >= whole or (most >= steps and bool(best and best.new))

        async for changes in self._changes(route, block, looks_back):
            for change in sorted(changes, key=lambda change: -lessons[change.words]):
                draft = change.made(before.draft)
                semi = await find_semi_proof(self.task, before.start, draft, _STEP_SECONDS)
                if (gain := lost - _lost(semi)) < whole:
                    # To leave steps out is no gain in itself.
                    gain -= max(0, _steps_in([change.old]) - _steps_in(change.new))
                if gain > most:
                    most, best, self.semi = gain, change, semi
                if is_enough(_ENOUGH):
                    break
            if is_enough(_ENOUGH - 1):
                break
        if best:
            lessons[best.words] += 1
        return best is not None

    async def _changes(
        self, route: Route, block: SemiProof, looks_back: bool
    ) -> AsyncIterator[list[_Change]]:
        """Those of the step that fails, and then those of each earlier one."""
        document, index, root = self.task.document, len(block.kept), self.semi
        stuck, earlier = block.state_at(index), [*_earlier(root, route)]
        if block.dropped:
            # A hole cannot stand everywhere, so steps that run may have been dropped too.
            for step in block.dropped:
                outcome = self.task.theorem.steps.known(stuck, step, 0)
                outcome = outcome or await self.task.step(stuck, step, _STEP_SECONDS)
                if not isinstance(outcome, Advanced) or step is block.dropped[-1]:
                    break
                stuck, index = outcome.state, index + 1
            yield [_Change(route, index, step, new) for new in self._learnt(step)]
            mends = await corrections(self.task, stuck, step, block.message)
            own = [_Change(route, index, step, new) for new in [*mends, []]]
            yield own + [*_nested_omissions(route, index, step)][:_MOST_NESTED]
        revised = 0
        for place, index, state, step in earlier if looks_back and document.reviser else ():
            assert document.reviser is not None
            if found := await document.reviser.revisions(state, step, stuck, block.message):
                yield [_Change(place, index, step, new) for new in found]
                if (revised := revised + 1) == _MOST_REVISED:
                    break

    def _learnt(self, step: Step) -> Iterator[list[Step]]:
        """One name for another, where that has mended a step elsewhere."""
        for (old, new), _ in self.task.run.graph.corrections.most_common():
            is_renaming = all(word and " " not in word for word in (old, new))
            if is_renaming and old in _WORD.findall(step.text) and not step.refused:
                parts = (_WORD.sub(lambda w: new if w[0] == old else w[0], p) for p in step.parts)  # noqa: B023
                yield [replace(step, parts=(*parts,))]


def _failures(semi: SemiProof, route: Route = ()) -> Iterator[tuple[Route, SemiProof]]:
    """In the order of the text. A hole that the author has left is none."""
    for index, kept in enumerate(semi.kept):
        for slot, inner in enumerate(kept.slots):
            yield from _failures(inner, (*route, (index, slot)))
    if semi.hole and (semi.dropped or not semi.draft.rest):
        yield route, semi


def _earlier(root: SemiProof, route: Route) -> Iterator[tuple[Route, int, State, Step]]:
    """The steps that lead to the end of a block, the latest first."""
    blocks = [root]
    for index, slot in route:
        blocks.append(blocks[-1].kept[index].slots[slot])
    for depth in reversed(range(len(blocks))):
        block = blocks[depth]
        end = route[depth][0] + 1 if depth < len(route) else len(block.kept)
        for index in reversed(range(end)):
            yield route[:depth], index, block.state_at(index), block.draft.steps[index]


def _nested_omissions(route: Route, index: int, step: Step) -> Iterator[_Change]:
    """A step fails for one inside it where its goals cannot be solved apart."""
    for slot, block in enumerate(step.slots):
        inner = (*route, (index, slot))
        for number, nested in enumerate(block.steps):
            if number and not nested.slots:
                yield _Change(inner, number, nested, [])
            yield from _nested_omissions(inner, number, nested)


def _steps_in(steps: Sequence[Step]) -> int:
    return sum(1 for _ in Block((*steps,)).walk())


def _lost(semi: SemiProof) -> int:
    """One for each hole, and one for each step that does not run."""
    return sum(1 + _steps_in(block.dropped) for block in semi.blocks() if block.hole)
