"""A theory as a tree of commands, each of which may get a new text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from agent.provers.interface import Failed, State, TimedOut
from agent.provers.isabelle.syntax.commands import Command, end_of_proof
from agent.provers.isabelle.syntax.lexer import masked
from agent.provers.outline import MAX_NESTING
from agent.provers.text import line_before, overwritten
from agent.provers.upgrader import Change
from agent.source import Edit

_GUESS = re.compile(
    r"(?<!\S)(?<!using )(?<!from )(?<!with )(?<!: )(guess)"
    r"(?=(?:\s+(?:[\w'\\<>^]+|::|\"[^\"]*\"))+?\s*(?:\.|(?:by|using|apply|unfolding)\b))"
)
_WORDS = re.compile(r"(?:[\w']|\\<\^?\w+>|\.(?=\w))+|\s+|.", re.DOTALL)

Outcome = State | Failed | TimedOut


@dataclass(frozen=True)
class Failure:
    message: str
    candidates: Sequence[str] = ()
    """The names of which one may be meant."""


@dataclass(frozen=True)
class Step:
    command: Command
    """As its author wrote it."""
    text: str
    """What stands there now: any number of commands."""
    margin: str | None
    """The indentation, if it starts a line."""
    proof: tuple["Step", ...] = ()
    evidence: tuple[str, ...] = ()
    failure: Failure | None = None

    @property
    def name(self) -> str:
        return self.command.name

    @property
    def states_goal(self) -> bool:
        return self.command.states_claim or self.command.states_theorem

    @property
    def is_schematic(self) -> bool:
        """Its proof makes its statement, so another proof may state something else."""
        return self.name == "schematic_goal"

    def becoming(self, text: str, evidence: str) -> "Step":
        return replace(self, text=text, evidence=(*dict.fromkeys([*self.evidence, evidence]),))

    def after(self, outcome: Outcome, candidates: Sequence[str] = ()) -> "Step":
        failure = None if isinstance(outcome, State) else Failure(outcome.message, candidates)
        return replace(self, failure=failure)

    def joined(self, *commands: str) -> str:
        """Commands for its place, laid out as it is."""
        return (" " if self.margin is None else f"\n{self.margin}").join(commands)

    def walk(self) -> Iterator["Step"]:
        yield self
        for step in self.proof:
            yield from step.walk()


def text_of(steps: Sequence[Step]) -> str:
    return "\n".join(inner.text for step in steps for inner in step.walk())


def with_guesses_as_claims(text: str) -> str:
    """So that Isabelle's parser, which no longer knows `guess`, starts a command there."""
    return overwritten(text, ((m.start(1), "have ") for m in _GUESS.finditer(masked(text))))


def read_steps(text: str, commands: Sequence[Command], depth: int = 0) -> tuple[Step, ...]:
    """Each goal has its proof. One that is abandoned has it as a row of commands."""
    steps, index = [], 0
    while index < len(commands):
        command, end = commands[index], index + 1
        if (command.states_theorem or command.states_claim) and depth < MAX_NESTING:
            end = end_of_proof(commands, index)
        inner = commands[index + 1 : end]
        abandoned = bool(inner) and inner[-1].name == "oops"
        proof = read_steps(text, inner, MAX_NESTING if abandoned else depth + 1)
        before = line_before(text, command.start)
        margin = None if before.strip() else before
        steps.append(Step(command, text[command.start : command.end], margin, proof))
        index = end
    return (*steps,)


def change_of(text: str, step: Step) -> Change | None:
    """With an edit for each run of words that differs."""
    start, end = step.command.start, step.command.end
    if step.text == text[start:end]:
        return None
    evidence = "; ".join(step.evidence)
    if not step.text:
        return Change((_removal(text, start, end, step.margin),), evidence)
    old, new = _WORDS.findall(text[start:end]), _WORDS.findall(step.text)
    edits: list[Edit] = []
    for kind, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind != "equal":
            at = start + len("".join(old[:i]))
            edit = Edit(at, at + len("".join(old[i:j])), "".join(new[k:m]))
            if edits and edit.start - (last := edits[-1]).end < 4:
                between = text[last.end : edit.start]
                edit = Edit(edits.pop().start, edit.end, last.text + between + edit.text)
            edits.append(edit)
    return Change((*edits,), evidence)


def _removal(text: str, start: int, end: int, margin: str | None) -> Edit:
    """With its line, if it has one to itself."""
    if margin is not None and (rest := re.compile(r"[ \t]*\n").match(text, end)):
        return Edit(start - len(margin), rest.end(), "")
    return Edit(start, end + text.startswith(" ", end), "")


def commented_out(steps: Sequence[Step], evidence: str) -> tuple[Step, ...]:
    """Unchanged if a comment cannot hold them."""
    if not steps or "(*)" in text_of(steps):
        return (*steps,)
    new = [replace(step, failure=None) for step in steps]
    new[0] = new[0].becoming(f"(* {new[0].text}", evidence)
    new[-1] = new[-1].becoming(f"{new[-1].text} *)", evidence)
    return (*new,)
