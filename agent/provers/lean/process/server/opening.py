"""A state's first goal with its `∀` and `→` introduced, and a name for all that it has."""

import itertools
from dataclasses import dataclass

from agent.provers.interface import State
from agent.provers.lean.process.errors import Rejected
from agent.provers.lean.process.server.catalog import PLAINLY, Catalog, Printed
from agent.provers.lean.process.server.goals import Binding, PrintedGoal, goals_in, visits_in
from agent.provers.lean.process.server.runner import Runner
from agent.provers.lean.process.server.terms import BINDERS, bound_in, names_in, parse

_MAX_CONSTANTS = 80
_KEYWORDS = ("Type", "Sort", "Prop", "then", "else", "with", "do", "in", "by", "sorry")
_BARELY = "set_option pp.notation false in set_option pp.funBinderTypes true in "


@dataclass(frozen=True)
class Entry:
    """A variable or a fact."""

    binding: Binding
    """As the opening names it."""
    shown: str
    """Its own name, with a dagger if that cannot be written."""
    is_fact: bool
    introduced: bool
    bare: str
    """Its type without notation."""

    @property
    def name(self) -> str:
        return self.binding.name

    @property
    def head(self) -> str:
        return head_of(self.bare)


@dataclass(frozen=True)
class Opening:
    tactics: tuple[str, ...]
    """They lead from the state to this goal."""
    goals: tuple[int, ...]
    goal: PrintedGoal
    bare: PrintedGoal
    """The same without notation, so that it names its constants."""
    entries: tuple[Entry, ...]
    constants: dict[str, Printed]
    """Those of the target first."""


def head_of(bare: str) -> str:
    head = parse(bare).head
    return "∀" if head == "→" else head


def is_proof(term: str) -> str:
    """A tactic that fails otherwise."""
    return f"have := @And.intro _ _ (@{term}) (@{term})"


async def open_goal(runner: Runner, catalog: Catalog, state: State, limit: float) -> Opening:
    output = await runner.probe(state, ["trace_state", "try intros", "trace_state"], limit)
    visits = visits_in(output.said(0), output.visits)
    before, after = goals_in(output.said(0)), goals_in(output.said(2))
    if not (before and after):
        raise Rejected("no goals")
    shown = [binding.name for binding in after[0].bindings]
    fresh = (name for n in itertools.count() if (name := f"_local{n}") not in shown)
    names = [next(fresh) if "✝" in name else name for name in shown]
    tactics = ["try intros"]
    if made_up := [name for name, own in zip(names, shown, strict=True) if name != own]:
        tactics.append(f"try rename_i {' '.join(made_up)}")

    prints = [f"{PLAINLY}trace_state", f"{_BARELY}{PLAINLY}trace_state"]
    tests = [f'try ({is_proof(name)}; trace "fact")' for name in names]
    output = await runner.probe(state, [*tactics, *prints, *tests], limit)
    printed = [goals_in(output.said(len(tactics) + n))[:1] for n in range(2)]
    if any([b.name for goal in found for b in goal.bindings] != names for found in printed):
        raise Rejected("Lean prints the goal in a way that cannot be read")
    if not all(printed):
        raise Rejected("no goals")
    (goal,), (bare,) = printed
    entries = tuple(
        Entry(
            binding,
            shown[number],
            output.count(len(tactics) + len(prints) + number) > 0,
            number >= len(before[0].bindings),
            bare.bindings[number].type,
        )
        for number, binding in enumerate(goal.bindings)
    )
    texts = [bare.target, *(e.bare for e in sorted(entries, key=lambda e: not e.is_fact))]
    bound = {*names, *BINDERS, *bound_in(" ".join(texts)), *_KEYWORDS}
    likely = [name for name in names_in(" ".join(texts)) if name not in bound and "✝" not in name]
    constants = await catalog.look_up(state, likely[:_MAX_CONSTANTS], limit)
    counts = tuple(map(len, visits))
    return Opening(tuple(tactics), counts, goal, bare, entries, constants)
