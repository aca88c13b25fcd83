"""What a search delivers when it is stopped or cut short, on the toy prover."""

from dataclasses import replace

import anyio
import pytest

from agent.graph.data import Named
from agent.graph.store import Store
from agent.provers import BACK_ENDS
from agent.provers.interface import Effort, TimedOut
from agent.settings import Settings
from agent.solving.provers import open_provers
from agent.solving.run import solve_files
from agent.supervisor import Found, Unfinished, search
from tests.toy import World, toy_run, toy_theorem
from tests.toy.back_end import ToyBackEnd
from tests.toy.document import ToySession

pytestmark = pytest.mark.anyio

NO_MODEL = {"policy": "auto", "samples": 0, "jobs": 2}


class StopAt(list):
    """Events, and a clock that is cancelled at the first one that has these fields."""

    def __init__(self, **fields):
        self.fields, self.clock = fields, anyio.CancelScope()

    def append(self, event):
        super().append(event)
        if self.fields.items() <= event.items():
            self.clock.cancel()


async def test_a_stopped_search_reports_the_holes_that_it_has_closed(tmp_path):
    world = World({}, easy={"a"})
    events = StopAt(event="hammer_started", goal="goal_hard", effort="structural")
    with toy_run(world, tmp_path, events, **NO_MODEL) as run:
        ending = await search(toy_theorem(run, world, "top"), ["a hard"], 600, events.clock)
    assert events.clock.cancelled_caught
    assert ([*ending.texts.values()], ending.goals) == (["a (auto) hard (sorry)"], ("goal_hard",))


async def test_a_stopped_search_delivers_the_proof_that_it_held_in_reserve(tmp_path):
    world, events = World({}, easy={"top"}), StopAt(event="hammer_started", effort="deep")
    with toy_run(world, tmp_path, events, **NO_MODEL) as run:
        ending = await search(toy_theorem(run, world, "top"), ["hard"], 600, events.clock)
    assert events.clock.cancelled_caught
    assert isinstance(ending, Found) and ending.whole.proof == "auto"


async def test_a_search_keeps_to_its_effort_and_the_next_repeats_no_round(tmp_path):
    world, events = World({}), []
    with toy_run(world, tmp_path, events, **NO_MODEL) as run:
        run = replace(run, model=None)
        later = ["programs", "structural", "search", "deep"]
        for effort, rounds in (Effort.QUICK, ["quick"]), (Effort.DEEP, later):
            events.clear()
            theorem = replace(toy_theorem(run, world, "hard"), effort=effort)
            assert isinstance(await search(theorem, [], 600), Unfinished)
            assert [event["effort"] for event in events if event["event"] == "hammer"] == rounds


@pytest.mark.parametrize("trouble", ["refused", "crashed", "timed out"])
async def test_a_stored_proof_is_dropped_only_if_it_is_refused(tmp_path, monkeypatch, trouble):
    async def times_out(self, state, step, limit):
        return TimedOut(limit)

    if trouble == "timed out":
        monkeypatch.setattr(ToySession, "step", times_out)
    world = World({}, crashing={"top"} if trouble == "crashed" else set())
    with toy_run(world, tmp_path, **NO_MODEL) as run, Store(tmp_path / "store", print) as store:
        store.add("top", Named("auto", ()))
        await search(toy_theorem(replace(run, store=store), world, "top"), [], 600)
        assert bool(store.proofs("top")) == (trouble != "refused")


async def test_a_proof_from_a_lemma_that_is_refuted_meanwhile_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr("agent.provers.BACK_ENDS", [*BACK_ENDS, ToyBackEnd()])
    used, refute = anyio.Event(), ToySession.refute

    async def refute_late(self, state, limit):
        if state.id == "bad":
            await used.wait()
        return await refute(self, state, limit)

    def listen(event):
        if event["event"] == "hammer" and event["proof"] == "use_bad":
            used.set()

    monkeypatch.setattr(ToySession, "refute", refute_late)
    path = tmp_path / "T.toy"
    theorems = "theorem bad: z := sorry\ntheorem t: y := z (sorry)\n"
    path.write_text(f"fact a\nfalse z\nrule y: z\nrule y: a\n{theorems}")
    settings = Settings(jobs=2, runs_dir=tmp_path / "runs")
    async with open_provers(settings, print) as provers:
        result = await solve_files([path], settings, provers, [listen])
    found = [(theorem.status, theorem.proof) for theorem in result.theorems]
    assert used.is_set() and found == [("refuted", None), ("proved", "a (auto)")]


async def test_a_false_theorem_keeps_no_proof_from_an_open_lemma(tmp_path, monkeypatch):
    monkeypatch.setattr("agent.provers.BACK_ENDS", [*BACK_ENDS, ToyBackEnd()])
    path = tmp_path / "T.toy"
    theorems = "theorem lemma: z := sorry\ntheorem t: y := z (use_lemma) a (sorry)\n"
    path.write_text(f"fact a\nfalse y\nrule y: z a\n{theorems}")
    settings = Settings(jobs=1, runs_dir=tmp_path / "runs")
    async with open_provers(settings, print) as provers:
        result = await solve_files([path], settings, provers)
    assert [(t.status, t.proof) for t in result.theorems] == [("open", None), ("refuted", None)]
