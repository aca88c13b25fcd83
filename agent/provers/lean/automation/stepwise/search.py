"""Grows a tree of goals, always by the cheapest try that is left. It can be stopped and go on."""

import heapq
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, dropwhile
from math import log

import anyio

from agent.provers.lean.automation.names import Names
from agent.provers.lean.automation.probe import Probe
from agent.provers.lean.automation.recipe import SIMP, given_to
from agent.provers.lean.automation.situation import Situation
from agent.provers.lean.automation.stepwise.endings import plainest
from agent.provers.lean.automation.stepwise.moves import FINISHERS, Moves, Past, Try, first_moves
from agent.provers.lean.automation.stepwise.precedents import Habits
from agent.provers.lean.automation.stepwise.writing import NO_STEP, Case, Proof
from agent.provers.lean.process.server.goals import Binding, PrintedGoal
from agent.provers.lean.syntax.lexer import partners, tokenize

_MOST_CASES, _MOST_STEPS = 8, 9
_SECONDS, _SECONDS_PER_TRY = 0.4, 0.001
"""A try gets more time, the longer the search has run."""
_SIMPLEST_FOR_GRIND = "have (n : Nat) : n < n + 1 := by grind"
_STEP_COST = 0.35
_KEPT_COST = 0.6
"""Of a try's cost, once it has worked."""
_LOOK_COST = 0.5
"""Of asking what fits a goal."""


@dataclass(eq=False)
class _Goal:
    probe: Probe
    printed: PrintedGoal
    cost: float
    past: Past
    above: "_Branching | None" = None
    proof: Proof | None = None
    seen: set[str] = field(default_factory=set)
    """The goals that were met on the way to a proof of the same case."""
    tried: set[str] = field(default_factory=set)

    @property
    def is_open(self) -> bool:
        return not self.proof and (not self.above or self.above.origin.is_open)


@dataclass(eq=False)
class _Branching:
    """A try that has worked. Its goals are taken one after the other."""

    origin: _Goal
    move: Try
    probe: Probe
    goals: Sequence[PrintedGoal]
    cases: list[Case] = field(default_factory=list)
    """Those that are proved."""


class Search:
    def __init__(self, goal: Situation, habits: Habits, looping: Collection[str]) -> None:
        """`simp` would unfold the `looping` definitions forever."""
        self._goal, self._habits, self._looping = goal, habits, looping
        self._queue: list[tuple[float, int, _Goal, Try | None]] = []
        self._order = count()
        self._root: _Goal | None = None
        self._has_grind = True
        self._running = anyio.Lock()
        self.tries = 0

    async def run(self, most: int) -> Proof | None:
        """Until it has made so many tries in all. Several workers of a round may ask at once."""
        async with self._running:
            return await self._run(most)

    async def _run(self, most: int) -> Proof | None:
        if not self._root:
            if not (printed := await self._goal.probe.printed()):
                return None
            # Most of Lean's own files can parse it, and lack the lemmas that it works with.
            self._has_grind = bool(await self._goal.probe.after(_SIMPLEST_FOR_GRIND))
            root = _Goal(self._goal.probe, printed[0], 0, Past(), seen={_key(printed)})
            if len(printed) == 1:
                self._enter(root)
            else:
                await self._next_case(_Branching(root, Try(0, NO_STEP), root.probe, printed), ())
            self._root = root
        while self._queue and not self._root.proof and self.tries < most:
            entry = heapq.heappop(self._queue)
            _, _, goal, move = entry
            try:
                if goal.is_open:
                    await (self._try(goal, move) if move else self._look(goal))
            except anyio.get_cancelled_exc_class():
                heapq.heappush(self._queue, entry)
                raise
        return self._root.proof

    def _enter(self, goal: _Goal) -> None:
        self._offer(goal, first_moves(goal.past))
        if goal.above and goal.above.cases and not (last := goal.above.cases[-1].proof).cases:
            self._offer(goal, [Try(0.1, f"{last.tactic}\ndone")] * (last.tactic not in FINISHERS))
        if len(goal.past.tactics) < _MOST_STEPS:
            heapq.heappush(self._queue, (goal.cost + _LOOK_COST, next(self._order), goal, None))

    def _offer(self, goal: _Goal, moves: Iterable[Try]) -> None:
        for move in sorted(moves, key=lambda move: move.cost):
            can_run = self._has_grind or "grind" not in move.tactic
            loops = any(name in self._looping for name in given_to(SIMP, move.tactic))
            if can_run and not loops and move.tactic not in goal.tried:
                goal.tried.add(move.tactic)
                heapq.heappush(self._queue, (goal.cost + move.cost, next(self._order), goal, move))

    async def _look(self, goal: _Goal) -> None:
        if situation := await self._goal.at(goal.probe):
            fits = await situation.fits([name for name, _ in self._habits.cited])
            self._offer(goal, moves := Moves(situation, fits, self._habits, goal.past))
            fitted = goal.past.fitted | {fit.name for fit in fits.theorems}
            goal.past = replace(goal.past, fitted=fitted, own=moves.own)
        self.tries += 1

    async def _try(self, goal: _Goal, move: Try) -> None:
        # A rule that loops fails five times sooner.
        shallow = "set_option maxRecDepth 128 in " * bool(re.match(r"simp\w* \[.*\Z", move.tactic))
        seconds = _SECONDS + _SECONDS_PER_TRY * self.tries
        after = await goal.probe.after(shallow + move.tactic, seconds)
        if after and not any(after.goals):
            await self._close(goal, Proof(move.tactic), goal.past.then(move).rules)
        elif after and after.goals[0] <= _MOST_CASES:
            printed = await after.printed()
            is_sound = len(printed) == after.goals[0] and not any(g.has_unknown for g in printed)
            is_new = {_key(printed), *(_key([each]) for each in printed)}.isdisjoint(goal.seen)
            if is_sound and is_new and not any(_is_dead_end(each) for each in printed):
                await self._next_case(_Branching(goal, move, after, printed), ())
                goal.seen.add(_key(printed))
        self.tries += 1

    async def _next_case(self, step: _Branching, rules: Sequence[str]) -> None:
        origin, place, is_alone = step.origin, len(step.cases), len(step.goals) == 1
        printed = step.goals[place]
        names = _names(printed, step.move.tactic)
        probe = step.probe if is_alone and not names else await step.probe.case(place, names)
        if not probe:
            return
        cost = origin.cost + _STEP_COST + _KEPT_COST * step.move.cost
        if is_alone:
            cost += _change(origin.printed, printed, step.move)
        cost += 0.1 * (len(step.goals) - 1 - place) - 0.15 * bool(place)
        seen = origin.seen if is_alone else {_key([origin.printed]), _key([printed])}
        self._enter(
            _Goal(probe, printed, cost, origin.past.then(step.move, rules), step, seen=seen)
        )

    async def _close(self, goal: _Goal, proof: Proof, rules: Sequence[str]) -> None:
        proof = await plainest(goal.probe, proof)
        if step := goal.above:
            printed = step.goals[len(step.cases)]
            cases = [*step.cases, Case(_tag(printed), _names(printed, step.move.tactic), proof)]
            if len(cases) < len(step.goals):
                await self._next_case(replace(step, cases=cases), rules)
            else:
                await self._close(step.origin, Proof(step.move.tactic, tuple(cases)), rules)
        goal.proof = proof


def _key(goals: Sequence[PrintedGoal]) -> str:
    text = "\n".join(f"{[b.type for b in goal.bindings]} {goal.target}" for goal in goals)
    return re.sub("✝[⁰¹²³⁴⁵⁶⁷⁸⁹]*", "", text)


def _change(before: PrintedGoal, after: PrintedGoal, move: Try) -> float:
    """A goal is nearer to its proof if it is smaller, and if its two sides are more alike."""
    if before.target == after.target and move.tactic == "simp_all":
        return 0.8
    growth, gap = log(_size(after) / _size(before)), log(_gap(after.target) / _gap(before.target))
    return max(-0.5, 0.4 * growth + 0.35 * gap)


def _size(goal: PrintedGoal) -> float:
    return 20 + len(goal.target) + 0.3 * sum(len(b.type) for b in goal.bindings)


def _gap(target: str) -> int:
    """How many names and numbers stand on only one side, and a few more."""
    tokens = tokenize(target)
    closers, at, relations = partners(tokens), 0, []
    while at < len(tokens):
        relations += [at] * (tokens[at].text in ("↔", "=", "≤", "<"))
        at = closers.get(at, at) + 1
    middle = min(relations, key=lambda at: tokens[at].text != "↔", default=0)
    left, right = (
        Counter(word for token in side for word in re.findall(r"\w[\w?']*", token.text))
        for side in (tokens[:middle], tokens[middle:])
    )
    return 3 + (left - right).total() + (right - left).total()


def _is_dead_end(goal: PrintedGoal) -> bool:
    """Its text shows what Lean has compiled a definition to."""
    return bool(re.search(r"\.(?:brecOn|rec|casesOn|_unary)\b|WellFounded\.", goal.target))


def _tag(goal: PrintedGoal) -> str:
    found = re.match(r"case (\S+)", goal.text)
    return found[1].rpartition(".")[2] if found else ""


def _names(goal: PrintedGoal, tactic: str) -> tuple[str, ...]:
    """What `rename_i` takes to name each variable and fact that is no instance and no type."""
    unused = Names(" ".join(b.name for b in goal.bindings if "✝" not in b.name))
    subject = re.match(r"(?:induction|cases) (\w+)(?: generalizing|$)", tactic)

    def name(binding: Binding) -> str:
        stem = binding.name.partition("✝")[0]
        if stem == "inst" or binding.type.startswith(("Type", "Sort")):
            return "_"
        is_fact = re.search(r"[=≠<≤≥∈∣↔¬]| > ", binding.type) or stem in ("left", "right", "h")
        if re.search(r"ih\d*$", stem) or (stem == "a" and _tag(goal) == "succ"):
            return unused.new("ih", "ih'")
        if subject and (_tag(goal), stem) in (("succ", "n"), ("cons", "tail")):
            stem = subject[1]
        stems = ("h", "h'") if is_fact else ("x", "a") if stem == "head" else (stem, f"{stem}'")
        return unused.new(*stems)

    names = (name(b) for b in goal.bindings if "✝" in b.name)
    return tuple(dropwhile(lambda name: name == "_", names))
