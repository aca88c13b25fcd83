import random
import re

import pytest

from agent.provers.comments import keeping_comments
from agent.provers.isabelle.syntax import comments as isabelle
from agent.provers.isabelle.syntax.lexer import masked as isabelle_masked
from agent.provers.lean.syntax import comments as lean
from agent.provers.lean.syntax.lexer import masked as lean_masked
from agent.source import Edit


def replaced(marked, new, lexer):
    """The text after `new` has replaced what stands between ⟪ and ⟫."""
    before, old, after = re.split("[⟪⟫]", marked)
    edit = Edit(len(before), len(before + old), new)
    return before + keeping_comments(before + old + after, edit, lexer).text + after


@pytest.mark.parametrize(
    ("marked", "new", "expected"),
    [
        ("by\n  ⟪a\n  -- why\n  b\n  c⟫\n", "a\n  c", "by\n  a\n  -- why\n  c\n"),
        ("by\n  ⟪a\n  -- last\n  b⟫\n", "a", "by\n  a\n  -- last\n"),
        ("by\n  ⟪a -- beside\n  b⟫ -- after\n", "c", "by\n  -- beside\n  c -- after\n"),
        (":= by ⟪a /- x -/ b⟫\n", "c", ":= by c\n  /- x -/\n"),
        ("⟨by ⟪a -- x\n    b⟫, h⟩", "c", "⟨by -- x\n    c, h⟩"),
        ("by\n  ⟪/-- doc -/\n  a⟫\n", "c", "by\n  /- doc -/\n  c\n"),
        ("by\n  ⟪a -- x\n  b -- x\n  c⟫\n", "a -- x\n  d", "by\n  a -- x\n  -- x\n  d\n"),
        ('by\n  ⟪f "-- no comment"⟫\n', "c", "by\n  c\n"),
    ],
)
def test_a_lean_comment_stays_at_the_nearest_line_that_remains(marked, new, expected):
    assert replaced(marked, new, lean.enclosed) == expected


@pytest.mark.parametrize(
    ("comment", "kept"),
    [
        ("(* a (* b *) *)", "(* a (* b *) *)"),
        ("\\<comment> \\<open>why\\<close>", "\\<comment> \\<open>why\\<close>"),
        ("― ‹see @{thm gone}›", "(* ― ‹see @{thm gone}› *)"),
        ("txt ‹times (*)›", "(* txt ‹times ( * )› *)"),
        ('have "a ― ‹in a term› = a"', "― ‹in a term›"),
    ],
)
def test_an_isar_comment_is_kept_in_a_form_that_may_stand_anywhere(comment, kept):
    marked = f"lemma x\n  ⟪{comment}\n  by blast⟫\n"
    assert replaced(marked, "by simp", isabelle.enclosed) == f"lemma x\n  {kept}\n  by simp\n"


LANGUAGES = {
    "lean": (lean.enclosed, lean_masked, ["-- {}", "/- {} -/", "/- {}\n  more /- in -/ -/"]),
    "isabelle": (isabelle.enclosed, isabelle_masked, ["(* {} *)", "(* {}\n (* in *) more *)"]),
}


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("seed", range(3))
def test_no_edit_loses_or_repeats_a_comment_or_moves_a_token(language, seed):
    lexer, masked, forms = LANGUAGES[language]
    draw = random.Random(seed)

    def step():
        return " " * draw.randrange(2, 7) + draw.choice(["simp", "rw [a]", 'f "x\n y"', "have h"])

    def tokens(text):
        lines = masked(text).split("\n")
        return [(word.start(), word[0]) for line in lines for word in re.finditer(r"\S+", line)]

    for _ in range(200):
        notes = [f"NOTE{number}." for number in range(draw.randrange(1, 6))]
        lines = [draw.choice([step(), " "]) + " " + draw.choice(forms).format(n) for n in notes]
        lines += [step() for _ in range(draw.randrange(4))]
        draw.shuffle(lines)
        kept = [line if draw.random() < 0.5 else step() for line in lines if draw.random() < 0.6]
        old, new = ("\n".join([*part, step()]).lstrip() for part in (lines, kept))
        before, after = draw.choice(["t\n  ", "t by "]), draw.choice(["\n", ", x\n", ""])
        result = replaced(f"{before}⟪{old}⟫{after}", new, lexer)
        assert [result.count(note) for note in notes] == [1] * len(notes), result
        assert tokens(result) == tokens(before + new + after), result
