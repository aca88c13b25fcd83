from dataclasses import replace

import pytest

from agent.errors import BadInput
from agent.provers.isabelle.setup.project import SessionSpec, find_project
from agent.provers.isabelle.syntax.header import read_header
from agent.settings import Settings
from agent.source import Source


def project_of(path, text, heaps=frozenset(), **settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    source = Source(path, text)
    return find_project(source, read_header(source), Settings(**settings), heaps)


def test_a_header_is_read_past_comments_and_cartouches(tmp_path):
    text = '(* theory (* X *) *) text ‹theory ‹Y› imports› theory T imports (* A *) "B-C.D" E begin'
    header = read_header(Source(tmp_path / "T.thy", text))
    assert [word.value for word in header.imports] == ["B-C.D", "E"]
    assert header.end == len(text)


@pytest.mark.parametrize(
    ("text", "advice"),
    [("theory U imports Main begin", "Rename the file to U.thy"), ("lemma", "no theory header")],
)
def test_a_bad_header_says_what_to_do(tmp_path, text, advice):
    with pytest.raises(BadInput, match=advice):
        read_header(Source(tmp_path / "T.thy", text))


def test_a_root_file_gives_the_parent_heap_and_the_folders_of_siblings(tmp_path):
    (tmp_path / "ROOT").write_text(
        "session Other in other = Pure + theories X\n"
        'session "Mine" (slow) in src = "HOL-Library" + description ‹a + b› '
        'directories "more" theories T'
    )
    (tmp_path / "src/more").mkdir(parents=True)
    (tmp_path / "src/more/Base.thy").write_text("theory Base imports Third.Z begin end")
    project = project_of(tmp_path / "src/T.thy", "theory T imports Base begin")
    expected = SessionSpec("HOL-Library", (tmp_path,), ("Mine", "Third"))
    assert replace(project.session, stamp="") == expected
    assert project.imports == ("Mine.Base",)
    assert project.files == (tmp_path / "src/more/Base.thy",)


def test_a_heap_that_is_built_is_used_unless_a_session_is_named(tmp_path):
    arguments = tmp_path / "T.thy", 'theory T imports "HOL-Library.Tree" begin'
    assert project_of(*arguments).session == SessionSpec("HOL", (), ("HOL-Library",))
    assert project_of(*arguments, {"HOL-Library"}).session == SessionSpec("HOL-Library")
    assert project_of(*arguments, {"HOL-Library"}, session="HOL").session.logic == "HOL"


def write(folder, **files):
    for name, text in files.items():
        (path := folder / name.replace("__", "/").replace("_", ".")).parent.mkdir(exist_ok=True)
        path.write_text(text)


def test_a_theory_gets_its_sessions_options_and_those_of_the_section_that_reaches_it(tmp_path):
    write(
        tmp_path,
        ROOT='session S = HOL + options [strict_facts, goals_limit = 3, document = "pdf"]\n'
        "theories [names_short, quick_and_dirty] B theories [show_types = false] A C (global)",
        A_thy="theory A imports Main begin end",
        B_thy="theory B imports A begin end",
        C_thy="theory C imports Main begin end",
    )
    options = {
        name: project_of(
            tmp_path / f"{name}.thy", f"theory {name} imports Main begin"
        ).session.options
        for name in "ACD"
    }
    common = "strict_facts", "goals_limit=3"
    assert options == {
        "A": (*common, "names_short"),
        "C": (*common, "show_types=false"),
        "D": common,
    }


@pytest.mark.parametrize(
    ("changed", "restarts"),
    [
        *((name, True) for name in ("ROOT", "low/Heap.thy", "low/Beneath.thy", "low/heap.ML")),
        *((name, False) for name in ("Mid.thy", "Deep.thy", "deep.ML", "inner.ML")),
    ],
)
def test_a_change_to_any_file_beneath_a_theory_makes_another_project(tmp_path, changed, restarts):
    write(
        tmp_path,
        ROOT="session Low in low = HOL + theories Heap session High = Low + theories T",
        low__Heap_thy="theory Heap imports Beneath begin ML_file ‹heap.ML› end",
        low__Beneath_thy="theory Beneath imports Main begin end",
        low__heap_ML="",
        Mid_thy="theory Mid imports Deep begin end",
        Deep_thy='theory Deep imports Low.Heap begin ML_file "deep.ML" end',
        deep_ML='use "inner.ML"',
        inner_ML="",
    )
    before = project_of(tmp_path / "T.thy", "theory T imports Mid begin")
    assert before == project_of(tmp_path / "T.thy", "theory T imports Mid begin")
    with (tmp_path / changed).open("a") as file:
        file.write("\n")
    after = project_of(tmp_path / "T.thy", "theory T imports Mid begin")
    assert after != before
    assert (after.session != before.session) == restarts


def test_the_theories_of_a_parent_that_does_not_build_are_checked_on_the_fly(tmp_path):
    write(
        tmp_path,
        ROOT="session Low in low = HOL + theories Heap session High = Low + theories T",
        low__Heap_thy="theory Heap imports Main begin end",
    )
    source = Source(tmp_path / "T.thy", "theory T imports Low.Heap begin")
    arguments = source, read_header(source), Settings(), frozenset(), ()
    failed = {("Low", find_project(*arguments).session.stamp)}
    project = find_project(*arguments, failed)
    assert (project.session.logic, project.files) == ("HOL", (tmp_path / "low/Heap.thy",))
    write(tmp_path, low__Heap_thy="theory Heap imports Main begin (* mended *) end")
    assert find_project(*arguments, failed).session.logic == "Low"
