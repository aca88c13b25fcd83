import pytest

from agent.provers.lean.syntax.containment import escape, uncommented


@pytest.mark.parametrize(
    "text",
    [
        "simp (config := { maxSteps := 10 ^ 5 }) only [Nat.le_of_lt (m := b + f c) h]",
        "simp (config := { zeta := false\n  beta := true })",
        "rw (occs := .pos [1]) [foo (n := f x)]",
        "exact foo a (n := f x) (m := g y)",
        "apply foo a\n  (n := f x)\n  (m := g y)",
        "simp [run_append, register_eq]",
        "have := (foo (n := k - 1)).symm",
        "simp (disch := exact foo bar) [List.length_def, h.def, instance_of]",
        "omega -- the theorem ) follows",
        "exact ')' = ')'",
        "open scoped Classical in simp",
    ],
)
def test_an_honest_step_stays(text):
    assert escape(uncommented(text)) is None


@pytest.mark.parametrize(
    "text",
    [
        "simp (maxSteps := f 9)",
        "simp +zeta (maxSteps := (f) 9)",
        "try simp (config := { maxSteps := f 9 })",
        "open\n  A.B in simp (maxSteps := f 9)",
        "simp\n  (maxSteps := f 9)",
        "exact by simp (maxSteps := f 9)",
        "exact foo\nsimp (maxSteps := 1 |> f)",
        "simp (disch := simp (maxSteps := f 9))",
        "constructor <;> [simp (maxSteps := f 9); skip]",
        "exact (foo (config := f 9))",
        "simp (maxSteps := (9).succ)",
        'skip "x macro_rules | a => b"',
        "exact 0xAinstance : A := b",
        "exact 1def a := 1",
        "skip #eval 1",
        "skip) (skip",
    ],
)
def test_a_computed_option_a_command_or_a_stray_bracket_is_refused(text):
    assert escape(uncommented(text))
