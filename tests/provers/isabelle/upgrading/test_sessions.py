import pytest

from agent.provers.isabelle.setup.roots import sessions_under
from agent.provers.isabelle.upgrading.heaps import use_small_heaps
from agent.provers.isabelle.upgrading.sessions import Layout
from agent.source import Source

DISTRIBUTION = {
    "ROOT": """session HOL in "src" = Pure + theories Main (global)
        session "HOL-Library" in "src/Library" = HOL + theories List2
        session "HOL-A" in "src/A" = HOL + theories Moved
        session "HOL-B" in "src/B" = HOL + theories Twice""",
    "src/Main.thy": "",
    "src/Library/List2.thy": "theory List2 imports Base begin",
    "src/Library/Base.thy": "theory Base imports Main begin",
    "src/Library/Multi_Set.thy": "theory Multi_Set imports Main begin" + " " * 200,
    **dict.fromkeys(["src/A/Moved.thy", "src/A/Twice.thy", "src/B/Twice.thy"], ""),
}


@pytest.fixture
def survey(tmp_path, news):
    def survey(files):
        for folder, texts in (("home", DISTRIBUTION), ("own", files)):
            for name, text in texts.items():
                (file := tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text)
        own = [*sessions_under([tmp_path / "own"])]
        layout = Layout(own, [], tmp_path / "home", news).survey()
        new = {
            file.name: Source.read(file).patched(e for c in changes for e in c.edits).text
            for file, changes in layout.changes.items()
        }
        return layout, {name: " ".join(text.split()) for name, text in new.items()}

    return survey


def test_imports_follow_their_theories_and_the_root_declares_what_they_need(survey):
    files = {
        "ROOT": 'session S = HOL +\n  theories T "sub/U"\n  files "a.ML"\n  document_files "r.tex"',
        "T.thy": 'theory T imports "~~/src/Library/List2" "HOL-Library.Moved" '
        '"HOL-Library.Bag" begin',
        "sub/U.thy": 'theory U imports "../T" "HOL-Library.Signs" begin end',
    }
    assert survey(files)[1] == {
        "ROOT": 'session S = HOL + sessions "HOL-Library" "HOL-A" directories "sub" '
        'theories T "sub/U" (* files "a.ML" *) document_files "r.tex"',
        "T.thy": 'theory T imports "HOL-Library.List2" "HOL-A.Moved" "HOL-Library.Multi_Set" begin',
        "U.thy": 'theory U imports "../T" Main begin unbundle sign_syntax end',
    }


def test_a_renamed_parent_already_has_its_theories(survey):
    files = {
        "ROOT": 'session S = "HOL-Old" + theories T',
        "T.thy": 'theory T imports "HOL-Library.List2" begin',
    }
    assert survey(files)[1] == {"ROOT": 'session S = "HOL-Library" + theories T'}


def test_of_two_theories_that_may_be_meant_neither_is_chosen(survey):
    layout, new = survey(
        {"ROOT": "session S = HOL + theories T", "T.thy": 'theory T imports "HOL.Twice" begin'}
    )
    assert (new, [*filter(None, layout.undecided.values())]) == (
        {},
        [["HOL-A.Twice", "HOL-B.Twice"]],
    )


@pytest.mark.parametrize("name", ["Entry.Moved", "../Entry/Moved"])
def test_a_session_that_is_not_given_has_lost_no_theory_to_the_distribution(survey, name):
    files = {"ROOT": "session S = HOL + theories T", "T.thy": f'theory T imports "{name}" begin'}
    assert survey(files)[1] == {}


def test_the_texts_beneath_a_project_include_the_programs_of_its_imports(survey, tmp_path):
    layout = on_library(survey, "List2")
    (tmp_path / "home/src/Library/Base.thy").write_text('theory Base imports Main begin "a.ML"')
    (tmp_path / "home/src/Library/a.ML").write_text("structure Args = Mine")
    assert "structure Args = Mine" in layout.texts()


def test_a_project_of_today_is_left_alone(survey):
    files = {
        "ROOT": 'session S = HOL + sessions "HOL-Library" directories sub theories T '
        "session S2 in two = S + theories V",
        "T.thy": 'theory T imports Main "sub/U" "HOL-Library.List2" begin',
        "sub/U.thy": "theory U imports Main begin",
        "two/V.thy": 'theory V imports S.T "HOL-Library.List2" begin',
    }
    layout, new = survey(files)
    assert (new, sorted(file.stem for file in layout.theories)) == ({}, ["T", "U", "V"])


def test_an_import_beside_the_project_keeps_its_path_in_the_working_copy(survey, tmp_path):
    (users := tmp_path / "users").mkdir()
    (users / "C.thy").write_text("theory C imports Main begin")
    (tmp_path / "common").symlink_to(users)
    layout, new = survey(
        {"ROOT": "session S = HOL + theories T", "T.thy": 'theory T imports "../common/C" begin'}
    )
    assert tmp_path / "common/C.thy" in layout.theories
    assert new == {"ROOT": 'session S = HOL + directories "../common" theories T'}


def on_library(survey, theory):
    header = f'theory T imports "HOL-Library.{theory}" begin'
    return survey({"ROOT": 'session S = "HOL-Library" + theories T', "T.thy": header})[0]


def test_a_parent_that_is_not_built_gives_way_to_a_heap_of_what_is_imported(survey, tmp_path):
    [heap] = use_small_heaps(on_library(survey, "List2"), {"HOL"})
    own, small = sessions_under([tmp_path / "own"])
    assert (own.parent, small.name, small.parent) == (heap.name, heap.name, "HOL")
    assert small.groups[0].names == ["HOL-Library.Base", "HOL-Library.List2"]
    assert small.folders[0].is_dir()


@pytest.mark.parametrize(
    ("theory", "built"), [("List2", {"HOL", "HOL-Library"}), ("Multi_Set", {"HOL"})]
)
def test_a_parent_stays_if_it_is_built_or_mostly_needed(survey, tmp_path, theory, built):
    assert not use_small_heaps(on_library(survey, theory), built)
    assert [session.parent for session in sessions_under([tmp_path / "own"])] == ["HOL-Library"]
