"""Asks Isabelle what automation needs to know of a goal, and says what to try there."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from agent.provers.interface import Advanced, Effort, Failed, Session, State, Target
from agent.provers.isabelle.automation import mends, splits
from agent.provers.isabelle.automation.inquirer import Inquirer
from agent.provers.isabelle.automation.methods import ROUNDS
from agent.provers.isabelle.automation.situation import COMPILER, USUAL, Situation
from agent.provers.isabelle.automation.trims import trims
from agent.provers.isabelle.checking.causes import UNDEFINED_FACT
from agent.provers.isabelle.process.stepper import Library, Profile, Stepper
from agent.provers.isabelle.syntax.proofs import Spell
from agent.provers.methods import Candidate, candidates
from agent.provers.outline import Block, Step
from agent.provers.recipe import Recipe

_MOST_PROFILES = 200


class IsabelleAdvisor:
    def __init__(
        self,
        session: Session,
        stepper: Stepper,
        targets: Sequence[Target],
        spell: Spell,
        trust_compiler: bool,
        precedents: Callable[[State], Sequence[str]],
    ) -> None:
        self._session, self._stepper, self._targets, self._spell = session, stepper, targets, spell
        self._available = [COMPILER] if trust_compiler else []
        self._precedents = precedents
        self._profiles: dict[State, Profile] = {}
        self._renamings: dict[tuple[State, str], list[str]] = {}

    async def candidates(
        self, state: State, effort: Effort, hint: str, avoid: frozenset[str]
    ) -> Sequence[Candidate]:
        stepper = self._stepper
        inquirer = Inquirer(self._session, stepper, self._spell, state)
        if effort is Effort.PAPER:
            goal = Situation(Profile(), inquirer, (), (), Library(), in_induction=False)
        else:
            cited = await stepper.known_facts(state, mends.fact_like(hint)) if hint else []
            names = [target.name for target in self._targets if target.id in avoid]
            imported = avoid - {target.id for target in self._targets}
            names += sorted(name for name in imported if " " not in name)
            without = await stepper.known_facts(state, names) if names else []
            profile = await self._profile(state)
            library = await stepper.library(state) if effort is Effort.STRUCTURAL else Library()
            induction = re.search(r"\bproof[\s(]*induct", self._session.proof_so_far(state))
            is_structural = effort in (Effort.STRUCTURAL, Effort.PROGRAMS)
            above = self._precedents(state) if is_structural else ()
            goal = Situation(profile, inquirer, cited, without, library, bool(induction), above)
        plainer = trims([*goal.profile.facts, *goal.profile.chained])

        def spelled(recipe: Recipe) -> Recipe:
            return replace(
                recipe, write=lambda kept: self._spell(recipe.write(kept)), trims=plainer
            )

        return candidates(ROUNDS[effort], goal, self._available, spelled)

    async def _profile(self, state: State) -> Profile:
        if state not in self._profiles:
            if len(self._profiles) >= _MOST_PROFILES:
                del self._profiles[next(iter(self._profiles))]
            self._profiles[state] = await self._stepper.profile(state)
        return self._profiles[state]

    async def splits(self, state: State) -> Sequence[str]:
        profile = await self._profile(state)
        if (count := len(profile.goals)) > 1:
            return ["apply -\n" * profile.joined + "subgoal sorry\n" * count + "done"]
        drafts = []
        for opening in list(splits.openings(profile))[:6]:
            chain = splits.chain_for(profile, opening)
            using = f"using {' '.join(chain)} " if chain else ""
            if cases := await self._stepper.cases(state, f"{using}proof {opening.method}"):
                drafts.append(splits.case_proof(chain, opening.method, cases))
        return drafts

    async def mends(self, state: State, step: Step, message: str) -> Sequence[Sequence[Step]]:
        text = step.parts[0]
        if step.refused:
            return []
        if undefined := UNDEFINED_FACT.search(message):
            if (state, text) not in self._renamings:
                self._renamings[state, text] = await self._renamed(state, text, undefined[1])
            texts = self._renamings[state, text]
            return [[replace(step, parts=(new, *step.parts[1:]))] if new else [] for new in texts]
        if step.slots:
            heads = [new.removesuffix(" sorry") for new in mends.reshaped(text, message, True)]
            return [[replace(step, parts=(head, ""))] for head in heads if head != text]
        found = []
        for new in mends.reshaped(text, message, False):
            *claim, last = new.split(" sorry\n")
            steps = [Step((head, ""), (Block(),)) for head in claim]
            found.append([*steps, Step((last,), lead=step.lead)])
        return found

    async def _renamed(self, state: State, text: str, name: str) -> list[str]:
        """With each likely fact for an undefined one, and then with none."""
        nearest = mends.nearest_facts(name, await self._stepper.fact_names(state))
        names = [*await self._stepper.known_facts(state, nearest), ""]
        texts = [mends.with_fact(text, self._spell(name), self._spell(new)) for new in names]
        if not re.match(r"(?:by|apply)\s*\(\s*(?:smt|metis|meson)\b", text):
            return texts
        # With a wrong fact these do not fail: they search until they are stopped.
        for place, new in enumerate(texts):
            outcome = await self._session.step(state, Step((new,)), USUAL)
            if not isinstance(outcome, Failed):
                return texts[place:][: isinstance(outcome, Advanced)]
        return []
