"""Steps, goals and faults, on an open file."""

import anyio
import pytest

from agent.provers.interface import Advanced, Effort, Failed, TimedOut
from agent.provers.lean.process.repl import worker
from agent.provers.lean.process.repl.transcript import Transcript
from agent.provers.outline import Block, Step

pytestmark = pytest.mark.anyio

PAIR = "theorem t (a b : Nat) (h : a < b) : a ≤ b ∧ a ≠ b := by sorry\n"


async def run(document, state, text, limit=10):
    return await document.session.step(state, Step((text,)), limit)


@pytest.mark.parametrize(
    "text",
    [
        "stop rfl",
        "exact sorryAx _ false",
        "native_decide",
        "exact t",
        "decide\n#eval 1",
        "exact (by decide : 1 = 2).elim",
    ],
)
async def test_a_step_that_only_seems_to_prove_its_goal_fails(opened, text):
    async with opened("theorem t : 2 + 2 = 4 := by sorry\n") as (document, state):
        assert isinstance(await run(document, state, text), Failed)


@pytest.mark.parametrize(
    "text",
    ["exact t a h", "apply t <;> assumption", "simp only [t, h]",
     "exact (t a (by omega)).symm.symm", "have := t a h", "rw [t a h]"],
)  # fmt: skip
async def test_a_step_that_cites_its_own_theorem_fails(opened, text):
    async with opened("theorem t (a : Nat) (h : 0 < a) : a - 1 = a := sorry\n") as (
        document,
        state,
    ):
        assert "prove itself" in (await run(document, state, text)).message


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("theorem t (n : Nat) : 0 + n = n := sorry",
         "cases n with\n| zero => rfl\n| succ n => exact congrArg (· + 1) (t n)"),
        ("theorem t : ∀ n, 0 + n = n\n  | 0 => rfl\n  | n + 1 => sorry",
         "apply congrArg Nat.succ\nexact t n"),
        ("mutual\ntheorem a (n : Nat) : n = n := rfl\ntheorem t (n : Nat) : n = n := sorry\nend",
         "exact a n"),
    ],
)  # fmt: skip
async def test_recursion_is_no_circle(opened, file, text):
    async with opened(file) as (document, state):
        for step in (await document.syntax.outline(text)).steps:
            state = (await run(document, state, document.syntax.render(Block((step,))))).state
        assert state.done


async def test_variables_that_a_step_introduces_are_the_theorems_own(opened):
    async with opened("theorem t : ∀ a : Nat, a - 1 = a := sorry\n") as (document, state):
        state = (await run(document, state, "intro a")).state
        assert "prove itself" in (await run(document, state, "simp [t]")).message


async def test_an_option_takes_a_literal_and_no_program(opened):
    async with opened(PAIR) as (document, state):
        for plain in (
            "simp (config := { maxSteps := 10 ^ 5 }) only [Nat.le_of_lt (m := b) h]",
            "rw (occs := .pos [1]) [Nat.le_iff_lt_or_eq]",
            "grind (splits := 3)",
        ):
            assert isinstance(await run(document, state, plain), Advanced), plain
        assert "literal" in (await run(document, state, "simp (maxSteps := Nat.succ 9)")).message


async def test_a_slot_holds_only_the_goals_of_the_branch_that_counts(opened):
    async with opened(PAIR) as (document, state):
        block = await document.syntax.outline("first | (constructor <;> sorry; fail) | sorry\nskip")
        outcome = await document.session.step(state, block.steps[0], 10)
        assert [slot.done for slot in outcome.slots] == [True, False]


async def test_a_search_is_replaced_by_what_it_found(opened):
    async with opened("theorem t (a b : Nat) (h : a ≤ b) : a < b + 1 := sorry\n") as (
        document,
        state,
    ):
        outcome = await run(document, state, "simp? [Nat.lt_succ_iff, h, Nat.mul_comm]")
        assert outcome.state.done
        assert outcome.found.startswith("simp only") and "mul_comm" not in outcome.found


async def test_what_a_step_makes_a_search_print_is_fenced(opened):
    async with opened("theorem t (a : Nat) : a + 0 = a := sorry\n") as (document, state):
        outcome = await run(document, state, r'simp? [show_term Eq.refl "run\x5ftac"]')
        assert "`run_tac` is not allowed" in outcome.message


async def test_a_step_says_which_holes_it_rests_on_and_premises_avoid_them(opened):
    text = (
        "def f (n : Nat) := n\ntheorem hole : f 1 = 2 := sorry\n"
        "theorem via : 2 = f 1 := hole.symm\ntheorem t : f 1 + 0 = 2 := sorry\n"
    )
    async with opened(text) as (document, state):
        assert (await run(document, state, "exact via.symm")).uses == {"hole"}

        async def offered(avoid):
            found = await document.advisor.candidates(
                state, Effort.STRUCTURAL, "", frozenset(avoid)
            )
            return " ".join([recipe.text for c in found for recipe in await c.recipes()])

        assert "via" in await offered([])
        assert "via" not in await offered(["hole"])


async def test_a_key_follows_meaning_and_not_names(opened):
    async def key(text):
        async with opened(f"{text} := sorry\n") as (document, state):
            return (await document.session.describe(state)).key

    first = await key("def f (n : Nat) := n\ntheorem t (a : Nat) (h : 0 < a) : f a - 1 < a")
    assert first == await key("def f (k : Nat) := k\ntheorem u (b : Nat) (g : 0 < b) : f b - 1 < b")
    assert first != await key("def f (n : Int) := n\ntheorem t (a : Int) (h : 0 < a) : f a - 1 < a")
    assert first != await key(
        "def f (n : Nat) := n + 1\ntheorem t (a : Nat) (h : 0 < a) : f a - 1 < a"
    )


@pytest.mark.parametrize(
    ("statement", "values"),
    [
        ("(a : Nat) (h : 4 < a) : a % 2 = 1", "a = 6"),
        ("(a : Int) : 0 ≤ a", "a = -1"),
        ("{α : Type u} (xs : List α) : xs.length < 1", "α = Nat, xs = [0]"),
        ("(a : Nat) (h : 4 < a) : 3 < a", None),
        ("(p q : Prop) (h : p ∨ q) : p", "p = False, q = True"),
        ("(xs : List Nat) (h : 1 < xs.length) : xs[0] = xs[1]", "xs = [1, 0]"),
        # The fact is false, so the statement is true. That cannot be decided, so nothing is said.
        ("(a : Nat) (h : ∀ n : Nat, n < a) : a = 7", None),
    ],
)
async def test_a_counterexample_meets_every_fact(opened, statement, values):
    async with opened(f"theorem t {statement} := sorry\n") as (document, state):
        assert await document.session.refute(state, 10) == values


async def test_states_are_rebuilt_after_their_process_is_killed(opened, lean):
    async with opened(PAIR) as (document, state):
        split = await run(document, state, "constructor")
        bullet = (await document.syntax.outline("· sorry")).steps[0]
        (slot,) = (await document.session.step(split.state, bullet, 10)).slots
        for each in lean.pool.workers:
            each.terminate()
        assert (await run(document, slot, "exact Nat.le_of_lt h")).state.done


async def test_a_new_process_has_the_earlier_proofs_that_the_kernel_unfolds(opened, lean):
    text = """theorem both : True ∧ True := by exact ⟨trivial, trivial⟩
noncomputable def three : Nat := And.rec (fun _ _ => 3) both
theorem t : three = 3 := sorry
"""
    async with opened(text) as (document, state):
        for each in lean.pool.workers:
            each.terminate()
        assert (await run(document, state, "decide +kernel")).state.done


async def test_a_new_process_sees_a_hole_behind_the_lemma_that_simp_made_of_it(opened, lean):
    text = """def P (n : Nat) : Prop := n = n
theorem hole (n : Nat) : P n ↔ n = n := sorry
theorem mid : P 1 := by simp [hole]
attribute [simp] hole
theorem t : P 2 := sorry
"""
    async with opened(text) as (document, state):
        for each in lean.pool.workers:
            each.terminate()
        assert (await run(document, state, "simp")).uses == {"hole"}


async def test_the_check_of_a_file_has_every_proof_after_a_restart(opened):
    text = """theorem sound : 1 < 2 := by decide
#eval (IO.Process.exit 1 : IO Unit)
/-- info: 'sound' does not depend on any axioms -/
#guard_msgs in #print axioms sound
"""
    async with opened(text + PAIR) as (document, _):
        assert [fault.line for fault in document.examination.faults] == [2]


async def test_states_are_rebuilt_after_they_have_left_the_cache(opened, monkeypatch):
    monkeypatch.setattr(worker, "MAX_HANDLES", 2)
    monkeypatch.setattr(worker, "_PER_STEP", 0)
    async with opened(PAIR) as (document, state):
        split = await run(document, state, "constructor")
        for number in range(8):
            await run(document, state, f"have : {number} = {number} := rfl")
        assert (await run(document, split.state, "all_goals omega")).state.done


async def test_a_step_that_ignores_interrupts_is_killed(opened, monkeypatch):
    monkeypatch.setattr(worker, "GRACE_SECONDS", 0.2)
    async with opened(PAIR) as (document, state):
        assert isinstance(await run(document, state, "sleep 60000", 0.1), TimedOut)
        monkeypatch.undo()
        assert isinstance(await run(document, state, "omega"), Advanced)


async def test_a_worker_that_swells_is_replaced(opened, lean, monkeypatch):
    async with opened(PAIR) as (document, state):
        # An idle worker that an earlier test has killed is only its guard, not yet reaped.
        swollen = [p for each in lean.pool.workers for p in each.processes()[1:]]
        monkeypatch.setattr(lean.pool, "memory_limit", 0)
        with anyio.fail_after(60):
            while any(process.is_running() for process in swollen):
                await anyio.sleep(0.1)
        monkeypatch.undo()
        assert swollen
        assert (await run(document, state, "omega")).state.done


async def test_what_a_file_prints_is_no_reply(opened):
    noise = '#eval IO.println "{}\\n"\n#eval (dbgTrace ("x".pushn \'x\' 200000) fun _ => 0)\n'
    async with opened(noise + PAIR) as (document, state):
        assert (await run(document, state, "omega")).state.done


@pytest.mark.parametrize("targets", [1, 2])
async def test_a_worker_for_each_target_goes_through_the_file_with_the_scan(
    opened, monkeypatch, targets
):
    workers, replay = set(), Transcript.replay

    def watched(self, worker, count, checkpoint):
        workers.add(worker)
        replay(self, worker, count, checkpoint)

    monkeypatch.setattr(Transcript, "replay", watched)
    async with opened("example : 1 < 2 := sorry\n" * targets + "#eval IO.sleep 2000"):
        assert len(workers) == targets
