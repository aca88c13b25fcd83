import json

import pytest

from agent.errors import BadInput
from agent.evaluation.problems import read_problems

LEAN = {"name": "a", "header": "def one := 1\n", "formal_statement": "theorem a : one = 1 :="}
ISABELLE = {
    "name": "b",
    "header": "theory Other imports Main begin\n",
    "formal_statement": 'theorem b: "by_parts = by_parts"',
}


def rows(folder, *rows, name="set.jsonl"):
    (folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder / name


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_a_row_becomes_a_file_with_a_proof_or_a_hole(tmp_path):
    lean, isabelle = read_problems(rows(tmp_path, LEAN, ISABELLE))
    assert lean.text() == "def one := 1\ntheorem a : one = 1 := by sorry\n"
    assert isabelle.text("by simp") == (
        'theory Problem imports Main begin\n\ntheorem b: "by_parts = by_parts"\nby simp\n\nend\n'
    )
    assert isabelle.source().path == tmp_path / "Problem.thy"
    assert read_problems(tmp_path / "set.jsonl", "lean") == [lean]


def test_a_bom_crlf_and_blank_lines_change_nothing(tmp_path):
    clean = read_problems(path := rows(tmp_path, LEAN))
    row = json.dumps(LEAN | {"header": "def one := 1\r\n"})
    path.write_bytes(f"\ufeff{row}\r\n\r\n  \r\n".encode())
    assert read_problems(path) == clean


def test_every_bad_row_is_named_by_line_and_cause(tmp_path):
    bad = [], {"name": "c"}, LEAN | {"name": 3}, LEAN, ISABELLE | {"header": ""}
    path = rows(tmp_path, LEAN, *bad)
    path.write_bytes(path.read_bytes() + b"\n{broken\n\xff\n")
    with pytest.raises(BadInput) as refusal:
        read_problems(path)
    causes = {2: "JSON object", 3: "formal_statement", 4: "not text", 5: "duplicate of line 1"}
    causes |= {6: "header", 8: "not JSON", 9: "UTF-8"}
    for message, (line, cause) in zip(str(refusal.value).split("\n"), causes.items(), strict=False):
        assert f"line {line}: " in message
        assert cause in message


def test_rows_of_minif2f_and_proofnet_are_read_as_published(tmp_path):
    minif2f = {
        "name": "x",
        "informal_prefix": "/-- In words.-/\n",
        "formal_statement": "theorem x (n : Nat := 2) : let m := n; m = n := by\n",
        "proposal": "  rfl",
    }
    proofnet = {
        "id": "x",
        "src_header": "import Mathlib\n",
        "formal_statement": "def x : Inhabited Nat :=",
        "nl_proof": "Zero.",
    }
    first, second = read_problems(rows(tmp_path, minif2f, proofnet, name="test.jsonl"))
    assert first.text(first.proposal).endswith("let m := n; m = n := by\n  rfl\n")
    assert (first.informal_statement, first.split) == ("In words.", "test")
    assert (second.name, second.informal_proof) == ("x #2", "Zero.")


def test_minif2f_folders_give_words_and_withhold_the_published_solution(tmp_path):
    theory = (
        "(* lemma in a comment *)\ntheory p imports Main\nbegin\n\n"
        'lemma help: "True" by simp\n\ntheorem p:\n  shows "1 = 1"\n  using help by simp\n\nend'
    )
    save(tmp_path / "isabelle/valid/p.thy", theory)
    words = {"problem_name": "p", "informal_statement": "One.", "informal_proof": "Clear."}
    save(tmp_path / "informal/valid/p.json", json.dumps(words))
    (problem,) = read_problems(tmp_path)
    assert (problem.name, problem.split, problem.proposal) == ("p", "valid", None)
    assert (problem.informal_statement, problem.informal_proof) == ("One.", "Clear.")
    assert problem.formal_statement == 'theorem p:\n  shows "1 = 1"'
    assert "help" not in problem.text()


def test_putnam_answers_are_put_in(tmp_path):
    lean = (
        "abbrev p_solution : Nat := sorry\n-- 2\n/-- Add. -/\ntheorem p : 2 = p_solution :=\nsorry"
    )
    theory = (
        'theory p imports Main begin\ndefinition p_solution::nat where "p_solution \\<equiv> '
        'undefined"\n(* 2 *)\ntheorem p: "2 = p_solution"\n  sorry\nend'
    )
    save(tmp_path / "lean4/src/p.lean", lean)
    row = {"name": "p", "lean4_statement": lean, "isabelle_statement": theory}
    (from_file,), (from_row,) = read_problems(tmp_path), read_problems(rows(tmp_path, row))
    assert from_file.text() == from_row.text()
    assert "Nat :=  2\ntheorem" in from_file.text()
    assert from_file.informal_statement == "Add."
    assert '\\<equiv> ( 2 )"' in read_problems(rows(tmp_path, row), "isabelle")[0].text()


def test_problems_of_one_file_do_not_see_each_other(tmp_path):
    text = "theorem help : True := trivial\ntheorem a : 1 = 2 := sorry\n"
    a, b = read_problems(
        save(tmp_path / "Two.lean", f"{text}theorem b : 2 = 1 := by\n  skip; sorry")
    )
    assert (a.name, a.proposal, b.name, b.proposal) == ("a", None, "b", "by\n  skip; sorry")
    assert a.header == b.header == "theorem help : True := trivial\n"


@pytest.mark.parametrize(("written", "read"), [(" VALID ", "valid"), ("Hard ", "Hard")])
def test_a_split_is_read_however_it_is_typed(tmp_path, written, read):
    (problem,) = read_problems(rows(tmp_path, LEAN | {"split": written}))
    assert problem.split == read
