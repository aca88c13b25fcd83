import pytest

from agent.provers.lean.automation.terms import is_of_section

PLAIN = "theorem t (xs : List α) : f xs = xs"


@pytest.mark.parametrize(
    ("variables", "statement", "is_left_out"),
    [
        (["variable {α : Type}"], PLAIN, True),
        (["variable {β α : Type u} (ys : List α) [Ord β]"], PLAIN, True),
        ([], PLAIN, False),
        (["variable {α' : Type} {x : α}"], PLAIN, False),
        (["variable (α : Type)"], PLAIN, False),
        (["variable {α : Type}", "variable (α)"], PLAIN, False),
        (["variable {α : Type} [Ord α]"], PLAIN, False),
        (["variable {α : Type}"], "theorem t [Ord α] (xs : List α) : f xs = xs", False),
        (["variable {α : Type}"], "theorem t {α : Type u} (xs : List α) : f xs = xs", False),
    ],
)
def test_a_lemma_declares_no_type_that_its_section_gives_it(variables, statement, is_left_out):
    assert is_of_section("α", ["Space", *variables], statement) is is_left_out
