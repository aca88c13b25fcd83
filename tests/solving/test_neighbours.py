"""Which names a helper has to leave to the user's other files."""

import pytest

from agent.solving.neighbours import Neighbours
from agent.source import Source


def neighbours(root, files, own, of_the_run=()):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return Neighbours(Source(root / own, ""), [root / name for name in of_the_run], root / "runs")


@pytest.mark.parametrize(("marker", "suffix"), [("lakefile.toml", "lean"), ("ROOT", "thy")])
def test_the_sources_of_the_whole_project_count(tmp_path, marker, suffix):
    files = {
        marker: "",
        f"b/c/Use.{suffix}": "namespace Tree\nlemma size : step_def",
        f".lake/Package.{suffix}": "packaged",
        f"runs/Copy.{suffix}": "copied",
        "Notes.md": "noted",
    }
    have = neighbours(tmp_path, files, f"a/Own.{suffix}").have
    names = ["size", "Tree.size", "step", "List.size", "size2", "packaged", "copied", "noted"]
    assert [*filter(have, names)] == ["size", "Tree.size", "step"]


def test_with_no_project_the_folder_and_the_run_count(tmp_path):
    files = {"Near.thy": "near", "sub/Named.thy": "named", "sub/Far.thy": "far"}
    have = neighbours(tmp_path, files, "Own.thy", ["sub/Named.thy"]).have
    assert [*filter(have, ["near", "named", "far"])] == ["near", "named"]


def test_a_helper_that_an_earlier_visit_wrote_keeps_its_name(tmp_path):
    files = {"Own.lean": "theorem step", "Use.lean": "exact step other"}
    have = neighbours(tmp_path, files, "Own.lean").have
    assert [*filter(have, ["step", "other"])] == ["other"]


def test_a_helper_in_another_files_output_has_its_name_before_it_is_saved(tmp_path):
    own = Source(tmp_path / "Own.lean", "")
    have = Neighbours(own, [], tmp_path / "runs", frozenset({"flip_join"})).have
    assert have("flip_join")
    assert not have("flip_flip")
