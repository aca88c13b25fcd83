"""Runs a proof step by step, and mends each step that fails."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import anyio

from agent.provers.interface import State
from agent.provers.isabelle.upgrading import terms
from agent.provers.isabelle.upgrading.candidates import Stuck
from agent.provers.isabelle.upgrading.guesses import as_obtain, is_guess
from agent.provers.isabelle.upgrading.prose import mended_remark
from agent.provers.isabelle.upgrading.records import Records, with_constants
from agent.provers.isabelle.upgrading.steps import Outcome, Step, text_of
from agent.provers.isabelle.upgrading.trials import Trials

_MOST_IN_A_ROW = 5

Block = tuple[Step, ...]


@dataclass
class Mender:
    records: Records
    lessons: Counter[str]
    seconds: float
    """Left for trials. Without any, only what is on record is tried."""

    async def block(
        self, start: State, steps: Block, theorem: str = ""
    ) -> tuple[Block, State | None]:
        """The steps, and the state after them, in which a claim whose proof fails is assumed.

        There is no state if one of these steps fails. Changes that led nowhere are then undone.
        """
        runner = self.records.runner
        states, before, lessons = [start], steps, list[str]()
        while (index := len(states) - 1) < len(steps):
            step, outcome = await self._step(states[index], steps[index])
            steps = (*steps[:index], step, *steps[index + 1 :])
            if isinstance(outcome, State):
                states.append(outcome)
                if step.proof and not runner.takes_method(outcome):
                    self.lessons.update(lessons)
                    lessons = []
                continue
            before = before if lessons else steps
            stuck = Stuck(steps, states, outcome, theorem)
            if not (found := len(lessons) < _MOST_IN_A_ROW and await self._past(stuck)):
                return await self._unreached_mended(states[index], before), None
            first = next(i for i, new in enumerate(found[0]) if new is not steps[i] or i == index)
            steps, states, lessons = found[0], states[: first + 1], [*lessons, found[1]]
        self.lessons.update(lessons)
        return steps, states[-1]

    async def as_grouped(
        self, state: State, step: Step, stated: State
    ) -> tuple[Step, State] | None:
        """A claim whose proof checks only if its operators have their old priorities."""
        new = step.becoming(terms.in_terms(step.text, terms.with_old_priorities), terms.REGROUPED)
        if new.text == step.text or re.search(r"\bsorry\b|\boops\b", text_of(step.proof)):
            return None
        on_record = Mender(self.records, Counter(), 0)
        if not first_failing((await on_record.block(stated, step.proof))[0]):
            return None
        if isinstance(restated := await self.records.runner.run(state, new.text), State):
            steps, end = await on_record.block(restated, step.proof)
            if end and not first_failing(steps):
                return replace(new, proof=steps), end
        return None

    async def _past(self, stuck: Stuck) -> tuple[Block, str] | None:
        if self.seconds <= 0:
            return None
        started = anyio.current_time()
        found = await Trials(self.records, self.lessons, started + self.seconds).past(stuck)
        self.seconds -= anyio.current_time() - started
        return found

    async def _unreached_mended(self, state: State, steps: Block) -> Block:
        """With the names on record also after the failing step, for whoever finishes the proof."""
        labels = {word for step in steps for inner in step.walk() for word in _labels(inner)}

        async def mended(step: Step) -> Step:
            new = await self.records.unchecked(state, step, labels)
            return replace(new, proof=tuple([await mended(inner) for inner in step.proof]))

        failing = next(index for index, step in enumerate(steps) if step.failure)
        return (*steps[: failing + 1], *[await mended(step) for step in steps[failing + 1 :]])

    async def _step(self, state: State, step: Step) -> tuple[Step, Outcome]:
        records, runner = self.records, self.records.runner
        if step.command.is_remark:
            return await mended_remark(records, state, step), state
        if is_guess(step) and not isinstance(await runner.run(state, step.text), State):
            step = await as_obtain(records, state, step)
        # What a proof says in passing is checked, so a wrong name here costs nothing.
        old = await records.old_constants(state, step)
        renamed = with_constants(step, {name: new[0] for name, new in old.items()})
        if renamed != step and isinstance((await records.run(state, renamed))[1], State):
            step = renamed
        step, stated = await records.run(state, step)
        if not isinstance(stated, State) or not step.proof:
            return step, stated
        assumed = await runner.run(stated, "sorry")
        if not isinstance(assumed, State):
            # Only now does Isabelle see whether a `show` fits a goal.
            return step.after(assumed), assumed
        if grouped := await self.as_grouped(state, step, stated):
            return grouped
        proof, end = await self.block(stated, step.proof)
        return replace(step, proof=proof), end or assumed


def _labels(step: Step) -> list[str]:
    pairs = pairwise(step.command.words)
    return [word for word, after in pairs if after in (":", "=") or step.name == "case"]


def first_failing(steps: Iterable[Step]) -> Step | None:
    return next((inner for step in steps for inner in step.walk() if inner.failure), None)
