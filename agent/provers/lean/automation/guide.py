"""Gathers from a Lean file, and from Lean, what a prompt shows beside a goal."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from agent.provers.brief import MOST_FOUND, MOST_PREMISES, Brief, as_premises, nearby
from agent.provers.interface import Failed, Goal, HelperSyntax, State, Target
from agent.provers.lean.automation.tactics import OPTIONAL_TACTICS
from agent.provers.lean.process.errors import Hung, Rejected
from agent.provers.lean.process.stepper import BEFORE_EQUATION, Stepper
from agent.provers.lean.syntax.declarations import Declared, declared_in
from agent.provers.lean.syntax.fence import refusal
from agent.provers.lean.syntax.keywords import NOTATIONS
from agent.provers.lean.syntax.lexer import PLAIN_NAME

_SECONDS = 5
_SEARCH_SECONDS = 20
_MOST_INNER = 5
_LONGEST_IMPORTED = 2000
_UNKNOWN = re.compile(
    rf"(?:unknown (?:identifier|constant)|environment does not contain) [`']({PLAIN_NAME})[`']",
    re.IGNORECASE,
)
_INTERNAL = re.compile(r"^Lean\.|\b(?:Internal|Linear)\.|\binst[A-Z]|\.inj$")
_UNIVERSES = re.compile(r"\.\{[\w', ]+\}| \{[^{}:]+ : (?:Type|Sort) \w+\}")
_INNER_FUNCTION = re.compile(rf"(?:\blet rec|\bwhere)\s+({PLAIN_NAME})")
_WORTH_SAYING = [t for t in OPTIONAL_TACTICS if not any(mark in t for mark in ("+", ":="))]


@dataclass(frozen=True)
class LeanGuide:
    text: str
    release: str
    stepper: Stepper
    helpers: HelperSyntax
    _of_imports: dict[State, Brief] = field(default_factory=dict)

    async def brief(
        self, target: Target, state: State, goal: Goal, avoid: Collection[str]
    ) -> Brief:
        seat = target.seat
        above = self.text[: seat.start if seat else 0]
        *commands, own = [*declared_in(f"{above}\nexample")]
        about = "\n".join([target.statement, goal.text, *goal.definitions])
        notations = [
            d.text
            for d in commands
            if {*d.text.replace(":", " ").split()[:2]} & NOTATIONS
            and any(token.strip() in about for token in d.text.split('"')[1::2])
        ]
        sources = [_with_namespace(text, commands) for text in goal.definitions]
        namespace = [f"namespace {'.'.join(own.namespace)}"] if own.namespace else []
        lemmas = [d for d in self.helpers.declared(above) if d.name not in avoid]
        has: dict[str, bool] = {}
        with suppress(Rejected, Hung):
            parsed = await self.stepper.parses(state, _WORTH_SAYING, _SECONDS)
            has = {text.split()[0]: text in parsed for text in _WORTH_SAYING}
        if state not in self._of_imports:
            self._of_imports[state] = await self._from_the_library(state)
        of_imports = self._of_imports[state]
        return replace(
            nearby(lemmas, about),
            imported=of_imports.imported,
            premises=of_imports.premises,
            release=self.release,
            definitions=(*sources, *notations, *await self._inner_functions(state, goal)),
            scope=(*namespace, *own.context, *(seat.context.splitlines() if seat else ())),
            tactics=(*(name for name in has if has[name]),),
            missing=(*(name for name in has if not has[name]),),
        )

    async def declarations(self, state: State, names: Sequence[str]) -> Sequence[str]:
        plain = [name for name in names if re.fullmatch(PLAIN_NAME, name)]
        found: dict[str, str] = {}
        with suppress(Rejected, Hung):
            texts = await self.stepper.declarations(state, plain, _SEARCH_SECONDS)
            found = dict(zip(plain, texts, strict=True))
        return [_plainer(found.get(name, "")) for name in names]

    async def nearest(self, state: State, name: str) -> Sequence[str]:
        with suppress(Rejected, Hung):
            if re.fullmatch(PLAIN_NAME, name):
                return (await self.stepper.resolve(state, [name], _SECONDS))[0].nearest
        return ()

    def unknown_in(self, message: str) -> Sequence[str]:
        return _UNKNOWN.findall(message)

    async def search(
        self, state: State, words: Sequence[str], pattern: str
    ) -> Sequence[str] | Failed:
        if reason := refusal(pattern, trust_compiler=False):
            return Failed(reason)
        try:
            found = await self.stepper.search(state, words, pattern, MOST_FOUND, _SEARCH_SECONDS)
        except (Rejected, Hung) as error:
            return Failed(str(error))
        return [*map(_plainer, found)]

    async def _inner_functions(self, state: State, goal: Goal) -> list[str]:
        """The source does not show which variables of the outer function they take."""
        names: list[str] = []
        for text in goal.definitions:
            # Each may stand inside any that comes before it.
            around = [outer.name for outer in declared_in(text)][:1]
            for inner in _INNER_FUNCTION.findall(text)[:_MOST_INNER]:
                around += [f"{outer}.{inner}" for outer in around]
            names += around[1:]
        found = filter(None, await self.declarations(state, names) if names else ())
        return [f"-- {' '.join(text.split(BEFORE_EQUATION)[0].split())}" for text in found]

    async def _from_the_library(self, state: State) -> Brief:
        try:
            library = await self.stepper.library(state, _SEARCH_SECONDS)
        except (Rejected, Hung):
            return Brief()
        texts = await self.declarations(state, library.background)
        citable = [name for name in library.theorems if not _INTERNAL.search(name)]
        return Brief(
            imported=(*(text for text in texts if 0 < len(text) <= _LONGEST_IMPORTED),),
            premises=as_premises(await self.declarations(state, citable[:MOST_PREMISES])),
        )


def _with_namespace(definition: str, commands: Sequence[Declared]) -> str:
    """A prompt shows it above the theorem's `namespace` line, which would hide its full name."""
    space = next((d.namespace for d in commands if d.name and d.text in definition), ())
    return f"-- In namespace {'.'.join(space)}\n{definition}" if space else definition


def _plainer(signature: str) -> str:
    return _UNIVERSES.sub("", signature)
