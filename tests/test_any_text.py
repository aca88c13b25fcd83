"""Reading, outlining and patching hold for any text: no exception, linear work, no stray byte."""

import random
import re
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.models.interface import Answer
from agent.provers.isabelle.syntax import fence as isar_fence
from agent.provers.isabelle.syntax import outliner as isar
from agent.provers.isabelle.syntax.commands import Command, Token
from agent.provers.lean.syntax.fence import cleaned, refusal
from agent.provers.lean.syntax.outliner import outline
from agent.provers.lean.syntax.rendering import render, with_holes
from agent.source import Edit, Source
from agent.tools.prompting.reading import proof_of
from tests.conftest import need
from tests.tools.prompting.test_reading import ISABELLE, LEAN
from tests.work import lines_run

PIECES = [
    *("by ", "sorry ", "sorry, ", "have h : p := ", "calc ", "_ ", "| ", "=> ", "cases x with "),
    *("· ", "<;> ", "; ", "first ", "set_option ", "a ", "a", "a.", "1", "#", "𝓤", "é", "«", "'"),
    *("(", ")", "⟨", "⟩", "[", "]", "--", "/-", "-/", "/- -/", '"', 'r#"', "\\", "`", "```", "@["),
    *(
        "proof ",
        "qed ",
        "have ",
        "then ",
        "apply ",
        "in ",
        "(*",
        "*)",
        "‹",
        "›",
        "\\<open>",
        "end ",
    ),
    *("\nlemma h: ", "\nend", "assumes x ", "let ", "\n| ", "\nopen "),
    *("lemma ", "theorem goal ", "<think>", " ", "\t", "\n", "\n  ", "\r\n", "\r", "\0", "\ufeff"),
]
STARTS = ["", "theorem goal : P := by exact ⟨", 'by (use a in "']
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join)
KINDS = {
    "have": "prf_goal", "proof": "prf_block", "qed": "qed_block", "by": "qed", "sorry": "qed",
    "then": "prf_chain", "apply": "prf_script", "lemma": "thy_goal_stmt", "end": "thy_end",
}  # fmt: skip


def read(text):
    for asked in LEAN, ISABELLE:
        proof_of(Answer(text), asked)


def outline_lean(text):
    block = outline(cleaned(text), partial(refusal, trust_compiler=False))
    refusal(text, trust_compiler=False)
    for step in block.walk():
        assert len(with_holes(step).offsets) == len(step.slots)
    render(block)


def outline_isar(text):
    """On a rough split into commands, so that it runs where Isabelle is absent too."""
    rows = []
    for word in re.finditer(r'"[^"]*+"?|\w+|\S', text):
        if word[0] in KINDS or not rows:
            rows.append([])
        rows[-1].append(Token("c" if word[0] in KINDS else "w", word[0], *word.span()))
    commands = [
        Command(KINDS.get(name := row[0].text, "-"), name * (name in KINDS), (*row,), *span)
        for row in rows
        for span in [(row[0].start, row[-1].end)]
    ]
    isar.render(isar.outline(text, commands, partial(isar_fence.refusal, trust_compiler=False)))


def patch(text):
    source = Source(Path("T"), text)
    source.patched(Edit(at, at + 1, "x\ny") for at in range(0, len(source.text), 50))


WORKS = {work.__name__: work for work in (read, outline_lean, outline_isar, patch)}


@pytest.mark.parametrize("work", WORKS)
@settings(derandomize=True, max_examples=200, deadline=None)
@given(TEXTS)
def test_no_text_raises(work, text):
    WORKS[work](text)


@pytest.mark.parametrize("work", [outline_lean, outline_isar, patch])
def test_work_grows_in_proportion_to_the_text(work):
    dice = random.Random(0)
    for piece in PIECES:
        start, piece = dice.choice(STARTS), piece + dice.choice(["", dice.choice(PIECES)])
        small, large = (lines_run(work, start + piece * n) for n in (60, 300))
        assert large <= 6 * small, (start, piece)


FILES = {
    ".lean": (
        "\ufeff-- é𝓤\r\ntheorem a : 1 = 1 ∧ 2 = 2 := ⟨sorry, sorry⟩ -- after\n"
        "theorem b : 1 = 1 := by\r\n  sorry\r\n\r\ndef c := 1"
    ),
    ".thy": (
        '\ufefftheory T imports Main begin (* é𝓤 *)\r\nlemma "True" sorry (* after *)\n'
        'lemma "True"\r\n\tsorry\r\n\r\nend'
    ),
}


@pytest.mark.anyio
@pytest.mark.parametrize("suffix", FILES)
async def test_whatever_is_written_at_a_site_no_byte_outside_it_changes(provers, tmp_path, suffix):
    need(suffix)
    dice, source = random.Random(0), Source(tmp_path / f"T{suffix}", FILES[suffix])
    kept = source.saved.split("sorry")
    async with (await provers.for_file(source.path)).open(source) as document:
        sites = [site for target in document.targets for site in target.sites]
        assert len(sites) == len(kept) - 1
        for _ in range(300):
            text = "".join(dice.choices(PIECES, k=dice.randrange(25)))
            site = sites[number := dice.randrange(len(sites))]
            proof = document.syntax.render(await document.syntax.outline(text))
            saved = source.patched([document.syntax.place(site, proof)]).saved
            before, after = "sorry".join(kept[: number + 1]), "sorry".join(kept[number + 1 :])
            assert saved.startswith(before) and saved[len(before) :].endswith(after), text
