"""Checks a theory command by command: its declarations, its targets and its broken commands."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agent.provers.interface import (
    Declaration,
    Examination,
    Failed,
    Fault,
    State,
    Target,
    TimedOut,
)
from agent.provers.isabelle.checking.blockage import Blockage
from agent.provers.isabelle.process.stepper import ANY_EARLIER, HOLE_ORACLE, Oracle, Ran, Stepper
from agent.provers.isabelle.syntax.commands import (
    HOLES,
    Command,
    end_of_proof,
    foreign_text,
    theorem_name,
)
from agent.source import Source

_COMPILED = {"holds_by_evaluation": "eval", "normalization_by_evaluation": "normalization"}
_RETARGETS_CODE = frozenset({"code_printing", "code_identifier", "code_reflect"})


@dataclass(frozen=True)
class Unproved:
    """A target before its draft is outlined."""

    target: Target
    state: State | None = None
    start: int = 0
    end: int = 0
    abandoned: bool = False


@dataclass
class Scan:
    source: Source
    stepper: Stepper
    limit: float
    named: Sequence[str] = ()
    """Theorems that are targets even if they end in `oops`."""

    unproved: list[Unproved] = field(default_factory=list)
    owners: dict[str, str] = field(default_factory=dict)
    """For the state after a proof, the id of its declaration."""
    _declarations: list[Declaration] = field(default_factory=list)
    _faults: list[Fault] = field(default_factory=list)
    _lines: dict[str, int] = field(default_factory=dict)
    _seen: Counter[str] = field(default_factory=Counter)
    _blockage: Blockage = field(default_factory=Blockage)
    _in_code: set[str] = field(default_factory=set)
    """Holes that evaluation may rest on. Its oracle does not record the equations that it ran."""
    _unchecked: list[tuple[int, str]] = field(default_factory=list)
    """Blocks whose definitions may be circular, and so are axioms. Each with its line."""
    _printings: list[tuple[int, str]] = field(default_factory=list)
    """Commands that make evaluation run other code than was proved."""

    async def examine(self, body_start: int) -> Examination:
        self._faults += [
            Fault(self.source.line_at(body_start), e) for e in self.stepper.import_errors
        ]
        commands = await self.stepper.commands(self.source.text)
        commands = [command for command in commands if command.start >= body_start]
        state, index, blocks = self.stepper.root, 0, [self.source.line_at(body_start)]
        broken_block: tuple[int, int] | None = None
        in_notepad = False
        while index < len(commands) and blocks:
            command, line = commands[index], self.source.line_at(commands[index].start)
            is_goal = command.states_theorem or (in_notepad and command.states_claim)
            after = end_of_proof(commands, index) if is_goal else index + 1
            comment = self._comment_above(commands, index, body_start)
            if is_goal:
                blocked = broken_block[1] if broken_block else None
                state = await self._goal(state, commands[index:after], comment, blocked)
            elif not broken_block and not (command.name == "end" and len(blocks) == 1):
                next_state = await self._command(state, command)
                if next_state is None and command.words[-1:] == ["begin"]:
                    broken_block = len(blocks), line
                state = next_state or state

            if command.name == "end":
                blocks.pop()
                in_notepad = False
                broken_block = (
                    broken_block if broken_block and broken_block[0] < len(blocks) else None
                )
            elif command.kind == "thy_decl_block" and command.words[-1:] == ["begin"]:
                blocks.append(line)
                in_notepad = command.name == "notepad"
            index = after

        if blocks:
            self._faults.append(Fault(blocks[-1], "the `begin` here has no `end`"))
        elif stray := [command for command in commands[index:] if not command.is_remark]:
            line = self.source.line_at(stray[0].start)
            self._faults.append(Fault(line, "this stands after the `end` of the theory"))
        return await self._examination(state)

    async def _command(self, state: State, command: Command) -> State | None:
        line = self.source.line_at(command.start)
        after, outcome = await self._run(state, [command])
        if isinstance(outcome, Ran):
            text = " ".join([command.name, *command.words])
            if command.name == "overloading" and "unchecked" in command.words:
                self._unchecked.append((line, text))
            elif command.name in _RETARGETS_CODE:
                self._printings.append((line, text))
            if any(word.startswith("code") for word in command.words):
                named = [d for d in self._declarations if d.name in command.words]
                self._in_code.update(hole for declaration in named for hole in declaration.holes)
            return after
        cause = self._blockage.cause([command])
        if cause is None:
            self._faults.append(Fault(line, outcome.message))
        self._blockage.add(command, cause or line)
        return None

    async def _goal(
        self, state: State, commands: Sequence[Command], comment: str, blocked: int | None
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
                self._fresh_id(name)  # so that ids do not depend on which names were asked for
            return state

        stated, outcome = (state, Failed("")) if blocked else await self._run(state, [head])
        if not isinstance(outcome, Ran):
            cause = blocked or self._blockage.cause([head])
            if cause or head.kind != "thy_goal_stmt":
                self._blockage.add(head, cause or line)
            self._error(target, name or head.name, _blocked_by(cause) if cause else outcome.message)
            return state
        if not outcome.in_proof and not proof:
            return stated

        meaning = await self.stepper.meaning(stated)
        id = self._fresh_id(name or f"{head.name} {meaning}")
        fact = name if head.kind == "thy_goal_stmt" else ""
        after, outcome = (
            await self._run(stated, proof, fact) if proof else (stated, Failed("it has no proof"))
        )
        if isinstance(outcome, Ran) and outcome.in_proof and head.states_theorem:
            outcome = Failed("its proof does not end")
        self.owners[after.id] = id
        declaration = Declaration(id, target.name, line, meaning)
        if isinstance(outcome, Ran) and not abandoned:
            declaration = self._with_oracles(declaration, outcome.oracles or ())
            # A theorem does not rest on a hole that it never uses, but a build refuses both.
            if outcome.oracles is None or any(command.name in HOLES for command in proof):
                declaration = replace(declaration, holes=(*{*declaration.holes, id},))
        elif not abandoned:
            assert not isinstance(outcome, Ran)
            declaration = replace(declaration, error=outcome.message, holes=(id,))
            after = await self._holed(state, stated, id)

        if not abandoned:
            self._declarations.append(declaration)
            if head.kind != "thy_goal_stmt" or any(w.startswith("code") for w in head.words):
                self._in_code.update(declaration.holes)
        if abandoned or id in declaration.holes:
            target = replace(target, id=id)
            if (declaration.error or abandoned) and (
                stray := foreign_text(proof, self.source.text)
            ):
                self._faults.append(_misspelt(self.source.line_at(stray.start), stray.text))
                self.unproved.append(
                    Unproved(replace(target, error=_blocked_by(self._faults[-1].line)))
                )
            elif cause := self._blockage.cause(commands):
                self.unproved.append(Unproved(replace(target, error=_blocked_by(cause))))
            else:
                self.stepper.pin(stated)
                start, end = (proof[0].start, proof[-1].end) if proof else (head.end, head.end)
                self.unproved.append(Unproved(target, stated, start, end, abandoned))
        return state if abandoned else after

    async def _holed(self, state: State, stated: State, id: str) -> State:
        holed = stated.after("sorry")
        self.owners[holed.id] = id
        self._lines[holed.id] = self._lines[stated.id]
        return holed if isinstance(await self.stepper.run(holed, self.limit), Ran) else state

    def _with_oracles(self, declaration: Declaration, oracles: Sequence[Oracle]) -> Declaration:
        holes, axioms, compiled = set[str](), set[str](), set[str]()
        for oracle in oracles:
            owner, base = self.owners.get(oracle.tag), oracle.name.rpartition(".")[2]
            if oracle.tag == ANY_EARLIER:
                holes.update(d.id for d in self._declarations if d.id in d.holes)
            elif oracle.name == HOLE_ORACLE:
                holes.add(owner or oracle.theorem or "an imported hole")
            elif base in _COMPILED:
                compiled.add(_COMPILED[base])
                holes |= self._in_code
            else:
                axioms.add(f"{oracle.name} (in {owner or oracle.theorem or 'an import'})")
        return replace(
            declaration,
            holes=(*sorted(holes),),
            axioms=(*sorted(axioms),),
            compiled=(*sorted(compiled),),
        )

    async def _examination(self, state: State) -> Examination:
        summary = await self.stepper.summary(state)
        axioms = [(self._lines.get(tag, 0), text) for tag, text in summary.axioms] + self._unchecked
        declarations = []
        for d in self._declarations:
            assumed = axioms + self._printings if d.compiled else axioms
            above = (text for line, text in assumed if line <= d.line)
            declarations.append(replace(d, axioms=(*d.axioms, *above)))
        declarations += [
            Declaration(f"constant {name}", name, self._lines.get(tag, 0), meaning)
            for tag, name, meaning in summary.constants
        ]
        known = {text for _, text in axioms + self._printings}
        known.update(axiom for d in declarations for axiom in d.axioms)
        return Examination(tuple(declarations), tuple(self._faults), frozenset(known))

    async def _run(
        self, state: State, commands: Sequence[Command], fact: str = ""
    ) -> tuple[State, Ran | Failed | TimedOut]:
        after = state.after(self.source.text[commands[0].start : commands[-1].end])
        self._lines[after.id] = self.source.line_at(commands[0].start)
        return after, await self.stepper.run(after, self.limit, fact)

    def _error(self, target: Target, name: str, message: str) -> None:
        id = self._fresh_id(name)
        self._declarations.append(Declaration(id, target.name, target.line, "", message))
        self.unproved.append(Unproved(replace(target, id=id, error=message)))

    def _fresh_id(self, name: str) -> str:
        self._seen[name] += 1
        return name if self._seen[name] == 1 else f"{name}#{self._seen[name]}"

    def _comment_above(self, commands: Sequence[Command], index: int, body_start: int) -> str:
        before = commands[index - 1] if index else None
        gap = self.source.text[before.end if before else body_start : commands[index].start].strip()
        if gap.startswith("(*"):
            return gap.removeprefix("(*").removesuffix("*)").strip()
        if before and before.name == "text" and before.words:
            return re.sub(r"^\\<open>|\\<close>$", "", before.words[-1]).strip()
        return ""


def _misspelt(line: int, text: str) -> Fault:
    if not text[0].isprintable():
        return Fault(line, f"the invisible character U+{ord(text[0]):04X} is no command")
    word = text.split()[0][:40]
    return Fault(line, f"`{word}` is no command, or opens a comment or quote that is not closed")


def _blocked_by(line: int) -> str:
    return f"it needs the broken command at line {line}"
