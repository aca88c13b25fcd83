from pathlib import Path

import pytest

from agent.provers.isabelle.upgrading.news import News
from agent.provers.isabelle.upgrading.old_syntax import old_syntax
from agent.source import Source


def rewritten(text, news):
    edits = [edit for change in old_syntax(text, news) for edit in change.edits]
    new = Source(Path("T.thy"), text).patched(edits).text
    return new.replace("\\<open>", "‹").replace("\\<close>", "›").replace("\\<equiv>", "≡")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('header {* 5" (* *} theory T', 'section ‹ 5" (* › theory T'),
        ('by simp -- "a \\"b\\""', 'by simp \\<comment> ‹a "b"›'),
        ("done --{* def x == y *}", "done \\<comment>‹ def x == y ›"),
        ('def x == "f y"', 'define x where "x ≡ f y"'),
        ('def [simp]: x :: nat == "1"', 'define x :: nat where x_def [simp]: "x ≡ 1"'),
        ('def a: x == y and z == "x"', 'define x where a: "x ≡ y" define z where "z ≡ x"'),
        ("by simp;\nby (rule a;\n simp)", "by simp\nby (rule a;\n simp)"),
    ],
)
def test_old_outer_syntax_becomes_todays(news, old, new):
    assert rewritten(old, news) == new


@pytest.mark.parametrize(
    "text",
    [
        'theory T begin lemma header: "{* a *} -- b" (* {* c *} *) using header "a" by simp',
        'assume def: "x == y" from def have "P" unfolding x_def def by simp',
        'translations "a" --> "b"',
        "method m = rule a;\n simp",
        "private method m = rule a;\n simp",
        "text {* never closed",
    ],
)
def test_text_that_only_looks_old_is_left_alone(news, text):
    assert old_syntax(text, news) == []


def test_nothing_changes_on_a_release_that_still_has_the_syntax():
    assert old_syntax('text {* a *} def x == "y"', News("")) == []
