"""Finds the least change with which a proof gets past a failing step. It changes no statement."""

import re
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace

import anyio

from agent.provers.interface import State, TimedOut
from agent.provers.isabelle.syntax.closing import methods_in
from agent.provers.isabelle.syntax.comments import enclosed
from agent.provers.isabelle.upgrading.candidates import TRIAL_SECONDS, Candidates, Stuck, Trial
from agent.provers.isabelle.upgrading.leftovers import Leftovers
from agent.provers.isabelle.upgrading.records import Records
from agent.provers.isabelle.upgrading.runner import Runner
from agent.provers.isabelle.upgrading.steps import Outcome, Step

_SECONDS = 30
"""For all the trials at one failure."""
_STEP_SECONDS = 8
"""For one of the author's steps, after a changed one."""
_SECOND_TRIES = 3
_CONVINCING = 8
"""So many more steps do not check by chance."""


@dataclass
class Trials:
    records: Records
    lessons: Counter[str]
    """How often each has worked in this project."""
    deadline: float

    @property
    def runner(self) -> Runner:
        return self.records.runner

    @property
    def _candidates(self) -> Candidates:
        return Candidates(self.records, self.lessons)

    async def past(self, stuck: Stuck) -> tuple[tuple[Step, ...], str] | None:
        """The block with the first change that finishes it, or else the one that gets furthest."""
        seconds = _SECONDS / (2 if isinstance(stuck.outcome, TimedOut) else 1)
        deadline, best = min(self.deadline, anyio.current_time() + seconds), None
        furthest = stuck.index
        async for trial, reached in self._results(stuck):
            if reached == len(stuck.steps):
                best = trial
                break
            if reached - (not trial.is_safe) > furthest:
                best, furthest = trial, reached
            # The next failure has a cause of its own, which no other trial here would answer.
            if best and furthest > stuck.index + _CONVINCING:
                break
            if anyio.current_time() > deadline:
                break
        if not (best := best or await self._with_leftovers_closed(stuck)):
            return None
        error = stuck.outcome.message.partition("\n")[0].rstrip(":")
        evidence = best.evidence or f"{error}; it checks with this change"
        steps = (
            step.becoming(best.texts[i], evidence) if i in best.texts else step
            for i, step in enumerate(stuck.steps)
        )
        return (*steps,), best.lesson

    async def _with_leftovers_closed(self, stuck: Stuck) -> Trial | None:
        """The search of `solve` takes a failing `by` as a whole, and loses its methods."""
        step, state = stuck.steps[stuck.index], stuck.states[-1]
        if step.name not in ("by", "done", "apply") or not self.runner.takes_method(state):
            return None
        if anyio.current_time() > self.deadline:
            return None
        _, text = await self._candidates.gone(stuck)
        deadline = min(self.deadline, anyio.current_time() + _SECONDS)
        leftovers = Leftovers(self.runner, deadline, await self._candidates.unnamed(stuck, text))
        lesson = "leftovers"
        if step.name == "apply":
            async for closer, _ in leftovers.closers(state):
                for new in (closer, step.joined(closer, text)):
                    trial = Trial({stuck.index: new}, lesson)
                    reached, _ = await self._reach(stuck, trial, _STEP_SECONDS)
                    if reached == len(stuck.steps) and _is_change(stuck, trial):
                        return trial
            return None
        opening = list[str]()
        for start, end in methods_in(text):
            command = f"apply {text[start:end]}"
            after = await self.runner.run(state, command, self._brief(stuck))
            if not isinstance(after, State):
                break
            state, opening = after, [*opening, command]
        if (opening or step.name == "done") and (found := await leftovers.finish(state, opening)):
            trial = Trial({stuck.index: step.joined(*found)}, lesson)
            return trial if _is_change(stuck, trial) else None
        return None

    async def _results(self, stuck: Stuck) -> AsyncIterator[tuple[Trial, int]]:
        """How far each gets. The likeliest of those that ran out of time then get more."""
        seen, late = set[str](), list[Trial]()
        async for trial in self._candidates.of(stuck):
            if (key := str(sorted(trial.texts.items()))) not in seen and _is_change(stuck, trial):
                seen.add(key)
                reached, outcome = await self._reach(stuck, trial, self._brief(stuck))
                late += [trial] * isinstance(outcome, TimedOut)
                yield trial, reached
        late.sort(key=lambda trial: (-self.lessons[trial.lesson], not trial.is_safe))
        for trial in late[: 1 if isinstance(stuck.outcome, TimedOut) else _SECOND_TRIES]:
            yield trial, (await self._reach(stuck, trial, _STEP_SECONDS))[0]

    def _brief(self, stuck: Stuck) -> float:
        if isinstance(stuck.outcome, TimedOut):
            return TRIAL_SECONDS / 2  # Where one step loops, most that are like it do.
        return max(TRIAL_SECONDS, 2 * self.runner.seconds(stuck.states[-1], stuck.text))

    async def _reach(self, stuck: Stuck, trial: Trial, brief: float) -> tuple[int, Outcome]:
        """The index of the first step that fails. Claims are assumed, but for the one that takes
        the facts of a changed step."""
        texts = [trial.texts.get(i, step.text) for i, step in enumerate(stuck.steps)]
        first = min(stuck.index, *trial.texts)
        state: Outcome = stuck.states[first]
        tests_claim = not self.runner.takes_method(stuck.states[first])
        for index in range(first, len(texts)):
            step = replace(stuck.steps[index], text=texts[index])
            assert isinstance(state, State)
            if index < stuck.index:
                took = self.runner.seconds(stuck.states[index], stuck.steps[index].text)
                state = await self.runner.run(state, step.text, max(brief, 2 * took))
            elif index in trial.texts or index == stuck.index:
                state = await self.runner.run(state, step.text, brief)
            elif not step.command.is_remark:
                _, state = await self.records.run(state, step, _STEP_SECONDS)
            if step.proof and isinstance(state, State):
                proof, tests_claim = _outline(step.proof) if tests_claim else "sorry", False
                state = await self.runner.run(state, proof, TRIAL_SECONDS)
            if not isinstance(state, State):
                return index, state
        return len(texts), state


def _outline(proof: Sequence[Step]) -> str:
    steps = (step for step in proof if not step.command.is_remark)
    return "\n".join(f"{step.text} sorry" if step.proof else step.text for step in steps)


def _is_change(stuck: Stuck, trial: Trial) -> bool:
    """And it loses no comment, and leaves no hole where there was none."""
    old = "\n".join(stuck.steps[index].text for index in trial.texts)
    new = "\n".join(trial.texts.values())
    comments = [old[e.start : e.end] for e in enclosed(old) if e.comment]
    return (
        old != new
        and all(comment in new for comment in comments)
        and not re.search(r"\bsorry\b", old)
    )
