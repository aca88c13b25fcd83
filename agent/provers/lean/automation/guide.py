"""Gathers from a Lean file, and from Lean, what a prompt shows beside a goal."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from agent.provers.brief import MOST_PREMISES, Brief, nearby, premise_label, premises_in
from agent.provers.interface import Goal, HelperSyntax, State, Target
from agent.provers.lean.automation.tactics import OPTIONAL_TACTICS
from agent.provers.lean.process.errors import Hung, Rejected
from agent.provers.lean.process.stepper import Move, Stepper
from agent.provers.lean.syntax.declarations import declared_in
from agent.provers.lean.syntax.keywords import NOTATIONS
from agent.provers.lean.syntax.lexer import NAME

_SECONDS = 5
_WORTH_SAYING = [t for t in OPTIONAL_TACTICS if not any(mark in t for mark in ("+", ":="))]


@dataclass(frozen=True)
class LeanGuide:
    text: str
    release: str
    stepper: Stepper
    helpers: HelperSyntax
    _premises: dict[State, tuple[str, ...]] = field(default_factory=dict)

    async def brief(
        self, target: Target, state: State, goal: Goal, avoid: Collection[str]
    ) -> Brief:
        seat = target.seat
        above = self.text[: seat.start if seat else 0]
        *commands, own = [*declared_in(f"{above}\nexample")]
        about = "\n".join([target.statement, goal.text, *goal.definitions])
        notations = [
            d.text
            for d in commands
            if {*d.text.replace(":", " ").split()[:2]} & NOTATIONS
            and any(token.strip() in about for token in d.text.split('"')[1::2])
        ]
        namespace = [f"namespace {'.'.join(own.namespace)}"] if own.namespace else []
        lemmas = [d for d in self.helpers.declared(above) if d.name not in avoid]
        has: dict[str, bool] = {}
        with suppress(Rejected, Hung):
            parsed = await self.stepper.parses(state, _WORTH_SAYING, _SECONDS)
            has = {text.split()[0]: text in parsed for text in _WORTH_SAYING}
        if state not in self._premises:
            self._premises[state] = await self._from_the_library(state)
        return Brief(
            self.release,
            (*goal.definitions, *notations),
            (*namespace, *own.context, *(seat.context.splitlines() if seat else ())),
            nearby(lemmas, about),
            self._premises[state],
            (*(name for name in has if has[name]),),
            (*(name for name in has if not has[name]),),
        )

    async def _from_the_library(self, state: State) -> tuple[str, ...]:
        with suppress(Rejected, Hung):
            found = (await self.stepper.library(state, _SECONDS)).theorems
            if names := [name for name in found if re.fullmatch(NAME, name)][:MOST_PREMISES]:
                facts = (f"try have {premise_label(i)} := @{n}" for i, n in enumerate(names))
                moved = await self.stepper.move(state, Move("\n".join(facts)), _SECONDS)
                goals = await self.stepper.describe(moved.state, _SECONDS)
                return premises_in(goals[0].text, names) if goals else ()
        return ()
