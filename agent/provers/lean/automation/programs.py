"""Goals that say that a program meets its specification. Both have to be unfolded first."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent.provers.lean.automation.names import Names
from agent.provers.lean.automation.recipe import listing
from agent.provers.lean.automation.rules import FOR_LOOPS, rules_for
from agent.provers.lean.automation.situation import Situation, mentions
from agent.provers.lean.process.server.terms import parse
from agent.provers.lean.session import suggested
from agent.provers.lean.syntax.lexer import masked

_MAX_DEPTH = 4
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
        calls = (c.function for c in last.profile.calls if not c.recursive)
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
    rules = await rules_for(goal, FOR_LOOPS)
    facts = [x.name for x in goal.facts if x.name and x.name not in goal.profile.introduced]
    facts = [name for name in facts if not mentions(goal.profile.target, name)]
    found = await _rewritten(goal, rules, facts)
    if found and facts:
        kept = {(x.name, x.type) for x in found.goal.facts}
        changed = [x.name for x in goal.facts if x.name in facts and (x.name, x.type) not in kept]
        left = [name for name in facts if name in changed and name in dict(kept)]
        found = found if left == facts else await _rewritten(goal, rules, left)
    return Unfolded((*steps, *found.steps), found.goal) if found else Unfolded((*steps,), goal)


async def _rewritten(goal: Situation, rules: Sequence[str], facts: Sequence[str]) -> Unfolded | None:
    """By those of the rules that apply, since Lean warns of the others."""
    probe = await goal.probe.after(listing("simp? only", rules) + _at(facts))
    step = " ".join(((probe and suggested(probe.notes)) or "").split())
    after = await goal.after(step) if step else None
    return Unfolded((step,), after) if after else None


def has_loop(goal: Situation, text: str | None = None) -> bool:
    """In the text, which is by default the conclusion."""
    text = goal.profile.target if text is None else text
    own = [c.function for c in goal.profile.calls if c.recursive and c.function in goal.definitions]
    return mentions(text, *own) or bool(re.search(r"\b(?:foldl|forIn)\b", text))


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
