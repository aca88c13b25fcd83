"""The questions that a method may put to Isabelle about one goal before it writes a recipe."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import anyio

from agent.provers.interface import Advanced, Session, State
from agent.provers.isabelle.automation.nonlinear.constraints import Formulas, Node
from agent.provers.isabelle.process.stepper import Library, Profile, Stepper
from agent.provers.isabelle.syntax.proofs import Spell
from agent.provers.outline import Step

REPLAY_SECONDS = 10
_SUGGESTION = re.compile(r"Try this: ?(.*?)(?: \([^()]*\d m?s(?:, timed out)?\))?$")
_MOST_SUBGOALS = 8


def suggestion_in(message: str) -> str | None:
    """From Isabelle2025 on, Sledgehammer may break its line at any space."""
    found = _SUGGESTION.search(" ".join(message.split()))
    return found[1] if found else None


@dataclass(frozen=True)
class Inquirer:
    session: Session
    stepper: Stepper
    spell: Spell
    state: State

    async def left_by(self, text: str, limit: float) -> tuple[Profile, Library] | None:
        """What is known of the goals that a step leaves, if it runs."""
        left = await self.session.step(self.state, Step((self.spell(text),)), limit)
        if not isinstance(left, Advanced):
            return None
        return await self.stepper.profile(left.state), await self.stepper.library(left.state)

    async def known(self, names: Sequence[str]) -> list[str]:
        return await self.stepper.known_facts(self.state, names)

    async def formulas(self, facts: Sequence[str]) -> Formulas | None:
        """Of a single goal, with those of the facts that are ground."""
        answer = await self.stepper.formulas(self.state, facts)
        if len(answer["goal"]) != 1 or not answer["goal"][0]:
            return None
        cited = zip(facts, answer["fact"], strict=True)
        return Formulas(
            Node.read(answer["goal"][0]),
            [Node.read(text) for text in answer["chained"] if text],
            {name: Node.read(text) for name, text in cited if text},
        )

    async def sledgehammer(
        self, limit: float, without: Sequence[str], likely: Sequence[str]
    ) -> str | None:
        """A proof. Sledgehammer sees one subgoal at a time, and not all its suggestions run."""
        state, deadline, found = self.state, anyio.current_time() + limit, list[str]()
        while len(found) < _MOST_SUBGOALS and (left := deadline - anyio.current_time()) >= 1:
            for message in await self.stepper.sledgehammer(state, left, without, likely):
                if suggestion := suggestion_in(message):
                    text = self.spell(suggestion)
                    outcome = await self.session.step(state, Step((text,)), REPLAY_SECONDS)
                    if isinstance(outcome, Advanced):
                        break
            else:
                break
            found.append(text)
            state = outcome.state
            if state.done:
                return "\n".join(found)
        return None
