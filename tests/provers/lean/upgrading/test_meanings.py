"""No change lets a name stand for something else. `▹` marks where Lean's message stands."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from agent.provers.lean.checking.plain import Message
from agent.provers.lean.upgrading.builder import Verdict
from agent.provers.lean.upgrading.duplicates import follow_renamings
from agent.provers.lean.upgrading.imports import missing
from agent.provers.lean.upgrading.library import Library
from agent.provers.lean.upgrading.names import Names
from agent.provers.lean.upgrading.places import Places
from agent.source import Source

MODULES = {
    "Init.lean": "def Nat.gcd := 0\ndef List.flatten := 0\ndef Array.fresh := 0",
    "Init/Data/List/Basic.lean": "",
    "Pack/a b.lean": "",
    "Pack/Point.lean": "def Point.x := 0",
}


@pytest.fixture
def library(tmp_path):
    for name, text in MODULES.items():
        (file := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return Library([tmp_path])


def read(text, message):
    places = Places(Source(Path("A.lean"), text.replace("▹", "")))
    return places, places.complaints(Verdict([Message(text.index("▹"), True, message)]))


def last_lines(places, suggestions):
    changes = (change for suggestion in suggestions for change in suggestion.changes)
    return [places.source.patched(change.edits).text.rpartition("\n")[2] for change in changes]


def offers(library, text, message):
    places, (said,) = read(text, message)
    aliases = SimpleNamespace(are_equal=lambda old, new: True)
    return last_lines(places, Names(places, library, places.declared(), aliases).suggestions(said))


@pytest.mark.parametrize(
    ("broken", "name"),
    [
        ("def gcd (n : Gone) := n", "gcd"),
        ("variable (gcd : Gone)", "gcd"),
        ("def List.join (n : Gone) := n", "List.join"),
        ("structure Point where x : Gone", "Point.x"),
    ],
)
def test_the_library_does_not_take_the_place_of_a_broken_declaration(library, broken, name):
    use, message = f"def a := ▹{name}", f"Unknown identifier `{name}`"
    assert offers(library, use, message)
    assert not offers(library, f"{broken}\n{use}", message)


@pytest.mark.parametrize(
    ("text", "old", "new", "written"),
    [
        ("def a := ▹stale", "stale", "fresh", "fresh"),
        ("def a (fresh : Nat) := ▹stale", "stale", "fresh", "_root_.fresh"),
        ("variable (fresh : Nat)\ndef a := ▹stale", "stale", "fresh", "_root_.fresh"),
        ("def N.fresh := 1\ndef N.a := ▹stale", "stale", "fresh", "_root_.fresh"),
        ("def Array.a := ▹stale", "stale", "fresh", "_root_.fresh"),
        ("def L.a := ▹stale", "L.stale", "L.fresh", "fresh"),
        ("variable (fresh : Nat)\ndef L.a := ▹stale", "L.stale", "L.fresh", "L.fresh"),
        ("def N.L.fresh := 1\ndef N.a := ▹L.stale", "L.stale", "L.fresh", "_root_.L.fresh"),
    ],
)
def test_no_other_name_captures_a_successor(library, text, old, new, written):
    (line,) = offers(library, text, f"`{old}` has been deprecated: Use `{new}` instead")
    assert line.endswith(f":= {written}")


@pytest.mark.parametrize(
    ("module", "new"),
    [
        ("Pack.Data.List.Basic", ["import Init.Data.List.Basic"]),
        ("NotFetched.Data.List.Basic", []),
        ("Pack.«a b»", []),
    ],
)
def test_an_import_moves_only_if_its_package_is_there_and_lacks_it(library, module, new):
    places = Places(Source(Path("A.lean"), f"import {module}"))
    assert last_lines(places, missing(places, library, ())) == new


@pytest.mark.parametrize(("own", "new"), [({"t'"}, ["example : p := t'"]), (set(), [])])
def test_a_renaming_is_followed_only_where_the_renamed_theorem_is_imported(own, new):
    places, said = read("example : p := ▹t", "Type mismatch")
    assert last_lines(places, follow_renamings(places, said, {"t": "t'"}, own)) == new


@pytest.mark.parametrize(
    ("theorem", "uses"),
    [
        ("theorem List.t : size [] = 0", True),
        ("theorem t (xs : List Nat) : xs.size = 0", True),
        ("theorem List.t : ([] ++ []).size = 0", True),
        ("theorem t (xs : Array Nat) : xs.size = 0", False),
    ],
)
def test_a_definition_is_also_used_as_a_field(theorem, uses):
    places, (said,) = read(f"{theorem} := ▹rfl", "Type mismatch")
    assert bool(places.used(said.place, {"List.size"})) == uses
