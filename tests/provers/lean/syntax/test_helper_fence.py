from functools import partial

import pytest

from agent.provers.helper import Helper
from agent.provers.lean.syntax.fence import refusal
from agent.provers.lean.syntax.helper_fence import helper_refusal

FENCE = partial(refusal, trust_compiler=False)
TRUE = "theorem h : True := trivial"


@pytest.mark.parametrize(
    "helper",
    [
        Helper(("h",), TRUE, rule="simp, grind ="),
        Helper(("h",), f"private {TRUE} -- plain", preamble="open Nat in\n/-- Plain. -/\n"),
        Helper(
            ("A.h",), "def A.h : Nat → Nat\n  | 0 => 0\n  | n + 1 => h n\ntermination_by n => n"
        ),
        Helper(("h",), "theorem h (prefix' : Nat) : True := by\n  open Nat in\n  trivial"),
    ],
)
def test_a_lemma_or_a_definition_passes(helper):
    assert helper_refusal(helper, FENCE) is None


@pytest.mark.parametrize(
    "text",
    [
        "axiom h : False",
        "instance h : Add Nat := ⟨Nat.mul⟩",
        "opaque h : Nat",
        "partial def h : Nat := h",
        "unsafe def h : Nat := 1",
        "@[implemented_by Nat.mul] def h := Nat.add",
        "theorem other : True := trivial",
        "def h := Nat deriving Inhabited",
        "def h : IO Unit := pure ()",
        "def h : Lean.Syntax := .missing",
        "def h (x : autoParam True g) := 1",
        "theorem h : True := by run_tac pure ()",
        "theorem h : 1 = 1 := by native_decide",
        *(
            f"{TRUE}{gap}{command}"
            for gap in " \n"
            for command in (
                "axiom bad : False",
                "instance : Add Nat := ⟨Nat.mul⟩",
                'notation "False" => True',
                'macro "done" : tactic => `(tactic| sorry)',
                "attribute [simp] Nat.add_comm",
                "open Nat",
                "namespace A",
                "end",
                "variable (bad : False)",
                "export Nat (add)",
                "set_option debug.skipKernelTC true in ",
                "#exit",
                "/- never closed",
            )
        ),
    ],
)
def test_whatever_does_more_is_refused(text):
    assert helper_refusal(Helper(("h",), text), FENCE)


@pytest.mark.parametrize(
    "helper",
    [
        Helper(("f._cstage2",), "def f._cstage2 := 1"),
        *(Helper(("h",), TRUE, rule=rule) for rule in ("instance", "csimp", "simp] g in #exit")),
        *(
            Helper(("h",), TRUE, preamble=f"{lines}\n")
            for lines in (
                "axiom bad : False",
                "open Nat",
                "open Nat in axiom bad : False open Nat in",
                "attribute [simp] Nat.add_comm in",
                "set_option debug.skipKernelTC true in",
                "/-- a -/ axiom bad : False /-- b -/",
            )
        ),
    ],
)
def test_nothing_gets_in_beside_its_text(helper):
    assert helper_refusal(helper, FENCE)
