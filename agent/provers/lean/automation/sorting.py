"""Lemmas about the user's functions on lists: they keep the elements, and keep them in order."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent.provers.lean.automation.loops.loop import operand
from agent.provers.lean.automation.names import Names
from agent.provers.lean.automation.programs import Unfolded
from agent.provers.lean.automation.situation import Situation
from agent.provers.lean.automation.trims import AS_IT_IS
from agent.provers.lean.process.server.terms import chunks, parse
from agent.provers.lean.process.stepper import BEFORE_EQUATION
from agent.provers.recipe import Recipe, plain

_MAX_FUNCTIONS = 4
_SECONDS = 2.5


def is_about_sorting(goal: Situation) -> bool:
    return bool(re.search(r"Perm\b|\bPairwise\b", goal.profile.target))


async def summarised(goal: Situation) -> Unfolded | None:
    """With what can be proved of each function as a fact, from the innermost out."""
    orders = [t.parts[0].text for t in parse(" ".join(goal.profile.target.split())).walk()
              if t.head == "List.Pairwise" and t.parts]  # fmt: skip
    signatures = await goal.probe.signatures(goal.definitions[::-1])
    readings = [r for name, text in signatures.items() if (r := _reading(name, text))]
    probe, steps = goal.probe, list[str]()
    counts = "Perm" in goal.profile.target
    for function, element, arguments in _callees_first(readings, signatures)[:_MAX_FUNCTIONS]:
        halves = "take" in signatures[function]
        for alternatives in _lemmas(function, element, arguments, orders[:1], halves, counts):
            for lemma in alternatives:
                if after := await probe.after(lemma, _SECONDS):
                    probe, steps = after, [*steps, lemma]
                    break
    summary = await goal.at(probe) if steps else None
    return Unfolded(tuple(steps), summary) if summary else None


def by_counting(goal: Situation) -> Iterator[Recipe]:
    """Once the lemmas are at hand. A fold needs an invariant too."""
    if not re.search(r"\b(?:foldl|forIn)\b", goal.profile.target):
        yield replace(plain("grind"), trims=AS_IT_IS)


Reading = tuple[str, str, list[bool]]
"""A function, the type of its elements, and whether each argument is a list or an element."""


def _callees_first(readings: Sequence[Reading], texts: dict[str, str]) -> list[Reading]:
    def depth(name: str, seen: frozenset[str]) -> int:
        called = [f for f, *_ in readings if f not in seen and f"{f} " in texts[name]]
        return 1 + max((depth(f, seen | {f}) for f in called), default=0)

    return sorted(readings, key=lambda reading: depth(reading[0], frozenset(reading[:1])))


def _reading(function: str, declaration: str) -> Reading | None:
    signature, *equations = (" ".join(text.split()) for text in declaration.split(BEFORE_EQUATION))
    words = chunks(signature)
    if ":" not in words or not any(f"{function} " in e.partition(" = ")[2] for e in equations):
        return None
    colon, types = words.index(":"), []
    for binder in words[1:colon]:
        names, _, type_ = binder[1:-1].partition(" : ")
        types += [type_] * len(names.split()) * binder.startswith("(")
    *types, result = (*types, *" ".join(words[colon + 1 :]).split(" → "))
    element = result.removeprefix("List ")
    if element == result or result not in types or {*types} - {element, result}:
        return None
    return function, element, [type_ == result for type_ in types]


def _lemmas(
    function: str,
    element: str,
    arguments: Sequence[bool],
    orders: Sequence[str],
    halves: bool,
    counts: bool,
) -> Iterator[list[str]]:
    """The forms of each, of which the first that holds is taken. Each needs those before it.

    A function with `halves` cuts its list in two.
    """
    names = Names(function)
    variables = [
        (names.new("xs", "ys") if is_list else names.new("x"), is_list) for is_list in arguments
    ]
    binders = " ".join(f"({x} : {'List ' * is_list}{element})" for x, is_list in variables)
    call = " ".join([function, *(x for x, _ in variables)])
    lists, y = [x for x, is_list in variables if is_list], names.new("y")
    contents = " :: ".join([*(x for x, is_list in variables if not is_list), " ++ ".join(lists)])
    stem = function.rpartition(".")[2]

    def lemma(name: str, more: str, claim: str, closer: str) -> str:
        statement = f"have {name}_{stem} {binders}{more} :\n    {claim} := by"
        return f"{statement}\n  fun_induction {call} <;> {closer}"

    one = f" ({y} : {element})"
    counted = f"({call}).count {y} = {operand(contents)}.count {y}"
    counting = ["grind only [List.count_cons, List.count_append, List.count_nil]", "grind"]
    ordering = "simp_all <;> grind"
    if halves:
        counting = ["grind [=_ List.count_append, List.take_append_drop]"]
        ordering = "first | solve_by_elim | grind [List.pairwise_iff_getElem]"
    if counts:
        yield [lemma("count", one, counted, closer) for closer in counting]
    for order in orders:
        if len(arguments) > 1 or not counts:
            yield [lemma("mem", one, f"{y} ∈ {call} ↔ {y} ∈ {contents}", "grind")]
        assumed = [[]] if len(arguments) == 1 else [lists, lists[-1:]][: len(lists)]
        claims = (
            " → ".join(f"{operand(x)}.Pairwise ({order})" for x in [*xs, call]) for xs in assumed
        )
        yield [lemma("pairwise", "", claim, ordering) for claim in claims]
