"""Likely corrections of a step that failed, best first."""

import re
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial

from agent.provers.lean.automation.bounds import range_of
from agent.provers.lean.automation.counterparts import core_names, counterparts
from agent.provers.lean.automation.revisions import with_other_binders
from agent.provers.lean.automation.situation import Situation
from agent.provers.lean.automation.successors import likely_successors
from agent.provers.lean.automation.tactics import fitted
from agent.provers.lean.process.replies import Resolved
from agent.provers.lean.syntax.calls import arguments
from agent.provers.lean.syntax.indentation import clipped, overhang, shifted
from agent.provers.lean.syntax.lexer import NAME, partners, tokenize
from agent.provers.lean.syntax.outliner import outline
from agent.provers.lean.syntax.script import EXACT, Script, Style
from agent.provers.outline import Block, Rest, Step

_MAX_MENDS = 16
_MAX_TAGS = 4
_MAX_CASES = 100
_SLOT = "\0"
_MISSING_CASE = re.compile(rf"[Aa]lternative [`']({NAME})[`'] has not been provided")
_WRONG_CASE = re.compile(
    rf"[Ii]nvalid alternative name [`']({NAME})[`']"
    rf"(?:: Expected [`']({NAME})[`']|, expected ({NAME}))"
)
_WRONG_TAG = re.compile(rf"Case tag [`']({NAME})[`'] not found")
_EMPTY_REWRITE = re.compile(r"(?:rwa?|rewrite)\s*\[\s*\]")
_SIMP_IN_A_CHAIN = re.compile(r"(?<=<;> )d?simp(?:(?!<;>)[^\n;\0])*?(?= *(?:<;>|$))", re.MULTILINE)
_SPLIT_TAGS = {"isTrue": "inl", "isFalse": "inr"}
"""What `split` once called them."""
_TYPES = {"ℕ": "Nat", "ℤ": "Int"}


async def mends(goal: Situation, step: Step, message: str) -> list[Sequence[Step]]:
    text = _SLOT.join(step.parts)
    found: dict[str, Sequence[Step]] = {}
    async for variant in _variants(goal, text, message):
        usable = fitted(variant, goal.tactics) or text
        if usable != text and usable not in found and not _EMPTY_REWRITE.search(usable):
            found[usable] = _steps(step, usable)
        if len(found) == _MAX_MENDS:
            break
    return [steps for steps in found.values() if steps]


def _steps(original: Step, variant: str) -> Sequence[Step]:
    """The slots of the step go with the variant. Any that it has beyond them are new holes."""
    parts = tuple(variant.split(_SLOT))
    if len(parts) > 1:
        holes = (Script((), Rest(), Style.BLOCK),) * len(parts)
        slots = (*original.slots, *holes)[: len(parts) - 1]
        if "| @step" in variant and "| @step" not in original.text:
            slots = (*slots[:-1], _in_arithmetic_notation(slots[-1]))
        # A fact that a counterpart states first is a step of its own.
        facts = re.match(r"(?:have \w+_cases : .*\n)*", parts[0])
        assert facts is not None
        last = replace(original, parts=(parts[0][facts.end() :], *parts[1:]), slots=slots)
        return [
            *(Step((fact,), lead="\n") for fact in facts[0].splitlines()),
            replace(last, lead="\n"),
        ]
    # A hole at the end keeps the outliner from taking the last step for one that closes the goal.
    text = clipped(shifted(variant, overhang(variant)))
    return outline(f"{text}\nsorry", lambda _: None).steps


def _in_arithmetic_notation(case: Block) -> Block:
    """Induction on `Nat.le` itself leaves `n.succ` and `Nat.le a b`, which no draft expects."""
    normalise = Step(("simp only [Nat.succ_eq_add_one, Nat.le_eq] at *",))
    return replace(case, steps=(normalise, *case.steps))


async def _variants(goal: Situation, text: str, message: str) -> AsyncIterator[str]:
    if "Decidable" not in message and (spelled := re.sub("[ℕℤ]", lambda m: _TYPES[m[0]], text)):
        text = spelled if "norm_num" not in goal.tactics else text
    text = core_names(text, message)
    yield text
    for renamed in _renamed(goal, text):
        yield renamed
        for variant in counterparts(renamed, goal.tactics):
            yield variant
    for variant in counterparts(text, goal.tactics):
        yield variant
    async for variant in _interval_cases(goal, text):
        yield variant
    if missing := _MISSING_CASE.findall(message):
        yield text + "".join(f"\n| {name} => {_SLOT}" for name in missing)
    if wrong := _WRONG_CASE.search(message):
        yield re.sub(rf"\| *{re.escape(wrong[1])}\b", f"| {wrong[2] or wrong[3]}", text)
    for variant in _reshaped(goal, text, message):
        yield variant
    best = next(_renamed(goal, text), text)
    # `simpa` does not look at its term where `simp` alone closes the goal, and nor need `omega`.
    is_term = best.startswith((EXACT, "simpa"))
    if not (is_term and await goal.probe.after("first | omega | (simp; done)")):
        for variant in _loosened(best):
            yield variant


def _reshaped(goal: Situation, text: str, message: str) -> Iterator[str]:
    """For a step that was written for other cases, arguments or goals than there are now."""
    if tag := _WRONG_TAG.match(message):
        tags = re.findall(rf"`({NAME})`", message[tag.end() :])
        for other in sorted(tags, key=partial(_distance, tag[1]))[:_MAX_TAGS]:
            yield (renamed := text.replace(f"case {tag[1]}", f"case {other}", 1))
            yield from [*with_other_binders(renamed)][:3]
    if "oo many variable names" in message:
        yield from with_other_binders(text)
    if re.match(r"(?:[Ff]unction expected|(?:[Aa]pplication )?[Tt]ype mismatch)", message):
        for lemma in goal.named:
            if lemma.kind == "theorem" and lemma.name.rpartition(".")[2] in message:
                yield from _with_other_arguments(text, lemma.name)
    lost = [r.name for r in goal.named if r.kind == "unknown" and r.name.count(".") > 1]
    if lost and text.startswith(("apply", EXACT)):
        yield "constructor <;> assumption"
        yield "constructor"
    if "maximum recursion depth" in message:
        yield from _without_loop(text)
    if text in ("decide", "rfl", "exact rfl"):
        # A function by well-founded recursion has become irreducible.
        yield from ("with_unfolding_all rfl", "decide +kernel")
    if "made no progress" in message:
        if "<;>" in text:
            yield _SIMP_IN_A_CHAIN.sub(r"(try \g<0>)", text)
        if "simp only [" in text:
            yield text.replace("simp only [", "simp only [reduceCtorEq, ", 1)
    if "made no progress" in message or ".eq_def`" in message:
        # A function that is defined by cases has come to unfold only where one of them applies.
        functions = [r.name for r in goal.named if r.kind == "definition"]
        yield from (_substituted(text, name, f"{name}.eq_def") for name in functions[:3])
    if message.lower().startswith("no goals") and _SLOT not in text:
        lines = text.split("\n")
        for number in range(len(lines) - 1, 0, -1):
            yield "\n".join(lines[:number] + lines[number + 1 :])


def _without_loop(text: str) -> Iterator[str]:
    """A new default rule of `simp` undoes one that the author has named."""
    if not (re.match(r"simp +\[", text) and _SLOT not in text and (found := _list_in(text))):
        return
    items, where = found[2], text[found[1] :]
    yield f"simp only [{', '.join(items)}]{where}"
    for number in range(1, min(len(items), 3)):
        first, rest = ", ".join(items[:number]), ", ".join(items[number:])
        yield f"simp only [{first}]{where}\nsimp [{rest}]{where}"
    yield f"simp only [{', '.join(items)}, decide_eq_true_eq]{where}"
    for left_out in range(min(len(items), 4)):
        yield _filtered(text, lambda number, _, left_out=left_out: number != left_out)  # type: ignore[misc]


def _distance(old: str, new: str) -> float:
    """Between case tags. `rcases` has stopped naming what has one constructor."""
    parts = [part for part in old.split(".") if part not in ("intro", "mk")]
    others = [_SPLIT_TAGS.get(part, part) for part in new.split(".")]
    return -SequenceMatcher(None, parts, others).ratio()


def _with_other_arguments(text: str, lemma: str) -> Iterator[str]:
    """Arguments become implicit, mostly the first ones, and now and then explicit."""
    for token in (token for token in tokenize(text) if token.text == lemma):
        ends = [token.end, *(end for _, end in arguments(text, token.end))]
        yield from (text[: ends[0]] + text[end:] for end in reversed(ends[1:]))
        yield f"{text[: ends[0]]} _{text[ends[0] :]}"


def _substituted(text: str, name: str, new: str) -> str:
    return re.sub(rf"(?<![\w.']){re.escape(name)}(?![\w'])", lambda _: new, text)


def _renamed(goal: Situation, text: str) -> Iterator[str]:
    """Each unknown name becomes its nearest real one, then its next nearest, or is left out."""
    unknown = [r for r in goal.named if r.kind == "unknown"]
    if not unknown:
        return
    lost = {r.name for r in unknown}
    for rank in range(3):
        variant = text
        for name in unknown:
            if nearest := _likeliest_first(name):
                variant = _substituted(variant, name.name, nearest[min(rank, len(nearest) - 1)])
        yield _filtered(variant, lambda _, item: not _cites(item, lost))
    yield _filtered(text, lambda _, item: not _cites(item, lost))


def _likeliest_first(name: Resolved) -> list[str]:
    known = {guess.rpartition(".")[2] for guess in likely_successors(name.name)}
    return sorted(name.nearest, key=lambda near: near.rpartition(".")[2] not in known)


def _cites(item: str, names: set[str]) -> bool:
    return any(token.text in names for token in tokenize(item))


def _list_in(text: str) -> tuple[int, int, list[str]] | None:
    """The first list of lemmas: where its brackets are, and its items."""
    tokens = tokenize(text)
    closers = partners(tokens)
    for opener, token in enumerate(tokens):
        if (
            token.text == "["
            and opener in closers
            and re.match(r"rw|simp|only|\w+arith|norm_num|grind|erw", tokens[opener - 1].text)
        ):
            edges, index = [token.end], opener + 1
            while index < closers[opener]:
                if tokens[index].text == ",":
                    edges += [tokens[index].start, tokens[index].end]
                index = closers.get(index, index) + 1
            edges.append(tokens[index].start)
            items = [text[a:b].strip(" \n\b") for a, b in zip(edges[::2], edges[1::2], strict=True)]
            return token.start, tokens[index].end, items
    return None


def _filtered(text: str, keep: Callable[[int, str], bool]) -> str:
    if not (found := _list_in(text)):
        return text
    start, end, items = found
    kept = [item for number, item in enumerate(items) if _SLOT in item or keep(number, item)]
    if kept == items:
        return text
    if not kept and not _EMPTY_REWRITE.search(f"{text[:start]}[]"):
        return text[:start].rstrip() + text[end:]
    return f"{text[:start]}[{', '.join(kept)}]{text[end:]}"


def _loosened(text: str) -> Iterator[str]:
    """Variants of a step that succeed more often, such as `simp only` for `rw`."""
    head = text.split(maxsplit=1)[0] if text.strip() else ""
    listed = _list_in(text)
    if head in ("rw", "rewrite", "erw", "rwa") and listed:
        yield f"simp only {text[listed[0] :]}"
        if head == "rw":
            yield f"e{text}"
        for count in range(len(listed[2]) - 1, max(0, len(listed[2]) - 4), -1):
            yield _filtered(text, lambda number, _, count=count: number < count)  # type: ignore[misc]
        if len(listed[2]) == 1:
            rule = listed[2][0]
            flipped = rule[1:].strip() if rule.startswith("←") else f"← {rule}"
            yield f"{text[: listed[0]]}[{flipped}]{text[listed[1] :]}"
    if text.startswith("simp only"):
        yield text.replace("simp only", "simp", 1)
    if head == "unfold":
        names, at, where = text[len(head) :].partition(" at ")
        yield f"simp only [{', '.join(names.split())}]{at}{where}"
    if _SLOT not in text and "\n" not in text:
        term = text[len(EXACT) :] if head == "exact" else text.partition(" using ")[2]
        if head in ("exact", "simpa") and term:
            yield f"exact ({term}).symm"
            yield f"simpa using {term}"
            yield f"have := {term}\nfirst | omega | grind"
            if function := re.match(NAME, term):
                yield f"apply {function[0]} <;> first | assumption | omega | grind"
    first, combinator, last = text.rpartition(" <;> ")
    if combinator and _SLOT not in last:
        yield f"{first} <;> try {last}"
        yield first


async def _interval_cases(goal: Situation, text: str) -> AsyncIterator[str]:
    """Mathlib's tactic becomes the cases that `omega` finds for each of its variables."""
    names = re.findall(rf"interval_cases ({NAME})", text)
    if not names or "interval_cases x" in goal.tactics or goal.profile.introduced:
        return
    for x in goal.numbers:
        found = await range_of(goal, x) if x.name in names else None
        if found and len(found.values) <= _MAX_CASES:
            text = f"{found.fact}\n{_substituted(text, f'interval_cases {x.name}', found.split)}"
    yield text
    for variant in counterparts(text, goal.tactics):
        yield variant
