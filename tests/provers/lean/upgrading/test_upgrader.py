"""`upgrade` on Lean itself."""

import pytest

from agent.provers.lean.checking.plain import Message
from agent.provers.lean.upgrading.builder import Verdict, messages_in
from agent.provers.lean.upgrading.duplicates import _alike
from agent.provers.lean.upgrading.imports import advised
from agent.provers.lean.upgrading.options import old_syntax, stale_tactics
from agent.provers.lean.upgrading.places import Places
from agent.settings import Settings
from agent.source import Source
from agent.upgrading.run import upgrade_folders
from tests.conftest import need

pytestmark = pytest.mark.anyio

BASE = """\
import Std.Moved.DHashMap.RawDef
namespace Own
abbrev Int8 := Nat
end Own
open Own

def rows (xs : List (List Int8)) := xs.join
def letters (s : String) := s.data
def trimmed (s : String) := s.trim
def up (n : Nat) := n + 1
@[deprecated up (since := "")] def down (n : Nat) := n - 1
def less := down 2

/-- The library has it now. -/
theorem Nat.add_comm (a b : Nat) : a + b = b + a := by omega

theorem Nat.mul_comm (a : Nat) : a * 1 = a := by omega
def List.length (xs : List α) := 0
theorem List.length_nil : ([] : List α).length = 0 := rfl
"""
USE = """\
import P.Base
theorem uses : 2 * 1 = 2 := Nat.mul_comm 2
theorem kept : False := sorry
theorem two (f : Nat → Option Nat) : (some 1).bind f = f 1 ∧ none.bind f = none := by
  simp only [Option.some_bind, Option.none_bind, and_self]
def first : {x // x ∈ [1]} := ⟨1, List.mem_cons_self 1 []⟩
def rest (s : String) : String := s.drop 1
"""


async def test_a_project_is_mended_outside_its_proofs_and_no_meaning_is_guessed(provers, tmp_path):
    need(".lean")
    (tmp_path / "P").mkdir()
    lakefile = 'name = "p"\ndefaultTargets = ["P"]\n[[lean_lib]]\nname = "P"\n'
    files = {"lakefile.toml": lakefile, "P.lean": USE, "P/Base.lean": BASE, "P/Unused.lean": "junk"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    settings = Settings(in_place=True, runs_dir=tmp_path / "runs")
    result = await upgrade_folders([tmp_path], settings, provers=provers)

    assert (tmp_path / "P/Base.lean").read_text() == (
        BASE.replace("Moved", "Data")
        .replace("List Int8", "List Own.Int8")
        .replace("join", "flatten")
        .replace("s.data", "s.toList")
        .replace(BASE[BASE.index("/--") : BASE.index("theorem Nat.mul")], "")
        .replace("mul_comm", "mul_comm'")
    )
    assert (tmp_path / "P.lean").read_text() == (
        USE.replace("mul_comm", "mul_comm'")
        .replace("some_bind", "bind_some")
        .replace("none_bind", "bind_none")
        .replace("_self 1 []", "_self")
        .replace("s.drop 1", "(s.drop 1).copy")
    )
    ((cause, places),) = result.left_by_cause().items()
    assert cause == "an import has a declaration of this name"
    assert [place.line for _, place in places] == [15, 16]
    assert (result.builds, result.exit_status) == (False, 1)
    assert not (tmp_path / ".lake").exists()


def test_lakes_messages_go_to_their_files_with_all_their_lines(tmp_path):
    source = Source(tmp_path / "A b" / "C.lean", "first\nsecond 𝓤 x\n")
    output = (
        "✖ [2/3] Building «A b».C\n"
        "error: ././A b/C.lean:2:9: unsolved goals\n⊢ False\n"
        "warning: Other.lean:1:0: elsewhere\n"
        "error: Lean exited with code 1\n"
    )
    (message,) = messages_in(output, tmp_path, [source])[source.path]
    assert (source.text[message.offset], message.text) == ("x", "unsolved goals\n⊢ False")


@pytest.mark.parametrize(
    ("theirs", "alike"),
    [
        ("∀ {β : Type u_1} (y : β), y = y", True),
        ("∀ {α : Type} (x : α), x = x", False),
        ("∀ {α : Type u_1} {x : α}, x = x", False),
    ],
)
def test_a_theorem_with_other_universes_or_arguments_is_no_duplicate(theirs, alike):
    assert _alike(["∀ {α : Type u_1} (x : α), x = x", theirs]) == alike


@pytest.mark.parametrize(
    ("proof", "mended"),
    [
        ("simp; ▹rfl\n", "simp\n"),
        ("\n  · simp\n    ▹rfl\n    rfl\n  · rfl\n", "\n  · simp\n  · rfl\n"),
        ("\n  simp\n  ▹rfl -- why\n  rfl\n", None),
    ],
)
def test_a_stale_tactic_goes_with_the_rest_of_its_block_but_no_comment_does(
    tmp_path, proof, mended
):
    head = "theorem t : p := by "
    places = Places(Source(tmp_path, head + proof.replace("▹", "")))
    said = Message(len(head) + proof.index("▹"), True, "No goals to be solved")
    found = stale_tactics(places, places.complaints(Verdict([said])))
    texts = [places.source.patched(suggestion.changes[0].edits).text for suggestion in found]
    assert texts == ([head + mended] if mended else [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("set_option gone true\n\n", "", "Unknown option `gone`"),
        (
            "import A ",
            "import B\nimport C ",
            "'A' has been deprecated: please replace this import by\n\nimport B\nimport C",
        ),
    ],
)
def test_a_comment_stays_beside_what_is_replaced(tmp_path, old, new, message):
    rest = "-- why\n/- and how -/\ndef a := 1\n"
    places = Places(Source(tmp_path, old + rest))
    (said,) = places.complaints(Verdict([Message(0, True, message)]))
    (found,) = [*old_syntax(places, said), *advised(places, said)]
    assert places.source.patched(found.changes[0].edits).text == new + rest
