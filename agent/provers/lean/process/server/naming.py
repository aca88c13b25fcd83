"""Finds theorems by name, through the server's completion. By Lean's naming convention, a name
has the words of its statement."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from agent.provers.interface import State
from agent.provers.lean.process.replies import Library, Resolved
from agent.provers.lean.process.server.catalog import Catalog
from agent.provers.lean.process.server.client import LanguageServer
from agent.provers.lean.process.server.messages import Severity
from agent.provers.lean.process.server.opening import Opening, is_proof
from agent.provers.lean.process.server.runner import Output, Runner
from agent.provers.lean.process.server.terms import quoted
from agent.provers.lean.process.stepper import BEFORE_EQUATION
from agent.provers.lean.syntax.lexer import PLAIN_NAME

_MAX_SPACES = 5
_MAX_NEAREST = 6
_MAX_THEOREMS = 16
_LEAST_LIKENESS = 60
_MADE_UP = re.compile(r"(?:^|\.)_|\.(?:eq_\d+|eq_def|sizeOf_spec|injEq|inj|match_\d+|proof_\d+)$")
_FILLERS = {"eq", "of", "iff", "self", "left", "right"}
_SIGNS = {
    **{"++": "append", "::": "cons", "[]": "nil", "∈": "mem", "∣": "dvd", "≤": "le", "<": "lt"},
    **{"+": "add", "-": "sub", "*": "mul", "/": "div", "%": "mod", "^": "pow"},
}
_IN_A_PATTERN = re.compile(rf"(?<![?\w]){PLAIN_NAME}|{'|'.join(map(re.escape, _SIGNS))}")


def _words(name: str) -> list[str]:
    return [word for word in name.rpartition(".")[2].lower().replace("'", "").split("_") if word]


def _likeness(wanted: list[str], other: list[str]) -> int:
    """Out of 100: how many words two names share, with a little for the same first word."""
    shared = (Counter(wanted) & Counter(other)).total()
    return (
        180 * shared // (len(wanted) + len(other))
        + 5 * (wanted == other)
        + 5 * (wanted[:1] == other[:1])
    )


def _spaces(opening: Opening) -> list[str]:
    """The namespaces that a goal makes likely: those of its data, and of the functions on it."""
    found = []
    for name, constant in opening.constants.items():
        parent = name.rpartition(".")[0]
        if constant.kind in ("inductive", "structure") and constant.result != "Prop":
            found.append(name)
        elif constant.unfoldable and parent:
            found.append(parent)
    return list(dict.fromkeys(found))[:_MAX_SPACES]


class Names:
    def __init__(self, runner: Runner, catalog: Catalog) -> None:
        self._runner, self._catalog = runner, catalog
        self._completed: dict[str, list[str]] = {}

    async def resolve(
        self, state: State, opening: Opening, names: Sequence[str], limit: float
    ) -> list[Resolved]:
        local = {entry.name for entry in opening.entries}
        stems = {
            n: m[0]
            for n in names
            if (m := re.match(PLAIN_NAME, n)) and n.split(".")[0] not in local
        }
        tests = [
            f'try (have := @{stem}; trace "known"; try ({is_proof(stem)}; trace "proof"))'
            for stem in map(quoted, stems.values())
        ]
        output = await self._runner.probe(state, tests, limit) if tests else None
        said = {name: output.said(number) for number, name in enumerate(stems) if output}
        resolved = []
        for name in names:
            if name not in stems:
                resolved.append(Resolved(name=name, kind="other", nearest=()))
            elif "proof" in said[name]:
                resolved.append(Resolved(name=name, kind="theorem", nearest=()))
            elif "known" in said[name]:
                resolved.append(Resolved(name=name, kind="definition", nearest=()))
            else:
                nearest = await self._nearest(state, opening, stems[name], limit)
                resolved.append(Resolved(name=name, kind="unknown", nearest=nearest))
        return resolved

    async def library(self, state: State, opening: Opening, limit: float) -> Library:
        listed = await self._complete(state, [f"{space}." for space in _spaces(opening)], limit)
        theorems = {name: set(_words(name)) - _FILLERS for name in listed if "_" in name}
        counts = Counter(word for words in theorems.values() for word in words)
        # `HAdd.hAdd` is `add` in a name.
        present = {
            re.sub(r"^h(?=[A-Z])", "", n.rpartition(".")[2]).lower() for n in opening.constants
        }
        digits = re.findall(r"\b[012]\b", opening.goal.text)
        present |= {("zero", "one", "two")[int(digit)] for digit in digits}

        def rarity(word: str) -> float:
            return math.log((len(theorems) + 1) / (counts[word] + 1))

        def merit(words: set[str]) -> float:
            return sum(rarity(word) * (1 if word in present else -0.8) for word in words)

        scored = sorted((-merit(words), len(name), name) for name, words in theorems.items())
        foreign = [n for n, c in opening.constants.items() if c.unfoldable and not c.users]
        foreign.sort(key=lambda name: counts[name.rpartition(".")[2].lower()])
        definitions = tuple(name for name in foreign if name not in ("Not", "Ne"))[:4]
        own = self._catalog.own(state)
        imported = (n for n, c in opening.constants.items() if c.users and n not in own)
        return Library(
            definitions=definitions,
            background=(*imported, *definitions),
            theorems=tuple(name for score, _, name in scored[:_MAX_THEOREMS] if score < -1),
        )

    async def search(
        self, state: State, opening: Opening, words: Sequence[str], pattern: str, limit: float
    ) -> list[str]:
        """The shortest first. A pattern counts as the words that a name for it would have."""
        local = {"_", "fun", *(entry.name for entry in opening.entries)}
        parts = [_SIGNS.get(part, part) for part in _IN_A_PATTERN.findall(pattern)]
        terms = [*words, *(part for part in parts if part not in local)]
        spaces = [term.rpartition(".")[0] for term in terms] + [t for t in terms if t[0].isupper()]
        spaces = [s for s in spaces if re.fullmatch(PLAIN_NAME, s) and s[0].isupper()]
        sought, own = [term.rpartition(".")[2].lower() for term in terms], self._catalog.own(state)

        def fits(name: str) -> bool:
            source = self._catalog.source(own[name]) if name in own else ""
            about = f"{name} {source.partition(':=')[0]}".lower()
            return all(w.lower() in name.lower() for w in words) and all(w in about for w in sought)

        starts = [f"{space}." for space in spaces or _spaces(opening)]
        longest = max((word.rpartition(".")[2] for word in terms), key=len, default="")
        for start in (starts, [longest] if re.fullmatch(PLAIN_NAME, longest) else []):
            listed = {*await self._complete(state, start, limit), *own}
            if found := [*filter(fits, listed)]:
                break
        return sorted(found, key=lambda name: (len(name), name)) if sought else []

    async def signatures(self, state: State, names: Sequence[str], limit: float) -> list[str]:
        return await self._printed(state, [f"#check {quoted(name)}" for name in names], limit)

    async def declarations(self, state: State, names: Sequence[str], limit: float) -> list[str]:
        """A definition is shown by its equation, since `#print` shows what it is compiled to."""
        both = [text for name in names for text in (name, f"{name}.eq_def")]
        printed = await self.signatures(state, both, limit)
        pairs = zip(printed[::2], printed[1::2], strict=True)
        return [BEFORE_EQUATION.join(filter(None, pair)) for pair in pairs]

    async def _printed(self, state: State, commands: Sequence[str], limit: float) -> list[str]:
        if not commands:
            return []
        output = await self._runner.probe(state, [], limit, commands)
        failed = (output.within(span, Severity.ERROR) for span in output.commands)
        return ["" if errors else output.printed(n) for n, errors in enumerate(failed)]

    async def _nearest(
        self, state: State, opening: Opening, wanted: str, limit: float
    ) -> tuple[str, ...]:
        space, _, last = wanted.rpartition(".")
        if not (sought := _words(wanted)):
            return ()
        spaces = _spaces(opening)
        starts = [f"{name}." for name in (space, *spaces) if name]
        listed = await self._complete(state, starts, limit)
        # This goes through every name of every import.
        if not space or not any(_likeness(sought, _words(n)) >= _LEAST_LIKENESS for n in listed):
            listed += await self._complete(state, [last], limit)
        own = self._catalog.own(state)
        scored = []
        for name in {*listed, *(name for name, constant in own.items() if constant.span)}:
            parent, _, other = name.rpartition(".")
            bonus = (
                20 if space and parent == space else 15 if parent in spaces else 10 * (not parent)
            )
            likeness = _likeness(sought, _words(name))
            if (bonus or other == last or name in own) and likeness >= _LEAST_LIKENESS:
                scored.append((-likeness - bonus, name))
        best = [name for _, name in sorted(scored) if name != wanted][:_MAX_NEAREST]
        return tuple(self._catalog.in_scope(state, name) for name in best)

    async def _complete(self, state: State, starts: Iterable[str], limit: float) -> list[str]:
        """The names in each namespace, which ends with a dot, or like each other word."""
        starts = list(dict.fromkeys(starts))
        if new := [start for start in starts if start not in self._completed]:

            async def read(server: LanguageServer, output: Output) -> None:
                for start, (_, end) in zip(new, output.commands, strict=True):
                    space = start if start.endswith(".") else ""
                    found = (space + label for label in await server.completions(end - 1))
                    self._completed[start] = [name for name in found if not _MADE_UP.search(name)]

            commands = [f"#check {quoted(s.rstrip('.'))}{'.' * s.endswith('.')}" for s in new]
            await self._runner.run(state, lambda _: None, limit, commands, read)
        return [name for start in starts for name in self._completed[start]]
