import pytest

pytestmark = pytest.mark.anyio

FILES = {
    "Runaway.lean": """theorem first (n : Nat) : n + 0 = n := by
  trace "here
  sorry
def precious := 42
def greeting := "hello"
""",
    "Runaway.thy": """theory Runaway imports Main begin
lemma first: "(n::nat) < n + 1"
proof -
  have "n = n by simp
  show ?thesis by simp
qed
lemma precious: "(n::nat) < n + 2"
proof -
  have n = n" by simp
  show ?thesis by simp
qed
end
""",
}


@pytest.mark.parametrize("name", FILES)
async def test_a_quote_that_is_not_closed_costs_no_declaration(solve, tmp_path, name):
    result = await solve(name, FILES[name])
    assert (tmp_path / name).read_text() == FILES[name]
    assert (result.exit_status, result.theorems[0].status) == (1, "error")
    assert "is not closed" in result.theorems[0].message


async def test_a_have_that_was_meant_as_a_lemma_is_not_deleted(solve, tmp_path):
    lemmas = 'lemma one: "1 = (1::nat)" by simp\n\nhave two: "1 + 1 = (2::nat)" by simp'
    result = await solve("Stray.thy", text := f"theory Stray imports Main begin\n{lemmas}\nend\n")
    assert (tmp_path / "Stray.thy").read_text() == text
    assert [fault.line for fault in result.files[0].faults] == [4]
