"""Asks Lean what automation needs to know of a goal, and says what to try there."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from agent.provers.interface import Effort, Site, State
from agent.provers.lean.automation import mends, names, programs, splits
from agent.provers.lean.automation.grind import GrindArguments
from agent.provers.lean.automation.methods import ROUNDS
from agent.provers.lean.automation.probe import Probe
from agent.provers.lean.automation.recipe import SIMP, withheld_from
from agent.provers.lean.automation.situation import Situation, names_in
from agent.provers.lean.automation.stepwise.precedents import habits_at
from agent.provers.lean.automation.stepwise.search import Search
from agent.provers.lean.automation.stepwise.writing import recipe_of
from agent.provers.lean.automation.tactics import OPTIONAL_TACTICS, fitted
from agent.provers.lean.automation.trims import INLINE_TRIMS, TRIMS
from agent.provers.lean.checking.ledger import Ledger
from agent.provers.lean.process.errors import Hung, Rejected
from agent.provers.lean.process.replies import Fits, Library, Profile, Resolved
from agent.provers.lean.process.stepper import Moved, Stepper
from agent.provers.lean.session import QUERY_SECONDS
from agent.provers.lean.syntax.fence import Fence
from agent.provers.methods import Candidate, candidates, methods_in
from agent.provers.outline import Step
from agent.provers.recipe import Recipe

_MOST_FITS = 50
_NEEDS = (need for round in ROUNDS.values() for m in methods_in(round) for need in m.needs)
_ASKED_ABOUT = tuple(dict.fromkeys([*OPTIONAL_TACTICS, *_NEEDS]))


class LeanAdvisor:
    def __init__(
        self, stepper: Stepper, ledger: Ledger, fence: Fence, text: str, sites: Iterable[Site]
    ) -> None:
        self._stepper, self._ledger, self._fence = stepper, ledger, fence
        self._text, self._offsets = text, {site.state: site.start for site in sites}
        self._searches: dict[tuple[State, frozenset[str]], Search] = {}
        self._tactics: dict[State, frozenset[str]] = {}
        """For each site. A file may declare a tactic halfway down."""
        self._for_grind: dict[State, GrindArguments] = {}
        """For each site."""
        self._moves: dict[tuple[State, str, float], Moved | None] = {}
        self._profiles: dict[State, Profile] = {}

    async def candidates(
        self, state: State, effort: Effort, hint: str, avoid: frozenset[str]
    ) -> Sequence[Candidate]:
        goal = await self._situation(state, "" if effort is Effort.PAPER else hint, avoid)
        if not goal:
            return ()
        goal, new = (goal, []) if effort in (Effort.PAPER, Effort.QUICK) else await _named(goal)
        for_grind = goal.probe.for_grind
        # On numerals such a function comes to an end.
        looping = [] if goal.is_closed or effort is Effort.DEEP else self._looping(goal)

        def finished(text: str) -> str:
            text = for_grind.without_refused(withheld_from(SIMP, looping, text))
            return names.with_renaming(fitted(text, goal.tactics) or "fail", new)

        adapt = partial(self._adapted, goal, finished)
        found = candidates(ROUNDS[effort], goal, goal.tactics, adapt)
        return [for_grind.vetted(candidate, state) for candidate in found]

    async def splits(self, state: State) -> Sequence[str]:
        if not (goal := await self._situation(state, "", frozenset())):
            return ()
        goal, new = await _named(goal)
        return [names.with_renaming(draft, new) for draft in await splits.splits(goal)]

    async def mends(self, state: State, step: Step, message: str) -> Sequence[Sequence[Step]]:
        goal = None if step.refused else await self._situation(state, step.text, frozenset())
        found = await mends.mends(goal, step, message) if goal else ()
        return [[replace(s, refused=self._fence(s.text)) for s in steps] for steps in found]

    async def _by_steps(self, avoid: frozenset[str], goal: Situation, tries: int) -> list[Recipe]:
        state = goal.probe.state
        if not (search := self._searches.get((state, avoid))):
            declarations = [entry.span for entry in self._ledger.entries.values()]
            habits = habits_at(self._text, declarations, self._offsets[state.start], self._fence)
            search = self._searches[state, avoid] = Search(goal, habits, self._looping(goal))
        proof = await search.run(tries)
        return [recipe_of(proof)] if proof else []

    def _looping(self, goal: Situation) -> list[str]:
        written = [c for c in self._ledger.constants if not c.is_proof]
        return [
            name
            for name in goal.definitions
            for c in written
            if c.span and f".{c.user_name}".endswith(f".{name}")
            if programs.unfolds_forever(name, self._text[slice(*c.span)])
        ]

    def _adapted(
        self, goal: Situation, finished: Callable[[str], str], recipe: Recipe
    ) -> Recipe | None:
        def write(parts: Sequence[str]) -> str:
            text = finished(recipe.write(parts))
            if max(goal.profile.goals) == 1 or text.startswith(("all_goals", "· ", "next ")):
                return text
            return "all_goals" + f"\n{text}".replace("\n", "\n  " if "\n" in text else " ")

        if not fitted(recipe.text, goal.tactics) or self._fence(write(recipe.parts)):
            return None
        trims = TRIMS if len(goal.profile.goals) == 1 else INLINE_TRIMS
        return replace(recipe, write=write, trims=recipe.trims or trims)

    async def _situation(self, state: State, hint: str, avoid: frozenset[str]) -> Situation | None:
        """None if Lean cannot say, as for a goal too large to print in time."""
        stepper, site = self._stepper, state.path()[0]
        try:
            if not (profile := self._profiles.get(state)):
                profile = self._profiles[state] = await stepper.profile(state, QUERY_SECONDS)
            if site not in self._tactics:
                self._tactics[site] = await stepper.parses(state, _ASKED_ABOUT, QUERY_SECONDS)
        except (Rejected, Hung):
            return None
        resolved: Sequence[Resolved] = ()
        with suppress(Rejected, Hung):
            if cited := names_in(hint):
                resolved = await stepper.resolve(state, cited, QUERY_SECONDS)
        known: Library | None = None

        async def library() -> Library:
            nonlocal known
            with suppress(Rejected, Hung):
                known = known or await stepper.library(state, QUERY_SECONDS)
            return (known := known or Library(definitions=(), theorems=()))

        def is_allowed(constant: str) -> bool:
            return not self._ledger.holes_used([constant]) & avoid

        async def fits(favoured: Sequence[str]) -> Fits:
            with suppress(Rejected, Hung):
                found = await stepper.fits(state, favoured, _MOST_FITS, QUERY_SECONDS)
                theorems = tuple(fit for fit in found.theorems if is_allowed(fit.constant))
                return Fits(theorems=theorems, definitions=found.definitions)
            return Fits()

        async def at(probe: Probe) -> Situation | None:
            is_one = set(probe.goals) == {1}
            return await self._situation(probe.state, hint, avoid) if is_one else None

        premises = tuple(p.name for p in profile.premises if is_allowed(p.constant))
        tactics = self._tactics[site]
        for_grind = self._for_grind.setdefault(site, GrindArguments(stepper))
        probe = Probe(stepper, state, profile.goals, tactics, for_grind, self._moves)
        by_steps = partial(self._by_steps, avoid)
        return Situation(
            profile, tactics, premises, tuple(resolved), probe, library, fits, by_steps, at
        )


async def _named(goal: Situation) -> tuple[Situation, list[str]]:
    """The goal with names for its inaccessible variables, and those names."""
    new = names.for_inaccessible(goal.profile)
    renamed = await goal.after(f"rename_i {' '.join(new)}") if new else None
    return (renamed, new) if renamed else (goal, [])
