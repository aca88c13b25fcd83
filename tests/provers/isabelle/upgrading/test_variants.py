import pytest

from agent.provers.isabelle.automation.mends import respelled_facts, with_fact
from agent.provers.isabelle.upgrading import variants


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("by simp", "by (simp del: r)"),
        ("by (cases x) (auto simp: a)", "by (cases x) (auto simp: a simp del: r)"),
        ("apply (rule simp, simp del: a)+", "apply (rule simp, simp del: a r)+"),
    ],
)
def test_each_call_of_the_simplifier_loses_the_rule(old, new):
    assert variants.with_simp_rule(old, "del", "r") == new


def test_another_method_gets_the_same_facts():
    others = dict(variants.other_methods("by (simp add: a split: b)"))
    assert others["auto for simp"] == "by (auto simp add: a split: b)"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("by(simp add: gone)", "by simp"),
        ("by (simp add: a cong: gone)", "by (simp add: a)"),
        ("by (auto simp add: gone[symmetric] intro: b)", "by (auto intro: b)"),
        ("using a(1) gone", "using a(1)"),
    ],
)
def test_a_fact_is_left_out_and_the_rest_stays_well_formed(old, new):
    assert with_fact(old, "gone", "") == new


def test_only_the_same_words_in_the_same_order_are_another_spelling():
    facts = ["A.card.empty", "A.empty_card", "B.monoid_class.card_empty_iff"]
    assert respelled_facts("card_empty", facts) == ["card.empty"]
