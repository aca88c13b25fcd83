"""The interface of Isabelle's two steppers, and the values that they return."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.provers.interface import Crashed, Failed, Goal, State, TimedOut, digest
from agent.provers.isabelle.setup.toolchain import Toolchain
from agent.provers.isabelle.syntax.commands import Command, read_spans

QUERY_SECONDS = 60
HOLE_ORACLE = "Pure.skip_proof"
UNSOUND_ORACLE = "normalization, which can give false results before Isabelle2025-1"
_FAILED_LINE = re.compile(r'\nAt command "[^"]*" \(line (\d+) of')
_OUR_POSITIONS = re.compile(r'\s*\(line \d+ of "[0-9a-f]{32}"\)|\\<\^here>|\nAt command "[^"]*"')


@dataclass(frozen=True)
class Oracle:
    name: str
    tag: str
    """The id of the state whose text called it, if it is one of ours."""
    theorem: str = ""


@dataclass(frozen=True)
class Ran:
    in_proof: bool
    backward: bool
    """In Isar's prove mode, where a method can stand."""
    oracles: tuple[Oracle, ...] | None = None
    """Those of the goal that the last command finished, if it finished one."""


@dataclass(frozen=True)
class Expected:
    """A step that a scan is going to run."""

    start: int
    text: str
    limit: float
    loops: bool = False


@dataclass(frozen=True)
class Profile:
    """A goal as automation sees it, from `ml/automation/profile.ML`. Every entry is Isar text."""

    goals: Sequence[str] = ()
    joined: bool = False
    """They are the statements of one claim, and no method has taken them apart yet."""
    of_locale: bool = False
    using: bool = False
    """Facts are chained into the method."""
    chained: Sequence[str] = ()
    """The local ones among them."""
    facts: Sequence[str] = ()
    """The local ones that are not chained, the most relevant first."""
    general: Sequence[str] = ()
    """Those with a quantifier."""
    within: Sequence[str] = ()
    """Those that have no variable but the goal's."""
    equations: Sequence[str] = ()
    """Those that are an equation or the denial of one."""
    denials: Sequence[str] = ()
    squares: Sequence[str] = ()
    """That each square in the goal or a fact is not negative."""
    residues: Sequence[str] = ()
    """Equations that take the remainders there down to their variables."""
    remainders: Sequence[str] = ()
    """That those of natural variables are small, as memberships."""
    bounds: Sequence[str] = ()
    """Those that keep a natural number small, as memberships."""
    unfoldings: Sequence[str] = ()
    """Instances of the user's functions that have one equation."""
    statements: Sequence[str] = ()
    """What the chained and the most relevant facts say."""
    looping: Sequence[str] = ()
    """Those with which the simplifier does not end."""
    instances: Sequence[str] = ()
    """Of the general facts, at the terms of the goal."""
    wider_instances: Sequence[str] = ()
    """The same, and at the terms of the other facts."""
    own_rules: Sequence[str] = ()
    """The `_def`, `.simps` or `.intros` of the user's constants in the goal."""
    rules: Sequence[str] = ()
    """The same, and those of the constants beneath."""
    variables: Sequence[str] = ()
    anchored: Sequence[str] = ()
    """Those that a general fact speaks of. It no longer applies once they are arbitrary."""
    inductive: Sequence[str] = ()
    """The variables of a recursive datatype."""
    casewise: Sequence[str] = ()
    """Those of any datatype."""
    numbers: Sequence[str] = ()
    """Those of type `nat` or `int`."""
    recursions: Sequence[str] = ()
    """A function's induction rule, and its arguments."""
    derivations: Sequence[str] = ()
    """A predicate's induction rule, and the fact that it takes apart."""
    indices: Sequence[str] = ()
    """The variables of the first such fact."""
    mutual: Sequence[str] = ()
    """For several statements at once: `VARIABLES and VARIABLES`, perhaps with `rule: RULE`."""
    splits: Sequence[str] = ()
    """The split rules for each `if` and `case` in the goal and its definitions."""
    premises: Sequence[str] = ()
    """The user's lemmas, best first. The goal's own assumptions are among `facts`."""


@dataclass(frozen=True)
class Library:
    """The library's theorems that match a goal, best first."""

    rules: Sequence[str] = ()
    equations: Sequence[str] = ()
    instances: Sequence[str] = ()
    """Some of both, at the terms that they matched."""


@dataclass(frozen=True)
class Case:
    name: str
    variables: tuple[str, ...]
    conclusion: str


@dataclass(frozen=True)
class Summary:
    constants: Sequence[tuple[str, str, str]] = ()
    """Tag, name and meaning."""
    axioms: Sequence[tuple[str, str]] = ()
    """Tag and text."""


@dataclass(frozen=True)
class Answer:
    status: str
    """`ok`, `failed` or `timeout`."""
    fields: defaultdict[str, list[str]]

    @classmethod
    def read(cls, status: str, *names_and_values: str) -> "Answer":
        fields = defaultdict(list)
        for name, value in zip(names_and_values[::2], names_and_values[1::2], strict=True):
            fields[name].append(value)
        return cls(status, fields)


def isar_string(text: str) -> str:
    return '"' + text.replace("\\", "\\092").replace('"', "\\034") + '"'


def ml_string(text: str) -> str:
    """Isar reads it too, and it stays on one line."""
    return '"' + "".join(f"\\{byte:03}" for byte in text.encode(errors="replace")) + '"'


class Stepper(ABC):
    """Runs one theory. Its root state stands just after the header.

    The two steppers differ in how they reach a state. There, the same ML answers for both.
    """

    def __init__(self, root: State, toolchain: Toolchain) -> None:
        self.root, self._toolchain, self._symbols = root, toolchain, toolchain.symbols
        self.release = toolchain.name
        self.import_errors: Sequence[str] = ()
        self.lacks: Sequence[str] = ()
        """Our ML files that do not compile here, and that it can do without."""

    @abstractmethod
    async def run(self, state: State, limit: float) -> Ran | Failed | TimedOut:
        """Run `state.text` on `state.parent`."""

    async def check(self, state: State, limit: float) -> Ran | Failed | TimedOut:
        """As `run`, for a scan. The outcome may be that of an earlier scan."""
        return await self.run(state, limit)

    @abstractmethod
    def expect(self, steps: Sequence[Expected]) -> None:
        """These steps will follow the next one, if none fails."""

    @abstractmethod
    def pin(self, state: State) -> None:
        """Searches will start from this state."""

    @abstractmethod
    async def sledgehammer(
        self, state: State, limit: float, without: Sequence[str], likely: Sequence[str] = ()
    ) -> list[str]:
        """Its messages. Every prover gets the `likely` facts."""

    @abstractmethod
    async def provers(self) -> list[str]: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    async def _ask(self, question: str, limit: float, state: State, *arguments: str) -> Answer: ...

    @abstractmethod
    def _hashed(self, value: str) -> str:
        """The hash for what `Agent_Host.digest` has returned."""

    async def commands(self, text: str) -> list[Command]:
        answer = await self._query("commands", self.root, self._symbols.encode(text))
        if not answer["spans"]:
            raise Crashed(f"Isabelle cannot read the text: {''.join(answer['message'])}")
        return read_spans(answer["spans"][0], text, self._symbols)

    async def meaning(self, state: State) -> str:
        if meaning := (await self._query("statement", state))["meaning"]:
            return self._hashed(meaning[0])
        raise Crashed("Isabelle did not say what a statement means")

    async def variables(self, state: State) -> list[tuple[str, bool]]:
        """Those of a statement that nothing around it fixes, and whether each is a function."""
        assert state.parent is not None
        found = await self._query("variables", state)
        outer = (await self._query("fixed", state.parent))["name"]
        kinds = ("function", "value")
        return [(n, kind == "function") for kind in kinds for n in found[kind] if n not in outer]

    async def summary(self, state: State, limit: float) -> Summary:
        answer = await self._ask("summary", limit, state)
        if answer.status != "ok":
            raise Crashed(f"Isabelle did not list the axioms: {''.join(answer.fields['message'])}")
        constants = [entry.split("\n", 2) for entry in answer.fields["constant"]]
        axioms = [entry.split("\n", 1) for entry in answer.fields["axiom"]]
        digests = map(self._hashed, answer.fields["axiom_digest"])
        return Summary(
            [(tag, name, self._hashed(meaning)) for tag, name, meaning in constants],
            [(tag, f"{text} #{d[:16]}") for (tag, text), d in zip(axioms, digests, strict=True)],
        )

    async def describe(self, state: State) -> Goal:
        answer = await self._query("describe", state)
        hashes = [*map(self._hashed, answer["key"])]
        key = digest(*self.root.text.split()[2:], *hashes) if hashes else None
        return Goal("".join(answer["text"]), key, (*answer["name"],), (*answer["definition"],))

    async def profile(self, state: State) -> Profile:
        answer = await self._query("profile", state)
        return Profile(
            goals=answer["goal"],
            joined="joined" in answer,
            of_locale="locale" in answer,
            using="using" in answer,
            chained=answer["chained"],
            within=answer["within"],
            equations=answer["equation"],
            denials=answer["denial"],
            squares=answer["square"],
            residues=answer["residue"],
            remainders=answer["remainder"],
            facts=answer["fact"],
            general=answer["general"],
            bounds=answer["bound"],
            unfoldings=answer["unfolding"],
            statements=answer["statement"],
            looping=answer["looping"],
            instances=answer["instance"],
            wider_instances=answer["wider_instance"],
            own_rules=answer["own_rule"],
            rules=answer["rules"],
            variables=answer["variable"],
            anchored=answer["anchored"],
            inductive=answer["inductive"],
            casewise=answer["casewise"],
            numbers=answer["number"],
            recursions=answer["recursion"],
            derivations=answer["derivation"],
            indices=answer["index"],
            mutual=answer["mutual"],
            splits=answer["split"],
            premises=answer["premise"],
        )

    async def library(self, state: State) -> Library:
        answer = await self._query("library", state)
        return Library(answer["rule"], answer["equation"], answer["instance"])

    async def export(self, state: State) -> str | None:
        """The JSON of `ml/automation/export.ML`."""
        return next(iter((await self._query("export", state))["problem"]), None)

    async def formulas(self, state: State, facts: Sequence[str]) -> defaultdict[str, list[str]]:
        """The answer of `ml/automation/formulas.ML`."""
        return await self._query("formulas", state, *map(self._symbols.encode, facts))

    async def cases(self, state: State, opening: str) -> list[Case]:
        entries = (await self._query("cases", state, self._symbols.encode(opening)))["case"]
        return [Case(name, (*fixed,), goal) for goal, name, *fixed in map(str.split, entries)]

    async def fact_names(self, state: State) -> list[str]:
        return "".join((await self._query("facts", state))["names"]).split("\n")

    async def known_facts(self, state: State, names: Sequence[str]) -> list[str]:
        return (await self._query("known", state, *map(self._symbols.encode, names)))["fact"]

    async def evidence(
        self, question: str, state: State, *names: str
    ) -> defaultdict[str, list[str]]:
        """The answer to one of the questions of `ml/upgrading/evidence.ML`."""
        return await self._query(question, state, *map(self._symbols.encode, names))

    async def declarations(self, state: State, names: Sequence[str]) -> list[str]:
        answer = await self._query("declarations", state, *map(self._symbols.encode, names))
        return answer["found"]

    async def search(
        self, state: State, words: Sequence[str], pattern: str, most: int, limit: float
    ) -> list[str] | Failed | TimedOut:
        query = map(self._symbols.encode, (str(most), pattern, *words))
        answer = await self._ask("search", limit, state, *query)
        outcome = self._outcome(answer, limit)
        return answer.fields["found"] if isinstance(outcome, Ran) else outcome

    async def refute(self, state: State, limit: float) -> str | None:
        return next(iter((await self._ask("refute", limit, state)).fields["values"]), None)

    async def audit(self, state: State, limit: float, *question: str) -> Answer:
        return await self._ask("audit", limit, state, *question)

    async def _query(
        self, question: str, state: State, *arguments: str
    ) -> defaultdict[str, list[str]]:
        return (await self._ask(question, QUERY_SECONDS, state, *arguments)).fields

    def _outcome(self, answer: Answer, limit: float) -> Ran | Failed | TimedOut:
        if answer.status == "timeout":
            return TimedOut(limit)
        fields = answer.fields
        if answer.status != "ok":
            message = fields["message"][0]
            line = int([*fields["line"], *_FAILED_LINE.findall(message), 0][0])
            return Failed(_OUR_POSITIONS.sub("", message) or "out of memory", line=line)
        oracles = [Oracle(*entry.split("\n")) for entry in fields["oracle"]]
        if not self._toolchain.normalizes_soundly:
            suspect = [o for o in oracles if o.name.endswith(".normalization_by_evaluation")]
            oracles += [replace(oracle, name=UNSOUND_ORACLE) for oracle in suspect]
        finished = "finished" in fields
        return Ran("proof" in fields, "backward" in fields, (*oracles,) if finished else None)
