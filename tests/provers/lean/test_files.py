"""Whole files, through `solve`."""

import pytest

from agent import launcher
from agent.errors import BadInput
from agent.provers.lean.setup.toolchain import toolchain_in
from tests.conftest import ROOT, need

pytestmark = pytest.mark.anyio

HOLES = """\
/-! Not a hole: sorry. -/
namespace A
/-- 𝓤 and é move the offsets. -/
theorem same (𝓤 : Nat) : /- 𝒜 -/ 𝓤 ≤ 𝓤 + 1 := by sorry -- kept
end A
namespace B
open Nat in
set_option maxHeartbeats 1000 in
private theorem same (n : Nat) : succ n > 0 := by admit
end B

section
variable (n : Nat) (h : 0 < n)
example : n ≠ 0 := sorry
end

theorem pair (a b : Nat) (h : a < b) : a ≤ b ∧ a ≠ b := ⟨sorry, sorry⟩

structure Positive where
  value : Nat
  ok : 0 < value

instance : Inhabited Positive where
  default := { value := 1, ok := sorry }

def three : Positive := by
  refine ⟨3, ?_⟩
  sorry

def halve (n : Nat) : Nat := if h : n = 0 then 0 else halve (n / 2)
termination_by n
decreasing_by sorry

theorem equations : ∀ n : Nat, n ≤ 2 * n
  | 0 => sorry
  | n + 1 => by sorry

mutual
theorem left (n : Nat) : n < n + 1 := by sorry
theorem right (n : Nat) : n < n + 2 := by sorry
end

theorem outer (n : Nat) : n < n + 2 := inner n
where inner (k : Nat) : k < k + 2 := sorry

theorem chain (a b : Nat) (h : a < b) : a < b + 2 := by calc
  a < b := h
  _ < b + 2 := sorry

theorem witness : ∃ n : Nat, n > 3 := by
  refine ⟨?_, ?_⟩
  · exact 5
-- a comment at the margin
  · sorry

theorem both (a b : Bool) : (a || b) = (b || a) := by
  cases a <;> cases b <;> sorry
"""


def statuses(result):
    return {theorem.name: theorem.status for theorem in result.theorems}


async def plain_lean(path):
    toolchain = await toolchain_in(None, print)
    return await launcher.run([toolchain.root / "bin" / "lean", path])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
async def test_holes_are_filled_wherever_they_stand_and_nothing_else_changes(
    solve, tmp_path, newline
):
    text = HOLES.replace("\n", newline)
    result = await solve("T.lean", text)
    assert list(statuses(result).values()) == ["proved"] * 14
    assert {"A.same", "B.same", "example", "outer"} <= statuses(result).keys()
    output, position = (tmp_path / "T.lean").read_bytes().decode(), 0
    for piece in text.replace("admit", "sorry").split("sorry"):
        position = output.index(piece, position) + len(piece)
    checked = await plain_lean(tmp_path / "T.lean")
    assert not checked.returncode and "sorry" not in checked.stdout


async def test_missing_and_failing_proofs_are_repaired(solve, tmp_path):
    result = await solve(
        "T.lean",
        """\
theorem none (a b : Nat) : a + b = b + a

theorem empty (a b : Nat) : a + b = b + a := by

theorem unclosed (a b : Nat) (h : a < b) : a ≤ b := by
  exact (Nat.le_of_lt h

theorem term (a b : Nat) : a.gcd b = b.gcd a :=
  gcd_commutative a b

theorem silent (a : Nat) : a ≤ a + 1 := by
  stop
  rfl

theorem circular (a : Nat) : a * 1 = a := by exact circular a

theorem unknown (a b : Nat) (h : a < b) : a ≤ b ∧ a ≠ b := by
  constructor
  · intro_all
  · intro e -- kept
    exact absurd e (Nat.ne_of_lt h)

theorem last (a : Nat) : a < a + 1 := by
  linarith
""",
    )
    assert list(statuses(result).values()) == ["proved"] * 8
    assert not result.files[0].faults
    assert "· intro e -- kept\n    exact absurd" in (tmp_path / "T.lean").read_text()
    assert not (await plain_lean(tmp_path / "T.lean")).returncode


async def test_what_is_broken_stops_only_the_targets_that_need_it(solve):
    result = await solve(
        "T.lean",
        """\
def data : Nat := sorry
def broken (n : Nat) : Nat := n + "x"
theorem blocked : broken 0 = broken 0 := by sorry
theorem illFormed : No.such := by sorry
theorem untrue (xs ys : List Nat) : xs ++ ys = ys ++ xs := by sorry
theorem fine (n : Nat) : n ≤ n + 1 := by sorry
""",
    )
    assert statuses(result) == {
        **dict.fromkeys(["data", "blocked", "illFormed"], "error"),
        "untrue": "refuted",
        "fine": "proved",
    }
    assert [fault.line for fault in result.files[0].faults] == [2]


@pytest.mark.parametrize(
    ("statement", "draft", "kept"),
    [
        ("(a b : Nat) : (a + 1) * b = a * b + b", "rw [succ_mul]", "Nat.succ_mul"),
        ("(a : Nat) : ∃ b, a * a < b", "use a * a + 1\n  linarith", "⟨a * a + 1, ?_⟩"),
        ("(a : Nat) (h : a < 4) : a ^ 3 < 28", "interval_cases a <;> norm_num", "a = 3"),
        ("(a : Nat) (h : a * a + a = 42) : a ≤ 6", "nlinarith", "mul_le_mul"),
        ("(a : Nat) (h : a * a = 42) (g : 6 < a) : False", "nlinarith", "mul_le_mul"),
        (
            "(a b : Nat) (g : a < 40) (k : b < 40) (h : a * b = 1147) : a + b = 68",
            "sorry",
            "by decide",
        ),
        ("(n : Nat) (h : 2 ^ (n + 1) % 9 = 7) : n % 6 = 3", "sorry", "k % 6 = 4"),
        ("(a b : Int) (h : (a - 9) ^ 2 + 3 * b ^ 2 = 0) : a = 9", "sorry", "le_sq (a - 9)"),
        ("(a : Nat) (h : 7 ≤ a) : 7 * a ^ 2 ≤ a ^ 3", "nlinarith", "(a ^ 2 : Nat)"),
        ("(a b : Nat) (h : a ∣ b) : a ∣ 5 * b", "exact h.mul_left 5", "dvd_mul_left_of_dvd h 5"),
        (
            "(a : Int) (h : (a - 1) * a = 0) : a - 1 = 0 ∨ a = 0",
            "exact mul_eq_zero.mp h",
            "Int.mul_eq_zero.mp",
        ),
        (
            "(a : Nat) : a % 2 < 2",
            "obtain ⟨k, h⟩ := Nat.even_or_odd' a\n  omega",
            "⟨a / 2, by omega⟩",
        ),
        ("(a : Int) : a ^ 2 % 3 ≠ 2", "sorry", "3 * q"),
        ("(n : Nat) : [n].reverse.length = 1", "cases n with\n  | zero => rfl", "| succ"),
    ],
)
async def test_remedies(solve, statement, draft, kept):
    (theorem,) = (await solve("T.lean", f"theorem t {statement} := by\n  {draft}\n")).theorems
    assert theorem.status == "proved"
    assert kept in theorem.proof


async def test_the_example_is_solved(solve):
    result = await solve("T.lean", (ROOT / "examples" / "Lists.lean").read_text())
    assert set(statuses(result).values()) == {"proved"}
    assert not result.files[0].faults


async def test_a_missing_import_is_named(solve):
    with pytest.raises(BadInput, match=r"Nowhere.*Lake project"):
        await solve("T.lean", "import Nowhere.Basic\ntheorem t : True := sorry\n")


async def test_a_lake_project_gives_its_options_and_modules_once_they_are_built(solve, tmp_path):
    need(".lean")
    (tmp_path / "lakefile.toml").write_text(
        'name = "p"\n[[lean_lib]]\nname = "P"\nleanOptions = {autoImplicit = false}\n'
    )
    (tmp_path / "P").mkdir()
    (tmp_path / "P" / "Base.lean").write_text(
        "module\n@[expose] public def double (n : Nat) := n + n\n"
        "public theorem later (n : Nat) : double n ≠ 1 := sorry\n"
    )
    text = (
        "module\n-- a comment\npublic import P.Base\n"
        "public theorem even (n : Nat) : double n % 2 = 0 := by sorry\n"
        "theorem unbound : m + 0 = (m : Nat) := by sorry\n"
        "theorem rests : double 4 ≠ 1 ∧ 0 < 1 := ⟨later 4, sorry⟩\n"
    )
    with pytest.raises(BadInput, match=r"lake build P\.Base"):
        await solve("P/Use.lean", text)
    toolchain = await toolchain_in(tmp_path, print)
    await launcher.run([toolchain.lake, "build", "P.Base"], cwd=tmp_path, env=toolchain.environment)
    result = await solve("P/Use.lean", text)
    assert statuses(result) == {"even": "proved", "unbound": "error", "rests": "conditional"}
    assert result.theorems[-1].depends_on == ["later"]
