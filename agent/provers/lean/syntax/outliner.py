"""Splits tactic text into steps and blocks by its layout.

Lean's parser gives up at the first syntax error or unknown tactic. Layout goes on, so that a bad
step costs only itself.
"""

from dataclasses import dataclass, field, replace

from agent.provers.lean.syntax.fence import Fence
from agent.provers.lean.syntax.indentation import shifted
from agent.provers.lean.syntax.lexer import Token, partners, tokenize
from agent.provers.lean.syntax.script import EXACT, Script, Style
from agent.provers.outline import MAX_NESTING, MAX_STEPS, Rest, Step
from agent.provers.text import word_set

HOLES = word_set("sorry admit")
_BULLETS = word_set("· .")
_WITH_CASES = word_set("induction cases match fun_induction fun_cases intro")
_CLAIMS = word_set("have haveI obtain replace")
_TAKE_SEQUENCE = word_set(
    "first try all_goals any_goals repeat repeat' repeat1' focus iterate conv conv_lhs conv_rhs"
    " with_reducible with_unfolding_all with_reducible_and_instances fail_if_success unhygienic"
    " case' on_goal solve if"
)
_BINDERS = word_set("∀ ∃ ∑ ∏ Σ Π ⋃ ⋂ ⨆ ⨅ ∫")
_WITH_COMMAS = word_set("use exists rcases cases match induction generalize obtain")
_WITH_COLON = word_set(
    "have haveI let letI obtain suffices by_cases generalize cases rcases induction match set"
    " replace if by_contra by_contra! wlog fun λ rintro ext"
)
_INFIX = word_set("= ≠ < > ≤ ≥ + / ^ % ∧ ∨ → ↔ ∣ ∈ ∘ ▸ × :: <| |> $ <;> <|> , : := => ↦ ||")
_ASK_FOR_MORE = _INFIX | word_set("at using from generalizing then else exact refine apply calc")
_GO_ON = _INFIX | word_set("* - with using at from then else generalizing by")
_END_PROOF = word_set("termination_by decreasing_by where deriving")
_LOOKAHEAD = 200


class _TooLarge(Exception):
    pass


@dataclass(frozen=True)
class _Slot:
    first: int
    last: int
    """Token numbers. An empty slot has `last == first - 1`."""
    block: Script


@dataclass(frozen=True)
class _Place:
    """What ends a block."""

    limit: int
    """The token after the enclosing bracket's last."""
    floor: int
    """A line at this column or left of it belongs to something outside."""
    depth: int = 0
    bracketed: bool = False
    in_case: bool = False
    in_calc: bool = False


@dataclass
class _StepScan:
    """What has been seen of one step, outside brackets."""

    first: int
    slots: list[_Slot] = field(default_factory=list)
    seen: set[str] = field(default_factory=set)
    tail: int | None = None
    """Where the tactic starts that `<;>` or `all_goals` runs on each goal."""
    sequence: bool = False
    """It has a combinator that takes the `;`s after it."""
    cases: bool = False
    bar: Token | None = None
    """The last `|` that opened a case."""
    bars_column: int | None = None
    binders: int = 0
    locals: int = 0
    """`let`s and `have`s inside its terms, each of which owns one `:=` and may own one `;`."""
    assignments: int = 0


def outline(text: str, fence: Fence) -> Script:
    """`text` stands alone. Past the limits on nesting and steps, all of it is one refused step."""
    parser = _Parser(text, fence)
    if not parser.tokens:
        return Script((), Rest(), Style.BLOCK)
    try:
        return parser.whole()
    except _TooLarge:
        reason = f"it has over {MAX_STEPS} steps, or blocks nested over {MAX_NESTING} deep"
        return Script((Step((text,), refused=reason),), None, Style.BLOCK)


def proof_blocks(text: str) -> list[tuple[int, int, int]]:
    """For each outermost `by` of a command: where it is, and where its tactics start and end."""
    parser = _Parser(text, lambda _: None)
    tokens = parser.tokens
    found, index, limits = [], 0, [len(tokens)]
    try:
        while index < len(tokens):
            token = tokens[index]
            if index in parser.closers:
                limits.append(parser.closers[index])
            elif index == limits[-1]:
                limits.pop()
            elif token.text in ("by", "decreasing_by"):
                place = _Place(limits[-1], tokens[0].column, bracketed=len(limits) > 1)
                slot = parser.after_keyword(index, place)
                found.append((token.start, *parser.span(slot)))
                index = slot.last
            index += 1
    except _TooLarge:
        found.append((token.start, tokens[index + 1].start, tokens[-1].end))
    return found


def hole_style(text: str, offset: int) -> Style:
    """How a proof is written for the `sorry` at this offset, which is a term."""
    parser = _Parser(text, lambda _: None)
    index = next((i for i, token in enumerate(parser.tokens) if token.start == offset), None)
    return Style.TERM if index is None else parser.term_style(index)


class _Parser:
    def __init__(self, text: str, fence: Fence) -> None:
        self._text = text
        self._fence = fence
        self.tokens = tokenize(text)
        self.closers = partners(self.tokens)
        self._steps = 0

    def whole(self) -> Script:
        slot = self._block(0, _Place(len(self.tokens), floor=-1), outermost=True)
        block = slot.block
        lead = self._text[: self.tokens[0].start]
        if not (block.steps and lead.strip()):
            return block
        steps = (replace(block.steps[0], lead=lead.lstrip()), *block.steps[1:])
        return replace(block, steps=steps, written=steps)

    def span(self, slot: _Slot) -> tuple[int, int]:
        end = self.tokens[slot.last].end
        return self.tokens[slot.first].start if slot.first <= slot.last else end, end

    def _word(self, index: int) -> str:
        return self.tokens[index].text if 0 <= index < len(self.tokens) else ""

    def after_keyword(self, keyword: int, place: _Place, *, flush: bool = False) -> _Slot:
        """The block after `by` or the like. With `flush`, it may start at the floor."""
        first = keyword + 1
        if first < place.limit and self._word(first) not in _END_PROOF | {",", "|"}:
            token = self.tokens[first]
            if not token.opens_line or token.column + flush > place.floor:
                return self._block(first, replace(place, depth=place.depth + 1))
        return _Slot(first, keyword, Script((), Rest(), Style.BLOCK, hole=""))

    def _block(self, first: int, place: _Place, *, outermost: bool = False) -> _Slot:
        if place.depth > MAX_NESTING:
            raise _TooLarge
        column = self.tokens[first].column
        scans: list[tuple[_StepScan, int]] = []
        index = first
        while True:
            scan, end = self._step(index, column, place)
            scans.append((scan, end - 1))
            index = end + (self._word(end) == ";" and end < place.limit)
            if index >= place.limit:
                break
            token = self.tokens[index]
            follows = token.column == column if token.opens_line else index > end
            if not outermost and (not follows or token.text in _END_PROOF | {"|"}):
                break

        def lead(number: int) -> str:
            if not number:
                return ""
            start, end = self.tokens[scans[number - 1][1]].end, self.tokens[scans[number][0].first]
            return shifted(self._text[start : end.start], -column, open_end=True)

        scan, last = scans[-1]
        rest = hole = None
        if scan.first == last and self._word(last) in HOLES:
            rest, hole = Rest(lead(len(scans) - 1)), self._word(last)
        elif scan.tail is not None and scan.tail <= last:
            self._make_tail_a_slot(scan, scan.tail, last)
        steps = tuple(
            self._assemble(scan.first, last, scan.slots, column, lead(number))
            for number, (scan, last) in enumerate(scans[: -1 if rest else None])
        )
        block = Script(steps, rest, Style.BLOCK, steps, hole, self._on_one_line(first, last))
        return _Slot(first, last, block)

    def _on_one_line(self, first: int, last: int) -> bool:
        return self._text.find("\n", self.tokens[first].start, self.tokens[last].end) < 0

    def _make_tail_a_slot(self, scan: _StepScan, tail: int, last: int) -> None:
        """At the end of a block, the tactic that runs on each goal has to close it."""
        inner = [slot for slot in scan.slots if slot.first >= tail]
        if tail == last and inner:
            return
        steps = (self._assemble(tail, last, inner, self.tokens[tail].column, ""),)
        style = Style.ARGUMENT if self._word(tail - 1) == "<;>" else Style.BLOCK
        block = Script(steps, None, style, steps, None, self._on_one_line(tail, last))
        scan.slots[len(scan.slots) - len(inner) :] = [_Slot(tail, last, block)]

    def _assemble(self, first: int, last: int, slots: list[_Slot], column: int, lead: str) -> Step:
        edges = [self.tokens[first].start]
        for slot in slots:
            edges += self.span(slot)
        edges.append(self.tokens[last].end)
        pieces = [self._text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)]
        parts = tuple(
            shifted(piece, -column, open_end=number < len(slots))
            for number, piece in enumerate(pieces)
        )
        blocks = tuple(slot.block for slot in slots)
        return Step(parts, blocks, lead, self._fence(" ".join(pieces)))

    def _step(
        self, first: int, column: int, place: _Place, term: bool = False
    ) -> tuple[_StepScan, int]:
        """Reads one step, or one term. Gives the token after it, too."""
        self._count_step()
        scan = _StepScan(first)
        head = "" if term else self._word(first)
        inner = _Place(place.limit, column, place.depth, place.bracketed)
        index = first
        while index < place.limit and (index == first or self._goes_on(index, scan, column, place)):
            word = self._word(index)
            slot = None
            if index in self.closers:
                self._in_brackets(index, scan.slots, inner, term)
                index = self.closers[index]
            elif word == "by" or (index == first and head in _BULLETS):
                slot = self.after_keyword(index, inner)
            elif self._opens_block(index, head, scan):
                floor = scan.bar.column if scan.bar and scan.bar.opens_line else column
                case = replace(inner, floor=floor, in_case=scan.bar is not None)
                slot, scan.bar = self.after_keyword(index, case, flush=True), None
            elif word in HOLES:
                slot = self._hole(index, scan, term)
            elif self._opens_value(index, head, scan, place.limit):
                slot = self._value(index + 1, column, replace(inner, in_calc="calc" in scan.seen))
            else:
                self._note(index, scan, term)
            scan.seen.add(word)
            if slot:
                scan.slots.append(slot)
                index = slot.last
            index += 1
        return scan, index

    def _count_step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise _TooLarge

    def _note(self, index: int, scan: _StepScan, term: bool) -> None:
        token = self.tokens[index]
        word = token.text
        at_head = not term and (
            index == scan.first or self._word(index - 1) in ("<;>", "all_goals")
        )
        if not (scan.sequence or term) and (word == "<;>" or (at_head and word == "all_goals")):
            scan.tail = index + 1 if word == "<;>" or index == scan.first else scan.tail
        scan.sequence |= at_head and word in _TAKE_SEQUENCE
        scan.cases |= at_head and word in _WITH_CASES
        if word == "|":
            scan.bar = scan.bar or token
            if token.opens_line and scan.bars_column is None:
                scan.bars_column = token.column
        scan.binders += (word in _BINDERS) - (word == "," and scan.binders > 0)
        if word in ("let", "have", "letI", "haveI") and not at_head:
            scan.locals += 1
            scan.assignments += 1
        scan.locals -= word == ";" and scan.locals > 0
        scan.assignments -= word == ":=" and scan.assignments > 0

    def _opens_block(self, index: int, head: str, scan: _StepScan) -> bool:
        word = self._word(index)
        if word == "=>":
            named = head in ("case", "next") and "=>" not in scan.seen
            postponed = self._word(index + 1) in ("?", "_")
            return named or (scan.cases and scan.bar is not None and not postponed)
        if head == "if" and word in ("then", "else"):
            return self._word(index + 1) not in ("?", "_", *["if"] * (word == "else"))
        if head == "classical":
            return index == scan.first
        return word == "in" and head in ("open", "set_option") and "in" not in scan.seen

    def _opens_value(self, index: int, head: str, scan: _StepScan, limit: int) -> bool:
        """Whether a term follows that proves a stated claim, so that a hole could replace it."""
        if self._word(index) != ":=" or scan.assignments or index + 1 >= limit:
            return False
        stated = head in _CLAIMS and ":" in scan.seen and ":=" not in scan.seen
        if not (stated or "calc" in scan.seen) or self._word(index + 1) in ("by", "sorry"):
            return False
        # `?_` leaves a goal for the steps that follow, so such a term does not prove the claim.
        column = self.tokens[scan.first].column
        for token in self.tokens[index + 1 : min(limit, index + _LOOKAHEAD)]:
            if token.text == "?" or (token.opens_line and token.column <= column):
                return token.text != "?"
        return True

    def _value(self, first: int, column: int, place: _Place) -> _Slot:
        if place.depth >= MAX_NESTING:
            raise _TooLarge
        scan, end = self._step(first, column, replace(place, depth=place.depth + 1), term=True)
        own = self.tokens[first].column
        step = self._assemble(first, end - 1, scan.slots, own - len(EXACT), "")
        steps = (replace(step, parts=(EXACT + step.parts[0], *step.parts[1:])),)
        style = Style.VALUE if self._ends_line(end - 1) else Style.TERM
        block = Script(steps, None, style, steps, None, self._on_one_line(first, end - 1))
        return _Slot(first, end - 1, block)

    def _ends_line(self, index: int) -> bool:
        return index + 1 == len(self.tokens) or self.tokens[index + 1].opens_line

    def _in_brackets(self, opener: int, slots: list[_Slot], place: _Place, term: bool) -> None:
        limits = [self.closers[opener]]
        openers = [opener]
        index = opener + 1
        while limits:
            slot = None
            if index == limits[-1]:
                limits.pop()
                openers.pop()
            elif index in self.closers:
                limits.append(self.closers[index])
                openers.append(index)
            elif self._word(index) == "by":
                slot = self.after_keyword(index, _Place(limits[-1], -1, place.depth, True))
            elif self._word(index) in HOLES:
                tactics = not term and self._holds_tactics(openers[-1], place.floor)
                starts = self._word(index - 1) in ("(", "{", "[", ";", "<;>", "|", *_TAKE_SEQUENCE)
                starts |= self.tokens[index].opens_line
                style = Style.ARGUMENT if tactics and starts else self.term_style(index)
                slot = self._bare_hole(index, style)
            if slot:
                slots.append(slot)
                index = slot.last
            index += 1

    def _holds_tactics(self, opener: int, column: int) -> bool:
        token = self.tokens[opener]
        before = self._word(opener - 1)
        if token.text not in "({[":
            return False
        return token.column == column or before in _TAKE_SEQUENCE | {"<;>", "|", ";"}

    def _hole(self, index: int, scan: _StepScan, term: bool) -> _Slot:
        before = self._word(index - 1)
        in_sequence = scan.sequence and (
            before in _TAKE_SEQUENCE | {"|", ";", "then", "else"}
            or (self.tokens[index].opens_line and before not in _ASK_FOR_MORE)
        )
        if index == scan.first and not term:
            return self._bare_hole(index, Style.FOCUS)
        if before == "<;>" or in_sequence or self._word(index) == "admit":
            return self._bare_hole(index, Style.ARGUMENT)
        return self._bare_hole(index, self.term_style(index))

    def _bare_hole(self, index: int, style: Style) -> _Slot:
        self._count_step()
        return _Slot(index, index, Script((), Rest(), style, hole=self._word(index)))

    def term_style(self, index: int) -> Style:
        before, after = self._word(index - 1), self._word(index + 1)
        if before in (":=", "=>", "↦", "from") and self._ends_line(index) and after not in _GO_ON:
            return Style.VALUE
        if before in ("⟨", "(", ",", ":=", "=>", "↦") and after in ("⟩", ")", ","):
            return Style.ITEM
        return Style.TERM

    def _goes_on(self, index: int, scan: _StepScan, column: int, place: _Place) -> bool:
        """Whether this token, outside brackets, still belongs to the step."""
        token = self.tokens[index]
        word, before = token.text, self._word(index - 1)
        if word in _END_PROOF:
            return False
        if word == "else" and "if" not in scan.seen:
            return False
        if word == ";":
            return scan.sequence or scan.locals > 0
        if place.bracketed and word in (",", ":") and not scan.binders:
            return bool(scan.seen & (_WITH_COMMAS if word == "," else _WITH_COLON))
        has_bars = bool(scan.seen & {"with", "first", "solve", "fun", "intro", "match"})
        if not token.opens_line:
            return not (word == "|" and place.in_case and not has_bars and self._opens_case(index))
        if word == "|" and has_bars:
            if scan.bars_column is not None:
                return token.column >= scan.bars_column
            return token.column >= column or token.column > place.floor
        if word == "_" and (place.in_calc or "calc" in scan.seen):
            return "calc" in scan.seen and (token.column >= column or token.column > place.floor)
        if token.column > column:
            return True
        asked = before in _ASK_FOR_MORE or (before in _TAKE_SEQUENCE and scan.sequence)
        return (token.column == column or token.column > place.floor) and (asked or word in _GO_ON)

    def _opens_case(self, bar: int) -> bool:
        for token in self.tokens[bar + 1 : bar + _LOOKAHEAD]:
            if token.text == "=>" or token.opens_line:
                return not token.opens_line
        return False
