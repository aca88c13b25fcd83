"""An open Lean file, as the search sees it."""

import re
import textwrap
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from agent.provers.interface import (
    Advanced,
    Effort,
    Failed,
    Goal,
    Language,
    Method,
    Outcome,
    Site,
    State,
    TimedOut,
    digest,
)
from agent.provers.lean.automation import mends, methods, splits
from agent.provers.lean.automation.situation import OPTIONAL_TACTICS, Probe, Situation, names_in
from agent.provers.lean.checking.sites import Place, target_of
from agent.provers.lean.checking.survey import Survey
from agent.provers.lean.process.pool import Pool
from agent.provers.lean.process.replies import (
    Counterexample,
    Described,
    Library,
    Parsed,
    Profile,
    Resolutions,
)
from agent.provers.lean.process.stepper import Move, Moved, Slot, Stepper
from agent.provers.lean.process.worker import Hung, Rejected
from agent.provers.lean.syntax import rendering
from agent.provers.lean.syntax.answers import proof_in
from agent.provers.lean.syntax.fence import cleaned, refusal
from agent.provers.lean.syntax.outliner import outline
from agent.provers.lean.syntax.script import Style
from agent.provers.outline import Block, Step
from agent.provers.recipe import Offers, Recipe
from agent.source import Edit

LANGUAGE = Language("lean", "Lean 4", trusts_compiler=False, proof_in=proof_in)

_QUERY_SECONDS = 20
_PROBE_SECONDS = 1
_MAX_GOAL_TEXT = 4000
_SEARCH = re.compile(r"(?:exact|apply|rw|simp|simp_all|grind|aesop|try)\?(?!\S)[^\n;]*")
_SUGGESTION = re.compile(
    r"Try (?:this|these):\s*?\n?( *)(?:\[apply\] )?(.*?)(?:\n *\[apply\].*)?\Z", re.S
)


class LeanDocument:
    language = LANGUAGE

    def __init__(self, survey: Survey, pool: Pool, *, trust_compiler: bool) -> None:
        self.source = survey.source
        self.header = survey.context.header
        self.examination = survey.examination
        found = [target_of(self.source, trouble) for trouble in survey.troubles]
        self.targets = tuple(target for target, _ in found)
        self._places: dict[State, Place] = {
            site.state: place
            for target, places in found
            for site, place in zip(target.sites, places, strict=True)
        }
        self._ledger = survey.ledger
        self._fence = partial(refusal, trust_compiler=trust_compiler)
        self._stepper = Stepper(
            pool, survey.context.imports, survey.transcript, trust_compiler=trust_compiler
        )
        self._tactics: dict[State, frozenset[str]] = {}
        self._offers = Offers()

    async def outline(self, state: State, draft: str) -> Block:
        return outline(cleaned(draft), self._fence)

    def render(self, block: Block) -> str:
        return rendering.render(block)

    def place(self, site: Site, proof: str | None) -> Edit:
        return self._places[site.state].edit(proof)

    def proof_so_far(self, state: State) -> str:
        lines, indent = [], ""
        for reached in state.path()[1:]:
            move = Move.decoded(reached.text)
            text = move.text
            if reached.slot is not None:
                text = text[: move.slots[reached.slot].offset].rstrip()
                text += " by" if text.endswith(":=") else ""
            lines.append(textwrap.indent(text, indent))
            if reached.slot is not None:
                last = text.rpartition("\n")[2]
                indent += " " * (len(last) - len(last.lstrip()) + 2)
        return "\n".join(lines)

    async def step(self, state: State, step: Step, limit: float) -> Outcome:
        if step.refused:
            return Failed(step.refused)
        holed = rendering.with_holes(step)
        slots = map(self._slot, holed.offsets, step.slots)
        move = Move(holed.text, tuple(slots))
        started = time.monotonic()
        moved = await self._move(state, move, limit)
        if not isinstance(moved, Moved):
            return moved
        found = None
        if _SEARCH.fullmatch(move.text):
            found = _suggested(moved.reply.notes)
            # A step can print whatever it likes, also what looks like a suggestion.
            if found and (reason := self._fence(found)):
                return Failed(reason)
            moved = await self._move(state, Move(found), limit) if found else moved
        elif moved.state.done and (recipe := self._offers.get((state, move.text))):
            found, moved = await self._tidied(state, recipe, moved, time.monotonic() - started)
        if not isinstance(moved, Moved):
            return moved
        uses = self._ledger.holes_under(moved.reply.uses) & {target.id for target in self.targets}
        return Advanced(moved.state, moved.slots, found, uses)

    def _slot(self, offset: int, block: Block) -> Slot:
        refused = any(step.refused for step in block.walk())
        draft = None if refused else rendering.stand_alone(block)
        return Slot(offset, block.style != Style.FOCUS, draft)

    async def _move(self, state: State, move: Move, limit: float) -> Moved | Failed | TimedOut:
        try:
            return await self._stepper.move(state, move, limit)
        except Hung:
            return TimedOut(limit)
        except Rejected as error:
            return TimedOut(limit) if error.stopped else Failed(str(error))

    async def _tidied(
        self, state: State, recipe: Recipe, moved: Moved, took: float
    ) -> tuple[str, Moved]:
        best = moved

        async def works(text: str) -> bool:
            nonlocal best
            result = await self._move(state, Move(text), min(took + 0.2, recipe.limit))
            if not (isinstance(result, Moved) and result.state.done):
                return False
            best = result
            return True

        text = await recipe.tidied(works)
        head, combinator, _ = text.rpartition(" <;> ")
        return head if combinator and "first |" not in text and await works(head) else text, best

    async def describe(self, state: State) -> Goal:
        if state.done:
            return Goal("no goals")
        try:
            described = await self._stepper.ask(
                state, Described, _QUERY_SECONDS, {"op": "describe"}
            )
        except (Rejected, Hung) as error:
            return Goal(f"(Lean cannot print the goal: {error})")
        goals = described.goals
        shapes = [goal.shape for goal in goals if goal.shape]
        reached = self._ledger.reached(name for shape in shapes for name in shape.refers)
        return Goal(
            "\n\n".join(_shortened(goal.text) for goal in goals),
            digest(*self.header.split(), *map(self._ledger.meaning_of, shapes))
            if len(shapes) == len(goals)
            else None,
            tuple(name for goal in goals for name in goal.names),
            tuple(self.source.text[slice(*e.span)] for e in reached if not e.is_proof),
        )

    async def refute(self, state: State, limit: float) -> str | None:
        with suppress(Rejected, Hung):
            request = {"op": "refute"}
            return (await self._stepper.ask(state, Counterexample, limit, request)).values
        return None

    async def automation(
        self, state: State, effort: Effort, hint: str, avoid: frozenset[str]
    ) -> Sequence[Method]:
        at = await self._situation(state, "" if effort is Effort.PAPER else hint, avoid)
        if not at:
            return ()
        recipes = await methods.recipes(at, effort)
        return self._offers.offer(state, (r for r in recipes if not self._fence(r.text)))

    async def splits(self, state: State) -> Sequence[str]:
        at = await self._situation(state, "", frozenset())
        return await splits.splits(at) if at else ()

    async def mends(self, state: State, step: Step, message: str) -> Sequence[Sequence[Step]]:
        at = None if step.refused else await self._situation(state, step.text, frozenset())
        found = await mends.mends(at, step, message) if at else ()
        return [[replace(s, refused=self._fence(s.text)) for s in steps] for steps in found]

    async def _situation(self, state: State, hint: str, avoid: frozenset[str]) -> Situation | None:
        """None if Lean cannot say, as for a goal too large to print in time."""
        site = state.path()[0]
        try:
            goal = await self._stepper.ask(state, Profile, _QUERY_SECONDS, {"op": "profile"})
            if site not in self._tactics:
                request = {"op": "parses", "texts": OPTIONAL_TACTICS}
                parsed = await self._stepper.ask(state, Parsed, _QUERY_SECONDS, request)
                self._tactics[site] = frozenset(parsed.texts)
            named = Resolutions(names=())
            if names := names_in(hint):
                request = {"op": "names", "names": tuple(names)}
                named = await self._stepper.ask(state, Resolutions, _QUERY_SECONDS, request)
        except (Rejected, Hung):
            return None

        premises = tuple(
            p.name for p in goal.premises if not self._ledger.holes_under([p.constant]) & avoid
        )
        probe, library = self._probe(state, goal.goals), partial(self._library, state)
        return Situation(goal, self._tactics[site], premises, named.names, probe, library)

    async def _library(self, state: State) -> Library:
        with suppress(Rejected, Hung):
            return await self._stepper.ask(state, Library, _QUERY_SECONDS, {"op": "library"})
        return Library(definitions=(), theorems=())

    def _probe(self, state: State, goals: tuple[int, ...]) -> Probe:
        async def after(tactic: str) -> Probe | None:
            moved = await self._move(state, Move(tactic or "skip"), _PROBE_SECONDS)
            if not isinstance(moved, Moved):
                return None
            return self._probe(moved.state, moved.reply.after.goals)

        return Probe(goals, after)


def _suggested(notes: Sequence[str]) -> str | None:
    """What a search says to write in its place. It may say another thing for each goal."""
    matches = filter(None, map(_SUGGESTION.match, notes))
    found = list(dict.fromkeys(re.sub(r"\n *--.*", "", match[2]).strip() for match in matches))
    found = [re.sub(r"\s*\n\s*", " ", text) for text in found]
    return "first | " + " | ".join(found) if len(found) > 1 else next(iter(found), None)


def _shortened(goal: str) -> str:
    half = _MAX_GOAL_TEXT // 2
    return goal if len(goal) <= _MAX_GOAL_TEXT else f"{goal[:half]}\n⋯\n{goal[-half:]}"
