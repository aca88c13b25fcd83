"""Proves a goal about a loop that counts up, by an invariant that is guessed from the goal.

The guesses are the classical ones: the goal with the index in place of a bound and the accumulator
in place of the result, and that no earlier index was the one sought.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from agent.provers.lean.automation.recipe import listing
from agent.provers.lean.automation.situation import Situation, mentions
from agent.provers.lean.process.server.terms import Term, chunks, parse
from agent.provers.recipe import Recipe

_MAX_READINGS = 3
_MAX_GUESSES = 8
_SIZE = re.compile(r"(?<![\w.'\])])([^\W\d][\w']*)\.(?:size|length)\b")


@dataclass(frozen=True)
class _Loop:
    """One reading of a call: which argument is the index, and which the accumulator."""

    call: str
    general: str
    """The call on the variables below."""
    index: str
    accumulator: str | None
    initial: dict[str, str]
    """The value of each of them in the call."""

    def replaced(self, text: str, by: str) -> str:
        text = text.replace(f"({self.call})", f"({by})" if " " in by else by)
        return text.replace(self.call, by)


async def by_invariant(goal: Situation) -> list[Recipe]:
    recipes = []
    for loop in islice(_loops(goal), _MAX_READINGS):
        invariants = [
            guess
            for guess in islice(dict.fromkeys(_guesses(goal, loop)), _MAX_GUESSES)
            if await goal.probe.after(_at_the_start(goal, loop, guess))
        ]
        recipes += _recipes(goal, loop, invariants) if invariants else []
    return recipes


def _loops(goal: Situation) -> Iterator[_Loop]:
    taken = " ".join([goal.profile.target, *(str(x.name) for x in goal.profile.locals)])
    index, accumulator = (_fresh(name, taken) for name in ("i", "acc"))
    for call in goal.profile.calls:
        if not (call.recursive and call.function in goal.definitions) or "⋯" in call.text:
            continue
        words = chunks(call.text)
        for at in (n for n, word in enumerate(words) if word in ("0", "1")):
            # A variable before the index is mostly the input.
            before = [at - 1] if at > 1 and not words[at - 1].isidentifier() else []
            beside = [n for n in (at + 1, *before) if n < len(words)]
            for places in [*({at: index, n: accumulator} for n in beside), {at: index}]:
                general = " ".join(places.get(n, word) for n, word in enumerate(words))
                initial = {name: words[n] for n, name in places.items()}
                held = accumulator if accumulator in initial else None
                yield _Loop(call.text, general, index, held, initial)


def _fresh(name: str, taken: str) -> str:
    return _fresh(f"{name}'", taken) if mentions(taken, name) else name


def _guesses(goal: Situation, loop: _Loop) -> Iterator[str]:
    index, target = loop.index, parse(_in_one_line(goal.profile.target))

    def up_to_index(size: re.Match[str]) -> str:
        return size[0] if size[1] == loop.accumulator else index

    # What is left of a `∀ k < a.size` once it is introduced.
    ranges = [x.type for x in goal.facts if re.fullmatch(rf"\w+ < {_SIZE.pattern}", x.type)]
    for conjunct in _conjuncts(target):
        if loop.call in conjunct.text:
            claim = loop.replaced(conjunct.text, loop.accumulator or index)
            yield from [claim, _SIZE.sub(up_to_index, claim)] if loop.accumulator else [claim]
            yield from (f"{_SIZE.sub(up_to_index, bound)} → {claim}" for bound in ranges)
    for statement in (target, *(parse(_in_one_line(x.type)) for x in goal.facts)):
        for term in statement.walk():
            if term.head in ("∀", "∃") and len(term.parts) == 2 and loop.call not in term.text:
                bound = re.fullmatch(r"\(?(\w+)(?: : Nat\))?", term.parts[0].text)
                if bound and not loop.accumulator:
                    body = term.parts[1].text
                    yield f"∀ {bound[1]} < {index}, {body if term.head == '∀' else f'¬({body})'}"
    for size in islice(_SIZE.finditer(target.text), 1):
        yield f"{index} ≤ {size[0]}"


def _conjuncts(term: Term) -> Iterator[Term]:
    if sides := term.sides("∧"):
        for side in sides:
            yield from _conjuncts(side)
    else:
        yield term


def _in_one_line(text: str) -> str:
    return " ".join(text.split())


def _as_operand(claim: str) -> str:
    return f"({claim})" if re.search(r"[∀∃→↔∨]|\b(?:match|if|let) ", claim) else claim


def _at_the_start(goal: Situation, loop: _Loop, guess: str) -> str:
    """A step that runs if the guess holds when the loop is entered."""
    values = {name: f"({value})" for name, value in loop.initial.items()}
    if loop.accumulator:
        # The type of `#[]` or of `0` comes from the call.
        values[loop.accumulator] = f"({values[loop.accumulator]} : type_of% ({loop.call}))"
    claim = re.sub(r"(?<![\w.'])[^\W\d][\w']*", lambda name: values.get(name[0], name[0]), guess)
    return "\n".join([*goal.opening, f"have : {claim} := by {_grind(goal, loop)}"])


def _grind(goal: Situation, loop: _Loop) -> str:
    return listing("grind", [d for d in goal.definitions if not mentions(loop.call, d)])


def _recipes(goal: Situation, loop: _Loop, invariants: Sequence[str]) -> list[Recipe]:
    variables, grind = " ".join(loop.initial), _grind(goal, loop)
    conjuncts = _conjuncts(parse(loop.replaced(_in_one_line(goal.profile.target), loop.general)))
    conclusion = " ∧\n    ".join(_as_operand(conjunct.text) for conjunct in conjuncts)

    def write(kept: Sequence[str]) -> str:
        premises = [f"    {_as_operand(x)} →" for x in kept]
        proof = [f"  intro {variables}", f"  fun_induction {loop.general} <;> {grind}"]
        claim = [f"have invariant : ∀ {variables},", *premises, f"    {conclusion} := by"]
        use = f"apply invariant <;> {grind}" if kept else "apply invariant"
        return "\n".join([*goal.opening, *claim, *proof, use])

    every = Recipe(write, tuple(invariants))
    # One that holds at the start need not be kept by the loop.
    fewer = [replace(every, parts=(*invariants[:n], *invariants[n + 1 :])) for n in (0, 1)]
    return [every, *fewer[: len(invariants) * (len(invariants) > 1)]]
