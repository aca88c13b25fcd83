"""A lemma or definition that a proof brings with it, and the place where it is written."""

import re
import textwrap
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from agent.provers.text import line_before
from agent.source import Edit


@dataclass(frozen=True)
class Helper:
    """Its text starts at column 0, and is untrusted until `HelperSyntax.refusal` has passed it."""

    names: tuple[str, ...]
    """All that it binds, its own first."""
    text: str
    statement: str = ""
    """The start of `text`, up to the proof. A definition has none."""
    rule: str = ""
    """The attributes, such as `simp`, by which automation uses it without being told its name.
    They are not in `text`: they hold for the proof that brings it, and for nothing below."""
    preamble: str = ""
    """The lines above `text` that belong to it, such as its comment."""

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def says(self) -> str:
        """The same for two helpers that differ only in layout, or in their proofs."""
        return "".join((self.statement or self.text).split()[1:])


@dataclass(frozen=True)
class Proposal:
    """A stand-alone proof with its helpers, each below those that it uses."""

    proof: str
    helpers: tuple[Helper, ...] = ()
    left_out: tuple[str, ...] = ()
    """For each part of the text that cannot be a helper, a sentence that says why."""


@dataclass(frozen=True)
class Seat:
    """Where a target's helpers go."""

    start: int
    """Above its comment, attributes and modifiers."""
    end: int
    """Of its command. A copy of the file may stop here, if `closing` follows."""
    closing: str = ""
    scope: tuple[str, ...] = ()
    """What is open around it, outermost first. It sees the helpers of any start of this."""
    context: str = ""
    """What it says of its own scope, and its helpers have to repeat."""

    def edit(self, text: str, declarations: str) -> Edit:
        """Puts text in here, at the target's margin."""
        before = line_before(text, self.start)
        if not declarations:
            return Edit(self.start, self.start, "")
        if before.strip():
            return Edit(self.start, self.start, f"\n\n{declarations}")
        indented = textwrap.indent(declarations, before).removeprefix(before)
        return Edit(self.start, self.start, indented + before)


def left_out_note(declaration: str) -> str:
    first_line = declaration.partition("\n")[0]
    return f"`{first_line}` was left out: only lemmas and definitions can be helpers."


def before_prose(declaration: str) -> str:
    """In an answer with no code block, a sentence may follow a declaration."""
    return re.split(r"\n[ \t]*\n(?=[A-Z*][a-z*]*[,:]? )", declaration, maxsplit=1)[0]


def mentions(text: str, name: str) -> bool:
    """Also by its last part alone, and within a name that is made from it, such as `f_def`."""
    last = re.escape(name.rpartition(".")[2])
    return re.search(rf"(?<![\w']){last}(?:_def|_dom)?(?![\w'])", text) is not None


def in_use(proof: str, helpers: Sequence[Helper]) -> tuple[Helper, ...]:
    """The rules, and those that the proof names, at any remove."""
    texts, used = [proof], list[Helper]()
    for helper in reversed(helpers):
        if helper.rule or any(mentions(text, name) for name in helper.names for text in texts):
            used.append(helper)
            texts.append(helper.text)
    return (*reversed(used),)


def in_order(helpers: Sequence[Helper]) -> tuple[Helper, ...]:
    """As they are, but with each moved above the first that names it."""
    seen: set[str] = set()

    def with_those_it_names(helper: Helper) -> Iterator[Helper]:
        if helper.name not in seen:
            seen.add(helper.name)
            for other in helpers:
                if any(mentions(helper.text, name) for name in other.names):
                    yield from with_those_it_names(other)
            yield helper

    return (*(needed for helper in helpers for needed in with_those_it_names(helper)),)


def merged(
    old: Sequence[Helper], new: Sequence[Helper], unproved: Container[str | None]
) -> tuple[Helper, ...]:
    """A new one takes the place of its namesake, but a proved lemma keeps its proof."""
    by_name = {helper.name: helper for helper in old}
    for helper in new:
        before = by_name.get(helper.name)
        is_proved = before and before.says == helper.says and helper.name not in unproved
        by_name[helper.name] = replace(before, rule=helper.rule) if before and is_proved else helper
    fresh = {helper.name for helper in new}
    # The new ones stand in the order that they were written in, which their rules rest on.
    places = iter(new)
    return in_order([by_name[next(places).name if name in fresh else name] for name in by_name])


def renamed_in(text: str, old: str, new: str) -> str:
    """Changes the last part of a name, but not where another qualifier stands before it."""
    *spaces, last = old.split(".")

    def change(use: re.Match[str]) -> str:
        qualifiers = use[1].split(".")[:-1]
        ours = qualifiers[-len(spaces) :] == spaces[-len(qualifiers) :] if spaces else False
        # As in `t.size`, which finds `Tree.size` by the type of `t`.
        by_type = bool(spaces) and not use[1][:1].isupper()
        return use[1] + new.rpartition(".")[2] if ours or by_type or not qualifiers else use[0]

    pattern = rf"(?<![\w'])((?:[\w']*\.){{0,9}}){re.escape(last)}(?=(?:_def|_dom)?(?![\w']))"
    return re.sub(pattern, change, text)


def renamed(helper: Helper, old: str, new: str) -> Helper:
    return replace(
        helper,
        names=(*(new if name == old else name for name in helper.names),),
        text=renamed_in(helper.text, old, new),
        statement=renamed_in(helper.statement, old, new),
    )


def apart_from(
    others: Sequence[Helper], proof: str, helpers: Sequence[Helper]
) -> tuple[str, Sequence[Helper]]:
    """Agents that work side by side may choose one name for different lemmas."""
    for name in [helper.name for helper in helpers]:
        if any(name in other.names for other in others):
            taken = {other.name for other in (*others, *helpers)}
            fresh = next(new for n in count(2) if (new := f"{name}{n}") not in taken)
            proof = renamed_in(proof, name, fresh)
            helpers = [renamed(helper, name, fresh) for helper in helpers]
    return proof, helpers
