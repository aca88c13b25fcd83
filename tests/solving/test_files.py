"""Folders, import order, and files that change under a run."""

from pathlib import Path

import pytest

from agent.errors import BadInput
from agent.settings import Settings
from agent.solving.files import read_files
from agent.solving.run import solve_files
from tests.conftest import lake_build, need

pytestmark = pytest.mark.anyio

HOLE = "theorem t (n : Nat) : n + 0 = n := by\n  sorry\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def order(folder, files):
    write(folder, files)
    jobs = read_files([folder], Settings(runs_dir=folder / "runs"))
    return [job.source.path.relative_to(folder).as_posix() for job in jobs]


def test_theories_come_after_their_imports(tmp_path):
    files = {
        "A.thy": '\ufefftheory A\r\nimports "sub/C" (* Z *) begin end',
        "Z.thy": "theory Z imports Main begin end",
        "sub/C.thy": 'theory C imports "Other.D" begin end',
        "z/D.thy": "theory D imports Main begin end",
    }
    assert order(tmp_path, files) == ["Z.thy", "z/D.thy", "sub/C.thy", "A.thy"]


def test_modules_come_after_their_imports_and_copies_are_passed_over(tmp_path):
    files = {
        "P.lean": "module\npublic import P.A\n",
        "P/A.lean": "/- import P -/\nimport P.«B b»\n",
        "P/B b.lean": "import Std\n",
        "lakefile.lean": "",
        ".lake/packages/x/X.lean": "",
        "runs/texts/1/Statement.lean": "",
        "old/1/events.jsonl": "",
        "old/1/output/P.lean": "",
    }
    assert order(tmp_path, files) == ["P/B b.lean", "P/A.lean", "P.lean"]


def test_a_cycle_or_a_broken_header_is_left_to_the_prover(tmp_path):
    files = {"A.lean": "import B", "B.lean": "import A", "C.thy": "lemma"}
    assert sorted(order(tmp_path, files)) == sorted(files)


def test_a_folder_without_sources_is_named(tmp_path):
    with pytest.raises(BadInput, match=r"holds no \.thy or \.lean file"):
        order(tmp_path, {"notes.txt": ""})


async def test_a_proof_written_in_one_module_serves_the_next(provers, tmp_path):
    need(".lean")
    uses = "import P.Z\ntheorem u : f 3 = 3 := by\n  have h := t 3\n  sorry\n"
    files = {
        "lakefile.toml": 'name = "p"\n[[lean_lib]]\nname = "P"\nglobs = ["P.+"]\n',
        "P/Z.lean": "def f (n : Nat) := n + 0\ntheorem t (n : Nat) : f n = n := by\n  sorry\n",
        "P/A.lean": uses,
        "P/Broken.lean": "import P.Nowhere\n",
    }
    write(tmp_path, files)
    await lake_build(tmp_path, "P.Z")
    settings = Settings(in_place=True, runs_dir=tmp_path / "runs")
    result = await solve_files([tmp_path], settings, provers)
    assert [(t.name, t.status) for t in result.theorems] == [("t", "proved"), ("u", "proved")]
    assert [Path(file.file).name for file in result.files if file.faults] == ["Broken.lean"]
    assert result.exit_status == 1


async def test_a_file_that_stays_broken_hides_none_that_imports_it(provers, tmp_path):
    need(".lean")
    files = {
        "lakefile.toml": 'name = "p"\n[[lean_lib]]\nname = "P"\nglobs = ["P.+"]\n',
        "P/Z.lean": "def f : Nat := gone\ndef g := 1\n",
        "P/A.lean": "import P.Z\ntheorem u : g = 1 := by\n  rfl\n  rfl\n",
    }
    write(tmp_path, files)
    result = await solve_files([tmp_path], Settings(runs_dir=tmp_path / "runs"), provers)
    assert {t.name: t.status for t in result.theorems}["u"] == "proved"
    assert result.exit_status == 1
    assert not [*tmp_path.rglob("*.olean")]


async def test_a_file_that_changes_during_the_run_is_left_alone(provers, tmp_path):
    need(".lean")
    (file := tmp_path / "T.lean").write_text(HOLE)

    def edit(event):
        if event["event"] == "search_started":
            assert [*tmp_path.glob("runs/*/graph.json")], "a killed run would have no graph"
            file.write_text("-- mine\n")

    settings = Settings(in_place=True, runs_dir=tmp_path / "runs")
    result = await solve_files([file], settings, provers, [edit])
    assert file.read_text() == "-- mine\n"
    assert "sorry" not in Path(result.files[0].output).read_text()
    assert result.exit_status == 1


@pytest.mark.parametrize("wrong", ["nothing", "n"])
async def test_a_wrong_name_is_refused_before_any_file_is_written(provers, tmp_path, wrong):
    need(".lean")
    write(tmp_path, files := {"A.lean": HOLE, "B.lean": HOLE.replace("theorem t", "theorem u")})
    settings = Settings(theorems=("t", wrong), in_place=True, runs_dir=tmp_path / "runs")
    with pytest.raises(BadInput, match=f"no theorem '{wrong}'"):
        await solve_files([tmp_path], settings, provers)
    assert {name: (tmp_path / name).read_text() for name in files} == files
    result = await solve_files(
        [tmp_path], settings.model_copy(update={"theorems": ("u",)}), provers
    )
    assert [(t.name, t.status) for t in result.theorems] == [("u", "proved")]


async def test_no_search_uses_a_lemma_that_is_refuted_already(solve):
    events = []
    text = (
        "def f (n : Nat) := n + 1\n@[simp] theorem bad (n : Nat) : f n = 1 := sorry\n"
        "theorem t : f 0 = 1 := by\n  simp\n  sorry\n"
    )
    result = await solve("T.lean", text, jobs=1, events=events)
    assert [(t.status, t.depends_on) for t in result.theorems] == [("refuted", []), ("proved", [])]
    started = [event["theorem"] for event in events if event["event"] == "search_started"]
    assert started == ["bad", "t"]


@pytest.mark.parametrize(("space", "cause"), [("\t", "line 2 has a tab"), ("\xa0", "U+00A0")])
async def test_a_space_that_lean_rejects_is_named(solve, space, cause):
    result = await solve("T.lean", f"def f : Nat → Nat\n{space}| _ => 0\n{HOLE}")
    assert cause in result.files[0].faults[0].message
    assert [theorem.status for theorem in result.theorems] == ["proved"]


REFUTED_ELSEWHERE = {
    ".lean": {
        "lakefile.toml": 'name = "p"\n[[lean_lib]]\nname = "P"\nglobs = ["P.+"]\n',
        "P/Z.lean": "def sq (n : Nat) := n * n\n"
        "@[simp] theorem bad (n : Nat) : sq n = n := by\n  sorry\n",
        "P/A.lean": "import P.Z\n"
        "theorem wrong (n : Nat) : sq (sq n) = n := by\n  sorry\n"
        "theorem right (n : Nat) : sq (n * 0) = 0 := by\n  sorry\n",
    },
    ".thy": {
        "Z.thy": 'theory Z imports Main begin\ndefinition sq :: "nat => nat" where "sq n = n * n"\n'
        'lemma bad [simp]: "sq n = n" sorry\nend\n',
        "A.thy": 'theory A imports Z begin\nlemma wrong: "sq (sq n) = n" sorry\n'
        'lemma right: "sq (n * 0) = 0" sorry\nend\n',
    },
}


@pytest.mark.parametrize(("suffix", "in_place"), [(".lean", True), (".thy", False)])
async def test_a_lemma_refuted_in_one_file_is_avoided_in_the_next(
    provers, tmp_path, suffix, in_place
):
    need(suffix)
    write(tmp_path, REFUTED_ELSEWHERE[suffix])
    if suffix == ".lean":
        await lake_build(tmp_path, "P.Z")
    settings = Settings(in_place=in_place, runs_dir=tmp_path / "runs", timeout=60, jobs=1)
    result = await solve_files([tmp_path], settings, provers)
    bad, wrong, right = result.theorems
    assert (bad.status, wrong.proof, right.status) == ("refuted", None, "proved")
