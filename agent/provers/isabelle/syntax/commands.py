"""A text as the commands and tokens that Isabelle's parser found in it."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from agent.provers.isabelle.syntax.symbols import Symbols
from agent.provers.text import indentation_at

HOLES = frozenset({"sorry", "\\<proof>"})
_BARE = HOLES | {"done", ".", "..", "oops"}
SEARCHES = frozenset({"sledgehammer", "nitpick", "nunchaku", "quickcheck", "try", "try0"})


@dataclass(frozen=True, slots=True)
class Token:
    code: str
    """`c`ommand, `k`eyword, other `w`ord, `f`ormal comment or `e`rror."""
    text: str
    """With its symbols as escapes."""
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Command:
    kind: str
    """Isabelle's keyword kind, such as `thy_goal_stmt` or `qed`. Stray text has `-`."""
    name: str
    tokens: tuple[Token, ...]
    start: int
    end: int
    """Before any formal comment that follows it."""

    @property
    def words(self) -> list[str]:
        """The tokens after its keyword."""
        codes = [token.code for token in self.tokens]
        first = codes.index("c") + 1 if "c" in codes else 0
        return [token.text for token in self.tokens[first:] if token.code != "f"]

    @property
    def states_theorem(self) -> bool:
        return self.kind.startswith("thy_goal")

    @property
    def states_claim(self) -> bool:
        return self.kind.startswith("prf_") and self.kind.endswith("goal")

    @property
    def ends_goal(self) -> bool:
        return self.kind.startswith("qed")

    @property
    def is_proof_text(self) -> bool:
        return self.kind.startswith(("prf_", "qed", "next_block"))

    @property
    def is_remark(self) -> bool:
        return self.kind == "diag" or self.kind.startswith("document")


def read_spans(spans: str, text: str, symbols: Symbols) -> list[Command]:
    """Lay the answer of `commands.ML`, which counts bytes of the encoded text, over `text`."""
    encoded = symbols.encode(text).encode()
    ends: range | list[int] = range(len(text) + 1)
    if not text.isascii():
        ends = [0, *accumulate(len(symbols.encode(character).encode()) for character in text)]
    commands, position = [], 0
    for line in spans.splitlines():
        kind, *entries = line.split()
        tokens = []
        for entry in entries:
            start, position = position, position + int(entry[1:])
            if entry[0] != "s":
                span = bisect_left(ends, start), bisect_left(ends, position)
                tokens.append(Token(entry[0], encoded[start:position].decode(), *span))
        if proper := [token for token in tokens if token.code != "f"]:
            name = next((token.text for token in tokens if token.code == "c"), "")
            commands.append(Command(kind, name, tuple(tokens), proper[0].start, proper[-1].end))
    return commands


def end_of_proof(commands: Sequence[Command], index: int) -> int:
    """After the last proof command of the goal at `index`, also where its proof is ill-formed."""
    end, depth = index + 1, 1
    for later in range(index + 1, len(commands)):
        command = commands[later]
        if command.is_proof_text:
            end = later + 1
            depth += command.states_claim - command.ends_goal
            if command.name == "oops" or (not depth and commands[index].states_claim):
                break
        elif command.name in SEARCHES and depth > 0:
            end = later + 1  # It stands where the rest of the proof should.
        elif command.name and (depth <= 0 or not command.is_remark):
            break
    return end


def theorem_name(head: Command) -> str:
    words = head.words
    while words[:1] == ["%"]:
        words = words[2:]
    if words[:2] == ["(", "in"]:
        words = words[4:]
    named = len(words) > 1 and words[1] in (":", "[") and words[0] not in ("assumes", "shows")
    return words[0].strip('"') if named else ""


def stray_claim(goal: Sequence[Command], text: str) -> Command | None:
    """A claim after the end of a goal's proof, and no further right than the goal itself.

    That is a `have` typed for a `lemma`, and no part of the proof above it.
    """
    depth, margin = 1, indentation_at(text, goal[0].start)
    for command in goal[1:]:
        if depth <= 0 and command.states_claim and indentation_at(text, command.start) <= margin:
            return command
        depth += command.states_claim - command.ends_goal
    return None


def foreign_text(proof: Sequence[Command], text: str) -> Token | None:
    """Where a failing proof runs on into text that is no part of it, and must not be replaced.

    Isabelle's parser adds a misspelt command, or all that follows an open comment, to the
    command before it.
    """
    for command in proof:
        depth, opener = 0, None
        for before, token in pairwise(command.tokens):
            depth += (before.text in ("(", "[")) - (before.text in (")", "]"))
            gap = text[before.end : token.start]
            if opener and not depth and _only_in_a_declaration(token, command):
                return opener
            if "\n" in gap and not depth and token.code == "w" and token.text[0].isalpha():
                opener = opener or token
            separate = gap.count("\n") > 1 or (command.ends_goal and gap.endswith("\n"))
            opens = token.code == "w" and token.text[0].isalpha() and not depth and separate
            trails = command.name in _BARE and token.code != "f"
            if token.code == "e" or trails or (opens and token is not command.tokens[-1]):
                return token
    return None


def _only_in_a_declaration(token: Token, command: Command) -> bool:
    """Outside brackets, no method and no list of facts has such a token."""
    takes_method = command.name in ("by", "apply", "proof", "qed")
    if takes_method and token.text.startswith(('"', "\\<open>")):
        return True
    takes_facts = command.name in ("using", "unfolding")
    return (takes_method or takes_facts) and token.text in (":", "::", "=", "where")
