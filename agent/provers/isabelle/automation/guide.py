"""Gathers from a theory, and from Isabelle, what a prompt shows beside a goal."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from agent.provers.brief import MOST_FOUND, MOST_PREMISES, Brief, as_premises, nearby
from agent.provers.interface import Advanced, Failed, Goal, HelperSyntax, Session, State, Target
from agent.provers.isabelle.automation.mends import nearest_facts
from agent.provers.isabelle.checking.causes import UNDEFINED_FACT
from agent.provers.isabelle.process.stepper import Stepper
from agent.provers.isabelle.syntax.declarations import NAME, Declared, declared_in
from agent.provers.isabelle.syntax.keywords import DEFINITIONS, TYPES_AND_LOCALES
from agent.provers.isabelle.syntax.lexer import masked
from agent.provers.isabelle.syntax.proofs import IsabelleSyntax
from agent.provers.outline import Step

_SECONDS = 5
_SEARCH_SECONDS = 20
_LONG_NAME = re.compile(rf"{NAME}(?:\.{NAME})*")
_OPTIONAL_METHODS = ("argo", "sos", "approximation 9", "real_asymp")
_INTERNAL = re.compile(
    r"[cd]tor_|_sumC|_graph|_rel\b|BNF_|\bpre_|\b(?:Abs|Rep|rec|case)_\w+(?:_def|\.simps)?:"
)
"""What the datatype and function packages make, and no person cites."""


@dataclass(frozen=True)
class IsabelleGuide:
    text: str
    release: str
    stepper: Stepper
    session: Session
    helpers: HelperSyntax
    syntax: IsabelleSyntax
    _methods: dict[str, bool] = field(default_factory=dict)
    _premises: dict[State, tuple[str, ...]] = field(default_factory=dict)

    async def brief(
        self, target: Target, state: State, goal: Goal, avoid: Collection[str]
    ) -> Brief:
        seat = target.seat
        above = self.text[: seat.start if seat else target.sites[0].start]
        sources = [d for d in declared_in(above) if d.keyword in (*DEFINITIONS, *TYPES_AND_LOCALES)]
        subjects = {text: re.split(r"_def:|[.:]", text)[0] for text in goal.definitions}
        about = "\n".join([target.statement, goal.text, *(seat.scope if seat else ())])
        reached = _reached(sources, "\n".join([about, *subjects.values()]))
        bound = {name for source in reached for name in _bound_by(source)}
        # Of an import's definitions there is no source at hand, only the equations.
        imported = [
            text
            for text, subject in subjects.items()
            if subject not in bound and not _INTERNAL.search(text)
        ]
        definitions = (*(f"(* {text} *)" for text in imported), *(d.text for d in reached))
        blocks = (
            [name for name in seat.scope if " " not in name] if seat and not seat.context else []
        )
        lemmas = [d for d in self.helpers.declared(above) if d.name not in avoid]
        for method in () if self._methods else _OPTIONAL_METHODS:
            ran = await self._after(target.sites[0].state, f"apply (succeed | {method})")
            self._methods[method.split()[0]] = ran is not None
        if state not in self._premises:
            self._premises[state] = await self._from_the_library(
                state, {d.name for d in lemmas}, avoid
            )
        return replace(
            nearby(lemmas, "\n".join([about, *definitions])),
            release=self.release,
            definitions=definitions,
            scope=(*(f"context {name} begin" for name in blocks),),
            premises=self._premises[state],
            tactics=(*(name for name, has in self._methods.items() if has),),
            missing=(*(name for name, has in self._methods.items() if not has),),
        )

    async def declarations(self, state: State, names: Sequence[str]) -> Sequence[str]:
        plain = [name for name in names if _LONG_NAME.fullmatch(name)]
        found = dict(zip(plain, await self.stepper.declarations(state, plain), strict=False))
        return [self.syntax.spell(found.get(name, "")) for name in names]

    async def nearest(self, state: State, name: str) -> Sequence[str]:
        alike = nearest_facts(name, await self.stepper.fact_names(state))
        return await self.stepper.known_facts(state, alike)

    def unknown_in(self, message: str) -> Sequence[str]:
        return UNDEFINED_FACT.findall(message)

    async def search(
        self, state: State, words: Sequence[str], pattern: str
    ) -> Sequence[str] | Failed:
        pattern = pattern.strip('"')
        if '"' in pattern:
            return Failed("a pattern is one term, with no quotes in it")
        # A term can hold a formal comment, whose antiquotations run.
        claim = await self.syntax.outline(f'have "{pattern}" sorry')
        if reason := next((step.refused for step in claim.walk() if step.refused), None):
            return Failed(reason)
        found = await self.stepper.search(state, words, pattern, MOST_FOUND, _SEARCH_SECONDS)
        if not isinstance(found, list):
            return Failed(found.message)
        return [self.syntax.spell(text) for text in found]

    async def _from_the_library(self, state: State, *unwanted: Collection[str]) -> tuple[str, ...]:
        profile, library = await self.stepper.profile(state), await self.stepper.library(state)
        half = MOST_PREMISES // 2
        found = [*library.rules[:half], *library.equations[:half], *profile.premises]
        names = [n for n in dict.fromkeys(found) if not any(n in each for each in unwanted)]
        return as_premises(await self.declarations(state, names[:MOST_PREMISES]))

    async def _after(self, state: State, text: str) -> State | None:
        outcome = await self.session.step(state, Step((text,)), _SECONDS)
        return outcome.state if isinstance(outcome, Advanced) else None


def _reached(sources: Sequence[Declared], text: str) -> list[Declared]:
    words, found = {*re.findall(NAME, text)}, []
    for source in reversed(sources):
        if words.intersection(_bound_by(source)):
            found.append(source)
            words.update(re.findall(NAME, source.text))
    return found[::-1]


def _bound_by(source: Declared) -> Iterator[str]:
    if source.keyword in DEFINITIONS:
        yield from (name + ending for name in source.names for ending in ("", "_dom"))
        return
    bare = re.sub(r"(?<![\w'])'\w+", "", masked(source.text)[len(source.keyword) :])
    types = re.findall(rf"(?:^|\band\b)[\s(),]*({NAME})", bare)
    yield from (start + name for name in types for start in ("", "set_", "map_", "rel_", "size_"))
    if source.keyword in ("locale", "class"):
        return
    # Constructors, selectors and fields.
    yield from re.findall(rf"[=|]\s*({NAME})", bare) + re.findall(rf"({NAME})\s*:", bare)
