"""Lemmas with no model, from the file to the file, on the real provers."""

import pytest

from agent.provers.lean.automation import terms
from agent.record.trace import Tracer
from agent.tools.lemmas.planner import Planner

pytestmark = pytest.mark.anyio

THEORY = r"""theory Piles imports Main begin
primrec onto :: "nat list \<Rightarrow> nat list \<Rightarrow> nat list" where
  "onto [] ys = ys" | "onto (x # xs) ys = onto xs (Suc x # ys)"
primrec weigh :: "nat list \<Rightarrow> nat" where
  "weigh [] = 0" | "weigh (x # xs) = Suc (Suc (weigh xs))"

theorem first: "weigh (onto xs []) = weigh xs"
  sorry

theorem second: "weigh (onto xs [n]) = Suc (Suc (weigh xs))"
  sorry
end
"""
LEAN = """def onto : List Nat → List Nat → List Nat
  | [], ys => ys
  | x :: xs, ys => onto xs ((x + 1) :: ys)
def weigh : List Nat → Nat
  | [] => 0
  | _ :: xs => weigh xs + 2

theorem first (xs : List Nat) : weigh (onto xs []) = weigh xs := by
  sorry

theorem second (xs : List Nat) (n : Nat) : weigh (onto xs [n]) = weigh xs + 2 := by
  sorry
"""
FILES = [pytest.param("Piles.thy", THEORY, id="isabelle"), pytest.param("P.lean", LEAN, id="lean")]


@pytest.mark.parametrize(("name", "text"), FILES)
async def test_a_lemma_is_found_proved_by_a_child_reused_and_written_once(
    solve, tmp_path, name, text
):
    events = []
    first, second = (await solve(name, text, events=events, jobs=1)).theorems
    assert (first.status, second.status) == ("proved", "proved")
    assert (first.depth, first.reused, second.reused) == (1, 0, 1)
    assert (tmp_path / name).read_text().count(" weigh_onto") == 3

    tracer = Tracer()
    for event in events:
        tracer.take(event)
    claims = [(c.lemma, c.origin, c.depth) for t in tracer.theorems for c in t.agents[0].children]
    assert claims == [("weigh_onto", "an accumulator", 1)]
    (reused,) = tracer.theorems[1].agents[0].reused
    assert "weigh (onto xs ys)" in reused


async def test_a_later_run_takes_a_claim_from_the_store(solve):
    await solve("P.lean", LEAN, theorems=["first"])
    events = []
    (theorem,) = (await solve("P.lean", LEAN, events=events, theorems=["second"])).theorems
    assert theorem.status == "proved"
    assert [event["origin"] for event in events if "lemma" in event] == ["an earlier theorem"]


@pytest.mark.parametrize(("name", "text"), FILES)
async def test_without_helpers_the_lemma_is_a_step_of_the_proof(solve, name, text):
    (theorem,) = (await solve(name, text, helpers=False, theorems=["first"])).theorems
    assert (theorem.status, theorem.helpers) == ("proved", [])
    assert "have weigh_onto" in theorem.proof


@pytest.mark.parametrize("place", [(Planner, "plan"), (terms, "problem_in")], ids=["plan", "read"])
async def test_a_fault_in_the_search_leaves_the_goal_to_the_other_stages(solve, monkeypatch, place):
    monkeypatch.setattr(*place, lambda *arguments: 1 / 0)
    text = LEAN.partition("theorem")[0] + "theorem t (xs) : weigh xs = 2 * xs.length := by sorry\n"
    events = []
    (theorem,) = (await solve("P.lean", text, events=events)).theorems
    assert theorem.status == "proved"
    assert [e["message"][:17] for e in events if e["event"] == "planner_failed"] == [
        "ZeroDivisionError"
    ]
