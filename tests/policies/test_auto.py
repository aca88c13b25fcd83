import anyio
import pytest

from agent.policies import auto
from agent.provers.interface import Effort
from agent.supervisor import Found, search
from agent.tools.closers.hammer import hammer
from tests.policies.problems import ISABELLE, LEAN
from tests.scripted import scripted
from tests.toy.world import World, toy_run, toy_theorem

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


async def test_deep_automation_runs_while_the_model_thinks_and_yields_to_its_answer(
    tmp_path, monkeypatch
):
    began, happened = anyio.Event(), []

    async def endless(task, hole, effort):
        if effort is not Effort.DEEP:
            return await hammer(task, hole, effort)
        happened.append("deep")
        began.set()
        return await anyio.sleep_forever()

    class Thinking(World):
        async def complete(self, prompt, samples):
            happened.append("asked")
            await began.wait()
            return await super().complete(prompt, samples)

    monkeypatch.setattr(auto, "hammer", endless)
    world = Thinking({"a": ["b"]}, easy={"b"})
    with toy_run(world, tmp_path, policy="auto") as run:
        ending = await search(toy_theorem(run, world, "a"), [], 30)
    assert isinstance(ending, Found)
    assert happened == ["asked", "deep"]
