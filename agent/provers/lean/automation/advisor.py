"""Asks Lean what automation needs to know of a goal, and says what to try there."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agent.provers.interface import Effort, State
from agent.provers.lean.automation import mends, splits
from agent.provers.lean.automation.methods import ROUNDS
from agent.provers.lean.automation.situation import Probe, Situation, names_in
from agent.provers.lean.automation.tactics import OPTIONAL_TACTICS, fitted
from agent.provers.lean.checking.ledger import Ledger
from agent.provers.lean.process.replies import Library, Parsed, Profile, Resolutions
from agent.provers.lean.process.stepper import Move, Moved
from agent.provers.lean.session import LeanSession
from agent.provers.lean.syntax.proofs import Fence
from agent.provers.methods import Candidate, candidates, methods_in
from agent.provers.outline import Step
from agent.provers.recipe import Recipe

_PROBE_SECONDS = 1
_NEEDS = (need for round in ROUNDS.values() for m in methods_in(round) for need in m.needs)
_ASKED_ABOUT = tuple(dict.fromkeys([*OPTIONAL_TACTICS, *_NEEDS]))


class LeanAdvisor:
    def __init__(self, session: LeanSession, ledger: Ledger, fence: Fence) -> None:
        self._session, self._ledger, self._fence = session, ledger, fence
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
        """None if Lean cannot say."""
        ask, site = self._session.ask, state.path()[0]
        if not (profile := await ask(state, Profile, {"op": "profile"})):
            return None
        if site not in self._tactics:
            if not (parsed := await ask(state, Parsed, {"op": "parses", "texts": _ASKED_ABOUT})):
                return None
            self._tactics[site] = frozenset(parsed.texts)
        names = tuple(names_in(hint))
        named = await ask(state, Resolutions, {"op": "names", "names": names}) if names else None
        known: Library | None = None

        async def library() -> Library:
            nonlocal known
            known = known or await ask(state, Library, {"op": "library"})
            return (known := known or Library(definitions=(), theorems=()))

        premises = tuple(
            p.name for p in profile.premises if not self._ledger.holes_under([p.constant]) & avoid
        )
        resolved, probe = named.names if named else (), self._probe(state, profile.goals)
        return Situation(profile, self._tactics[site], premises, resolved, probe, library)

    def _probe(self, state: State, goals: tuple[int, ...]) -> Probe:
        async def after(tactic: str) -> Probe | None:
            text = fitted(tactic or "skip", self._tactics[state.path()[0]])
            moved = text and await self._session.move(state, Move(text), _PROBE_SECONDS)
            if not isinstance(moved, Moved):
                return None
            return self._probe(moved.state, moved.reply.after.goals)

        return Probe(goals, after)


def _without_last_closer(text: str) -> str:
    head, combinator, _ = text.rpartition(" <;> ")
    return head if combinator and "first |" not in text else text
