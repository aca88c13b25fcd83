"""Which proofs may fail only for want of a declaration above them, and so are left alone.

A proof needs a declaration if it names it. One that acts unnamed, as a `[simp]` lemma, a
`declare` or an `interpretation` does, is needed unless it is plainly about something else.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import pairwise

from agent.provers.isabelle.checking.blockage import NAME, declared_by
from agent.provers.isabelle.syntax.commands import Command, theorem_name

UNDEFINED_FACT = re.compile(r'Undefined fact: "([^"]+)"')
_ONLY_NAMES = re.compile(
    r"definition|fun|function|primrec|primcorec|(?:co)?datatype|(?:co)?inductive(?:_set)?|record"
    r"|type_synonym|typedecl|typedef|consts|locale|lemmas|export_code"
)
_SYMBOL = re.compile(r"\\<\w+>")
_LOGIC = re.compile(
    r"\\<(?:open|close|And|Longrightarrow|longrightarrow|longleftrightarrow|Rightarrow|forall"
    r"|exists|and|or|not|noteq|equiv|lambda|lbrakk|rbrakk|le|ge|in|notin)>"
)
_TYPE = re.compile(r"::[^)=,.\"]*")


@dataclass(frozen=True)
class Loss:
    """A declaration that is broken, or that does not say what its author meant."""

    cause: str
    """Such as "the broken command at line 5"."""
    fact: str
    acts_unnamed: bool
    subjects: frozenset[str] | None
    """Of a rule, the words of which a goal needs one for it to apply. None if that is unknown."""

    @classmethod
    def of(cls, command: Command, cause: str, in_instance: bool = False) -> "Loss":
        if command.kind == "thy_goal_stmt":
            subjects = frozenset(_subjects(command))
            return cls(cause, theorem_name(command), "[" in command.words, subjects or None)
        has_attribute = command.name == "lemmas" and "[" in command.words
        is_named = _ONLY_NAMES.fullmatch(command.name) and not has_attribute and not in_instance
        return cls(cause, "", not (is_named or command.is_remark), None)


@dataclass
class Vocabulary:
    """For each name, the words that its definition, fact or rule can bring into a proof."""

    _leads_to: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    _defined: set[str] = field(default_factory=set)

    def add(self, command: Command) -> None:
        words = _words(" ".join(command.words))
        if command.kind == "thy_goal_stmt":
            names = {
                theorem_name(command),
                *(words & self._defined if "[" in command.words else ()),
            }
        else:
            names = set(declared_by(command))
            self._defined |= names
        for name in names:
            self._leads_to[name] |= words

    def needs(self, loss: Loss, commands: Sequence[Command], failure: str) -> bool:
        """Whether this statement and proof, which fail with that message, may need what is lost."""
        cited = (word for command in commands[1:] for word in command.words)
        if loss.fact and any(loss.fact in NAME.findall(word) for word in cited):
            return True
        if not loss.acts_unnamed:
            return False
        if loss.subjects is None:
            return True
        if UNDEFINED_FACT.search(failure):
            return False
        misspelt = (get_close_matches(word, self._defined, 1, 0.75) for word in loss.subjects)
        subjects = loss.subjects.union(*misspelt)
        telling = {word for word in subjects if len(word) > 2 or word in self._defined}
        text = " ".join([*(word for command in commands for word in command.words), failure])
        return not telling or bool(telling & self._reached(_words(text)))

    def _reached(self, words: set[str]) -> set[str]:
        pending = [*words]
        while pending:
            word = pending.pop()
            new = {word.removesuffix("_def"), *self._leads_to.get(word, ())} - words
            words |= new
            pending += new
        return words


def _subjects(head: Command) -> set[str]:
    terms = (word for word in head.words if word.startswith(('"', "\\<open>")))
    types = {word for before, word in pairwise(head.words) if before == "::"}
    return _words(" ".join(_TYPE.sub("", term) for term in terms if term not in types))


def _words(text: str) -> set[str]:
    text = _LOGIC.sub(" ", text)
    return {*NAME.findall(text), *_SYMBOL.findall(text)}
