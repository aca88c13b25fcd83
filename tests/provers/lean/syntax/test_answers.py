import pytest

from agent.provers.lean.syntax.answers import proof_in

STATEMENT = "theorem goal (n : Nat) : P n"


@pytest.mark.parametrize(
    ("code", "proof"),
    [
        ("simp", "simp"),
        ("by simp", "simp"),
        (":= by\n  intro h\n  simp", "intro h\nsimp"),
        ("by_cases h : p\n· simp\n· simp", "by_cases h : p\n· simp\n· simp"),
        ("  intro h\r\n  simp\r\n", "intro h\nsimp"),
        ("  simp\n\n/-- Next. -/\ntheorem next : Q := by\n  omega", "simp"),
        ("    simp\n  exact outer", "simp"),
        ("import Mathlib\nopen Nat\nsimp\nomega", "simp\nomega"),
        ("open Nat in\nsimp", "open Nat in\nsimp"),
        ("import A\n\ntheorem goal (n : Nat) : P n := by\n  simp\n\n#print axioms goal", "simp"),
        ("theorem renamed : True := by\n  trivial\nend Foo", "trivial"),
        ("theorem goal : P := by\n  first\nexample : Q := by\n  second", "first"),
        ("theorem goal (n : Nat := 1) : let m := n; P m := by\n  simp", "simp"),
        ("theorem goal : match n with\n  | 0 => P\n  | _ => Q := by\n  simp", "simp"),
        ("theorem goal :\n  |x| ≥ 0 := by\n  simp", "simp"),
        ("theorem goal : P := foo n", "exact foo n"),
        ("theorem goal : P :=\n  foo\n    n", "exact\n  foo\n    n"),
        ("fun h => h", "exact fun h => h"),
        ("theorem goal : ∀ n, P n\n  | 0 => a\n  | _ => b", "exact fun\n  | 0 => a\n  | _ => b"),
        ("theorem goal : P := by cases n with\n  | zero => a", "cases n with\n| zero => a"),
        ("theorem goal : P := by\n  -- why\n  have h : (a +", "-- why\nhave h : (a +"),
        ("theorem goal : P := by\n  a\n-- aside\n  b", "a\n-- aside\nb"),
        ("theorem goal : P := by -- why\n  a\n  b", "-- why\na\nb"),
        ("/- /- x -/\ntheorem goal : P := by no\n--/\ntheorem g : P := by yes", "yes"),
        ('theorem goal : s = ":= by no" := by yes', "yes"),
        ("theorem goal (n : Nat) :", ""),
        ("def f := 1", ""),
    ],
)
def test_the_proof_is_found(code, proof):
    assert proof_in(code, STATEMENT) == proof


def test_helper_lemmas_that_are_used_become_local_steps():
    code = """\
lemma unused : A := by no
private theorem Nat.deep : B := b
@[simp] lemma near (k : Nat) : C k := by
  simp [Nat.deep]
theorem goal : P := by
  exact (near 1).symm
"""
    assert proof_in(code, STATEMENT).splitlines() == [
        "have Nat_deep : B := by",
        "  exact b",
        "have near (k : Nat) : C k := by",
        "  simp [Nat_deep]",
        "exact (near 1).symm",
    ]
