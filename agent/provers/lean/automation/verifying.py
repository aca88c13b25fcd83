"""Proves a goal about a loop, by those of the guessed invariants that the loop keeps.

A guess has to hold at the start. Then each is shown for the next turn while all are assumed, and
those that fail are dropped until none does (Flanagan and Leino's Houdini).
"""

import re
from collections import Counter
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass, replace
from textwrap import indent

from agent.provers.lean.automation import conditions, invariants, loops, recursions
from agent.provers.lean.automation.invariants import Claim
from agent.provers.lean.automation.loops import Loop, operand, tag_of, typeable
from agent.provers.lean.automation.names import Names
from agent.provers.lean.automation.recipe import citing, listing, on_each_case, statement
from agent.provers.lean.automation.situation import Situation, mentions, substituted
from agent.provers.lean.automation.trims import AS_IT_IS
from agent.provers.lean.process.server.goals import PrintedGoal
from agent.provers.lean.process.server.terms import parse
from agent.provers.recipe import Recipe

_MAX_LOOPS = 2
_MAX_GUESSES = 12
_START_SECONDS = 0.8
_TURN_SECONDS = 2
_END_SECONDS = 3
_ARITHMETIC = "any_goals omega"
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass(frozen=True)
class _Closed:
    """One thing that a turn or an exit has to show, and how it is shown."""

    guess: str | None
    tactics: str


@dataclass(frozen=True)
class _Round:
    kept: list[str]
    by_omega: set[str | None]
    """The guesses, or the exits, of which `omega` closes a goal."""
    closed: list[_Closed]
    """The other goals."""


@dataclass(frozen=True)
class _Proof:
    goal: Situation
    loop: Loop
    claim: Claim

    def binders(self, kept: Sequence[str]) -> list[str]:
        loop, result = self.loop, self.claim.result
        variables = " ".join(f"({x.name} : {x.type})" for x in loop.variables)
        return [
            f"have invariant {variables} ({result} : {loop.type})",
            statement(f"(run : {loop.general} = {result})"),
            *(statement(f"({label} : {typeable(x)})") for label, x in self.labelled(kept).items()),
        ]

    def labelled(self, guesses: Sequence[str]) -> dict[str, str]:
        names = _names(self.goal)
        return {names.new(f"h{n}".translate(_SUBSCRIPTS)): x for n, x in enumerate(guesses, 1)}

    async def at_the_start(self, guess: str) -> str | None:
        values = {x.name: f"({x.initial} : {x.type})" for x in self.loop.variables}
        claim = typeable(substituted(guess, values))
        if ".take " in guess and self.loop.variables[0].initial == "1":
            tactics = ["simp_all [List.take_one, List.head?_eq_getElem?]"]
        else:
            own = [name for name in self.goal.definitions if mentions(guess, name)]
            tactics = [listing("grind", own), listing("simp", own)]
        for tactic in tactics:
            if await self.goal.probe.after(f"have : {claim} := by {tactic}", _START_SECONDS):
                return tactic
        return None

    async def one_round(self, assumed: Sequence[str]) -> _Round | None:
        """The guesses that a turn keeps. None if even all of them do not give the claim."""
        binders, kept = "\n".join(self.binders(assumed)), self.labelled(assumed)
        opening = [f"{binders} : {self.claim.text} := ?_", "rotate_left", "focus"]
        script = "\n".join([*opening, indent("\n".join(self.loop.induction), "  ")])
        if not (split := await self.goal.probe.after(script, _END_SECONDS)):
            return None
        probe = await self.goal.probe.after(f"{script}\n  {_ARITHMETIC}", _END_SECONDS) or split
        goals, labels, closed = (await probe.printed())[:-1], dict(kept), {}
        before, left = (Counter(map(tag_of, x)) for x in ((await split.printed())[:-1], goals))
        by_omega = {labels.get(tag) for tag in before - left}
        own = [d for d in self.goal.definitions if not self.loop.general.startswith(f"{d} ")]
        for label in (None, *labels):
            own_goals = [(at, g) for at, g in enumerate(goals) if label == _label(g, labels)]
            for at, each in own_goals if label in (None, *kept) else ():
                first = await probe.after(f"rotate_left {at}")
                seconds = _TURN_SECONDS if label else _END_SECONDS
                if first and (tactics := await conditions.closed(first, each, own, seconds)):
                    closed[at] = _Closed(label and labels[label], tactics)
                elif label:
                    del kept[label]
                    break
                else:
                    return None
            if label in kept:
                kept = {h: x for h, x in kept.items() if not _are_rivals(x, labels[label])}
        return _Round([*kept.values()], by_omega, [closed[at] for at in sorted(closed)])

    async def recipe(self, starts: dict[str, str], last_round: _Round) -> Recipe:
        initial = " ".join(operand(x.initial) for x in self.loop.variables)
        apply = f"apply invariant {initial} _ rfl"
        # A `match` that is written again need not be the one in the goal.
        stated = "\n".join(self.binders([*starts]))
        fits = await self.goal.probe.after(f"{stated} : {self.claim.text} := ?_\n{apply}")

        def use(kept: Sequence[str]) -> str:
            if not fits:
                premises = "".join(f" (by {starts[guess]})" for guess in kept)
                call = operand(typeable(self.loop.call))
                return f"have := invariant {initial}\n  {call} rfl{premises}\ngrind"
            at_start = [*dict.fromkeys(starts[guess] for guess in kept)]
            return (
                on_each_case(f"{apply} <;> clear invariant <;>", at_start).text if kept else apply
            )

        def write(kept: Sequence[str]) -> str:
            *binders, last = self.binders(kept)
            tactics = [x.tactics for x in last_round.closed if x.guess in (None, *kept)]
            rest = [*map(_bullet, tactics)]
            if len({*tactics}) == 1 and "\n" not in tactics[0]:
                rest = [f"all_goals {tactics[0]}"]
            arithmetic = [_ARITHMETIC] * bool(last_round.by_omega & {None, *kept})
            proof = indent("\n".join([*self.loop.induction, *arithmetic, *rest]), "  ")
            claim = statement(f"{self.claim.text} := by")
            return "\n".join([*binders, f"{last} :", claim, proof, use(kept)])

        return Recipe(write, tuple(last_round.kept), trims=AS_IT_IS)


def _label(goal: PrintedGoal, labels: Collection[str]) -> str | None:
    """Of the guess that it is about. None for an exit."""
    return tag if (tag := tag_of(goal)) in labels else None


def _are_rivals(one: str, other: str) -> bool:
    """Two accumulators do not hold one total, nor one two."""
    first, second = (re.fullmatch(r"(acc[\w.]*) = (.* .*)", guess) for guess in (one, other))
    return bool(first and second and (first[1] == second[1]) != (first[2] == second[2]))


def _bullet(tactics: str) -> str:
    return "· " + tactics.replace("\n", "\n  ")


def _names(goal: Situation) -> Names:
    return Names(" ".join([goal.profile.target, *(f"{x.name}" for x in goal.profile.locals)]))


async def _loops(goal: Situation, target: str, names: Names) -> AsyncIterator[Loop]:
    """The user's own functions first, since a fold is as likely to be the specification's."""
    for call in recursions.calls_in(goal, target):
        if loop := await recursions.recursion(goal, call, names.copy()):
            yield loop
    for term in {term.text: term for term in parse(target).walk()}.values():
        if loop := await loops.fold(goal, term, target, names.copy()):
            yield loop


async def _proofs(goal: Situation) -> AsyncIterator[_Proof]:
    if len(printed := await goal.probe.printed()) != 1:
        return
    (shown,), names, count = printed, _names(goal), 0
    result, position = names.new("result"), names.new(*"kmp")
    heads = {x.name: x.head for x in goal.variables if x.name}
    collections = {x: head for x, head in heads.items() if head in ("List", "Array", "String")}
    facts = [x.type for x in shown.bindings if x.name not in heads]
    async for loop in _loops(goal, shown.target, names):
        text = shown.target.replace(f"({loop.call})", result).replace(loop.call, result)
        # Or else Lean would take `run` into the `match`.
        text = re.sub(rf"match (?={result}\b)", "match (generalizing := false) ", typeable(text))
        yield _Proof(goal, loop, Claim(text, result, facts, collections, position))
        if (count := count + 1) == _MAX_LOOPS:
            return


async def by_invariant(goal: Situation, rounds: int) -> list[Recipe]:
    """What a round keeps seldom rests on what it drops, so one round mostly gives the proof."""
    async for proof in _proofs(goal):
        if not proof.loop.is_tail_recursive:
            continue
        guesses = invariants.guesses(proof.loop, proof.claim)[:_MAX_GUESSES]
        starts = {x: tactic for x in guesses if (tactic := await proof.at_the_start(x))}
        assumed, outcome = [*starts], None
        for _ in range(rounds * bool(assumed)):
            if not (outcome := await proof.one_round(assumed)) or outcome.kept == assumed:
                break
            assumed = outcome.kept
        if outcome:
            return [await proof.recipe(starts, outcome)]
    return []


async def by_generalising(goal: Situation) -> list[Recipe]:
    """For a function that counts, and works on what its own call returns.

    The claim is made for each value of the counter, of the part that is left to the function.
    """
    recipes = []
    async for proof in _proofs(goal):
        loop, claim = proof.loop, proof.claim
        if (
            loop.is_tail_recursive
            or len(loop.variables) != 1
            or not (x := loop.variables[0]).stride
        ):
            continue
        region = invariants.from_on(x.name) if x.stride > 0 else invariants.before(x.name)
        text = region.of(claim.text, invariants.sources_of(loop, claim))
        if mentions(text, x.name):
            recipes.append(_generalised(replace(proof, claim=replace(claim, text=text))))
    return recipes


def _generalised(proof: _Proof) -> Recipe:
    loop, claim = proof.loop, proof.claim
    (x,), function = loop.variables, loop.general.split()[0]
    text = substituted(claim.text, {claim.result: f"({loop.general})"})
    bound, induction = "", loop.induction[0]
    rules = ["List.drop_eq_getElem_cons", "List.drop_of_length_le"] * (".drop " in text)
    if x.stride < 0:
        (label,) = proof.labelled([""])
        bound = f" ({label} : {x.name} ≤ {x.initial})"
        induction = f"induction {x.name} <;> unfold {function}"
        rules = ["List.take_succ_eq_append_getElem", "List.take_of_length_le"] * (".take " in text)
    own = [name for name in proof.goal.definitions if name != function]
    lines = [
        *(f"have general ({x.name} : {x.type}){bound} :", statement(f"{text} := by")),
        *(f"  {induction} <;> grind […]", f"specialize general {operand(x.initial)}", "grind […]"),
    ]
    return citing("\n".join(lines), [*own, *rules])
