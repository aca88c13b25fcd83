import pytest

from agent.provers.isabelle.syntax.closing import with_commands_renamed, with_last_method

KEYWORDS = {"by", "qed", "done", ".", "..", "using", "next", "have", "sorry", "apply", "}"}


@pytest.mark.parametrize(
    ("text", "watched"),
    [
        ("by simp", "by simp W"),
        ("using a.b by(auto)+ (* by *)", "using a.b by(auto)+ W (* by *)"),
        ("by (induct x) auto[2]", "by (induct x) ( auto[2] , W )"),
        ('by %invisible - (rule r[of ")"])?', 'by %invisible - ( (rule r[of ")"])? , W )'),
        (r"by simp \<comment> \<open>qed\<close>", r"by simp W \<comment> \<open>qed\<close>"),
        ("have a by simp qed", "have a by simp qed W"),
        ("qed simp_all", "qed ( simp_all , W )"),
        ("apply simp done", "apply simp apply W done"),
        ("using f(1).", "using f(1) by Pure.this W"),
        (r"using h\<^sub>1..", r"using h\<^sub>1 by standard W"),
    ],
)
def test_a_method_is_added_to_the_command_that_closes_a_goal(text, watched):
    assert with_last_method(text, KEYWORDS, "W").split() == watched.split()


@pytest.mark.parametrize(
    "text", ["sorry", "by simp next", "by simp }", 'have "a by b"', "by", "by a b c", "done x", ""]
)
def test_any_other_text_stays_as_it_is(text):
    assert with_last_method(text, KEYWORDS, "W") == text


def test_a_command_is_renamed_outside_quotes_alone():
    text = 'have "try" try (* try *) using try_it A.try'
    renamed = 'have "try" skip (* try *) using try_it A.try'
    assert with_commands_renamed(text, {"try"}, "skip") == renamed
