"""The task tree, on goals that are only names."""

import asyncio
import random
import re
from collections import Counter
from dataclasses import replace
from functools import partial

import anyio
import pytest

from agent.graph.check import violations
from agent.graph.results import Refuted
from agent.provers.interface import Effort
from agent.supervisor import Found, Unfinished, search
from agent.tools.automation import automation
from agent.tools.drafts import each_semi_proof
from agent.tools.proofaug import close_holes
from agent.tools.race import all_of
from tests.toy import World, toy_run, toy_theorem

pytestmark = pytest.mark.anyio


def started(events, goal):
    return [e for e in events if e["event"] == "task_started" and e["goal"] == f"goal_{goal}"]


async def test_eight_drafts_that_share_a_hard_goal_start_one_agent_for_it(tmp_path):
    world = World(
        {"hard": ["leaf"]}, easy={"leaf", *(f"e{i}" for i in range(8))}, delay=lambda _: 0.05
    )
    events = []
    with toy_run(world, tmp_path, events, samples=0, child_samples=1) as run:
        ending = await search(toy_theorem(run, world, "top"), [f"e{i} hard" for i in range(8)], 60)
    assert isinstance(ending, Found)
    assert len(started(events, "hard")) == 1
    assert sum(event["event"] == "goal_awaited" for event in events) >= 7
    assert world.answered == [("hard", 0)]


async def test_a_waiter_takes_over_from_a_cancelled_draft_and_pays_for_no_answer_twice(tmp_path):
    # The first draft starts the agent for `hard`. Its other goal fails while that agent, which has
    # its answer, waits for a child.
    drafts = {"hard": ["inner"], "inner": ["leaf"], "doomed": [""]}
    easy = {"leaf", *(f"e{i}" for i in range(7))}
    hard_answered, doomed_ended = anyio.Event(), anyio.Event()

    class Gated(World):
        async def complete(self, prompt, samples):
            if "goal_inner" in prompt.text:
                hard_answered.set()
                await doomed_ended.wait()
            elif "goal_doomed" in prompt.text:
                await hard_answered.wait()
            return await super().complete(prompt, samples)

    class Events(list):
        def append(self, event):
            super().append(event)
            if event["event"] == "back_off":
                doomed_ended.set()

    world, events = Gated(drafts, easy), Events()
    with toy_run(world, tmp_path, events, samples=0, child_samples=1) as run:
        given = ["hard doomed", *(f"e{i} hard" for i in range(7))]
        ending = await search(toy_theorem(run, world, "top"), given, 60)
    assert isinstance(ending, Found)
    ended = {e["task"]: e["status"] for e in events if e["event"] == "task_ended"}
    assert [ended[event["task"]] for event in started(events, "hard")] == ["cancelled", "closed"]
    assert sorted(world.answered) == [("doomed", 0), ("hard", 0), ("inner", 0)]


async def test_a_waiter_takes_over_on_its_own_budget(tmp_path):
    world = World({"a": ["hard"], "b": ["hard"], "hard": ["inner"], "inner": ["leaf"]}, {"leaf"})
    with toy_run(world, tmp_path, samples=1, max_calls=2) as run:
        first = await search(toy_theorem(run, world, "a"), [], 60)
        second = await search(toy_theorem(run, world, "b"), [], 60)
    assert (type(first), type(second)) == (Unfinished, Found)
    assert Counter(world.answered).most_common(1)[0][1] == 1


async def test_a_goal_that_needs_itself_gets_no_second_agent(tmp_path):
    world, events = World({"a": ["b"], "b": ["a"]}), []
    with toy_run(world, tmp_path, events, samples=1, max_depth=9) as run:
        assert isinstance(await search(toy_theorem(run, world, "a"), [], 60), Unfinished)
    assert len(started(events, "a")) == 1


async def test_a_false_step_costs_no_call_and_its_counterexample_is_in_the_next_prompt(tmp_path):
    prompts = []

    class Listening(World):
        async def complete(self, prompt, samples):
            prompts.append(prompt.text)
            return await super().complete(prompt, samples)

    world = Listening({"top": ["wrong"]}, false={"wrong"})
    with toy_run(world, tmp_path, samples=2) as run:
        await search(toy_theorem(run, world, "top"), [], 60)
        assert await search(toy_theorem(run, world, "wrong"), [], 60) == Refuted("x = 0")
    assert [goal for goal, _ in world.answered] == ["top", "top"]
    assert ["x = 0" in prompt for prompt in prompts] == [False, True]


async def test_the_papers_erp_asks_once_for_each_hole_in_order_and_never_recurses(tmp_path):
    world = World(
        {"top": ["a b c d"], "b": ["leaf"], "c": ["deeper"], "deeper": ["leaf"]},
        {"a", "leaf"},
        {"c"},
    )
    events = []
    with toy_run(world, tmp_path, events, samples=1, preset="paper") as run:
        assert isinstance(await search(toy_theorem(run, world, "top"), [], 60), Unfinished)
    kinds = ("task_started", "hammer", "back_off", "goal_refuted", "goal_reused")
    sequence = [
        f"{e['event']} {e.get('goal', '')[5:]}".strip() for e in events if e["event"] in kinds
    ]
    assert sequence == [
        "task_started top",
        "hammer a",
        *("hammer b", "task_started b", "hammer leaf"),
        *("hammer c", "task_started c", "hammer deeper"),
        "back_off",
        *("hammer top", "task_started top"),
        "hammer d",  # the one hole of that continuation that automation has not met
        "hammer top",
    ]
    assert [goal for goal, _ in world.answered] == ["top", "b", "c", "top"]


@pytest.mark.parametrize("seed", range(60))
async def test_random_trees_failures_and_cancellations_keep_the_invariants(tmp_path, seed):
    dice = random.Random(seed)
    goals = [f"g{i}" for i in range(dice.randint(3, 10))]

    def draft():
        return None if dice.random() < 0.1 else " ".join(dice.choices(goals, k=dice.randint(0, 3)))

    world = World(
        {goal: [draft() for _ in range(3)] for goal in goals},
        easy=set(goals[-2:]),
        false={goal for goal in goals[:-2] if dice.random() < 0.1},
        crashing={goal for goal in goals if dice.random() < 0.05},
        delay=lambda _: dice.random() / 500,
    )
    options = {
        "policy": dice.choice(["erp", "auto"]),
        "jobs": dice.randint(1, 2),
        "model_jobs": dice.randint(1, 4),
        "samples": dice.randint(1, 3),
        "max_calls": dice.randint(1, 12),
        "max_tokens": dice.choice([None, 5000]),
        "reuse": dice.random() < 0.8,
    }
    tasks, events = asyncio.all_tasks(), []
    with toy_run(world, tmp_path, events, **options) as run, anyio.fail_after(60):
        theorems = [toy_theorem(run, world, dice.choice(goals), f"t{i}") for i in range(4)]
        limits = [dice.choice([600, 600, dice.random() / 50]) for _ in theorems]
        # The graph itself raises if an attempt ends twice, so states only move forward.
        endings = await all_of(
            partial(search, t, [], s) for t, s in zip(theorems, limits, strict=True)
        )

    assert list(violations(run.graph)) == []
    assert asyncio.all_tasks() <= tasks
    assert run.prover_turns.borrowed_tokens == 0
    assert run.model._turns.value == options["model_jobs"]
    kinds = Counter(event["event"] for event in events)
    assert kinds["task_started"] == kinds["task_ended"]
    assert all(theorem.budget.spent.model_calls <= options["max_calls"] for theorem in theorems)
    spent = run.budget.spent
    assert spent.prompt_tokens + spent.completion_tokens <= (options["max_tokens"] or 10**9)
    for ending in endings:
        if isinstance(ending, Found):
            assert "sorry" not in ending.whole.proof
            assert set(re.findall(r"(\w+) \(auto\)", ending.whole.proof)) <= world.easy


async def test_a_search_that_is_stopped_says_where_the_given_draft_failed(tmp_path):
    world, clock = World({}), anyio.CancelScope()

    async def policy(task):
        await each_semi_proof(task, partial(close_holes, close=automation(Effort.QUICK)))
        clock.cancel()
        await anyio.sleep_forever()

    with toy_run(world, tmp_path, samples=0) as run:
        theorem = toy_theorem(replace(run, policy=policy), world, "top")
        ending = await search(theorem, ["part"], 60, clock)
    assert "Of the draft:\nThis goal stayed open:\ngoal_part" in ending.reason
