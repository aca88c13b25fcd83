import pytest

pytestmark = pytest.mark.anyio

FILE = """\
namespace Text
def spaced (words : List Nat) := words.intersperse 0
end Text
theorem of_none : Text.spaced [] = [] := by
  simp [Text.spaced]
theorem unproved : Text.spaced [1] = [1] := by
  sorry
theorem t (words : List Nat) : Text.spaced words = words.intersperse 0 := by
  sorry
"""


async def test_a_brief_has_imported_definitions_full_names_and_finished_proofs(opened):
    async with opened(FILE) as (document, state):
        goal = await document.session.describe(state)
        brief = await document.guide.brief(document.targets[-1], state, goal, ())
    assert brief.definitions[0].startswith("-- In namespace Text\ndef spaced")
    assert any(text.startswith("List.intersperse") and "::" in text for text in brief.imported)
    assert brief.proofs == ("theorem of_none : Text.spaced [] = [] := by\n  simp [Text.spaced]",)
    assert any("intersperse" in premise for premise in brief.premises)
