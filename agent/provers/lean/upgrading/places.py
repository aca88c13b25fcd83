"""A file as the places of an upgrade: where each error belongs, and whether that is in a proof."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from agent.provers.lean.checking.layout import Command, commands, regions
from agent.provers.lean.checking.locating import TIMED_OUT
from agent.provers.lean.checking.plain import Message
from agent.provers.lean.process.replies import Span, Written
from agent.provers.lean.setup.modules import header_of
from agent.provers.lean.syntax.keywords import THEOREMS
from agent.provers.lean.syntax.lexer import NAME, masked
from agent.provers.lean.upgrading.builder import WORTH_ANSWERING, Verdict
from agent.provers.text import column
from agent.provers.upgrader import Complaint, overlap
from agent.source import Edit, Source

UNKNOWN = re.compile(
    r"(?:unknown (?:identifier|constant|namespace)|invalid field .*?environment does not contain"
    r"|function expected .*?\nHint: The identifier)"
    r" [`'‘](?P<name>\S+?)[`'’](?![\w'`])",
    re.IGNORECASE | re.DOTALL,
)
_OF_THE_HEADER = re.compile(r"unknown (?:module prefix|package)|object file|import \S+ failed")
_OF_A_PROOF = re.compile(r"\(deterministic\) timeout|maximum recursion|\(kernel\)|unsolved goals")
"""Lean reports these at the name of a theorem."""
_OF_TERMINATION = re.compile(r"fail to show termination|failed to prove termination")
_QUOTED = re.compile(r" [`'‘][^\n]*")
_NAME = re.compile(NAME)
_FIELD = re.compile(r"\.([\w'!?]+)")
_CONSTRUCTOR = re.compile(rf"\s\| +({NAME})")


class Places:
    def __init__(self, source: Source) -> None:
        self.source, self.text, self.code = source, source.text, masked(source.text)
        header = header_of(self.text)
        self.body = (len(self.code) - len(self.code.lstrip()) + len(header)) * bool(header)
        """Where the header ends."""
        self.whole = 0, len(self.text) + 1
        """The place of an error that concerns all of the file. No command has it."""

    @cached_property
    def commands(self) -> Sequence[Command]:
        return commands(self.text, self.body)

    def command_at(self, offset: int) -> Command | None:
        index = bisect_right(self.commands, offset, key=lambda command: command.span[0])
        return self.commands[index - 1] if index else None

    def written_at(self, offset: int) -> Written | None:
        command = self.command_at(offset)
        written = command.written if command else ()
        return next((w for w in reversed(written) if w.span[0] <= offset), None)

    def declared(self) -> set[str]:
        """The full names, with those of constructors."""
        names = set[str]()
        for written in (w for command in self.commands for w in command.written if w.name):
            is_type = written.keyword == "inductive"
            cases = _CONSTRUCTOR.findall(self.code, *written.span) if is_type else ()
            names.update([f"{written.name}", *(f"{written.name}.{case}" for case in cases)])
        return names

    def in_proof(self, offset: int) -> bool:
        """In the value of a theorem, or in a tactic block."""
        command, written = self.command_at(offset), self.written_at(offset)
        if written and written.keyword in THEOREMS and written.value:
            return offset >= written.value[0]
        blocks = (r for r in regions(self.text, command) if r.kind == "block") if command else ()
        return any(block.outer[0] <= offset <= block.outer[1] for block in blocks)

    def cannot_change_meaning(self, offset: int) -> bool:
        """Tactics can build data, so only the value of a theorem is safe for a guess."""
        written = self.written_at(offset)
        return bool(written and written.keyword in THEOREMS and self.in_proof(offset))

    def names(self, span: Span) -> Iterator[re.Match[str]]:
        return _NAME.finditer(self.code, *span)

    def fields(self, span: Span) -> Iterator[re.Match[str]]:
        """Each word after a dot, as the first group."""
        return _FIELD.finditer(self.code, *span)

    def readings(self, use: re.Match[str]) -> set[str]:
        """The full names that a name may stand for."""
        return {f"{scope}.{use[0]}".lstrip(".") for scope in self.scopes_at(use.start())}

    def used(self, place: Span, among: Collection[str]) -> set[str]:
        """Those of some full names that it may use. As a field, one needs its type to be near."""
        uses = [*self.names(place)]
        named = {part for use in uses for part in use[0].split(".")}
        near = named.union(*(scope.split(".") for scope in self.scopes_at(place[1])))
        fields = [field[1] for field in self.fields(place)]
        as_fields = {f"{space}.{field}" for space in near for field in fields}
        read = set[str]().union(*map(self.readings, uses))
        return {n for n in among if n in read or ".".join(n.split(".")[-2:]) in as_fields}

    def has_variable(self, name: str, offset: int) -> bool:
        """Whether a `variable` command above binds it."""
        bound = re.compile(rf"[({{\[⦃](?:[^\s:()]+ +)*{re.escape(name)}(?: +[^\s:()]+)* *:")
        above = (command for command in self.commands if command.span[1] <= offset)
        return any(c.keyword == "variable" and bound.search(self.code, *c.span) for c in above)

    def scopes_at(self, offset: int) -> list[str]:
        """The namespaces in which a name may be meant there, the root first."""
        written = self.written_at(offset)
        parts = (written.name or "").split(".")[:-1] if written else []
        around = [".".join(parts[:length]) for length in range(len(parts) + 1)]
        opened = [
            name
            for start, names in self._opened
            if start < offset
            for name in names
            if name not in ("in", "scoped")
        ]
        return [*dict.fromkeys([*around, *opened])]

    @cached_property
    def _opened(self) -> list[tuple[int, list[str]]]:
        lines = re.finditer(r"^ *(?:open|namespace) ([^\n(]*)", self.code, re.MULTILINE)
        return [(line.start(), line[1].split()) for line in lines]

    def before(self, place: Span, line: str) -> Edit:
        """Puts a line such as `open … in` above a command and its doc comment."""
        return Edit(place[0], place[0], f"{line}\n{' ' * column(self.text, place[0])}")

    def complaints(self, verdict: Verdict) -> list[Complaint]:
        whole = self.whole
        if failure := verdict.failure:
            return [Complaint(0, failure, _cause(failure), whole, in_proof=failure == TIMED_OUT)]
        return [
            self._complaint(message)
            for message in verdict.messages
            if (message.is_error or WORTH_ANSWERING.search(message.text)) and not message.of_a_hole
        ]

    def _complaint(self, message: Message) -> Complaint:
        offset, text = message.offset, message.text
        command = self.command_at(offset)
        if command and message.problem.syntactic and offset == command.span[0]:
            # The parser notices at the next command that one is unfinished.
            command = self.command_at(offset := offset - 1) or command
        in_header = _OF_THE_HEADER.match(text) or (not command and message.is_error)
        place = self.whole if in_header else command.span if command else (0, self.body)
        written = self.written_at(offset)
        at_head = bool(written and written.keyword in THEOREMS and _OF_A_PROOF.match(text))
        in_proof = at_head or self.in_proof(offset) or bool(_OF_TERMINATION.match(text))
        return Complaint(offset, text, _cause(text), place, message.is_error, in_proof)

    def thinned(self, within: Sequence[Span]) -> list[Edit]:
        """Edits that spare Lean the other tactic proofs, and all below the last of some places."""
        end = max(end for _, end in within)
        edits = [
            Edit(*written.value, ":= by sorry")
            for command in self.commands
            if command.span[1] < end and command.keyword != "mutual"
            if not any(overlap(command.span, place) for place in within)
            for written in command.written
            if written.keyword in THEOREMS and written.value
            if re.match(r":=\s*by\s+(?!rfl\s*\Z)", self.code[slice(*written.value)])
        ]
        rest = next((c.span[0] for c in self.commands if c.span[0] >= end), len(self.text))
        return [*edits, Edit(rest, len(self.text), "")]


def _cause(message: str) -> str:
    if unknown := UNKNOWN.match(message):
        return f"unknown name {unknown['name']}"
    if "has already been declared" in message:
        return "an import has a declaration of this name"
    first = message.partition("\n")[0].removeprefix("error: ")
    return first if len(first) < 70 else _QUOTED.sub(" …", first.partition(":")[0])[:70]
