"""The operations at a place in a file, on both provers and each of their steppers."""

import pytest

from agent.errors import BadInput
from agent.settings import Settings
from agent.solving.operations import Operations
from agent.solving.workspace import open_workspace
from tests.conftest import need

pytestmark = pytest.mark.anyio

LEAN = """\
def twice : Nat → Nat
  | 0 => 0
  | n + 1 => twice n + 2
theorem good (n : Nat) : twice n = 2 * n := by
  induction n with
  | zero => rfl
  | succ k ih =>
    simp only [twice]
    omega
theorem bad (n : Nat) : twice n = n + n := by
  have a : n ≤ n + 7 := by exact nope
  have b : n < 5 := by sorry
  have c : n ≤ n + 9 := by exact nope
  rw [good]; omega
def last := 41
"""
ISABELLE = """\
theory T imports Main begin
fun twice :: "nat => nat" where
  "twice 0 = 0" | "twice (Suc n) = twice n + 2"
lemma good: "twice n = 2 * n"
proof (induction n)
  case 0 show ?case by simp
next case (Suc k)
  then show ?case by simp
qed
lemma bad: "twice n = n + n" proof -
  have a: "n <= n + 7" by (rule nope)
  have b: "n < 5" sorry
  have c: "n <= n + 9" by (rule nope)
  show ?thesis using good by simp qed
definition final :: nat where "final = 41"
end
"""
CASES = {
    ".lean": (LEAN, ["exact nope", "skip", "omega"], "last", "twice _", "by run_tac x"),
    ".thy": (
        ISABELLE,
        ["by (rule nope)", "apply -", "by simp"],
        "final",
        "twice _",
        "x \\<comment> \\<open>@{ML x}\\<close>",
    ),
}


@pytest.mark.parametrize("fast", [True, False], ids=["fast", "server or theories"])
@pytest.mark.parametrize("suffix", CASES)
async def test_each_question_is_answered_about_unsaved_text(
    suffix, fast, provers, provers_with_no_repl, theories_provers, tmp_path
):
    need(suffix)
    text, steps, last, pattern, code = CASES[suffix]
    slow = provers_with_no_repl if suffix == ".lean" else theories_provers
    file, settings = tmp_path / f"T{suffix}", Settings(jobs=2, check_timeout=10)
    unsaved = {"text": "\ufeff" * (suffix == ".lean" and fast) + text.replace("\n", "\r\n")}
    async with open_workspace(settings, print, provers if fast else slow) as workspace:
        ask = Operations(workspace, lambda path: settings)
        found = await ask.search(file, name="goo", pattern=pattern, **unsaved)
        assert found.text.startswith("good") and "2 * n" in found.text
        assert "not allowed" in (await ask.search(file, pattern=code, **unsaved)).text
        shown = (await ask.declaration(file, [last, "goood"], **unsaved)).text
        assert "41" in shown and "There is no `goood`" in shown
        tried = await ask.try_steps(file, 13, steps, **unsaved)
        assert tried.proof == steps[2]
        assert "nope" in tried.text.partition("2. Leaves")[0] and "n + 9" in tried.text
        if not fast:
            return
        errors = await ask.errors(file, text=text)
        assert [error.line for error in errors.errors] == [11, 13]
        assert errors.text.startswith(f"T{suffix}:11:")
        in_a_proof_that_checks = await ask.goal(file, 8, **unsaved)
        assert "twice k = 2 * k" in in_a_proof_that_checks.text
        assert (await ask.goal(file, 12, **unsaved)).text.endswith(" n < 5")
        assert (await ask.counterexample(file, 12, **unsaved)).counterexample
        assert (await ask.automation(file, 11, timeout=60, **unsaved)).proof
        with pytest.raises(BadInput, match="in no theorem"):
            await ask.goal(file, 2, **unsaved)
    assert not file.exists()
