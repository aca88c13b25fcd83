"""Checks a theory command by command, and finds its targets and its broken commands."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from agent.provers.interface import (
    Declaration,
    Examination,
    Failed,
    Fault,
    State,
    Target,
    TimedOut,
    digest,
    encoding_faults,
)
from agent.provers.isabelle.checking.blockage import NAME, Blockage, broken_at
from agent.provers.isabelle.checking.causes import Loss, Vocabulary
from agent.provers.isabelle.checking.errors import error_in
from agent.provers.isabelle.checking.imports import Imports, hole_name
from agent.provers.isabelle.checking.ledger import Ledger
from agent.provers.isabelle.process.stepper import Expected, Ran, Stepper
from agent.provers.isabelle.syntax.commands import (
    HOLES,
    SEARCHES,
    Command,
    Token,
    end_of_proof,
    foreign_text,
    stray_claim,
    theorem_name,
)
from agent.provers.patience import SLOW, Patience
from agent.source import Edit, Source


@dataclass(frozen=True)
class Unproved:
    """A target before its draft is outlined."""

    target: Target
    state: State | None = None
    start: int = 0
    end: int = 0
    abandoned: bool = False
    commands: Sequence[Command] = ()
    """Its statement and its proof."""
    failure: str = ""
    """Why the proof that its author wrote does not check."""


@dataclass
class Scan:
    source: Source
    stepper: Stepper
    imports: Imports
    patience: Patience
    named: Sequence[str] = ()
    """Theorems that are targets even if they end in `oops`."""
    hurried: bool = False
    """A proof gets less than the whole limit at first."""

    unproved: list[Unproved] = field(default_factory=list)
    ledger: Ledger = field(init=False)
    faults: list[Fault] = field(default_factory=list)
    """Its own, without those of its imports."""
    blockage: Blockage = field(default_factory=Blockage)
    losses: list[tuple[int, Loss]] = field(default_factory=list)
    """Each with its line, which is 0 in an import."""
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    commands: Sequence[Command] = ()
    has_skipped: bool = False
    """It has text that a build runs and a stepper does not."""
    was_patient: bool = False
    """A proof that had been stopped early has come to its end."""
    _keys: dict[int, str] = field(default_factory=dict)
    """For `Patience`, by the start of each proof."""
    _edits: list[Edit] = field(default_factory=list)
    """They make the text into the one that was run."""
    _end: int = -1
    """Where the `end` of the theory stands."""
    _plan: list[Expected] = field(default_factory=list)
    """The steps that it runs if none fails."""
    _in_instance: bool = False

    def __post_init__(self) -> None:
        self.ledger = Ledger(self.imports)

    @property
    def limit(self) -> float:
        return self.patience.whole

    async def examine(self, body_start: int) -> Examination:
        for broken in self.imports.broken:
            self.blockage.places |= broken.blockage.places
            self.losses += [(0, loss) for loss in broken.losses]
        self.faults += encoding_faults(self.source, "Isabelle")
        everything = self.commands = await self.stepper.commands(self.source.text)
        commands = [command for command in everything if command.start >= body_start]
        self._make_plan(commands[:-1])
        self.has_skipped = any(map(_is_skipped, everything))
        self._outside(takewhile(lambda c: c.name != "theory", everything), "above the header")
        state, index, blocks = self.stepper.root, 0, [self.source.line_at(body_start)]
        broken_block: tuple[int, str] | None = None
        in_notepad = False
        while index < len(commands) and blocks:
            command, line = commands[index], self.source.line_at(commands[index].start)
            is_goal = command.states_theorem or (in_notepad and command.states_claim)
            after = end_of_proof(commands, index) if is_goal else index + 1
            comment = self._comment_above(commands, index, body_start)
            if is_goal:
                blocked = broken_block[1] if broken_block else None
                state = await self._goal(state, commands[index:after], comment, blocked)
            elif broken_block:
                self._drop([command])
            elif command.name == "end" and len(blocks) == 1:
                self._end = command.start
                if command.words[:1] not in ([], ["%"]):
                    self._outside([command], "after the `end` of the theory")
            else:
                next_state = await self._command(state, command)
                if next_state is None and command.words[-1:] == ["begin"]:
                    broken_block = len(blocks), f"line {line}"
                state = next_state or state

            if command.name == "end":
                blocks.pop()
                in_notepad = self._in_instance = False
                broken_block = (
                    broken_block if broken_block and broken_block[0] < len(blocks) else None
                )
            elif command.kind == "thy_decl_block" and command.words[-1:] == ["begin"]:
                blocks.append(line)
                in_notepad = command.name == "notepad"
                self._in_instance = command.name in ("instantiation", "overloading")
            index = after

        if blocks:
            self.faults.append(Fault(blocks[-1], "the `begin` here has no `end`"))
            self._end = len(self.source.text)
            self._edits.append(Edit(self._end, self._end, "\nend" * len(blocks)))
        self._outside(commands[index:], "after the `end` of the theory")
        examination = await self._examination(state)
        imported = self.imports.faults(self.stepper.import_errors)
        faults = [Fault(self.source.line_at(body_start), message) for message in imported]
        return replace(examination, faults=(*faults, *self.faults))

    def text_as_run(self, before_end: str = "") -> str:
        """With a hole for each failing proof, and no broken command. No line moves."""
        return self.source.patched([*self._edits, Edit(self._end, self._end, before_end)]).text

    def _make_plan(self, commands: Sequence[Command]) -> None:
        imported = (theory.source.text for theory in self.imports.project.theories)
        above = digest(str(self.source.path), self.stepper.root.text, *imported)
        for step in _likely_steps(commands):
            start, limit = step[0].start, self.limit
            key = digest(above, text := self.source.text[start : step[-1].end])
            if step[-1].is_proof_text and step[-1].name != "oops":
                self._keys[start], limit = key, self.patience.limit(key, hurried=self.hurried)
            else:
                above = key
            self._plan.append(Expected(start, text, limit, self.patience.is_futile(key, limit)))

    def _outside(self, commands: Iterable[Command], where: str) -> None:
        """Only prose can stand there, and whether it may is for the plain check to say."""
        found = list(commands)
        self.has_skipped |= bool(found)
        if stray := [command for command in found if not command.kind.startswith("document")]:
            last = stray[0].tokens[1 if stray[0].name == "end" and stray[0].words else 0]
            self.faults.append(Fault(self.source.line_at(last.start), f"this text stands {where}"))
            self._drop(found, "end" if found[0].start == self._end else "")

    def _drop(self, commands: Sequence[Command], instead: str = "") -> None:
        start, end = commands[0].start, commands[-1].end
        self._edits.append(
            Edit(start, end, instead + "\n" * self.source.text.count("\n", start, end))
        )

    def _lose(self, commands: Sequence[Command], cause: str | None) -> None:
        """Records the first as broken, by its own error or by the broken command at `cause`."""
        head, line = commands[0], self.source.line_at(commands[0].start)
        place = cause or f"line {line}"
        if head.kind != "thy_goal_stmt":
            self.blockage.add(head, place)
        self.losses.append((line, Loss.of(head, broken_at(place), self._in_instance)))
        if head.name != "end":
            self._drop(commands)

    async def _command(self, state: State, command: Command) -> State | None:
        line = self.source.line_at(command.start)
        after, outcome = await self._run(state, [command])
        if isinstance(outcome, Ran):
            self.ledger.note_command(command, line)
            self.vocabulary.add(command)
            return after
        cause = self.blockage.cause([command])
        if cause is None:
            self.faults.append(error_in(self.source, [command], outcome))
        self._lose([command], cause)
        return None

    async def _goal(
        self, state: State, commands: Sequence[Command], comment: str, blocked: str | None
    ) -> State:
        """A statement and its proof. Gives the state after them, with a hole if the proof fails."""
        head, *proof = commands
        line, name = self.source.line_at(head.start), theorem_name(head)
        statement = self.source.text[head.start : head.end]
        last_line = self.source.line_at(commands[-1].end)
        target = Target("", name or f"{head.name}@{line}", line, last_line, statement, (), comment)
        abandoned = bool(proof) and proof[-1].name == "oops"
        if abandoned and not (name and name in self.named):
            if name:
                self.ledger.new_id(name)  # so that ids do not depend on which names were asked for
            _, outcome = (state, Failed("")) if blocked else await self._run(state, commands)
            if not isinstance(outcome, Ran):
                if not (blocked or self.blockage.cause(commands)):
                    message = f"this attempt fails before its `oops`: {outcome.message}"
                    self.faults.append(Fault(line, message))
                self._drop(commands)
            return state

        stated, outcome = (state, Failed("")) if blocked else await self._run(state, [head])
        if not isinstance(outcome, Ran):
            cause = blocked or self.blockage.cause([head])
            self._lose(commands, cause)
            errors = () if cause else (error_in(self.source, [head], outcome),)
            target = replace(target, errors=errors)
            self._error(target, name or head.name, _blocked_by(cause) if cause else outcome.message)
            return state
        self.vocabulary.add(head)
        if not outcome.in_proof and not proof:
            return stated

        meaning = await self.stepper.meaning(stated)
        id = self.ledger.new_id(name or f"{head.name} {meaning}")
        fact = name if head.kind == "thy_goal_stmt" else ""
        after, outcome, slow = await self._prove(stated, proof)
        if isinstance(outcome, Ran) and outcome.in_proof and head.states_theorem:
            outcome = Failed("its proof does not end")
        self.ledger.owners[after.id] = id
        exported = hole_name(self.source.path.stem, "" if _names_parts(head) else fact)
        declaration = Declaration(id, target.name, line, meaning, exported=exported)
        if isinstance(outcome, Ran) and not abandoned:
            declaration = self.ledger.with_oracles(declaration, outcome.oracles or ())
            # A theorem does not rest on a hole that it never uses, but a build refuses both.
            if outcome.oracles is None or any(command.name in HOLES for command in proof):
                declaration = replace(declaration, holes=(*{*declaration.holes, id},))
        elif not abandoned:
            assert not isinstance(outcome, Ran)
            fault = error_in(self.source, proof or [head], outcome, SLOW if slow else None)
            target = replace(target, errors=(fault,) if proof else (), slow=slow)
            declaration = replace(declaration, error=fault.message, holes=(id,))
            declaration = replace(declaration, undecided=isinstance(outcome, TimedOut))
            after = await self._holed(state, stated, id)

        if not abandoned:
            self.ledger.declarations.append(declaration)
        if abandoned or id in declaration.holes:
            target = replace(target, id=id)
            if not proof:
                self._edits.append(Edit(head.end, head.end, " sorry"))
            elif abandoned or declaration.error or any(map(_is_skipped, proof)):
                self._drop(proof, "oops" if abandoned else "sorry")
            if (declaration.error or abandoned) and (
                stray := foreign_text(proof, self.source.text)
            ):
                self._misspelt(stray, commands[-1].end)
                error = _blocked_by(f"line {self.faults[-1].line}")
                self.unproved.append(Unproved(replace(target, error=error)))
            elif claim := stray_claim(commands, self.source.text):
                at = self.source.line_at(claim.start)
                self.faults.append(Fault(at, f"`{claim.name}` stands outside any proof"))
                self.unproved.append(Unproved(replace(target, error=_blocked_by(f"line {at}"))))
            elif cause := self.blockage.cause(commands):
                target = replace(target, unknown=self.blockage.missing_in([head]))
                self.unproved.append(Unproved(replace(target, error=_blocked_by(cause))))
            else:
                self.stepper.pin(stated)
                start, end = (proof[0].start, proof[-1].end) if proof else (head.end, head.end)
                failure = (proof and declaration.error) or ""
                self.unproved.append(
                    Unproved(target, stated, start, end, abandoned, commands, failure)
                )
        return state if abandoned else after

    def _misspelt(self, stray: Token, end: int) -> None:
        """Records a misspelt command as a fault, and the name after it as missing."""
        line, word = self.source.line_at(stray.start), stray.text.split()[:1]
        message = f"the invisible character U+{ord(stray.text[0]):04X} is no command"
        if word and stray.text[0].isprintable():
            message = (
                f"`{word[0][:40]}` is no command, or opens a comment or quote that is not closed"
            )
        self.faults.append(Fault(line, message))
        for name in NAME.findall(self.source.text[stray.end : end])[:1]:
            self.blockage.add_name(name, f"line {line}")
        self.losses.append((line, Loss(broken_at(f"line {line}"), "", True, None)))

    async def _holed(self, state: State, stated: State, id: str) -> State:
        holed = stated.after("sorry")
        self.ledger.owners[holed.id] = id
        self.ledger.lines[holed.id] = self.ledger.lines[stated.id]
        return holed if isinstance(await self.stepper.check(holed, self.limit), Ran) else state

    async def _examination(self, state: State) -> Examination:
        return self.ledger.examination(await self.stepper.summary(state, self.limit))

    async def _prove(
        self, stated: State, proof: Sequence[Command]
    ) -> tuple[State, Ran | Failed | TimedOut, bool]:
        """Also tells whether it was stopped early."""
        if not proof:
            return stated, Failed("it has no proof"), False
        text = self.source.text[proof[0].start : proof[-1].end]
        if not (key := self._keys.get(proof[0].start)):
            return *await self._run(stated, proof), False
        limit = self.patience.limit(key, hurried=self.hurried)
        if self.patience.is_futile(key, limit):
            return stated.after(text), TimedOut(limit), self.patience.is_slow(key, limit)
        after, outcome = await self._run(stated, proof, limit)
        self.patience.note(key, limit, timed_out=(late := isinstance(outcome, TimedOut)))
        self.was_patient |= self.patience.has_ended(key)
        return after, outcome, late and self.patience.is_slow(key, limit)

    async def _run(
        self, state: State, commands: Sequence[Command], limit: float | None = None
    ) -> tuple[State, Ran | Failed | TimedOut]:
        after = state.after(self.source.text[commands[0].start : commands[-1].end])
        self.ledger.lines[after.id] = self.source.line_at(commands[0].start)
        following = bisect_left(self._plan, commands[-1].end, key=lambda step: step.start)
        self.stepper.expect(self._plan[following:])
        return after, await self.stepper.check(after, limit or self.limit)

    def _error(self, target: Target, name: str, message: str) -> None:
        id = self.ledger.new_id(name)
        self.ledger.declarations.append(Declaration(id, target.name, target.line, "", message))
        self.unproved.append(Unproved(replace(target, id=id, error=message)))

    def _comment_above(self, commands: Sequence[Command], index: int, body_start: int) -> str:
        before = commands[index - 1] if index else None
        gap = self.source.text[before.end if before else body_start : commands[index].start].strip()
        if gap.startswith("(*"):
            return gap.removeprefix("(*").removesuffix("*)").strip()
        if before and before.name == "text" and before.words:
            return re.sub(r"^\\<open>|\\<close>$", "", before.words[-1]).strip()
        return ""


def _likely_steps(commands: Sequence[Command]) -> Iterator[Sequence[Command]]:
    """Only a guess, with which a stepper may save time."""
    index = 0
    while index < len(commands):
        is_goal = commands[index].states_theorem or commands[index].states_claim
        after = end_of_proof(commands, index) if is_goal else index + 1
        head, *proof = whole = commands[index:after]
        yield from [whole] if not proof or proof[-1].name == "oops" else [[head], proof]
        index = after


def _is_skipped(command: Command) -> bool:
    """A stepper runs no search, and does not look into a formal comment, in a term or beside it."""
    return command.name in SEARCHES or any(
        token.code == "f" or "\\<comment>" in token.text for token in command.tokens
    )


def _names_parts(head: Command) -> bool:
    """As in `shows a: … and b: …`, whose facts do not have the theorem's name."""
    words = head.words
    shown = words[words.index("shows") :] if "shows" in words else words
    return shown.count(":") > ("shows" not in words) and "obtains" not in words


def _blocked_by(place: str) -> str:
    return f"it needs {broken_at(place)}"
