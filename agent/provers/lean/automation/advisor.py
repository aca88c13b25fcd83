"""Asks Lean what automation needs to know of a goal, and says what to try there."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from agent.provers.interface import Effort, State
from agent.provers.lean.automation import mends, splits
from agent.provers.lean.automation.methods import ROUNDS
from agent.provers.lean.automation.situation import Probe, Situation, names_in
from agent.provers.lean.automation.tactics import OPTIONAL_TACTICS, fitted
from agent.provers.lean.checking.ledger import Ledger
from agent.provers.lean.process.errors import Hung, Rejected
from agent.provers.lean.process.replies import Library, Resolved
from agent.provers.lean.process.stepper import Move, Stepper
from agent.provers.lean.session import QUERY_SECONDS
from agent.provers.lean.syntax.fence import Fence
from agent.provers.methods import Candidate, candidates, methods_in
from agent.provers.outline import Step
from agent.provers.recipe import Recipe

_PROBE_SECONDS = 1
_NEEDS = (need for round in ROUNDS.values() for m in methods_in(round) for need in m.needs)
_ASKED_ABOUT = tuple(dict.fromkeys([*OPTIONAL_TACTICS, *_NEEDS]))


class LeanAdvisor:
    def __init__(self, stepper: Stepper, ledger: Ledger, fence: Fence) -> None:
        self._stepper, self._ledger, self._fence = stepper, ledger, fence
        self._tactics: dict[State, frozenset[str]] = {}
        """For each site. A file may declare a tactic halfway down."""

    async def candidates(
        self, state: State, effort: Effort, hint: str, avoid: frozenset[str]
    ) -> Sequence[Candidate]:
        goal = await self._situation(state, "" if effort is Effort.PAPER else hint, avoid)
        if not goal:
            return ()
        return candidates(ROUNDS[effort], goal, goal.tactics, partial(self._adapted, goal))

    async def splits(self, state: State) -> Sequence[str]:
        goal = await self._situation(state, "", frozenset())
        return await splits.splits(goal) if goal else ()

    async def mends(self, state: State, step: Step, message: str) -> Sequence[Sequence[Step]]:
        goal = None if step.refused else await self._situation(state, step.text, frozenset())
        found = await mends.mends(goal, step, message) if goal else ()
        return [[replace(s, refused=self._fence(s.text)) for s in steps] for steps in found]

    def _adapted(self, goal: Situation, recipe: Recipe) -> Recipe | None:
        def write(parts: Sequence[str]) -> str:
            text = fitted(recipe.write(parts), goal.tactics) or "fail"
            if max(goal.profile.goals) == 1 or text.startswith("all_goals"):
                return text
            return "all_goals" + f"\n{text}".replace("\n", "\n  " if "\n" in text else " ")

        if not fitted(recipe.text, goal.tactics) or self._fence(write(recipe.parts)):
            return None
        return replace(recipe, write=write, trim=_without_last_closer)

    async def _situation(self, state: State, hint: str, avoid: frozenset[str]) -> Situation | None:
        """None if Lean cannot say, as for a goal too large to print in time."""
        stepper, site = self._stepper, state.path()[0]
        try:
            profile = await stepper.profile(state, QUERY_SECONDS)
            if site not in self._tactics:
                self._tactics[site] = await stepper.parses(state, _ASKED_ABOUT, QUERY_SECONDS)
        except (Rejected, Hung):
            return None
        resolved: Sequence[Resolved] = ()
        with suppress(Rejected, Hung):
            if names := names_in(hint):
                resolved = await stepper.resolve(state, names, QUERY_SECONDS)
        known: Library | None = None

        async def library() -> Library:
            nonlocal known
            with suppress(Rejected, Hung):
                known = known or await stepper.library(state, QUERY_SECONDS)
            return (known := known or Library(definitions=(), theorems=()))

        premises = tuple(
            p.name for p in profile.premises if not self._ledger.holes_used([p.constant]) & avoid
        )
        probe = self._probe(state, profile.goals)
        return Situation(profile, self._tactics[site], premises, tuple(resolved), probe, library)

    def _probe(self, state: State, goals: tuple[int, ...]) -> Probe:
        async def after(tactic: str) -> Probe | None:
            text = fitted(tactic or "skip", self._tactics[state.path()[0]])
            with suppress(Rejected, Hung):
                if text:
                    moved = await self._stepper.move(state, Move(text), _PROBE_SECONDS)
                    return self._probe(moved.state, moved.goals)
            return None

        return Probe(goals, after)


def _without_last_closer(text: str) -> str:
    head, combinator, _ = text.rpartition(" <;> ")
    return head if combinator and "first |" not in text else text
