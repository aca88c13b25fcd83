from dataclasses import replace

import anyio
import pytest

from agent.graph.results import Closed
from agent.policies import auto
from agent.provers.interface import Effort, TimedOut
from agent.supervisor import Found, search
from agent.tools import stalling
from agent.tools.closers.hammer import hammer
from tests.policies.problems import ISABELLE, LEAN
from tests.scripted import scripted
from tests.toy.document import ToySession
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


async def test_a_proof_is_shortened_and_delivered_though_time_runs_out_meanwhile(
    tmp_path, monkeypatch
):
    clock = anyio.CancelScope()

    async def out_of_time(minimiser):
        if not clock.cancel_called:
            clock.cancel()
            await anyio.sleep_forever()
        await anyio.sleep(0)
        minimiser.best = replace(minimiser.best, found="shorter")

    monkeypatch.setattr("agent.provers.minimise.Minimiser.run", out_of_time)
    world = World({}, easy={"top"})
    with toy_run(world, tmp_path, policy="auto") as run:
        ending = await search(toy_theorem(replace(run, model=None), world, "top"), [], 60, clock)
    assert ending.whole.proof == "shorter"


@pytest.fixture
def endless_structural_round(monkeypatch):
    """In which the prover's own search closes the goal `searchable`, and no other."""

    async def scripted_rounds(task, hole, effort):
        if effort is Effort.STRUCTURAL:
            stalled.append(hole.state.text)
            if len(stalled) > 2:
                clock.cancel()
            await anyio.sleep_forever()
        if effort is Effort.SEARCH and hole.state.text == "searchable":
            return Closed("found")
        return await hammer(task, hole, effort)

    stalled, clock = [], None

    async def run(tmp_path, world, drafts):
        nonlocal clock
        clock = anyio.CancelScope()
        with toy_run(world, tmp_path, policy="auto") as run:
            return await search(
                toy_theorem(replace(run, model=None), world, "top"), drafts, 60, clock
            )

    monkeypatch.setattr(auto, "hammer", scripted_rounds)
    monkeypatch.setattr(stalling, "_MOST_SECONDS", 0.2)
    return run


async def test_a_hole_gets_the_provers_search_before_the_structural_round_has_ended(
    endless_structural_round, tmp_path
):
    ending = await endless_structural_round(tmp_path, World({}, easy={"b"}), ["searchable b"])
    assert ending.whole.proof == "searchable (found) b (auto)"


async def test_a_draft_whose_failing_step_stays_open_is_given_up_in_time(
    endless_structural_round, tmp_path
):
    world = World({}, easy={"top"})
    ending = await endless_structural_round(tmp_path, world, ["hard (auto) harder (auto)"])
    assert ending.whole.proof == "auto"


async def test_the_provers_search_comes_within_a_share_that_is_shorter_than_the_time_out(
    tmp_path, monkeypatch
):
    async def stalled(task, seconds, work):
        waits.append(seconds)
        return Closed("found")

    waits, world = [], World({})
    monkeypatch.setattr(auto, "unless_stalled", stalled)
    with toy_run(world, tmp_path, policy="auto", timeout=6000) as run:
        await search(toy_theorem(replace(run, model=None), world, "top"), [], 60)
    assert waits and waits[0] <= 20


def limits_given_to(text, monkeypatch):
    """That step now always runs out of time. The list gains the limit of each run."""
    limits, step = [], ToySession.step

    async def looping(self, state, drafted, limit):
        if drafted.text != text:
            return await step(self, state, drafted, limit)
        limits.append(limit)
        return TimedOut(limit)

    monkeypatch.setattr(ToySession, "step", looping)
    return limits


async def test_steps_that_loop_get_little_time_once_one_has_had_its_share(tmp_path, monkeypatch):
    limits = limits_given_to("use_loop", monkeypatch)
    world = World({}, easy={"a", "b", "c"})
    with toy_run(world, tmp_path, policy="auto", timeout=30) as run:
        theorem = toy_theorem(replace(run, model=None), world, "top")
        ending = await search(theorem, ["a (use_loop) b (use_loop) c (use_loop)"], 30)
    assert isinstance(ending, Found)
    assert limits == [10, 3, 3]


@pytest.mark.parametrize(("easy", "limits"), [({"a"}, [2]), (set(), [2, 10])])
async def test_a_slow_step_gets_its_whole_limit_only_if_nothing_replaces_it(
    tmp_path, monkeypatch, easy, limits
):
    given = limits_given_to("use_slow", monkeypatch)
    world = World({}, easy=easy)
    with toy_run(world, tmp_path, policy="auto", timeout=30) as run:
        theorem = toy_theorem(replace(run, model=None), world, "top")
        language = replace(theorem.document.language, haste_seconds=2)
        theorem = replace(theorem, document=replace(theorem.document, language=language))
        await search(theorem, ["a (use_slow)"], 30)
    assert given == limits
