import pytest

from tests.policies.problems import ISABELLE, LEAN
from tests.scripted import scripted

pytestmark = pytest.mark.anyio

HALF = {
    LEAN: "have root : ∃ n : Nat, n * n = {n} := by\n  exact ⟨{root}, rfl⟩\nomega",
    ISABELLE: 'proof -\n  have root: "∃n::nat. n * n = {n}" by (rule exI[of _ {root}]) simp\n'
    "  show ?thesis by simp\nqed",
}


@pytest.mark.parametrize("problem", HALF, ids=["lean", "isabelle"])
async def test_two_drafts_that_each_prove_a_half_need_no_third(solve, problem):
    drafts = [HALF[problem].format(n=root * root, root=root) for root in (37, 41)]
    with scripted(lambda *_: drafts.pop()) as server:
        options = {"samples": 2, "max_depth": 0, "timeout": 200, "jobs": 1, **server.options}
        (theorem,) = (await solve(problem.file, problem.text, **options)).theorems
    assert (theorem.status, theorem.model_calls) == ("proved", 2)
    assert "pool" in theorem.by
    assert "root_2" in theorem.proof
