"""What the search knows of a prover: `Prover`, and the session, syntax and advisor of a file."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from enum import IntEnum
from hashlib import blake2b
from math import inf
from pathlib import Path
from typing import Protocol

from agent.provers.brief import Brief
from agent.provers.comments import Lexer
from agent.provers.extent import Asked
from agent.provers.helper import Helper, Proposal, Seat
from agent.provers.methods import Candidate
from agent.provers.outline import Block, Step
from agent.provers.recipe import Recipe, Sketch
from agent.provers.statements import Statements
from agent.provers.terms import Claim, Plan, Problem
from agent.source import Edit, Source

Announce = Callable[[str], None]
"""Tells the user one line: what a slow start waits for, or a warning."""


def digest(*texts: str) -> str:
    return blake2b("\0".join(texts).encode(), digest_size=16).hexdigest()


@dataclass(frozen=True)
class State:
    """A place in a proof, as a value: where it starts and the steps from there.

    A prover process may hold a handle for it, as a cache that replaying the steps rebuilds.
    """

    id: str
    parent: "State | None" = field(default=None, compare=False, repr=False)
    text: str = field(default="", compare=False)
    """What the back end runs on `parent` to get here."""
    slot: int | None = field(default=None, compare=False)
    """Set where this is the start of one of that step's slots, and not the state after it."""
    done: bool = field(default=False, compare=False)
    """The goal of the block is proved."""
    takes_hole: bool = field(default=True, compare=False)
    """A hole, or automation, can stand here for the rest of the block."""
    steps: int = field(default=0, compare=False)
    """How many lead here from the start."""
    _start: "State | None" = field(default=None, compare=False, repr=False)

    @property
    def start(self) -> "State":
        return self._start or self

    def after(
        self, text: str, *, slot: int | None = None, done: bool = False, takes_hole: bool = True
    ) -> "State":
        id = digest(self.id, text, str(slot))
        return State(id, self, text, slot, done, takes_hole, self.steps + 1, self.start)

    def path(self) -> list["State"]:
        """From the start to here."""
        states = [self]
        while parent := states[-1].parent:
            states.append(parent)
        return states[::-1]


@dataclass(frozen=True)
class Site:
    """One stretch of the file that needs a proof."""

    start: int
    end: int
    state: State
    draft: Block | None
    """What the author wrote there, unless that is a bare hole or nothing."""
    whole: bool = True
    """Its goal is the theorem itself, so a counterexample to it refutes the theorem."""


@dataclass(frozen=True)
class Fault:
    """An error in a file, in the prover's words."""

    line: int
    message: str
    column: int = field(default=1, compare=False)
    """In characters. Both count from 1."""

    @classmethod
    def at(cls, source: Source, offset: int, message: str) -> "Fault":
        line = source.line_at(offset)
        return cls(line, message, offset - source.offset_at(line, 0) + 1)


@dataclass(frozen=True)
class Target:
    """A declaration with a proof that has a hole, fails or is missing."""

    id: str
    """That of its `Declaration`."""
    name: str
    line: int
    last_line: int
    statement: str
    """Its source up to the proof."""
    sites: tuple[Site, ...]
    comment: str = ""
    """The comment above it, which often says it in words."""
    error: str | None = None
    """Why nothing can be tried: its statement is ill-formed, or its hole stands for data."""
    unknown: tuple[str, ...] = ()
    """Names that nothing defines, which the prover reads as variables, and which look like
    constants. A counterexample then shows an error, and refutes nothing that its author meant."""
    doubtful: tuple[str, ...] = ()
    """Other such names, which may as well be meant as variables."""
    seat: Seat | None = None
    """Where its helpers go, if declarations can stand above it."""
    errors: tuple[Fault, ...] = ()
    """Those of its text as the author wrote it. A hole is none."""
    slow: bool = False
    """Its proof was stopped early, and may check if `Prover.examine` gives it the whole limit."""


def encoding_faults(source: Source, prover: str) -> list[Fault]:
    """For a prover whose build does not take the file as it is saved."""
    mark = f"the file starts with a byte order mark, which {prover} rejects"
    return [Fault(1, f"{mark}. Save it as UTF-8 without one")] if source.has_bom else []


@dataclass(frozen=True)
class Advanced:
    state: State
    """After the step, with a hole in each of its slots."""
    slots: tuple[State, ...] = ()
    """The start of each slot. One that no goal reaches is `done`."""
    found: str | None = None
    """The checked text to write in its place, if it is a search such as `exact?`."""
    uses: frozenset[str] = frozenset()
    """The holes that the step rests on, through other lemmas too, as in `Declaration.holes`."""


@dataclass(frozen=True)
class Failed:
    message: str
    conclusive: bool = True
    """The prover refused the step itself, and would do so again."""
    line: int = field(default=0, compare=False)
    """Of the step's text, from 1, where the prover says."""


@dataclass(frozen=True)
class TimedOut:
    seconds: float
    conclusive = False

    @property
    def message(self) -> str:
        return f"no result in {self.seconds:g} s"


Outcome = Advanced | Failed | TimedOut


class Crashed(Exception):
    """The process died under a request, and again when that was repeated. It is replaced."""


@dataclass(frozen=True)
class Goal:
    text: str
    """As the prover prints it, with the local facts."""
    key: str | None = None
    """A digest of the typed, alpha-normalised goals and local facts, the imports and the
    definitions that they reach. None for goals with a metavariable, which are never shared."""
    names: tuple[str, ...] = ()
    """Its variables and facts, in the order that the key numbers them."""
    definitions: tuple[str, ...] = ()
    """The source of the user's definitions that it reaches."""


class Effort(IntEnum):
    """The rounds of automation. Each offers only what the ones before it have not."""

    PROGRAMS = -2
    """Those structural methods that come before the search for lemmas, such as the ones that show
    a program to meet its specification. It stands apart."""
    SEARCH = -1
    """The prover's own searches, such as `exact?` and Sledgehammer, briefly. It stands apart."""
    PAPER = 0
    """The paper's methods and limits. It stands apart: no other round leads to it."""
    QUICK = 1
    """The methods that close most goals, with the goal's definitions, in a second or two."""
    STRUCTURAL = 2
    """One induction or case split, likely premises, and slower methods: some seconds."""
    DEEP = 3
    """Library search and external provers, with long limits."""

    @property
    def rounds(self) -> list["Effort"]:
        """From the quick round up to this one."""
        return [level for level in Effort if Effort.QUICK <= level <= self]


@dataclass(frozen=True)
class Declaration:
    """What the prover itself says of one declaration in a checked file."""

    id: str
    """Unique in the file, and the same after its proofs change. Unnamed ones are numbered."""
    name: str
    line: int
    meaning: str
    """A digest of its elaborated statement or definition, and of the definitions beneath."""
    error: str | None = None
    """Why it does not check: a failure, a time-out, or the kernel's refusal."""
    holes: tuple[str, ...] = ()
    """The declarations whose holes it rests on, itself included: ids, or names if imported."""
    axioms: tuple[str, ...] = ()
    """The axioms and oracles that it may rest on, beyond those of the logic itself."""
    compiled: tuple[str, ...] = ()
    """The kinds of compiled evaluation that it trusts, such as `eval` or `native_decide`."""
    undecided: bool = False
    """Its `error` is a time-out or a crash, and so says nothing against the proof."""
    exported: str = ""
    """What the `holes` of an importing file call it, where that is not its `name`."""


@dataclass(frozen=True)
class Examination:
    declarations: tuple[Declaration, ...]
    faults: tuple[Fault, ...] = ()
    """The broken commands that are no proofs."""
    axioms: frozenset[str] = frozenset()
    """Those that the file declares or imports."""
    modules: Mapping[str, Path] = field(default_factory=dict)
    """The compiled imports whose definitions count in a `meaning` by their names alone."""

    @property
    def failing(self) -> set[str]:
        """The ids of the declarations that do not check."""
        return {d.id for d in self.declarations if d.error}

    @property
    def has_errors(self) -> bool:
        return bool(self.faults or self.failing)


@dataclass(frozen=True)
class Language:
    """What the tools need to know of a prover's text, with no file at hand."""

    name: str
    """As `--prover` and `setup` take it."""
    title: str
    suffix: str
    trusts_compiler: bool
    """Whether its users accept compiled evaluation by custom."""
    proof_in: Callable[[str, str], str]
    """`(code, statement)`: the stand-alone proof in code that may repeat a whole file."""
    block_tags: tuple[str, ...]
    """How the tag of a Markdown code block in this language may start."""
    holes: tuple[str, ...]
    """The stand-alone proofs that are only a hole. The first is the one that we write."""
    theorem_words: tuple[str, ...]
    """The keywords that stand before a theorem's name."""
    filler_words: frozenset[str]
    """Other words of statements and goals that say nothing of their subject."""
    identifier: re.Pattern[str]
    """A whole name of a variable or a local fact."""
    claim: re.Pattern[str]
    """The start of a step that states a fact and has none chained in. Its group is `label`."""
    enclosed: Lexer = lambda text: ()
    """Finds the comments and literals of a proof."""
    glance_seconds: float = 3
    """How long its prover takes to refute a goal that is plainly false."""
    haste_seconds: float = inf
    """After this a step of a failing proof is likelier to loop than to end."""
    guesses_steps: bool = False
    """Its outlines are not the prover's own reading, so a text may run whose steps do not."""
    evaluates: Callable[[str], bool] = lambda text: False
    """Whether a text has a proof by compiled code, where that is not accepted by custom."""

    def trusts(self, wanted: bool | None) -> bool:
        """Whether compiled evaluation counts, given what the user asked for."""
        return self.trusts_compiler if wanted is None else wanted


class Session(Protocol):
    """Runs steps in one file. Calls may overlap and be cancelled, and any may raise `Crashed`."""

    async def step(self, state: State, step: Step, limit: float) -> Outcome:
        """Run one step with a hole in each slot."""
        ...

    async def describe(self, state: State) -> Goal: ...

    async def refute(self, state: State, limit: float) -> str | None:
        """The values of a confirmed counterexample that meets every local fact, if one is found."""
        ...

    def proof_so_far(self, state: State) -> str:
        """The stand-alone proof text that leads to a state, for prompts."""
        ...


class Syntax(Protocol):
    """Turns proof text into outlines and back, as one file writes them."""

    async def outline(self, draft: str) -> Block:
        """Split untrusted, stand-alone proof text. A bad step is `refused`, or fails when run."""
        ...

    def render(self, block: Block) -> str:
        """The stand-alone text of an outline. Untouched steps keep their layout and comments."""
        ...

    def place(self, site: Site, proof: str | None) -> Edit:
        """Write a stand-alone proof, or a hole, at a site, indented and spelled as the file is."""
        ...


class HelperSyntax(Protocol):
    """Reads, fences and writes the helpers of one file's targets. Each of those has a `seat`."""

    async def read(self, code: str, target: Target) -> Proposal | None:
        """The target's proof in code that may repeat the file, with each lemma and definition
        that stands above it there. None if the code does not state the target."""
        ...

    def declared(self, text: str) -> Sequence[Helper]:
        """The lemmas and definitions of a text, in order."""
        ...

    def lemma(self, name: str, claim: str, proof: str | None = None) -> Helper:
        """A closed proposition as a lemma, with a stand-alone proof or a hole."""
        ...

    def with_proof(self, lemma: Helper, proof: str | None) -> Helper: ...

    def proof_of(self, lemma: Helper) -> str:
        """It stands alone."""
        ...

    async def refusal(self, helper: Helper) -> str | None:
        """Why the fence keeps it from the prover: it must declare its `names` and do no more."""
        ...

    async def is_taken(self, target: Target, helper: Helper, name: str) -> bool:
        """Whether one of a helper's names means something at the target already."""
        ...

    def above(self, target: Target, helpers: Sequence[Helper], written: Collection[str]) -> str:
        """The text for the target's seat. The helpers named in `written` stand further up."""
        ...

    def under(self, helpers: Sequence[Helper], proof: str) -> str:
        """A proof as it is written below these helpers, so that it has their rules."""
        ...


class Advisor(Protocol):
    """Says what to try, best first. It is not trusted: the session runs all that it suggests."""

    async def candidates(
        self, state: State, effort: Effort, hint: str, avoid: frozenset[str]
    ) -> Sequence[Candidate]:
        """What one round's methods offer. `hint` is the text that failed here, whose facts and
        terms may help. `avoid` has the holes that a proof must not rest on."""
        ...

    async def splits(self, state: State) -> Sequence[str]:
        """Drafts that make one induction or case split, with a hole for each case."""
        ...

    async def mends(self, state: State, step: Step, message: str) -> Sequence[Sequence[Step]]:
        """Likely corrections of a step that failed with this message."""
        ...


class Reviser(Protocol):
    async def revisions(
        self, state: State, step: Step, stuck: State, message: str
    ) -> Sequence[Sequence[Step]]:
        """What could stand for a step that runs, in a proof that then gets no further than
        `stuck`. It is not trusted, as the advisor is not."""
        ...


class Guide(Protocol):
    async def brief(
        self, target: Target, state: State, goal: Goal, avoid: Collection[str]
    ) -> Brief:
        """For a prompt about the goal at a state. `avoid` names lemmas that must not be cited."""
        ...

    async def declarations(self, state: State, names: Sequence[str]) -> Sequence[str]:
        """For each untrusted name: its statement or definition, or an empty text."""
        ...

    async def nearest(self, state: State, name: str) -> Sequence[str]:
        """The names that are most like one that stands for nothing."""
        ...

    def unknown_in(self, message: str) -> Sequence[str]:
        """The names that an error says do not exist."""
        ...

    async def search(
        self, state: State, words: Sequence[str], pattern: str
    ) -> Sequence[str] | Failed:
        """The simplest theorems with each word in their name and the pattern, if there is one, in
        their statement. Both are untrusted."""
        ...


class Terms(Protocol):
    """Translates between one file and the term language, for the search for lemmas."""

    async def export(self, state: State) -> Problem | None:
        """The goal at a state, with its local facts as premises. None if it cannot be told."""
        ...

    def lemma(self, problem: Problem, name: str, claim: Claim, proof: str | None) -> Helper:
        """A claim as a person would state it. Its variables keep their names in the proof."""
        ...

    def proofs(self, problem: Problem, claim: Claim, plan: Plan) -> Sequence[str | Sketch]:
        """Stand-alone proofs that follow a plan, plainest first: of `problem.goal` at its state,
        or of another claim as `lemma` states it."""
        ...


@dataclass(frozen=True)
class Document:
    """One fixed copy of a file, with each target holed."""

    source: Source
    language: Language
    header: str
    """Its imports, as written."""
    targets: tuple[Target, ...]
    examination: Examination
    """Of the file as it was opened."""
    session: Session
    syntax: Syntax
    advisor: Advisor
    helpers: HelperSyntax | None = None
    """Without it, a proof's lemmas stay inside the proof."""
    guide: Guide | None = None
    """Without it, a prompt has only the goal and its definitions."""
    terms: Terms | None = None
    """Without it, no lemma is conjectured."""
    reviser: Reviser | None = None
    """Without it, only the steps that fail are mended."""
    one_liners: Callable[[str], Sequence[Recipe]] = lambda proof: ()
    """Single steps that may do for a stand-alone proof by cases."""


class Prover(Protocol):
    """A prover with its processes. It stays warm from one file to the next."""

    language: Language

    def open(
        self, source: Source, named: Sequence[str] = ()
    ) -> AbstractAsyncContextManager[Document]:
        """Check a file and find its targets. Raises `BadInput` or `Unavailable`.

        `named` are the theorems that the user asked for, which count even if they are abandoned.
        """
        ...

    async def examine(
        self, source: Source, *, foreign: bool = False, only: Collection[str] = ()
    ) -> Examination:
        """Check a whole text, in a context that no search has touched.

        As `open` does, it may go on from its own check of a text that starts in the same way.
        It does not for a `foreign` one, which may be a stranger's. With names in `only`, it may
        leave out the declarations that those do not rest on, whose errors are then faults.
        """
        ...

    async def prepare(self, source: Source, line: int) -> None:
        """Do what a later `examine` would do above this line. It raises nothing, and what it has
        done by then stays done if it is cancelled."""
        ...

    async def shortened(self, source: Source, asked: Asked) -> Source:
        """A file that ends below the theorems asked for, if their proofs cannot affect the rest.

        Otherwise it is the same file. No offset above its end differs.
        """
        ...

    async def abridged(self, source: Source, asked: Asked) -> Source | None:
        """A text that is quicker to open, in which the holes asked for have the same places.

        It may leave out or assume anything, so nothing that is learnt there counts. None where
        it would save little, as for a file that is warm.
        """
        ...

    def statements(self, source: Source) -> AbstractAsyncContextManager[Statements]:
        """Check a file, and offer all its theorems to an audit. Raises as `open` does."""
        ...

    async def about(self, folder: Path | None = None) -> Mapping[str, str]:
        """Its version, and the automation and fences that work here, or for files in `folder`."""
        ...
