"""The hammer's methods for each round, out of what the file's imports provide."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from itertools import islice

from agent.provers.interface import Effort
from agent.provers.lean.automation import arithmetic, splits
from agent.provers.lean.automation.recipe import citing, listing, on_each_case
from agent.provers.lean.automation.situation import Situation
from agent.provers.lean.process.replies import Library
from agent.provers.recipe import Recipe, plain

_SIDE_CONDITIONS = ("assumption", "omega", "grind")
_PAPER_SECONDS = 10
_PAPER_COMBINATION = ("norm_num", "field_simp at *", "ring_nf at *", "nlinarith")


async def recipes(at: Situation, effort: Effort) -> list[Recipe]:
    several = sum(at.goal.goals) > 1
    match effort:
        case Effort.PAPER:
            found = list(_paper(at))
        case Effort.QUICK:
            found = list(_quick(at))
        case Effort.STRUCTURAL:
            found = [recipe async for recipe in _structural(at)]
        case Effort.DEEP:
            found = list(_deep(at, await at.library()))
    if max(at.goal.goals) > 1:
        found = [_on_all_goals(recipe) for recipe in found]
    if several and effort in (Effort.QUICK, Effort.STRUCTURAL):
        limit = 3 if effort is Effort.QUICK else 10
        each = on_each_case("all_goals", closers(at, effort), limit)
        found = [*found[:3], each] if effort is Effort.QUICK else [each, *found]
    usable = (recipe for recipe in found if _is_provided(recipe.text, at))
    return list({recipe.text: recipe for recipe in usable}.values())


def _is_provided(text: str, at: Situation) -> bool:
    """Core tactics can be missing too, in a file that starts with `prelude`."""
    return all(name in at.tactics or name not in text for name in ("grind", "omega", "exact?"))


def _on_all_goals(recipe: Recipe) -> Recipe:
    def write(parts: tuple[str, ...]) -> str:
        text = recipe.write(parts)
        return "all_goals" + ("\n" + text).replace("\n", "\n  " if "\n" in text else " ")

    return replace(recipe, write=lambda parts: write(tuple(parts)))


def closers(at: Situation, effort: Effort) -> list[str]:
    """For goals of which each may need another."""
    simp, grind = listing("simp_all", at.unfoldable), listing("grind", at.unfoldable)
    found = [
        "omega",
        f"{simp} <;> omega",
        *(t for t in ("linarith", "ring") if t in at.tactics),
        grind,
    ]
    if effort is not Effort.QUICK:
        found += ["decide", "rfl", f"{simp} <;> {grind}"]
        found += [t for t in ("nlinarith", "positivity", "aesop") if t in at.tactics]
    return found


def _paper(at: Situation) -> Iterator[Recipe]:
    parts = [part for part in _PAPER_COMBINATION if part.split()[0] in at.tactics]
    combination = "\n".join(f"try {part}" for part in parts)
    for text in ("aesop" if "aesop" in at.tactics else "", "omega", combination):
        if text:
            yield plain(text, _PAPER_SECONDS)


def _quick(at: Situation) -> Iterator[Recipe]:
    definitions = at.unfoldable
    yield plain("omega")
    if at.goal.head in ("Eq", "Iff", "HEq"):
        yield plain("rfl", 0.5)
    if not any(x.in_target for x in at.goal.locals):
        yield plain("decide")
    yield plain("simp")
    yield plain("simp_all")
    for tactic in ("norm_num", "ring", "linarith", "positivity"):
        if tactic in at.tactics:
            yield plain(tactic, 2)
    if definitions:
        yield citing("simp […]", definitions)
        yield citing("simp_all […]", definitions)
        yield citing("simp_all […] <;> omega", definitions)
    yield citing("grind […]", definitions, 2)
    if at.cited:
        yield citing("simp_all […] <;> omega", [*definitions, *at.cited])
        yield citing("grind […]", [*definitions, *at.cited], 2)
    if at.premises:
        yield citing("grind […]", [*definitions, *at.premises[:4]], 2)
    if "aesop" in at.tactics:
        yield plain("aesop", 2)


async def _structural(at: Situation) -> AsyncIterator[Recipe]:
    definitions = at.unfoldable
    if definitions:
        yield plain("grind", 2)
    if at.goal.predicates:
        yield citing("grind […]", [*definitions, *at.goal.predicates, *at.premises[:4]], 2)
    yield citing("simp_all […] <;> grind", definitions, 3)
    yield plain("simp +arith <;> omega", 2)
    if any(call.recursive for call in at.goal.calls):
        for split in islice(splits.openings(at), 2):
            opening = "\n".join([*at.opening, f"{split} <;>"])
            yield on_each_case(opening, closers(at, Effort.QUICK), 2)
    if "nlinarith" in at.tactics:
        yield plain("nlinarith", 5)
    if "field_simp" in at.tactics:
        yield plain("field_simp", 3)
        yield plain("field_simp\nring", 3)
    if "ring_nf" in at.tactics:
        yield on_each_case("ring_nf at * <;>", ["omega", "simp_all", *_have(at, "linarith")], 3)
    for tactic in _have(at, "tauto", "gcongr"):
        yield plain(tactic, 3)
    if not any(x.in_target for x in at.goal.locals):
        yield plain("decide +kernel", 3)
    async for recipe in arithmetic.recipes(at):
        yield recipe
    for name in definitions[:2]:
        yield on_each_case(f"unfold {name} <;> (repeat' split) <;>", closers(at, Effort.QUICK), 3)
    for call in [call for call in at.goal.calls if call.two_cases and "✝" not in call.text][:2]:
        opening = "\n".join([*at.opening, f"cases _ : {call.text} <;>"])
        yield citing(f"{opening} grind […]", [*definitions, *at.premises[:4]], 2)
        yield plain(f"{opening} grind", 2)
    for name in at.cited[:4]:
        yield citing("grind […]", [*definitions, name], 1)
        yield on_each_case(f"apply {name} <;>", _SIDE_CONDITIONS, 1)
    if at.premises:
        yield citing("simp […]", at.premises[:8], 2)
        yield citing("simp_all […]", [*definitions, *at.premises[:4]], 2)
    for name in at.premises[:8]:
        yield citing("grind […]", [name], 1)
        yield on_each_case(f"apply {name} <;>", _SIDE_CONDITIONS, 1)
    if at.goal.head == "Eq":
        yield on_each_case("ext <;>", closers(at, Effort.QUICK), 3)
        yield on_each_case("congr 1 <;>", closers(at, Effort.QUICK), 2)
    if at.goal.head in ("And", "Iff") or at.goal.witness:
        yield on_each_case("constructor <;>", closers(at, Effort.QUICK), 3)


def _by_library(at: Situation, library: Library) -> Iterator[Recipe]:
    own, theorems = at.unfoldable, library.theorems
    every = [*own, *library.definitions]
    for name in library.definitions:
        yield citing("simp_all […] <;> grind", [*own, name])
        yield citing("grind […]", [*own, name])
    for count in (4, 16):
        yield citing("simp_all […] <;> grind", [*own, *theorems[:count]])
        yield citing("grind […]", [*own, *theorems[:count], *at.premises[:2]], 2)
    structures = [x for x in at.variables if x.constructors == 1 and x.in_target][:3]
    if structures:
        opening = "\n".join([*at.opening, *(f"cases {x.name}" for x in structures)])
        yield citing(f"{opening}\nsimp_all […] <;> grind", every)
    yield citing("simp_all […] <;> grind […]", [*every, *at.premises[:2]], 2)
    for name in theorems[:10]:
        yield citing("simp_all […] <;> grind", [*own, name], 0.5)
        yield citing("grind […]", [*own, name], 0.5)
    for name in at.premises[:6] if own else ():
        yield citing("grind […]", [*own, name])


def _deep(at: Situation, library: Library) -> Iterator[Recipe]:
    definitions = at.unfoldable
    if max(at.goal.goals) == 1:
        yield plain("exact?", 30)
    yield from _by_library(at, library)
    yield citing(
        "grind (splits := 30) (ematch := 12) (gen := 12) […]", [*definitions, *at.cited], 10
    )
    if at.premises:
        yield citing("grind […]", [*definitions, *at.premises[:12]], 10)
    yield citing("simp_all +decide […]", definitions, 10)
    if "aesop" in at.tactics:
        yield plain(
            f"aesop (add norm simp [{', '.join(definitions)}])" if definitions else "aesop", 15
        )
    if "nlinarith" in at.tactics:
        yield citing("nlinarith […]", arithmetic.squares(at), 15)
    if "native_decide" in at.tactics:
        yield plain("native_decide", 20)


def _have(at: Situation, *tactics: str) -> list[str]:
    return [tactic for tactic in tactics if tactic in at.tactics]
