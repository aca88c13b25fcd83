import pytest

from agent.provers.isabelle.checking.free_names import FreeNames, free_names
from agent.provers.isabelle.syntax.commands import Command, Token


def statement(*words):
    tokens = [Token("c", "lemma", 0, 0), *(Token("w", word, 0, 0) for word in words)]
    return Command("thy_goal_stmt", "lemma", tuple(tokens), 0, 0)


@pytest.mark.parametrize(
    ("name", "is_function", "kind"),
    [
        ("listsum", True, "unknown"),
        ("max_size", False, "unknown"),
        ("Leaf", False, "unknown"),
        ("sq", True, "doubtful"),
        ("limit", False, "doubtful"),
        *((name, True, None) for name in ("f", "f'", "g2", "P", r"\<phi>", r"f\<^sub>1", "f_1")),
        *((name, False, None) for name in ("xs", "xss", "ab")),
    ],
)
def test_a_word_is_taken_for_a_constant_and_a_letter_for_a_variable(name, is_function, kind):
    expected = FreeNames((name,) * (kind == "unknown"), (name,) * (kind == "doubtful"))
    assert free_names(statement(f'"{name} = x"'), [(name, is_function)]) == expected


@pytest.mark.parametrize(
    "words", [("fixes", "cost", "shows", '"cost x = 0"'), ('"(cost :: nat => nat) x = 0"',)]
)
def test_a_name_that_the_statement_declares_is_a_variable(words):
    assert free_names(statement(*words), [("cost", True)]) == FreeNames((), ())
