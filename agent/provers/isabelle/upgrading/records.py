"""Mends a command by what is on record: in `NEWS`, in the context, and in Isabelle's message.

These keep the meaning, so they may change a statement or a definition.
"""

import re
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from dataclasses import dataclass

from agent.provers.interface import Failed, State
from agent.provers.isabelle.automation.mends import nearest_facts, respelled_facts, with_fact
from agent.provers.isabelle.checking.blockage import NAME, Blockage, declared_by
from agent.provers.isabelle.checking.free_names import fixed_by
from agent.provers.isabelle.upgrading import terms
from agent.provers.isabelle.upgrading.memory import Memory
from agent.provers.isabelle.upgrading.news import News, Renaming
from agent.provers.isabelle.upgrading.runner import Runner
from agent.provers.isabelle.upgrading.steps import Outcome, Step
from agent.provers.isabelle.upgrading.variants import cited

UNKNOWN = re.compile(r'(?:Undefined|Unknown|Bad) ([a-z ]+?):? "([^"]+)"')
_IN_A_TERM = re.compile(
    r"Inner (?:syntax|lexical) error|Type unification failed|Extra variables|not on left hand"
    r"|on (?:the )?right.hand side|Extra type variable|Bad (?:head|arguments)|[Mm]alformed"
    r"|Ambiguous input|No type arity|Illegal|Wellsortedness"
)
_EXTRA = re.compile(r"Extra variables? on rhs:? ([^\n]*)|Variables? (.*?) occurs? on right")
_MOST_MENDS = 40
_COINED = 6
"""A function with a name as long as `setsum` is hardly meant as a variable."""
_READING_SECONDS = 5
"""An error in a name or a term comes at once. A command that runs for longer is past it."""
_OLD_WORDS = [
    (r'Undefined method: "default"', r"\bdefault\b", "standard", 'old proof method "default"'),
    (r"", r"\bsplit\s+add:", "split:", 'The syntax "split add"'),
    (r"hide_lams", r"\bhide_lams\b", "opaque_lifting", 'Renamed option "hide_lams"'),
    (r"file_unchecked", r"\bfile_unchecked\b", "path", "former uses of @{file}"),
    (r"No such file|Bad file", r"@\{file\b", "@{path", "former uses of @{file}"),
    (r"code_stmts|export_code|[Ff]ile", r'\s+file\s+""', "", "The empty 'file' argument"),
    (
        r"Handler catches all",
        r"\A(?=ML|setup|\w+_setup)",
        "declare [[ML_catch_all]]\n",
        "explicitly rejects 'handle' with catch-all",
    ),
]
"""The message, the old text, the new one, and the words with which `NEWS` announces it."""


@dataclass
class Records:
    news: News
    runner: Runner
    memory: Memory
    blockage: Blockage
    """Of this theory and its imports."""

    async def run(
        self, state: State, step: Step, limit: float | None = None
    ) -> tuple[Step, Outcome]:
        """With each mend that takes it past an error. It has a `failure` if one remains."""
        outcome = await self.runner.run(state, step.text, limit)
        candidates: Sequence[str] = ()
        for _ in range(_MOST_MENDS):
            if not isinstance(outcome, Failed):
                break
            new, candidates = await self._past(state, step, outcome.message)
            if new is None:
                break
            step, outcome = new, await self.runner.run(state, new.text, limit)
        return step.after(outcome, candidates), outcome

    async def unchecked(self, state: State, step: Step, labels: Collection[str]) -> Step:
        """For a step of a proof that cannot be reached. `labels` are the proof's own names."""
        used = terms.names_in(step.text)
        step = with_constants(
            step, {old: new for old, new in self.memory.constants.items() if old in used}
        )
        names = [n for n in cited(step.text) if re.search("[._]", n) and n not in labels]
        known = await self.runner.known(state, names)
        for name in (name for name in names if name not in known):
            async for renamings in self._new_names(state, "fact", name):
                if len(renamings) == 1:
                    text = with_fact(step.text, name, renamings[0].name)
                    step = step.becoming(text, renamings[0].evidence)
                if renamings:
                    break
        return step

    async def old_constants(
        self, state: State, step: Step, is_ill_typed: bool = False
    ) -> dict[str, list[Renaming]]:
        """The free variables whose names `NEWS` took from a constant, with what that is now.

        Where a term is ill-typed, such a name may also be another of the library's constants,
        if the old one now needs a qualifier.
        """
        used = terms.names_in(step.text)
        names = [name for name in used if self.news.renames(name)]
        defined = {
            name: [Renaming("its definition", evidence)]
            for name, (phrase, _) in terms.DEFINITIONS.items()
            if name in used and terms.with_name(step.text, name, "") != step.text
            if (evidence := self.news.cite(phrase))
        }
        if not names and not defined:
            return {}
        fixed = {*fixed_by(step.command), *_introduced(step)}
        declared = self.memory.own | fixed
        successors = {n: self.news.successors(n) for n in names if n not in declared}
        asked = [*defined, *successors, *(new.name for news in successors.values() for new in news)]
        meanings = await self.runner.stepper.evidence("meanings", state, *asked)
        constants = [name for name in meanings["constant"] if not name.startswith("Pure.")]
        # A name of the project's hides the library's.
        homes = await self._homes(state, constants)
        taken = fixed | {name for name, theory in homes.items() if theory in self.memory.theories}
        found = {
            name: [
                new
                for new in _nearest([new for new in news if new.name in constants])
                if new.name not in taken
            ]
            for name, news in successors.items()
            if name in meanings["free"]
            or (is_ill_typed and name in constants and news[0].name.endswith(f".{name}"))
        }
        found |= {n: defined[n] for n in defined if n in meanings["free"] and n not in declared}
        return {name: news for name, news in found.items() if news}

    async def _homes(self, state: State, names: Sequence[str]) -> dict[str, str]:
        """Those that are constants, each with the theory that declares it."""
        entries = (await self.runner.stepper.evidence("homes", state, *names))["constant"]
        return dict(entry.split() for entry in entries)

    async def captors(self, state: State, step: Step) -> dict[str, str]:
        """The library's new constants that have taken the names of its variables, with evidence."""
        if not step.failure or not _IN_A_TERM.search(step.failure.message):
            return {}
        used = terms.names_in(step.text)
        names = [
            name for name, is_applied in used.items() if not (is_applied or name in self.memory.own)
        ]
        found = {}
        for name, theory in (await self._homes(state, names)).items():
            if evidence := self.news.introduces(name, theory):
                found[name] = f"{evidence}, and this reads only if `{name}` is a variable"
        renamings = {name: Renaming(f"{name}'0", "") for name in found}
        return (
            found if found and await self._is_read(state, with_constants(step, renamings)) else {}
        )

    async def _past(self, state: State, step: Step, error: str) -> tuple[Step | None, list[str]]:
        """The step without that error, or else the names between which nothing decides."""
        for new in self._rewordings(step, error):
            if await self._error(state, new) != error:
                return new, []
        if unknown := UNKNOWN.search(error):
            return await self._renamed(state, step, unknown[1], unknown[2])
        if not _IN_A_TERM.search(error):
            return None, []
        for new in self._notations(step):
            if new.text != step.text and await self._is_read(state, new):
                return new, []
        old = await self.old_constants(state, step, "Type unification failed" in error)
        constants = await self._hidden(state, error) | {
            name: news
            for name, news in old.items()
            if name in (*self.memory.constants, *_extra_in(error))
            or is_coined(name, step)
            or news[0].name.endswith(f".{name}")
        }
        certain = {name: news[0] for name, news in constants.items() if len(news) == 1}
        for new in self._notations(with_constants(step, certain)) if certain else ():
            if await self._is_read(state, new):
                self.memory.constants |= certain
                return new, []
        # Types may rule out all but one.
        fitting = [
            (new, renaming)
            for name in constants.keys() - certain.keys()
            for renaming in constants[name]
            if await self._is_read(state, new := with_constants(step, certain | {name: renaming}))
        ]
        return fitting[0][0] if len(fitting) == 1 else None, [r.name for _, r in fitting]

    def _rewordings(self, step: Step, error: str) -> Iterator[Step]:
        for message, old, new, phrase in _OLD_WORDS:
            applies = re.search(message, error) and re.search(old, step.text)
            if applies and (evidence := self.news.cite(phrase)):
                yield step.becoming(re.sub(old, new, step.text), evidence)
        for keyword in re.findall(r"but keyword ([A-Za-z]\w*)[^\n]* was found", error)[:1]:
            for token in step.command.tokens:
                if (token.code, token.text) == ("k", keyword):
                    text = re.sub(rf'(?<![\w\'".]){keyword}(?=\s*[:\[])', f'"{keyword}"', step.text)
                    yield step.becoming(text, f"`{keyword}` is a keyword now")

    def _notations(self, step: Step) -> Iterator[Step]:
        """Without each that applies, since `op`, for one, may be a variable. Then with all."""
        found = [
            (rewrite, evidence)
            for phrase, rewrite in terms.NOTATIONS.items()
            if terms.in_terms(step.text, rewrite) != step.text
            and (evidence := self.news.cite(phrase))
        ]
        for left_out in [*found, None]:
            new = step
            for rewrite, evidence in (each for each in found if each is not left_out):
                new = new.becoming(terms.in_terms(new.text, rewrite), evidence)
            yield new

    async def _renamed(
        self, state: State, step: Step, kind: str, name: str
    ) -> tuple[Step | None, list[str]]:
        async for renamings in self._new_names(state, kind, name):
            fitting = []
            for renaming in renamings:
                new = step.becoming(with_fact(step.text, name, renaming.name), renaming.evidence)
                error = await self._error(state, new)
                still = UNKNOWN.search(error)
                if new.text != step.text and not (still and still[2] in (name, renaming.name)):
                    fitting.append((new, renaming.name, not error))
            fitting = [each for each in fitting if each[2]] or fitting
            if fitting:
                return fitting[0][0] if len(fitting) == 1 else None, [n for _, n, _ in fitting]
        if kind != "fact":
            return None, []
        near = nearest_facts(name, await self.runner.facts(state))
        return None, await self.runner.known(state, near)

    async def _new_names(self, state: State, kind: str, name: str) -> AsyncIterator[list[Renaming]]:
        """By the strength of their evidence."""
        if self._is_broken(name):
            return
        if "theory" in kind:
            base = name.rpartition(".")[2]
            long = (await self.runner.stepper.evidence("theories", state, base))["theory"]
            evidence = self.news.cite("@{theory name} requires the long") or ""
            if base != name:  # It stands in quotes already.
                yield [Renaming(theory, f"the theory {base} is {theory} now") for theory in long]
            yield [Renaming(f'"{theory}"', evidence) for theory in long]
            return
        successors = self.news.successors(name, by_parts=kind == "fact")
        if kind != "fact":
            yield [new for new in _nearest(successors) if new.name not in self.memory.own]
            return
        # A fact that has moved is no longer found under its old theory's name.
        theory, _, rest = name.partition(".")
        if rest and (theory[0].isupper() or theory == "local"):
            successors += self.news.successors(rest, by_parts=True)
        known = await self.runner.known(state, [new.name for new in successors])
        yield _nearest([new for new in successors if new.name in known])
        facts = await self.runner.facts(state)
        for old in [Renaming(name, ""), *successors]:
            same = await self.runner.known(state, respelled_facts(old.name, facts))
            but = f"there is no fact {old.name}, and {{}} has the same words"
            trail = f"{old.evidence}; " if old.evidence else ""
            yield [Renaming(new, trail + but.format(new)) for new in same]

    async def _hidden(self, state: State, error: str) -> dict[str, list[Renaming]]:
        """A definition has no free variable, so each of these was a constant."""
        found = {}
        for name in _extra_in(error):
            if not (self.news.renames(name) or self._is_broken(name)):
                same = (await self.runner.stepper.evidence("namesakes", state, name))["constant"]
                evidence = (
                    f"`{name}` is no constant now, and of its name only {{}} has a fitting type"
                )
                found[name] = [Renaming(new, evidence.format(new)) for new in same]
        return found

    def _is_broken(self, name: str) -> bool:
        """It is the project's own, and missing only until its command is mended."""
        return name.partition(".")[0] in self.blockage.places

    async def _error(self, state: State, step: Step) -> str:
        outcome = await self.runner.run(state, step.text, _READING_SECONDS)
        return "" if isinstance(outcome, State) else outcome.message

    async def _is_read(self, state: State, step: Step) -> bool:
        return not _IN_A_TERM.search(await self._error(state, step))


def with_constants(step: Step, renamings: dict[str, Renaming]) -> Step:
    for old, new in renamings.items():
        step = step.becoming(terms.with_name(step.text, old, new.name), new.evidence)
    return step


def is_coined(name: str, step: Step) -> bool:
    is_applied = terms.names_in(step.text).get(name, False)
    return name in terms.DEFINITIONS or (len(name) >= _COINED and is_applied)


def _extra_in(error: str) -> list[str]:
    """The free variables for which Isabelle has refused a definition."""
    extra = _EXTRA.search(error)
    return NAME.findall(extra[1] or extra[2]) if extra else []


def _introduced(step: Step) -> list[str]:
    words = step.command.words
    if step.name in ("obtain", "define", "fix") or "obtains" in words:
        return [word for word in words if NAME.fullmatch(word)]
    return [] if step.states_goal or step.command.is_proof_text else declared_by(step.command)


def _nearest(renamings: Sequence[Renaming]) -> list[Renaming]:
    """Those that took the fewest renamings. What became of them later is another thing's name."""
    fewest = min((new.evidence.count(";") for new in renamings), default=0)
    return [new for new in renamings if new.evidence.count(";") == fewest]
