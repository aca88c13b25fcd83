"""The changes that are offered for Lean's messages. `▹` marks where a message stands."""

from pathlib import Path

import pytest

from agent.provers.lean.checking.plain import Message
from agent.provers.lean.upgrading.builder import Verdict
from agent.provers.lean.upgrading.commands import stricter
from agent.provers.lean.upgrading.interfaces import changed_functions
from agent.provers.lean.upgrading.places import Places
from agent.source import Source

GONE = "Invalid field `x`: The environment does not contain `{}`"
SLICE = "Type mismatch\n  e\nhas type\n  String.Slice"
NO_FIN = "Invalid `⟨...⟩` notation: The expected type `Nat` has more than one constructor"
UNEXPECTED = "❌️ Docstring on `#guard_msgs` does not match generated message:\n\n- {}\n+ {}"


def first_offer(text, message):
    places = Places(Source(Path("A.lean"), text.replace("▹", "")))
    (said,) = places.complaints(Verdict([Message(text.index("▹"), True, message)]))
    for suggestion in (*changed_functions(places, said), *stricter(places, said)):
        return places.source.patched(suggestion.changes[0].edits).text
    return None


@pytest.mark.parametrize(
    ("old", "message", "new"),
    [
        ("(f x).▹get? (i + 1)", GONE.format("List.get?"), "(f x)[i + 1]?"),
        ("g (▹Array.get! a.b p.1) 2", "Unknown constant `Array.get!`", "g a.b[p.1]! 2"),
        ("a.▹get ⟨0, by omega⟩", GONE.format("Array.get"), "(a[0]'(by omega))"),
        ("a.set ▹⟨i + 1, h⟩ v", NO_FIN, "a.set (i + 1) v h"),
        ("f xs.▹get? i", GONE.format("List.get?"), None),
        ("▹s.drop 1 ++ t.take (n - 1)", SLICE, "(s.drop 1).copy ++ (t.take (n - 1)).copy"),
        ('▹s -- t.drop 1\n  ++ "u.drop 1"', SLICE, None),
    ],
)
def test_a_call_is_rewritten_with_its_own_arguments(old, message, new):
    assert first_offer(f"def a := {old}", message) == (new and f"def a := {new}")


@pytest.mark.parametrize(
    ("proof", "included"),
    [("exact ▹h.le", True), ("\n  by_cases h : p\n  all_goals exact ▹h", False)],
)
def test_only_a_variable_that_the_proof_does_not_bind_is_included(proof, included):
    above, theorem = "variable (n : Nat) (g h : 0 < n)\n", f"theorem t : p := by {proof}"
    expected = f"{above}include h in\n{theorem.replace('▹', '')}" if included else None
    assert first_offer(above + theorem, "Unknown identifier `h`") == expected


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("error: unknown name 'a'", "error: Unknown name `a`", True),
        ("info: 'a' has no axioms", "info: `a` has no axioms", True),
        ("info: 1", "info: 2", False),
        ('info: "A"', 'info: "a"', False),
        ('info: "1 2"', 'info: "12"', False),
    ],
)
def test_an_expected_message_changes_in_its_wording_alone(old, new, changes):
    text = "/-- {} -/\n{}#guard_msgs in\n#check a\n"
    found = first_offer(text.format(old, "▹"), UNEXPECTED.format(old, new))
    assert found == (text.format(new, "") if changes else None)
