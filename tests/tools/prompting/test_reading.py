from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.models.interface import Answer
from agent.provers import back_end_named
from agent.tools.prompting.reading import Asked, proof_of
from tests.work import lines_run

LEAN = Asked(back_end_named("lean").language, "goal", "theorem goal : P")
ISABELLE = Asked(back_end_named("isabelle").language, "goal", 'lemma goal: "P"')

PIECES = [
    *("```", "```lean\n", "<think>", "</think>", "\n", " ", "\n  ", "\t", "x", "a.", "'", "\\"),
    *("theorem goal ", "\nlemma h: ", "\nlemma ", ":= ", "by ", "\n| ", "let ", "\n@[", "\nopen "),
    *("/-", "-/", "--", "(*", "*)", '"', "‹", "›", "(", ")", "[", "\nend", "assumes x ", "`"),
]


def block(code, tag="lean4"):
    return f"```{tag}\n{code}\n```\n"


@pytest.mark.parametrize(
    "answer",
    [
        Answer("yes"),
        Answer(f"Sure:\n{block('yes')}That is all."),
        Answer(f"Sure:\n{block('yes', '')}"),
        Answer("Use ```yes``` here."),
        Answer("1. Like this:\n   ```lean\n   theorem goal : P := by\n     yes\n   ```"),
        Answer("Cut off:\n```lean\nyes"),
        Answer(f"<think>{block('no')}</think>{block('yes')}"),
        Answer(f"{block('no')}</think>yes"),
        Answer(f"<think>So:\n{block('yes', 'tactics')}But then"),
        Answer("yes\n```"),
        Answer("yes\n```\n\nThat is all."),
        Answer("Here:\ntheorem goal : P := by\n  yes\n```\nThat is all."),
        Answer("Cut off:\n```\nyes"),
        Answer(block("yes"), reasoning=block("no")),
        Answer("", reasoning=block("no") + block("yes")),
        Answer(block("no") + "Sorry, I mean" + block("yes")),
        Answer(block("yes") + block("print(1)", "python") + block("⊢ P", "")),
        Answer(block("yes") + block("#print axioms goal")),
        Answer(block("theorem goal : Changed := by yes") + "It uses\n" + block("no")),
        Answer(block("theorem goal : P := by\n  sorry") + block("yes")),
        Answer(block("theorem goal : P := by no") + block("theorem goal : P := by yes")),
        Answer("  yes\n```\n\nNext:\n" + block("no"), continues=True),
        Answer("Sure:\n" + block("yes"), continues=True),
    ],
    ids=lambda answer: answer.text[:30],
)
def test_the_proof_is_found(answer):
    assert proof_of(answer, LEAN) == "yes"


@pytest.mark.parametrize("answer", [Answer(), Answer("<think>hm"), Answer(reasoning="hm")])
def test_reasoning_without_code_is_no_proof(answer):
    assert proof_of(answer, LEAN) == ""


def test_a_helper_in_a_block_of_its_own_is_kept():
    answer = Answer(block("lemma h : Q := by a") + "Then" + block("theorem goal : P := by exact h"))
    assert proof_of(answer, LEAN) == "have h : Q := by\n  a\nexact h"


def test_a_child_that_repeats_the_theorem_gives_only_its_own_part():
    child = replace(LEAN, so_far="intro x\nhave h : Q := by")
    whole = "theorem goal : P := by\n  intro x\n  have h : Q := by\n    a\n    b\n  exact h"
    assert proof_of(Answer(block(whole)), child) == "a\nb"
    assert proof_of(Answer("intro x\nc"), replace(LEAN, so_far="intro x")) == "intro x\nc"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)), st.booleans())
def test_any_text_gives_a_proof_that_stands_alone(pieces, continues):
    for asked in LEAN, ISABELLE, replace(LEAN, so_far="x"):
        proof = proof_of(Answer("".join(pieces), continues=continues), asked)
        assert proof == proof.strip()


def steps_to_read(text):
    return sum(lines_run(proof_of, Answer(text), asked) for asked in (LEAN, ISABELLE))


@pytest.mark.parametrize("start", ["", "theorem goal ", "lemma h [simp]: "])
def test_work_grows_in_proportion_to_the_answer(start):
    for piece in PIECES:
        small, large = (f"{start}{piece * n} := by x\nlemma goal: x := by h" for n in (50, 500))
        assert steps_to_read(large) <= 11 * steps_to_read(small), piece
