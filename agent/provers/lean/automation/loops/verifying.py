"""Writes the proof of a goal about a loop: its invariant, an induction, and the first values."""

import re
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from textwrap import indent

from agent.provers.lean.automation.loops import conditions, invariants, recursions, regions
from agent.provers.lean.automation.loops.folds import fold, with_equal_folds_alike
from agent.provers.lean.automation.loops.invariants import Claim, Range
from agent.provers.lean.automation.loops.loop import Loop, Variable, operand
from agent.provers.lean.automation.loops.reading import inspected, typeable
from agent.provers.lean.automation.loops.selection import Selection, selected
from agent.provers.lean.automation.names import Names
from agent.provers.lean.automation.probe import Probe
from agent.provers.lean.automation.recipe import citing, listing, on_each_case, statement
from agent.provers.lean.automation.situation import Situation, mentions, substituted
from agent.provers.lean.automation.trims import AS_IT_IS
from agent.provers.lean.process.server.goals import PrintedGoal
from agent.provers.lean.process.server.terms import parse
from agent.provers.recipe import Recipe, plain

_MAX_LOOPS = 2
_MAX_GUESSES = 30
_START_SECONDS = 0.8
_TURN_SECONDS = 2
_END_SECONDS = 3
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass(frozen=True)
class _Proof:
    goal: Situation
    loop: Loop
    claim: Claim

    def binders(self, guesses: Mapping[str, str]) -> list[str]:
        loop, result = self.loop, self.claim.result
        return [
            f"have invariant {_binders([*loop.variables, Variable(result, loop.type, '')])}",
            statement(f"(run : {typeable(loop.general)} = {result})"),
            *(statement(f"({label} : {typeable(x)})") for label, x in guesses.items()),
        ]

    def labelled(self, guesses: Sequence[str]) -> dict[str, str]:
        names = _names(self.goal)
        return {names.new(f"h{n}".translate(_SUBSCRIPTS)): x for n, x in enumerate(guesses, 1)}

    async def guesses(self, range_: Range) -> list[str]:
        loop, claim, at_exits = self.loop, self.claim, []
        binders = _binders(loop.variables)
        opening = f"intro {' '.join(loop.names)}\nfirst | simp only [Id.run_pure] | skip"
        for outcome in invariants.outcomes(loop):
            text = substituted(claim.text, {claim.result: f"({outcome} : {loop.type})"})
            at_exits += [
                x.target for x in await inspected(self.goal, f"∀ {binders}, {text}", opening)
            ]
        return invariants.guesses(loop, claim, at_exits, range_)[:_MAX_GUESSES]

    async def starts(self, guesses: Sequence[str]) -> dict[str, str]:
        """Those that hold at the start, each with its proof."""
        return {x: tactic for x in guesses if (tactic := await self.at_the_start(x))}

    async def at_the_start(self, guess: str) -> str | None:
        values = {x.name: f"({x.initial} : {x.type})" for x in self.loop.variables}
        claim = typeable(substituted(guess, values))
        own = [name for name in self.goal.definitions if mentions(guess, name)]
        tactics = [listing("grind", own), listing("simp_all", own)]
        if ".take " in guess and self.loop.variables[0].initial == "1":
            tactics = ["simp_all [List.take_one, List.head?_eq_getElem?]"]
        for tactic in tactics:
            if await self.goal.probe.after(f"have : {claim} := by {tactic}", _START_SECONDS):
                return tactic
        return None

    async def split(self, guesses: Mapping[str, str], labels: Sequence[str]) -> Probe | None:
        binders = "\n".join(self.binders({label: guesses[label] for label in labels}))
        opening = [f"{binders} : {self.claim.text} := ?_", "rotate_left", "focus"]
        script = "\n".join([*opening, indent("\n".join(self.loop.induction), "  ")])
        return await self.goal.probe.after(script, _END_SECONDS)

    async def selections(self, guesses: Mapping[str, str], *, sift: bool) -> list[Selection]:
        own = [d for d in self.goal.definitions if not self.loop.general.startswith(f"{d} ")]

        async def show(at: Probe, goal: PrintedGoal, label: str | None) -> conditions.Shown | None:
            seconds = _TURN_SECONDS if label else _END_SECONDS
            return await conditions.shown(at, goal, guesses, label, own, seconds)

        # The induction itself uses the first guess, which says how many turns are left.
        always = [*guesses][:1] if self.loop.sweep else []
        return await selected([*guesses], always, partial(self.split, guesses), show, sift=sift)

    async def recipe(
        self, guesses: Mapping[str, str], starts: Mapping[str, str], selection: Selection
    ) -> Recipe:
        initial = " ".join(operand(x.initial) for x in self.loop.variables)
        apply = f"apply invariant {initial} _ rfl"
        # A `match` that is written again need not be the one in the goal.
        stated = "\n".join(self.binders({}))
        fits = await self.goal.probe.after(f"{stated} : {self.claim.text} := ?_\n{apply}")

        def use(kept: Sequence[str]) -> str:
            if not fits:
                premises = "".join(f" (by {starts[guess]})" for guess in kept)
                call = statement(f"{operand(typeable(self.loop.call))} rfl{premises}")
                return f"have := invariant {initial}\n{call}\ngrind"
            at_start = [*dict.fromkeys(starts[guess] for guess in kept)]
            return (
                on_each_case(f"{apply} <;> clear invariant <;>", at_start).text if kept else apply
            )

        kept = self.labelled([guesses[label] for label in selection.labels])
        *binders, last = self.binders(kept)
        proof = "\n".join([*self.loop.induction, *_for_each_goal(selection.tactics)])
        proof = substituted(proof, dict(zip(selection.labels, kept, strict=True)))
        claim = statement(f"{self.claim.text} := by")
        lines = [*binders, f"{last} :", claim, indent(proof, "  "), use([*kept.values()])]
        return replace(plain("\n".join(lines)), trims=AS_IT_IS)


def _for_each_goal(tactics: Sequence[str]) -> list[str]:
    others = [tactic for tactic in tactics if tactic != conditions.ARITHMETIC]
    if not others:
        return [f"all_goals {conditions.ARITHMETIC}"]
    arithmetic = [f"any_goals {conditions.ARITHMETIC}"] * (len(others) < len(tactics))
    if len(others) == 1:
        return [*arithmetic, others[0]]
    if len({*others}) == 1:
        space = "\n  " if "\n" in others[0] else " "
        return [*arithmetic, f"all_goals\n{others[0]}".replace("\n", space)]
    return [*arithmetic, *("· " + tactic.replace("\n", "\n  ") for tactic in others)]


def _binders(variables: Sequence[Variable]) -> str:
    groups = groupby(variables, lambda x: x.type)
    return " ".join(f"({' '.join(x.name for x in group)} : {type_})" for type_, group in groups)


def _names(goal: Situation) -> Names:
    locals_ = (f"{x.name} {x.type}" for x in goal.profile.locals)
    return Names(" ".join([goal.profile.target, *locals_]))


async def _loops(goal: Situation, target: str, names: Names) -> AsyncIterator[Loop]:
    """The user's own functions first, since a fold is as likely to be the specification's."""
    for call in recursions.calls_in(goal, target):
        if loop := await recursions.recursion(goal, call, names.copy()):
            yield loop
    for term in {term.text: term for term in parse(target).walk()}.values():
        if loop := await fold(goal, term, names.copy()):
            yield loop


async def _proofs(goal: Situation) -> AsyncIterator[_Proof]:
    if len(printed := await goal.probe.printed(typed=True)) != 1:
        return
    (shown,), names, count = printed, _names(goal), 0
    result, position, element = names.new("result"), names.new(*"kmp"), names.new(*"yz")
    heads = {x.name: x.head for x in goal.variables if x.name}
    collections = {x: head for x, head in heads.items() if head in ("List", "Array", "String")}
    facts = [x.type for x in shown.bindings if x.name not in heads]
    facts = [fact for fact in facts if fact.split()[0] not in goal.definitions]
    target = with_equal_folds_alike(shown.target)
    async for loop in _loops(goal, target, names):
        text = target.replace(f"({loop.call})", result).replace(loop.call, result)
        # Or else Lean would take `run` into the `match`.
        text = re.sub(rf"match (?={result}\b)", "match (generalizing := false) ", typeable(text))
        yield _Proof(goal, loop, Claim(text, result, facts, collections, position, element))
        if (count := count + 1) == _MAX_LOOPS:
            return


async def by_invariant(goal: Situation, range_: Range) -> list[Recipe]:
    async for proof in _proofs(goal):
        if not proof.loop.is_tail_recursive:
            continue
        starts = await proof.starts(tried := await proof.guesses(range_))
        if sift := range_ is Range.ALL:
            failed = [guess for guess in tried if guess not in starts]
            starts |= await proof.starts(invariants.after_a_turn(proof.loop, failed))
        guesses = proof.labelled([*starts])
        if selections := await proof.selections(guesses, sift=sift):
            return [await proof.recipe(guesses, starts, each) for each in selections]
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
        region = regions.from_on(x.name) if x.stride > 0 else regions.before(x.name)
        text = region.of(claim.text, regions.sources_of(loop, claim.collections))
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


async def with_any_fuel(goal: Situation) -> list[Recipe]:
    """For a function on plain variables and fuel: any more fuel would do as well."""
    recipes = []
    async for proof in _proofs(goal):
        loop = proof.loop
        others = [x.initial for x in loop.variables if not loop.is_fuel(x)]
        if (
            not loop.sweep
            and len(others) == len(loop.variables) - 1
            and all(map(str.isidentifier, others))
        ):
            (fuel,) = filter(loop.is_fuel, loop.variables)
            call = substituted(
                loop.general, {x.name: x.initial for x in loop.variables if x is not fuel}
            )
            claim = substituted(proof.claim.text, {proof.claim.result: f"({call})"})
            lines = [
                f"suffices ∀ {fuel.name}, {fuel.initial} ≤ {fuel.name} →",
                statement(f"{claim} from this _ (Nat.le_refl _)"),
                f"intro {fuel.name} _",
                f"fun_induction {call} <;> simp_all <;> grind […]",
            ]
            own = [name for name in goal.definitions if name != call.split()[0]]
            recipes.append(citing("\n".join(lines), own))
    return recipes
