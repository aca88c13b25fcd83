"""Writes outlines back as Lean text, with each proof spelled as its place requires."""

from dataclasses import dataclass, replace

from agent.provers.lean.syntax.indentation import clipped, indentation_of, overhang, shifted, width
from agent.provers.lean.syntax.lexer import masked, outer_words
from agent.provers.lean.syntax.script import EXACT, Script, Style
from agent.provers.outline import Block, Step

_REACH_OTHER_GOALS = {"all_goals", "any_goals", "repeat", "repeat'", "rotate_left", "case", "done"}
_TAKE_WHAT_FOLLOWS = {"first", "try", "by", "with", "exists", "use", "<;>", ";", "·", "=>"}
_KEEP_ONE_GOAL = {
    *("have", "let", "obtain", "intro", "intros", "rintro", "simp", "simp_all", "dsimp", "unfold"),
    *("subst", "show", "specialize", "generalize", "rename_i", "ext", "funext", "exfalso"),
}


def render(block: Block) -> str:
    return clipped(_tactics(block))


@dataclass(frozen=True)
class Holed:
    """One step as text for Lean, with `sorry` in each slot."""

    text: str
    offsets: tuple[int, ...]


def with_holes(step: Step) -> Holed:
    # The null character marks the slots: no part has one, and it survives shifting.
    text = step.parts[0]
    for part in step.parts[1:]:
        text += f"{' ' if text[-1:].isalnum() or text[-1:] in ('·', '>') else ''}\0orry{part}"
    text = clipped(shifted(text, overhang(text)))
    offsets = tuple(index for index, char in enumerate(text) if char == "\0")
    return Holed(text.replace("\0", "s"), offsets)


def stand_alone(block: Block) -> str:
    """The text of a slot, made fit to run at column 0."""
    text = _tactics(block)
    return clipped(shifted(text, overhang(text)) if len(block.steps) == 1 else text)


def embed(
    proof: str, style: Style, line: str, following: str, *, may_break: bool
) -> tuple[str, bool]:
    """A proof as it is spelled after `line`, and whether the spaces that end `line` have to go.

    Its later lines are indented in the same frame as `line`.
    """
    words = outer_words(clipped(proof))
    several = "\n" in proof
    opening = closing = ""
    if style.is_term:
        bare = style is Style.VALUE or (style is Style.ITEM and not _takes_more(words))
        opening, closing = ("by ", "") if bare else ("(by ", ")")
    elif style is Style.FOCUS and (several or _REACH_OTHER_GOALS & {*words} or ";" in words):
        opening, closing = ("(· ", ")") if following.lstrip(" ").startswith(";") else ("· ", "")
    elif style is Style.FOCUS:
        grouped = following.lstrip(" ").startswith(";") and _takes_more(words)
        opening, closing = ("(", ")") if grouped else ("", "")
    elif style is Style.ARGUMENT:
        grouped = several or ";" in words or (_takes_more(words) and _is_followed(following))
        opening, closing = ("(", ")") if grouped else ("", "")
    elif _is_followed(following) and following.lstrip(" ")[0] in ",|:" and _takes_more(words):
        opening, closing = "(", ")"

    before = (line + opening).rstrip(" ")
    if several and may_break and not closing and before.endswith(("by", "=>")):
        indent = max(indentation_of(line), 0) + 2
        return opening.rstrip() + shifted("\n" + proof, indent), not opening
    if not opening and line.endswith(("by", "=>", "·")):
        opening = " "
    return opening + shifted(proof, width(line + opening)) + closing, False


def _takes_more(words: list[str]) -> bool:
    return not _TAKE_WHAT_FOLLOWS.isdisjoint(words)


def _is_followed(following: str) -> bool:
    return bool(masked(following).partition("\n")[0].strip())


def _tactics(block: Block) -> str:
    """Relative to the column at which the block starts."""
    written = block.written if isinstance(block, Script) else ()
    steps = block.steps if block.steps or block.rest else written
    text, previous = "", None
    for step in steps:
        changed = previous is not None and "\n" not in step.lead and step not in written
        text += _separator(text, step.lead, previous, step.text if changed else "")
        text, previous = _with_step(text, step), step
    if not block.rest:
        return text or "skip"
    proof = block.rest.proof
    if proof is None:
        proof = _hole(block)
    return text + _separator(text, block.rest.lead, previous, proof) + proof


def _separator(text: str, lead: str, previous: Step | None, following: str) -> str:
    """A step's lead, unless the steps around it have changed so that it would not separate them."""
    if previous is None:
        return lead.lstrip("; \n\b")
    if "\n" in lead:
        return lead
    ends_open = (
        previous.slots and not previous.parts[-1] and previous.slots[-1].style == Style.BLOCK
    )
    return "\n" if ";" not in lead or ends_open or "\n" in following else lead


def _hole(block: Block) -> str:
    if isinstance(block, Script) and block.hole and len(block.steps) == len(block.written):
        return block.hole
    heads = {step.parts[0].split(maxsplit=1)[0] for step in block.steps if step.parts[0].strip()}
    return "sorry" if heads <= _KEEP_ONE_GOAL else "all_goals sorry"


def _with_step(text: str, step: Step) -> str:
    text += step.parts[0]
    for slot, following in zip(step.slots, step.parts[1:], strict=True):
        line = text[text.rfind("\n") + 1 :]
        spelled, strip = _slot(slot, line, following)
        text = (text.rstrip(" ") if strip else text) + spelled + following
    return text


def _slot(block: Block, line: str, following: str) -> tuple[str, bool]:
    style = Style(block.style or Style.BLOCK)
    script = block if isinstance(block, Script) else Script(block.steps, block.rest, block.style)
    if not (script.steps or script.rest):
        # No goal reached it, or its own text ran in place.
        if not script.written and style.is_term:
            return "sorry", False
        script = replace(script, steps=script.written)
    steps, rest = script.steps, script.rest
    if not steps and rest and rest.proof is None and style is not Style.BLOCK:
        return script.hole or "sorry", False
    if style.is_term and len(steps) == 1 and not rest and steps[0].parts[0].startswith(EXACT):
        term = _with_step("", replace(steps[0], lead=""))[len(EXACT) :]
        return shifted(term, width(line) - len(EXACT)), False
    text = _tactics(script)
    same_steps = [step.parts for step in steps] == [step.parts for step in script.written]
    same_end = script.hole is None if rest is None else script.hole and rest.proof is None
    same_layout = not script.one_line or "\n" not in text
    if steps and same_steps and same_end and same_layout and not style.is_term:
        return shifted(text, width(line)), False
    if style.is_term:
        text = stand_alone(script)
    return embed(text, style, line, following, may_break=script.one_line or style.is_term)
