"""Reads Lean text as a row of commands, with the namespaces and `open`s in force at each."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from agent.provers.helper import before_prose
from agent.provers.lean.syntax.keywords import COMMAND_WORDS
from agent.provers.lean.syntax.lexer import NAME, opaque_spans
from agent.provers.text import with_blanks

_MODIFIERS = r"(?:(?:private|protected|public|noncomputable|nonrec|partial|unsafe|meta)\s+)*"
_START = re.compile(
    rf"^(?:/--|@\[|#[a-z]|(?:{COMMAND_WORDS})(?![\w'.]))"
    rf"|^ +(?:/--|@\[|(?:private |protected )?(?:theorem|lemma|def|abbrev|namespace|end)\b)",
    re.MULTILINE,
)
_HEAD = re.compile(
    rf"\s*(?:@\[(?P<attributes>[^\]]*)\]\s*)?(?P<modifiers>{_MODIFIERS})"
    rf"(?P<keyword>#?\w+)?(?: +(?P<name>{NAME}))?"
)
_BEFORE_A_COMMAND = re.compile(r"(?:open|set_option|variable|omit|include|attribute)\b.*\sin\s*\Z")
_OF_A_SCOPE = ("open", "variable", "include", "omit", "set_option")


@dataclass(frozen=True)
class Declared:
    keyword: str
    name: str
    text: str
    """From its modifiers on, at column 0."""
    modifiers: tuple[str, ...]
    attributes: str
    comment: str
    namespace: tuple[str, ...]
    context: tuple[str, ...]
    """The `open`, `variable` and like commands in force, each without its `in`."""


@dataclass
class Scopes:
    """The open namespaces and sections, as the commands of a file go by."""

    frames: list[tuple[str, list[str]]]
    """The namespace that each adds, if any, and its `open`, `variable` and like commands."""

    def follow(self, keyword: str, name: str, text: str) -> bool:
        """Gives whether the command was about scopes."""
        if keyword in ("namespace", "section", "mutual"):
            self.frames.append((name if keyword == "namespace" else "", []))
        elif keyword == "end":
            del self.frames[max(1, len(self.frames) - 1) :]
        elif keyword in _OF_A_SCOPE:
            self.frames[-1][1].append(" ".join(text.split()))
        else:
            return False
        return True

    @property
    def namespace(self) -> tuple[str, ...]:
        return (*(part for name, _ in self.frames if name for part in name.split(".")),)

    @property
    def context(self) -> tuple[str, ...]:
        return (*(line for _, lines in self.frames for line in lines),)


def blank_comments(code: str) -> str:
    """The same text with spaces for comments of all kinds, and for the insides of strings."""
    spans = []
    for start, end, _ in opaque_spans(code):
        quote = code[start] == '"' and end - start > 1
        if quote or code.startswith(("--", "/-"), start):
            spans.append((start + quote, end - quote))
    return with_blanks(code, spans)


def declared_in(code: str) -> Iterator[Declared]:
    """Each command but the imports and those about scopes."""
    scopes, comment, attributes, own = Scopes([("", [])]), "", "", list[str]()
    for text, bare in _commands(code):
        if text.lstrip().startswith("/--"):
            comment = text.strip()[: text.strip().find("-/") + 2]
        head = _HEAD.match(bare)
        assert head is not None
        attributes = head["attributes"] or attributes
        keyword, name = head["keyword"], head["name"] or ""
        if not keyword:
            continue
        if _BEFORE_A_COMMAND.match(line := " ".join(bare.split())):
            own.append(line.removesuffix(" in"))
            continue
        if keyword not in ("import", "module") and not scopes.follow(keyword, name, line):
            first = text[text.rfind("\n", 0, head.start("modifiers")) + 1 :]
            margin = len(first) - len(first.lstrip(" "))
            body = " " * margin + text[head.start("modifiers") : len(bare.rstrip())]
            yield Declared(
                keyword,
                name,
                before_prose(textwrap.dedent(body).lstrip()),
                (*head["modifiers"].split(),),
                attributes.strip(),
                comment,
                scopes.namespace,
                (*scopes.context, *own),
            )
        comment, attributes, own = "", "", []


def _commands(code: str) -> Iterator[tuple[str, str]]:
    """Each as it is written, and with its comments blanked."""
    bare = blank_comments(code)
    marked = list(bare)
    for start, _, _ in opaque_spans(code):
        if code.startswith("/--", start):
            marked[start : start + 3] = "/--"
    starts = [match.start() for match in _START.finditer("".join(marked))]
    for start, end in pairwise([*starts, len(code)]):
        yield code[start:end], bare[start:end]
