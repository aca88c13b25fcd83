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
    assert project.session == SessionSpec("HOL-Library", (tmp_path,), ("Mine", "Third"))
    assert project.files == (tmp_path / "src/more/Base.thy",)


def test_a_heap_that_is_built_is_used_unless_a_session_is_named(tmp_path):
    arguments = tmp_path / "T.thy", 'theory T imports "HOL-Library.Tree" begin'
    assert project_of(*arguments).session == SessionSpec("HOL", (), ("HOL-Library",))
    assert project_of(*arguments, {"HOL-Library"}).session == SessionSpec("HOL-Library")
    assert project_of(*arguments, {"HOL-Library"}, session="HOL").session.logic == "HOL"
