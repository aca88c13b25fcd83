"""The toy's session and advisor. A state's text is its goal, and its root's id is its theorem."""

import anyio

from agent.provers.interface import Advanced, Crashed, Document, Effort, Failed, Goal, TimedOut
from agent.provers.methods import Method, candidates
from agent.provers.recipe import plain
from tests.toy.syntax import LANGUAGE, ToySyntax

ROUNDS = {
    Effort.PAPER: [Method("auto", 1, lambda lemmas: [plain("auto")])],
    Effort.QUICK: [Method("auto", 1, lambda lemmas: [plain("auto")])],
    Effort.STRUCTURAL: [Method("use", 1, lambda lemmas: [plain(f"use_{x}") for x in lemmas])],
    Effort.PROGRAMS: [],
    Effort.SEARCH: [],
    Effort.DEEP: [],
}


class ToySession:
    def __init__(self, theory):
        self.theory = theory

    async def step(self, state, step, limit):
        await anyio.lowlevel.checkpoint()
        if state.text in self.theory.crashing:
            raise Crashed("scripted")
        if state.text in self.theory.slow:
            await anyio.sleep(limit)
            return TimedOut(limit)
        if (holes := self.theory.holes_of(state.path()[0].id, state.text, step)) is None:
            return Failed("too hard")
        after = state.after(step.text, done=True)
        slots = (after.after(goal, slot=i) for i, goal in enumerate(step.parts[:-1]))
        return Advanced(after, (*slots,), uses=frozenset(holes))

    async def describe(self, state):
        return Goal(f"goal_{state.text}", key=state.text)

    async def refute(self, state, limit):
        if state.text in self.theory.slow:
            await anyio.sleep(limit)
        return "x = 0" if state.text in self.theory.false else None

    def proof_so_far(self, state):
        return state.text


class ToyAdvisor:
    def __init__(self, theory):
        self.theory = theory

    async def candidates(self, state, effort, hint, avoid):
        above = self.theory.above(state.path()[0].id)
        lemmas = [name for name, (goal, _) in above.items() if goal == state.text]
        return candidates(ROUNDS[effort], lemmas, (), lambda recipe: recipe)

    async def splits(self, state):
        rules = self.theory.rules or ()
        return [" ".join(premises) for goal, premises in rules if goal == state.text]

    async def mends(self, state, step, message):
        return []


def document_of(source, theory, examination, targets, language=LANGUAGE):
    parts = ToySession(theory), ToySyntax(), ToyAdvisor(theory)
    return Document(source, language, "", targets, examination, *parts)
