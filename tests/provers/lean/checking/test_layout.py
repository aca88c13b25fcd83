"""Commands and regions from the text alone, also in forms that only other releases accept."""

import pytest

from agent.provers.lean.checking.layout import commands, regions

COMMANDS = [
    "/-! def -/",
    "open Nat\n  List",
    "namespace A.B",
    "/-- doc -/\n@[simp]\nprotected theorem t (h : a := by simp) : |a| = a := by\n  open N in simp",
    "set_option x 1 in\nopen Nat in\nexample : True := by\nskip\n\nopen Nat in trivial",
    "inductive T\n| a\n/-- doc -/\n| b\nderiving Repr",
    "deriving instance BEq for T",
    "structure S where\n  /-- doc -/\n  private x : Nat",
    "mutual\n  def f : Nat → Nat\n  | _ => g\n  def _root_.g := 1\nend",
    "def unclosed := (1",
    "def h := 2)\ntermination_by 1",
    "custom_command x",
    "end A.B",
    'macro "m" : command => `(theorem q : True := sorry)',
    "#guard_msgs in\ntheorem tested : False := sorry",
    "instance (priority := low) named : C where\n  x := 1",
]


@pytest.mark.parametrize("indent", ["", "  "])
def test_a_file_is_split_into_its_commands(indent):
    texts = [text.replace("\n", f"\n{indent}") for text in COMMANDS]
    if indent:
        # Only the margin tells a bracket that is left open from a quotation.
        texts = [text for text in texts if "unclosed" not in text]
    file = "".join(f"{indent}{text}\n\n" for text in texts) + "#exit\ndef never := 1"
    found = commands(file)
    assert [file[slice(*command.span)] for command in found] == texts
    names = [w.name for command in found for w in command.written if w.name != "A.B.unclosed"]
    assert names == ["A.B.t", None, "A.B.T", "A.B.S", "A.B.f", "g", "A.B.h", "named"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("theorem t : p := by\nskip\nsorry", [("block", "skip\nsorry"), ("tactic", "sorry")]),
        ("theorem t (h : p := by simp) : p := sorry", [("term", "sorry")]),
        ("def d : T := by exact ⟨1, sorry⟩",
         [("block", "exact ⟨1, sorry⟩"), ("value", "1"), ("term", "sorry")]),
        ("theorem t : let x := 1; p := f x", [("value", "f x")]),
        ("def d : T where\n  a := f\n    x\n  b := g", [("value", "f\n    x"), ("value", "g")]),
    ],
)  # fmt: skip
def test_regions(text, expected):
    (command,) = commands(text)
    assert [(r.kind, text[slice(*r.inner)]) for r in regions(text, command)] == expected
