"""Steps and questions on the language server, in one file that has a target for each case."""

import anyio
import psutil
import pytest

from agent.provers.interface import Advanced, Effort, Failed, TimedOut
from agent.provers.lean.process.server.scratch import Frame
from agent.provers.lean.syntax.outliner import outline
from agent.provers.outline import Step
from agent.source import Source
from tests.conftest import need

pytestmark = pytest.mark.anyio

FILE = """\
/-! A comment with 𝓤 comes first. -/
set_option warningAsError true
namespace Space
def f : Nat → Nat | 0 => 0 | n + 1 => f n + 1
private def g (n : Nat) := f n + 1
inductive Even : Nat → Prop | zero : Even 0 | step {n} : Even n → Even (n + 2)
def P (n : Nat) : Prop := n = n
theorem hole : f 1 = 2 := sorry
theorem via : 2 = f 1 := hole.symm
@[simp] theorem unnamed (n : Nat) : P n ↔ True := sorry
theorem rests : f 1 + 0 = 2 ∧ P 2 := sorry
theorem circle (a : Nat) (h : 0 < a) : a - 1 = a := sorry
theorem recursive : ∀ n, 0 + n = n
  | 0 => rfl
  | n + 1 => sorry
theorem pair (a b : Nat) (h : a < b) : a ≤ b ∧ a ≠ b := by sorry
theorem renamed (x y : Nat) (k : x < y) : x ≤ y ∧ x ≠ y := sorry
theorem integers (a b : Int) (h : a < b) : a ≤ b ∧ a ≠ b := sorry
theorem witness : ∃ n : Nat, n + 1 = 3 := sorry
theorem aligned (𝓤 : Nat) : 𝓤 = 𝓤 ∧ 1 < 2 := ⟨sorry, by skip
                                                        decide⟩
theorem rich (a b : Nat) (xs : List Nat) (e : Even (a + 1)) :
    ∀ c, c > 0 → g a ≤ xs.length + c * b % 3 := sorry
theorem lists {α : Type u} (xs : List α) (n : Int) (h : n < 0) : xs.length < 2 := sorry
open Nat in
example (n : Nat) : succ n = f 1 + n - 1 := by sorry
end Space
"""


@pytest.fixture(scope="module")
async def lean(provers_with_no_repl, tmp_path_factory):
    need(".lean")
    return await provers_with_no_repl.for_file(tmp_path_factory.mktemp("server") / "T.lean")


@pytest.fixture(scope="module")
async def document(lean, tmp_path_factory):
    async with lean.open(Source(tmp_path_factory.mktemp("server") / "T.lean", FILE)) as document:
        yield document


def at(document, name):
    return next(t for t in document.targets if t.name.endswith(name)).sites[0].state


async def run(document, state, text, limit=30):
    """The outcome of the last step, or of the first that fails. No fence sees the text."""
    state = at(document, state) if isinstance(state, str) else state
    for step in outline(f"{text}\nsorry", lambda _: None).steps:
        outcome = await document.session.step(state, step, limit)
        if not isinstance(outcome, Advanced):
            break
        state = outcome.state
    return outcome


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("stop rfl", "leaves a `sorry`"),
        ("exact sorryAx _ false", "leaves a `sorry`"),
        ("exact circle a h", "prove itself"),
        ("have := circle a h", "prove itself"),
        ("exact absurd (by native_decide : 1 = 1) nofun", "compiled code"),
        ("exact _proofAgent.hole0", "not allowed"),
        ("skip) <;> (skip", "unexpected token"),
        ("skip elab_rules : tactic | `(tactic| skip) => pure ()", "starts a command"),
        ("simp (maxSteps := Nat.succ 9)", "literal"),
        ("all_goals", "expected"),
    ],
)
async def test_a_step_that_only_seems_to_work_fails(document, text, reason):
    step = Step((text,))
    assert reason in (await document.session.step(at(document, "circle"), step, 30)).message


async def test_recursion_is_no_circle(document):
    assert (await run(document, "recursive", "exact congrArg (· + 1) (recursive n)")).state.done


async def test_a_step_says_which_holes_it_rests_on_named_or_not(document):
    assert (await run(document, "rests", "constructor")).uses == set()
    assert (await run(document, "rests", "have := via")).uses == {"Space.hole"}
    assert (await run(document, "rests", "simp only [Nat.add_zero]")).uses == set()
    assert (await run(document, "rests", "simp")).uses == {"Space.unnamed"}
    outcome = await run(document, "example", "rw [hole]\nomega")
    assert (outcome.state.done, outcome.uses) == (True, {"Space.hole"})


async def test_where_lean_prints_no_axioms_a_step_may_rest_on_more_and_nothing_is_refuted(
    document, monkeypatch
):
    monkeypatch.setattr(Frame, "print_axioms", "#print axioms refused.in.a.module")
    assert (await run(document, "rests", "have := via")).uses == {"Space.hole", "Space.unnamed"}
    assert await document.session.refute(at(document, "circle"), 30) is None


async def test_one_text_runs_on_each_goal_that_reaches_a_slot(document):
    (slot,) = (
        await run(document, "pair", "have : a ≤ b ∧ a ≠ b := by constructor <;> sorry")
    ).slots
    (each,) = (await run(document, slot, "constructor <;> sorry")).slots
    assert (await document.session.describe(each)).text.count("⊢") == 2
    assert isinstance(await run(document, each, "exact Nat.le_of_lt h"), Failed)
    assert (await run(document, each, "omega")).state.done


async def test_a_slot_counts_only_in_the_branch_that_is_kept_and_fails_there(document):
    outcome = await run(document, "pair", "first | (constructor <;> sorry; fail) | sorry | omega")
    assert [slot.done for slot in outcome.slots] == [True, False]
    assert isinstance(await run(document, outcome.slots[1], "rfl"), Failed)


async def test_a_witness_runs_in_place_and_the_claim_about_it_is_a_slot(document):
    outcome = await run(document, "witness", "exact ⟨by exact 2, by sorry⟩")
    assert [slot.done for slot in outcome.slots] == [True, False]
    assert "2 + 1 = 3" in (await document.session.describe(outcome.slots[1])).text
    assert isinstance(await run(document, "witness", "exact ⟨sorry, sorry⟩"), Failed)


async def test_the_text_after_a_site_keeps_its_columns(document):
    assert (await run(document, "aligned", "rfl")).state.done


async def test_a_search_is_replaced_by_what_it_found(document):
    outcome = await run(document, "pair", "simp? [Nat.le_of_lt h, Nat.ne_of_lt h, Nat.mul_comm]")
    assert outcome.state.done
    assert outcome.found.startswith("simp only") and "mul_comm" not in outcome.found


async def test_a_key_follows_meaning_and_not_names(document):
    names = ("pair", "renamed", "integers")
    goals = [await document.session.describe(at(document, name)) for name in names]
    assert goals[0].key == goals[1].key != goals[2].key
    assert goals[1].names == ("x", "y", "k")


async def test_automation_knows_the_definitions_the_predicates_and_the_lemmas(document):
    state = at(document, "rich")

    async def offered(avoid):
        found = await document.advisor.candidates(state, Effort.QUICK, "", frozenset(avoid))
        return [recipe.text for candidate in found for recipe in await candidate.recipes()]

    assert "simp_all [g, f]" in await offered([])
    assert "via" in " ".join(await offered([]))
    assert "via" not in " ".join(await offered(["Space.hole"]))
    assert "linarith" not in await offered([])
    splits = "\n".join(await document.advisor.splits(state))
    assert "intro c h\ninduction xs" in splits
    assert "generalize index_eq : a + 1 = index at e" in splits


async def test_a_misnamed_lemma_gets_its_nearest_real_name(document):
    step = Step(("exact Nat.le_of_lt_strict h",))
    mends = await document.advisor.mends(at(document, "pair"), step, "unknown constant")
    assert "exact Nat.le_of_lt h" in [steps[0].text for steps in mends]


async def test_a_simp_that_fails_in_one_branch_of_a_chain_becomes_optional(document):
    step = Step(("constructor <;> simp only [id] at * <;> omega",))
    mends = await document.advisor.mends(at(document, "pair"), step, "`simp` made no progress")
    assert "constructor <;> (try simp only [id] at *) <;> omega" in [s[0].text for s in mends]


async def test_a_counterexample_meets_every_fact(document):
    assert await document.session.refute(at(document, "circle"), 30) == "a = 1"
    assert (
        await document.session.refute(at(document, "lists"), 30) == "α = Nat, xs = [0, 0], n = -1"
    )
    assert await document.session.refute(at(document, "pair"), 30) is None


@pytest.mark.parametrize("fault", ["kill", "suspend"])
async def test_a_server_that_is_killed_or_hangs_costs_only_the_step(document, lean, fault):
    split = await run(document, "pair", "constructor")
    for worker in lean.servers.workers:
        if worker.claimed and fault == "kill":
            for process in worker.server.processes()[-1:]:
                process.kill()
    if fault == "suspend":
        last = max(lean.servers.workers, key=lambda worker: worker.idle_since)
        last.server.processes()[-1].suspend()
        assert isinstance(await run(document, split.state, "all_goals omega", 0.1), TimedOut)
    assert (await run(document, split.state, "all_goals omega")).state.done


async def test_a_server_that_swells_is_replaced(document, lean, monkeypatch):
    await run(document, "pair", "skip")
    swollen = [p for worker in lean.servers.workers for p in worker.server.processes()[-1:]]
    monkeypatch.setattr(lean.servers, "memory_limit", 0)
    with anyio.fail_after(60):
        while any(map(psutil.Process.is_running, swollen)):
            await anyio.sleep(0.1)
    monkeypatch.undo()
    assert swollen
    assert (await run(document, "pair", "omega")).state.done


async def test_a_module_is_searched_as_any_file(lean, tmp_path):
    text = "module\npublic theorem a : 1 = 2 := sorry\npublic theorem b : 2 = 1 := sorry\n"
    async with lean.open(Source(tmp_path / "M.lean", text)) as document:
        outcome = await run(document, "b", "exact a.symm")
        assert (outcome.state.done, outcome.uses) == (True, {"a"})
