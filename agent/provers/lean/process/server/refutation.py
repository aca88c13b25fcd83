"""Counterexamples among small values.

The goal is turned into its negation, as Lean holds it and not as it prints it, and `decide` has to
prove that. The proof counts if the kernel takes it and it rests on the logic's axioms alone.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import anyio

from agent.provers.interface import State
from agent.provers.lean.process.replies import NO_VALUES
from agent.provers.lean.process.server.catalog import Catalog, Printed
from agent.provers.lean.process.server.opening import Opening
from agent.provers.lean.process.server.runner import Runner
from agent.provers.lean.process.server.scratch import DENIAL, OURS
from agent.provers.lean.process.server.terms import names_in, parse, renamed
from agent.provers.lean.process.server.values import Value, Values

_SIZES = (1, 2, 3, 6, 12, 50)
_MAX_CASES = 550
_CLAIM = f"{OURS}_claim"
_LOGIC = {"propext", "Classical.choice", "Quot.sound"}
_ROOMY = "set_option maxRecDepth 4000 in set_option synthInstance.maxSize 1000 in "
_TRUTHS = (Value("false", "False"), Value("true", "True"))


@dataclass(frozen=True)
class _Choice:
    """What one variable or fact of the goal is given."""

    argument: str
    binder: str = ""
    name: str = ""
    """For the user. A fact and an instance have none."""
    type: str = ""
    values: Sequence[Value] = ()


class Refutation:
    def __init__(self, runner: Runner, state: State, opening: Opening, decide: str) -> None:
        self._runner, self._state, self._opening, self._decide = runner, state, opening, decide

    async def find(self, catalog: Catalog, limit: float) -> str | None:
        goal = self._opening.goal
        # A definition in the context may hold a proof that is still a hole.
        if goal.has_unknown or any("⋯" in (binding.value or "") for binding in goal.bindings):
            return None
        with anyio.move_on_after(limit):
            values = Values(await self._families(catalog, limit))
            rounds = [self._choices(values, size) for size in _SIZES]
            usable = [c for n, c in enumerate(rounds) if c is not None and c not in rounds[:n]]
            small = [choices for choices in usable if _cases(choices) <= _MAX_CASES] or usable[:1]
            # Each round holds those before it. Most false goals fail early, and most are true.
            return await self._narrowed([*small[:-1][1:2], *small[-1:]], limit)
        return None

    async def _families(self, catalog: Catalog, limit: float) -> dict[str, Printed]:
        """The user's types in the goal, and those of their fields."""
        families = dict(self._opening.constants)
        for _ in range(2):
            built = (c for family in families.values() if family.users for c in family.constructors)
            fields = [name for c in built for a in c.arguments for name in names_in(a.type)]
            families |= await catalog.look_up(self._state, fields, limit)
        return {n: f for n, f in families.items() if f.users or n in ("Option", "Sum", "Ordering")}

    def _choices(self, values: Values, size: int) -> list[_Choice] | None:
        choices: list[_Choice] = []
        types: dict[str, str] = {}
        for entry in self._opening.entries:
            name, shown = entry.name, entry.shown.partition("✝")[0]
            type_, head = renamed(entry.bare, types), self._opening.constants.get(entry.head)
            if entry.binding.value is not None:
                continue
            if entry.is_fact:
                choices.append(_Choice(name, name))
            elif type_ == "Prop":
                choices.append(_Choice(f"({name} = true)", name, shown, "Bool", _TRUTHS))
            elif re.match(r"Type\b", type_):
                types[name] = "Nat" if type_ == "Type" else "(ULift Nat)"
                choices.append(_Choice(types[name], "", shown, values=[Value("", "Nat")]))
            elif (head and head.kind == "class") or entry.head.startswith("Decidable"):
                choices.append(_Choice("inferInstance"))
            elif found := values.of(parse(type_), size):
                choices.append(_Choice(name, name, shown, type_, found))
            else:
                return None
        return choices

    async def _narrowed(self, rounds: Sequence[list[_Choice]], limit: float) -> str | None:
        """Finds the first round that has a counterexample, then one value after the other."""
        if (choices := await self._first(rounds, limit)) is None:
            return None
        for index in range(len(choices)):
            if len(choices[index].values) > 1:
                pinned = [
                    [
                        *choices[:index],
                        replace(choices[index], values=[value]),
                        *choices[index + 1 :],
                    ]
                    for value in choices[index].values
                ]
                if (choices := await self._first(pinned, limit)) is None:
                    return None
        shown = [f"{choice.name} = {choice.values[0].shown}" for choice in choices if choice.name]
        return ", ".join(shown) or NO_VALUES

    async def _first(self, tries: Sequence[list[_Choice]], limit: float) -> list[_Choice] | None:
        if not tries:
            return None
        frame, names = self._runner.frame(self._state), [e.name for e in self._opening.entries]
        denial = [
            *self._opening.tactics,
            *([f"revert {' '.join(names)}"] if names else []),
            f"refine @{DENIAL} _ ?_",
            f"intro {_CLAIM}",
        ]
        decided = f'refine absurd this ?_; ({_ROOMY}{self._decide}); trace "found"'
        tactics = [f"try (have := {_instances(choices)}; {decided})" for choices in tries]
        commands = [frame.print_axioms]
        output = await self._runner.probe(self._state, [*denial, *tactics], limit, commands)
        axioms = output.axioms(0)
        if (
            output.errors
            or axioms is None
            or not {DENIAL} <= axioms <= {*_LOGIC, DENIAL, frame.axiom}
        ):
            return None
        return next((c for n, c in enumerate(tries) if output.count(len(denial) + n)), None)


def _cases(choices: Sequence[_Choice]) -> int:
    return math.prod(len(choice.values) or 1 for choice in choices)


def _instances(choices: Sequence[_Choice]) -> str:
    """A proof of the claim for all the values, whose statement can be decided."""
    while choices and choices[-1].binder and not choices[-1].values:
        choices = choices[:-1]
    binders = [
        f"({c.binder} : {c.type}) (_ : {c.binder} ∈ "
        f"([{', '.join(value.term for value in c.values)}] : List ({c.type})))"
        if c.values
        else c.binder
        for c in choices
        if c.binder
    ]
    applied = " ".join([f"@{_CLAIM}", *(choice.argument for choice in choices)])
    return f"fun {' '.join(binders)} => {applied}" if binders else applied
