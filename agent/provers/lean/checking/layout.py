"""A file's commands, and the stretches that a hole could replace, read from the text alone.

The REPL has these from Lean's parser. Here they are guesses, and each is put to Lean.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from agent.provers.lean.process.replies import Region, Span, Written
from agent.provers.lean.syntax.keywords import (
    ALSO_TACTICS,
    DECLARATIONS,
    MODIFIERS,
    ONLY_COMMANDS,
    SYNTAX,
    WITH_VALUE,
)
from agent.provers.lean.syntax.lexer import CLOSING, Token, masked, partners, tokenize
from agent.provers.lean.syntax.outliner import HOLES, proof_blocks
from agent.provers.lean.syntax.signature import value_index
from agent.provers.text import column, word_set

_AFTER_VALUE = word_set("where termination_by decreasing_by partial_fixpoint deriving")
CONTINUING = _AFTER_VALUE | word_set("by with fun then else from extends") | frozenset(HOLES)
_MAY_BEGIN = ONLY_COMMANDS | MODIFIERS | {"@", "/--"}
"""A command, in the middle of a line."""
_BEFORE_TACTIC = word_set("by decreasing_by · . ; <;> | all_goals any_goals try focus repeat")
_BEFORE_TERM = word_set(":= , ⟨ ↦ ▸ <| $ exact refine apply from")


@dataclass(frozen=True)
class Command:
    span: Span
    """With its doc comment, and any `open … in` before it. A `mutual` block is one command."""
    keyword: str
    written: tuple[Written, ...]
    inert: bool
    """Its proofs are stored or tested, and not run as the proofs of declarations."""

    @property
    def is_known(self) -> bool:
        """Otherwise only the layout suggests that a command starts there."""
        return self.keyword in ONLY_COMMANDS | ALSO_TACTICS | {"end", "/-!", "#eval", "#check"}


@dataclass
class _Piece:
    """Tokens `first` up to `end`. `keyword` is the first that is no modifier."""

    first: int
    keyword: int
    end: int = 0
    flush: bool = False
    """Its proof goes on at the margin."""


@lru_cache(4)
def commands(text: str, start: int = 0) -> Sequence[Command]:
    """From `start`, which is the end of the header, up to any `#exit`."""
    return _Reader(text, start).commands()


def resembles_keyword(word: str) -> bool:
    """Whether it may be that of a declaration, misspelt. One tactic comes this close."""
    return word != "cases" and bool(get_close_matches(word.lower(), DECLARATIONS, 1, 0.8))


class _Reader:
    def __init__(self, text: str, start: int) -> None:
        self._text = text
        self._tokens = [token for token in tokenize(text) if token.start >= start]
        self._closers = partners(self._tokens)
        self._words = [
            self._spelled(index) if token.text[0] in "ſ#" else token.text
            for index, token in enumerate(self._tokens)
        ]

    def _word(self, index: int) -> str:
        return self._words[index] if 0 <= index < len(self._words) else ""

    def _spelled(self, index: int) -> str:
        token = self._tokens[index]
        if token.text.startswith("ſ"):
            return self._text[token.start : token.start + 3]
        joined = self._tokens[index + 1 : index + 2]
        if token.text == "#" and joined and joined[0].start == token.end:
            return f"#{joined[0].text}"
        return token.text

    def _keyword_from(self, index: int) -> int:
        while True:
            word = self._word(index)
            if word == "@" or (word == "scoped" and self._word(index + 1) == "["):
                if index + 1 not in self._closers:
                    return index
                index = self._closers[index + 1]
            elif word != "/--" and word not in MODIFIERS:
                return min(index, len(self._tokens) - 1)
            index += 1

    def _pieces(self) -> list[_Piece]:
        pieces: list[_Piece] = []
        index = bracketed_until = 0
        while index < len(self._tokens):
            if pieces and not (self._tokens[index].opens_line or self._words[index] in _MAY_BEGIN):
                bracketed_until = max(bracketed_until, self._closers.get(index, 0))
                pieces[-1].end = index = index + 1
                continue
            keyword = self._keyword_from(index)
            # A bracket that is never closed may have found a partner in a later command.
            outside = index > bracketed_until or (
                not self._tokens[index].column and self._word(keyword) in DECLARATIONS
            )
            if not pieces or (outside and self._begins(index, keyword, pieces[-1])):
                pieces.append(_Piece(index, keyword))
                index = bracketed_until = keyword
            bracketed_until = max(bracketed_until, self._closers.get(index, 0))
            pieces[-1].end = index = index + 1
        return pieces

    def _begins(self, index: int, keyword: int, current: _Piece) -> bool:
        token, word, before = self._tokens[index], self._word(keyword), self._word(index - 1)
        if word in ONLY_COMMANDS:
            reserved = word in ("theorem", "example", "def") and before not in (".", "`")
            return before == "in" or reserved or (token.opens_line and before != "deriving")
        if not token.opens_line or word == "|":
            return False
        if word == "deriving":
            return self._word(keyword + 1) == "instance"
        marked = word in ("end", "/-!") or word.startswith("#")
        at_margin = token.column <= self._tokens[current.first].column
        if self._word(current.keyword) not in DECLARATIONS and (marked or word in ALSO_TACTICS):
            return at_margin or self._word(current.keyword) in ("namespace", "section", "mutual")
        if word == "end" or not at_margin or word in CONTINUING:
            current.flush |= at_margin and word in HOLES
            return word == "end"
        if marked or keyword > index:
            return True
        complete = before not in CONTINUING - {*HOLES} and bool(re.match(r"[\w\"')\]}⟩]", before))
        if word in ALSO_TACTICS:
            line = self._text[token.start :].partition("\n")[0]
            begins = before != "by" and not (current.flush and "in" in masked(line).split())
            begins = begins or self._leads_to_command(index)
        else:
            gap = self._text[self._tokens[index - 1].end : token.start]
            separate = gap.count("\n") > 1 or self._word(current.keyword) not in DECLARATIONS
            separate = separate or resembles_keyword(word)
            begins = complete and separate and word[0].isalpha() and not current.flush
        current.flush |= not begins and before == "by"
        return begins

    def _leads_to_command(self, index: int) -> bool:
        """Whether a command, and no tactic, follows the `open` or `set_option` here."""
        for later in range(index + 1, len(self._tokens)):
            if self._tokens[later].opens_line or self._word(later - 1) == "in":
                word = self._word(self._keyword_from(later))
                if word not in ALSO_TACTICS:
                    return word in ONLY_COMMANDS
        return False

    def commands(self) -> list[Command]:
        found: list[Command] = []
        scopes: list[str] = []
        """A name for each part of a namespace, and nothing for each part of a section."""
        group: list[_Piece] = []
        for piece in (pieces := self._pieces()):
            word = self._word(piece.keyword)
            if word == "#exit":
                break
            group.append(piece)
            words = [self._word(member.keyword) for member in group]
            prefix = self._word(piece.end - 1) == "in" and word not in DECLARATIONS
            if (prefix or ("mutual" in words and word != "end")) and piece is not pieces[-1]:
                continue
            named = piece.keyword + 1 < piece.end
            parts = self._source(piece.keyword + 1).split(".") if named else [""]
            if word in ("namespace", "section"):
                scopes += parts if word == "namespace" else [""] * len(parts)
            elif word == "end" and "mutual" not in words:
                del scopes[-len(parts) :]
            inert = "#guard_msgs" in words or word in SYNTAX
            written = [
                self._written(member, scopes)
                for member, keyword in zip(group, words, strict=True)
                if keyword in DECLARATIONS and not inert
            ]
            span = self._tokens[group[0].first].start, self._tokens[piece.end - 1].end
            found.append(Command(span, "mutual" if "mutual" in words else word, (*written,), inert))
            group = []
        return found

    def _source(self, index: int) -> str:
        return self._text[self._tokens[index].start : self._tokens[index].end]

    def _written(self, piece: _Piece, scopes: list[str]) -> Written:
        tokens, keyword = self._tokens, self._word(piece.keyword)
        index = piece.keyword + 1
        if self._word(index + 1) == "priority":
            index = self._closers.get(index, index) + 1
        index += self._word(index) in ("inductive", "abbrev")
        name = None
        if keyword != "example" and index < piece.end and re.match(r"\w", tokens[index].text):
            whole = ".".join([*filter(None, scopes), self._source(index)])
            name = whole.rpartition("_root_.")[2]
        end = tokens[piece.end - 1].end
        value, within = None, range(piece.keyword, piece.end)
        if keyword in WITH_VALUE:
            value = value_index(self._text, self._tokens, self._closers, within)
        first = piece.first + (self._word(piece.first) == "/--")
        return Written(
            span=(tokens[piece.first].start, end),
            start=tokens[min(first, piece.keyword)].start,
            keyword=keyword,
            name=name,
            value=None if value is None else (tokens[value].start, end),
        )


def regions(text: str, command: Command) -> list[Region]:
    """As `Repl.regions` gives them."""
    if command.inert:
        return []
    spans = [(written.span, written.value) for written in command.written]
    found = []
    for (start, end), value in spans or [(command.span, command.span)]:
        margin = start - column(text, start)
        alone = " " * (start - margin) + text[start:end]
        for region in _regions(alone, (value[0] if value else end) - margin):
            outer, inner = ((a + margin, b + margin) for a, b in (region.outer, region.inner))
            found.append(Region(kind=region.kind, outer=outer, inner=inner))
    return found


def _regions(text: str, value: int) -> Iterator[Region]:
    tokens, blocks = tokenize(text), [*_blocks(text)]
    code = masked(text)
    for block in blocks:
        # Before the value, `:= by` gives a default, which is run wherever that is needed.
        if block.outer[0] >= value or not code[: block.outer[0]].rstrip().endswith(":="):
            yield block
    closers = partners(tokens)
    for index, token in enumerate(tokens):
        if token.text in HOLES:
            in_block = any(b.inner[0] <= token.start < b.inner[1] for b in blocks)
            tactic = in_block and _is_tactic(tokens, index)
            span = token.start, token.end
            if tactic or token.text == "sorry":
                yield Region(kind="tactic" if tactic else "term", outer=span, inner=span)
        elif token.start >= value:
            for first, end in _values(tokens, closers, index, whole=token.start == value):
                bare = end == first + 1 and tokens[first].text in HOLES
                if first < end and tokens[first].text != "by" and not bare:
                    span = tokens[first].start, tokens[end - 1].end
                    yield Region(kind="value", outer=span, inner=span)


def _blocks(text: str) -> Iterator[Region]:
    """The outermost ones, and then with their keywords out of the way, those inside."""
    while found := proof_blocks(text):
        for keyword, start, end in found:
            rest = tokenize(text[end:]) if start == end else []
            if rest and rest[0].text not in _AFTER_VALUE | {*CLOSING, ",", "|"}:
                # Older releases let tactics stand at the margin.
                start, end = end + rest[0].start, end + rest[-1].end
            yield Region(kind="block", outer=(keyword, end), inner=(start, end))
            text = f"{text[:keyword]}x{text[keyword + 1 :]}"


def _is_tactic(tokens: list[Token], index: int) -> bool:
    while tokens[index - 1].text == "(":
        index -= 1
    before = tokens[index - 1].text
    if before == "=>":
        openers = ("fun", "λ", "exact", ":=", "case", "next", "cases", "induction", "by")
        earlier = (token.text for token in reversed(tokens[:index]) if token.text in openers)
        return next(earlier, "") in openers[4:]
    return before in _BEFORE_TACTIC or (tokens[index].opens_line and before not in _BEFORE_TERM)


def _values(
    tokens: list[Token], closers: dict[int, int], index: int, *, whole: bool
) -> Iterator[tuple[int, int]]:
    """The terms that this token opens: one after `:=` or `=>`, or the items of `⟨…⟩`."""
    if tokens[index].text == "⟨" and index in closers:
        end = index
        while end < closers[index]:
            first, end = end + 1, _term_end(tokens, closers, end + 1, -1, (",",))
            yield first, end
    elif tokens[index].text in (":=", "=>"):
        line = next(token for token in reversed(tokens[: index + 1]) if token.opens_line)
        bracketed = any(opener < index < closer for opener, closer in closers.items())
        stops = (",",) if bracketed else ()
        yield index + 1, _term_end(tokens, closers, index + 1, -1 if whole else line.column, stops)


def _term_end(
    tokens: list[Token], closers: dict[int, int], index: int, floor: int, stops: tuple[str, ...]
) -> int:
    binders = 0
    while index < len(tokens):
        token = tokens[index]
        if token.text == "," and binders:
            binders -= 1
        elif (
            token.text in stops
            or token.text in _AFTER_VALUE
            or token.text in CLOSING
            or (token.opens_line and token.column <= floor)
        ):
            break
        binders += token.text in "∀∃∑∏Σ"
        index = closers.get(index, index) + 1
    return index
