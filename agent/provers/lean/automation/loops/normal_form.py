"""Brings a goal about a loop into the form from which its invariants are guessed."""

import re
from collections.abc import Iterator, Sequence

from agent.provers.lean.automation.loops.loop import operand
from agent.provers.lean.automation.loops.recursions import has_loop
from agent.provers.lean.automation.names import Names
from agent.provers.lean.automation.programs import Unfolded, at_facts
from agent.provers.lean.automation.recipe import listing
from agent.provers.lean.automation.rules import (
    FOR_LOOPS,
    PAIRS_BY_POSITION,
    UNCHECKED,
    WITH_MEMBERSHIP,
    rules_for,
)
from agent.provers.lean.automation.situation import Situation, mentions
from agent.provers.lean.process.server.terms import parse
from agent.provers.lean.session import suggested

_MAX_CASES = 4
_INNER_SEARCH = re.compile(
    r"← forIn .*? fun \(\w+ : ([^()]*)\) \((\w+) : [^\n]*?ForInStep\.done .*?ForInStep\.yield (\w*)"
)
_SEARCH_LEMMA = """\
have search {{β γ : Type}} (xs : List {0}) (p : {0} → Prop) [DecidablePred p]
    (f : {0} → β) (b : β) (next : β → Id γ) :
    forIn xs b (fun x {1} => if p x then pure (.done (f x)) else pure (.yield {2})) >>= next =
      match xs.find? (p ·) with | some x => next (f x) | none => next b := by
  induction xs <;> simp_all <;> split <;> simp_all"""
_DECIDED = ("Bool.not_true", "Bool.not_false", "Bool.false_eq_true", "↓reduceIte")
_COLLECTIONS = ("List", "Array", "String")
_COMPUTED = ("List.map", "List.filter", "Array.map", "Array.filter")
_MATCHED_LIST = re.compile(r"match (\w+)(?:, \S+)? with \| \[\](?:, \S+)? =>")


async def ready_for_loops(goal: Situation) -> Unfolded:
    """Past the cases that need no loop, and in the forms that `invariants.py` reads."""
    steps: list[str] = []
    for _ in range(_MAX_CASES):
        for step in _past_a_plain_case(goal):
            if after := await goal.after(step):
                goal, steps = after, [*steps, step]
                break
        else:
            break
    for name in goal.definitions:
        is_a_body = re.search(rf"\.foldl \(?{re.escape(name)}\b", goal.statement)
        if is_a_body and (after := await goal.after(f"unfold {name}")):
            goal, steps = after, [*steps, f"unfold {name}"]
    for step in _naming_a_list(goal):
        if after := await goal.after(step):
            goal, steps = after, [*steps, step]
            break
    by_position = PAIRS_BY_POSITION if await _reads_by_position(goal) else ()
    for tables in ([WITH_MEMBERSHIP], [FOR_LOOPS, by_position], [UNCHECKED]):
        if found := await _normalised(goal, await rules_for(goal, *tables)):
            goal, steps = found.goal, [*steps, *found.steps]
    if found := await _without_an_inner_search(goal):
        goal, steps = found.goal, [*steps, *found.steps]
    return Unfolded(tuple(steps), goal)


async def _reads_by_position(goal: Situation) -> bool:
    if any(x.head == "Array" for x in goal.variables):
        return True
    functions = [call.function for call in goal.profile.calls if call.recursive]
    folds = [
        t.text
        for t in parse(" ".join(goal.statement.split())).walk()
        if t.head in ("List.foldl", "forIn")
    ]
    texts = [*folds, *(await goal.probe.signatures(functions)).values()]
    return any(re.search(r"\w\[\w", text) for text in texts)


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
    probe = await goal.probe.after(listing("simp? only", rules) + at_facts(facts))
    step = " ".join(((probe and suggested(probe.notes)) or "").split())
    after = await goal.after(step) if step else None
    return Unfolded((step,), after) if after else None


def _naming_a_list(goal: Situation) -> Iterator[str]:
    """A list that both the program and its specification compute may be any list."""
    target = " ".join(goal.profile.target.split())
    collections = [x.name for x in goal.variables if x.name and x.head in _COLLECTIONS]
    facts = " ".join(x.type for x in goal.facts if x.head not in ("True", *goal.definitions))
    for term in parse(target).walk():
        used = [name for name in collections if mentions(term.text, name)]
        if (
            used
            and term.head in _COMPUTED
            and target.count(term.text) > 1
            and not has_loop(goal, term.text)
        ):
            if not mentions(f"{facts} {target.replace(term.text, '')}", *used):
                xs = Names(target).new("xs", "ys")
                yield f"generalize {term.text} = {xs}"
            return


async def _without_an_inner_search(goal: Situation) -> Unfolded | None:
    """A `for` within a `for`, which only looks for an element, is the library's `find?`."""
    printed = (
        await goal.probe.printed(typed=True)
        if "← forIn" in " ".join(goal.statement.split())
        else []
    )
    if not printed or not (search := _INNER_SEARCH.search(printed[0].target)):
        return None
    state = ("s", "s") if search[2] == search[3] else ("_", "b")
    lemma = _SEARCH_LEMMA.format(operand(search[1]), *state)
    stated = await goal.after(lemma)
    found = await _rewritten(stated, ["search", *_DECIDED], []) if stated else None
    after = await found.goal.after("clear search") if found else None
    return Unfolded((lemma, *found.steps, "clear search"), after) if found and after else None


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
