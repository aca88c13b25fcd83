"""Finds the proof in a model's answer, among reasoning, prose and other code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agent.models.interface import Answer
from agent.provers.interface import Language
from agent.provers.text import column

_FENCE = re.compile(r"(?<!`)```+(?:([\w+/-]*)[ \t]*(?:\r?\n|\Z))?")
_THINKING = re.compile(r"<(/?)think(?:ing)?>")
_UNTAGGED = "", "text", "plaintext"


@dataclass(frozen=True)
class Asked:
    """What a proof was asked for."""

    language: Language
    name: str
    statement: str
    so_far: str | None = None
    """For a goal inside the proof: the text that leads to it."""


@dataclass(frozen=True)
class Reading:
    proof: str = ""
    """It stands alone, with its lemmas as steps inside it."""
    code: str = ""
    """The part of the answer that it was read from."""


def proof_of(answer: Answer, asked: Asked) -> str:
    return read(answer, asked).proof


def read(answer: Answer, asked: Asked) -> Reading:
    """Reasoning counts only where no answer follows it."""
    text, reasoning = split_reasoning(answer)
    continues = answer.continues and not reasoning
    blocks = _code_blocks(text, asked, continues) if "```" in text else [text]
    if not any(block.strip() for block in blocks):
        blocks = _code_blocks(reasoning, asked, continues=False)
    for code in _best_first(blocks, asked):
        if proof := _proof_in(code, asked):
            return Reading(proof, code.rstrip())
    return Reading()


def split_reasoning(answer: Answer) -> tuple[str, str]:
    """The answer proper and the reasoning, whose opening tag may have been in the prompt."""
    tags = [*_THINKING.finditer(answer.text)]
    if not tags:
        return answer.text, answer.reasoning
    last = tags[-1]
    before, after = answer.text[: last.start()], answer.text[last.end() :]
    return (after, before) if last[1] else (before, after)


def _code_blocks(text: str, asked: Asked, continues: bool) -> list[str]:
    """Those in our language, if any are. The last may be cut off."""
    fences = [*_FENCE.finditer(text)]
    if fences and not fences[0][1] and (before := text[: fences[0].start()]).strip():
        # A completion starts inside the block that its prompt opened, and so do some chats.
        is_prose = before.rstrip().endswith((":", ".", "!")) or not before.endswith("\n")
        is_code = not is_prose or not text[fences[0].end() :].strip()
        states = any(_states(line, asked, at_start=True) for line in before.split("\n"))
        if continues or (len(fences) % 2 and (is_code or states)):
            return [before]
    ends = [*(fence.start() for fence in fences[1::2]), len(text)]
    tagged = [
        ((fence[1] or "").lower(), text[fence.end() : end])
        for fence, end in zip(fences[::2], ends, strict=False)
    ]
    ours = [code for tag, code in tagged if tag.startswith(asked.language.block_tags)]
    return ours or [c for tag, c in tagged if tag in _UNTAGGED] or [c for _, c in tagged]


def _best_first(blocks: list[str], asked: Asked) -> Iterator[str]:
    """The last block that states the theorem, with those above for their lemmas. Then the last."""
    stating = [index for index, block in enumerate(blocks) if _states(block, asked)]
    if stating:
        above = [block for block in blocks[: stating[-1]] if not _states(block, asked)]
        proof = _proof_in(code := "\n".join([*above, blocks[stating[-1]]]), asked)
        # A block may only quote the problem, before another gives the proof.
        if proof not in ("", *asked.language.holes):
            yield code
    yield from reversed(blocks)


def _states(code: str, asked: Asked, *, at_start: bool = False) -> bool:
    name = re.escape(asked.name.rpartition(".")[2])
    keyword = "|".join(asked.language.theorem_words)
    find = re.match if at_start else re.search
    return find(rf"(?:{keyword}) [\w.]{{0,99}}?\b{name}\b", code) is not None


def _proof_in(code: str, asked: Asked) -> str:
    proof_in = asked.language.proof_in
    if asked.so_far is None:
        return proof_in(code, asked.statement)
    if not _states(code, asked):
        return proof_in(code, "")
    return proof_in(_after(asked.so_far, proof_in(code, asked.statement)), "")


def _after(prefix: str, proof: str) -> str:
    """The rest of a proof that repeats `prefix` in any layout, in the columns that it has."""
    position = 0
    for character in "".join(prefix.split()):
        while proof[position : position + 1].isspace():
            position += 1
        if not proof.startswith(character, position):
            return proof
        position += 1
    return " " * column(proof, position) + proof[position:]
