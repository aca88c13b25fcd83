"""Goals that say that a program meets its specification. Both have to be unfolded first."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent.provers.lean.automation.names import Names
from agent.provers.lean.automation.recipe import listing
from agent.provers.lean.automation.recursions import calls_in, has_loop
from agent.provers.lean.automation.rules import (
    BY_INDEX,
    FOR_GRIND,
    FOR_LOOPS,
    FOR_OPERATORS,
    UNCHECKED,
    called_for,
    constant_in,
    rules_for,
)
from agent.provers.lean.automation.situation import Situation, mentions
from agent.provers.lean.process.server.terms import parse
from agent.provers.lean.process.stepper import BEFORE_EQUATION
from agent.provers.lean.session import suggested
from agent.provers.lean.syntax.lexer import masked
from agent.provers.recipe import Recipe

_MAX_DEPTH = 4
_UNCHECKED = "(try simp only [← getElem!_pos, exists_prop] at *)"
_SIMP_SECONDS = 3
_MATCHED_LIST = re.compile(r"match (\w+)(?:, \S+)? with \| \[\](?:, \S+)? =>")


@dataclass(frozen=True)
class Unfolded:
    steps: tuple[str, ...]
    goal: Situation
    """What they leave."""


async def unfolded(goal: Situation) -> Unfolded | None:
    """With each of the user's functions unfolded that is not recursive, and those beneath them.

    That brings to light the loops and the library's functions that they call.
    """
    names: list[str] = []
    found = None
    for _ in range(_MAX_DEPTH):
        last = found.goal if found else goal
        calls = [c.function for c in last.profile.calls if not c.recursive]
        calls += await _wrappers(last)
        new = [f for f in dict.fromkeys(calls) if f in last.definitions and f not in names]
        if not new or not (deeper := await _unfolding(goal, [*names, *new])):
            break
        # One that is defined by cases may not unfold here.
        shown = " ".join([deeper.goal.profile.target, *(x.type for x in deeper.goal.facts)])
        stuck = {c.function for c in deeper.goal.profile.calls if c.text in shown}
        if stuck.issuperset(new):
            break
        names += [name for name in new if name not in stuck]
        found = await _unfolding(goal, names) or deeper
    return found


async def _wrappers(goal: Situation) -> list[str]:
    """Those that hide a loop, and that `calls` lacks: under a binder, or on no plain variable."""
    called = {call.function for call in goal.profile.calls}
    others = [d for d in goal.definitions if d not in called and mentions(goal.profile.target, d)]
    texts = await goal.probe.signatures(others) if others else {}
    bodies = {name: text.split(BEFORE_EQUATION)[1:] for name, text in texts.items()}
    return [
        name
        for name, equations in bodies.items()
        if len(equations) == 1 and (body := equations[0].partition(" =")[2])
        if not re.search(rf"{re.escape(name)}\s", body)
        if has_loop(goal, body) or mentions(body, *goal.definitions)
    ]


async def _unfolding(goal: Situation, names: Sequence[str]) -> Unfolded | None:
    """A fact is left alone if it says nothing, or if the program takes it as an argument."""

    def named_in(text: str) -> list[str]:
        return [n for n in names if mentions(text.replace(".", " "), n.rpartition(".")[2])]

    async def attempt(rules: Sequence[str], facts: Sequence[str]) -> Unfolded | None:
        steps = (*goal.opening, listing("simp only", rules) + _at(facts))
        after = await goal.after("\n".join(steps))
        return Unfolded(steps, after) if after else None

    facts = {x.name: named_in(x.type) for x in goal.facts if x.name and named_in(x.type)}
    if not (found := await attempt(names, [*facts])):
        return None
    left = [x.name for x in found.goal.facts if x.type != "True"]
    if idle := [f for f in facts if f not in left or f"{f}✝" in found.goal.profile.target]:
        spare = {name for fact in idle for name in facts[fact]} - {*named_in(goal.profile.target)}
        rules = [name for name in names if name not in spare]
        return await attempt(rules, [fact for fact in facts if fact not in idle]) or found
    return found


def _at(facts: Sequence[str]) -> str:
    return f" at {' '.join(facts)} ⊢" if facts else ""


async def simplified(goal: Situation, *, by_index: bool = False) -> list[Recipe]:
    """By the rules of its operators. Each branch of a `match` apart, since `simp` cannot see in."""
    rules = await rules_for(goal, FOR_OPERATORS, BY_INDEX if by_index else ())
    if calls_in(goal, goal.statement) or (has_loop(goal) and not rules):
        return []
    has_branches = re.search(r"\b(?:match|if) " if by_index else r"\bmatch ", goal.profile.target)
    opening, rules = [*goal.opening, ""], [*goal.definitions, *rules]
    for first in ["(repeat' split) <;> "] * bool(has_branches) + [""]:
        opening[-1] = first
        step = "\n".join(opening) + listing("simp_all?", rules)
        if probe := await goal.probe.after(step, _SIMP_SECONDS):
            break
    else:
        return []
    used = [r for r in rules if r[0] == "-" or mentions(" ".join(probe.notes), constant_in(r))]
    left = " ".join(" ".join(each.text.split()) for each in await probe.printed())
    if re.search(r"\b(?:foldl|forIn)\b", left):
        return []
    hints = called_for(left, FOR_GRIND)
    grind = "grind" + " (genLocal := 2)" * by_index

    def recipe(*between: str) -> Recipe:
        def write(kept: Sequence[str]) -> str:
            simp = listing("simp_all", [rule for rule in kept if rule in used])
            last = [listing(grind, [rule for rule in kept if rule in hints])] if left else []
            return "\n".join(opening) + " <;> ".join([simp, *between, *last])

        return Recipe(write, (*used, *hints))

    # A witness is found only among terms of the same form.
    is_mixed = "]!" in left and re.search(r"\w\](?![!?])", left)
    return [recipe(), *([recipe(_UNCHECKED)] if is_mixed else [])]


async def ready_for_loops(goal: Situation) -> Unfolded:
    """Past the cases that need no loop, and in the forms that `invariants.py` reads."""
    steps: list[str] = []
    for _ in range(_MAX_DEPTH):
        for step in _past_a_plain_case(goal):
            if after := await goal.after(step):
                goal, steps = after, [*steps, step]
                break
        else:
            break
    for table in (FOR_LOOPS, UNCHECKED):
        if found := await _normalised(goal, await rules_for(goal, table)):
            goal, steps = found.goal, [*steps, *found.steps]
    return Unfolded(tuple(steps), goal)


async def _normalised(goal: Situation, rules: Sequence[str]) -> Unfolded | None:
    """The conclusion, and those facts that gain by it and that the program does not take."""
    names = [x.name for x in goal.facts if x.name and x.name not in goal.profile.introduced]
    facts = [name for name in names if not mentions(goal.profile.target, name)]
    if not rules or not (found := await _rewritten(goal, rules, facts)):
        return None
    old, new = ({x.name: x.type for x in each.facts} for each in (goal, found.goal))
    changed = [name for name in facts if new.get(name, old[name]) != old[name]]
    return found if changed == facts else await _rewritten(goal, rules, changed)


async def _rewritten(
    goal: Situation, rules: Sequence[str], facts: Sequence[str]
) -> Unfolded | None:
    """By those of the rules that apply, since Lean warns of the others."""
    probe = await goal.probe.after(listing("simp? only", rules) + _at(facts))
    step = " ".join(((probe and suggested(probe.notes)) or "").split())
    after = await goal.after(step) if step else None
    return Unfolded((step,), after) if after else None


def _past_a_plain_case(goal: Situation) -> Iterator[str]:
    target = " ".join(goal.profile.target.split())
    names = Names(" ".join([target, *(str(x.name) for x in goal.profile.locals)]))
    closers = listing("grind", goal.definitions), listing("simp_all", goal.definitions)
    for term in parse(target).walk():
        if term.head == "match" and (subject := _MATCHED_LIST.match(term.text)):
            split = f"rcases {subject[1]} with _ | ⟨{names.new('first')}, {subject[1]}⟩"
            yield from (f"{split}\ncase nil => {closer}\ndsimp only" for closer in closers)
            return
        if term.head == "if" and len(term.parts) in (3, 4):
            *label, test, yes, no = (part.text for part in term.parts)
            if has_loop(goal, yes) != has_loop(goal, no) and not has_loop(goal, test):
                plain, other = ("neg", "pos") if has_loop(goal, yes) else ("pos", "neg")
                fact, rule = names.new("h"), f"{'dif' if label else 'if'}_{other}"
                for closer in closers:
                    yield (
                        f"by_cases {fact} : {test}\ncase {plain} => {closer}\n"
                        f"simp only [{rule} {fact}]"
                    )
                return


def unfolds_forever(name: str, declaration: str) -> bool:
    """Whether a function calls itself under an `if` and under no pattern, so that `simp` loops."""
    head, *rest = re.split(r"\bif\b", masked(declaration), maxsplit=1)
    has_patterns = re.search(r"\bmatch\b|\|", head)
    return bool(rest) and not has_patterns and mentions(rest[0], name.rpartition(".")[2])
