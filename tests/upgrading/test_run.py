"""The course of an upgrade, on the toy prover."""

import subprocess
from pathlib import Path

import pytest

from agent.errors import BadInput
from agent.provers.upgrader import Basis
from agent.record.folder import RunFolder
from agent.record.result import Stopped
from agent.record.upgrade_summary import print_upgrade
from agent.settings import Settings
from agent.solving.stop import Stop
from agent.upgrading.run import upgrade_folders
from tests.scripted import scripted
from tests.toy import upgrader

pytestmark = pytest.mark.anyio


@pytest.fixture
def upgrade(toy_prover, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(upgrader, "CHECKED", [])
    (project := tmp_path / "a project").mkdir()
    monkeypatch.chdir(project)

    async def upgrade(
        files, advice=None, *, folders=".", listen=None, resume=None, stop=None, **settings
    ):
        monkeypatch.setattr(upgrader, "ADVICE", advice or {})
        for name, text in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(f"{name}.toy").write_bytes(text.encode())
        settings = Settings(**{"timeout": 5, "runs_dir": tmp_path / "runs"} | settings)
        paths, listeners = [*map(Path, folders)], [listen] if listen else []
        return await upgrade_folders(paths, settings, listeners, resume, stop)

    return upgrade


def text_of(name):
    return Path(f"{name}.toy").read_bytes().decode()


async def test_a_project_that_builds_is_left_alone_with_its_holes(upgrade):
    result = await upgrade({"A": "fact a\ntheorem t: a := sorry\n"}, in_place=True)
    assert (result.exit_status, result.builds, result.patch) == (0, True, None)
    assert "sorry" in text_of("A")


async def test_the_users_files_stay_and_git_applies_the_patch(upgrade, tmp_path):
    files = {"A b": "\ufefffakt a\r\ntheorem t: a := wrong", "C": "fakt c\n"}
    result = await upgrade(files, {"fakt": (Basis.RECORD, "fact")})
    assert result.exit_status == 0
    assert {name: text_of(name) for name in files} == files
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    subprocess.run(["git", "apply", result.patch], check=True)
    assert text_of("A b") == "\ufefffact a\r\ntheorem t: a := auto"
    assert text_of("C") == "fact c\n"
    (edit,) = result.files[0].edits
    assert (edit.line, edit.old, edit.new, edit.evidence) == (1, "fakt", "fact", "fakt is now fact")
    assert not any((tmp_path / "cache").rglob("*.toy"))


async def test_no_other_user_can_read_the_working_copy(upgrade, tmp_path):
    modes = set()

    def listen(event):
        modes.update(copy.stat().st_mode & 0o77 for copy in tmp_path.glob("cache/*/upgrades/*"))

    await upgrade({"A": "fact a\n"}, listen=listen)
    assert modes == {0}


async def test_one_run_shows_what_is_left_behind_a_file_that_stays_broken(upgrade, capsys):
    files = {
        "Z": "junk\ntheorem hard: h := auto\n",
        "A": "import Z\nfact a\ntheorem t: a := wrong\ntheorem u: h := use_hard\njunk\n",
    }
    result = await upgrade(files, in_place=True)
    assert (result.exit_status, result.builds) == (1, False)
    assert text_of("Z") == files["Z"]
    assert text_of("A") == files["A"].replace("wrong", "auto")
    left = {c: [(f, p.line) for f, p in places] for c, places in result.left_by_cause().items()}
    assert left == {
        "this is no command": [("Z.toy", 1), ("A.toy", 5)],
        "auto does not prove h": [("Z.toy", 2)],
    }
    print_upgrade(result, Settings(), ["agent"])
    assert "Left: this is no command (2 places)\n  Z.toy:1" in capsys.readouterr().out


async def test_two_candidates_for_a_command_are_reported_and_a_sole_one_is_taken(upgrade):
    advice = {
        "either": (Basis.ELIMINATION, "fact", "false"),
        "sole": (Basis.ELIMINATION, "junk", "fact"),
    }
    result = await upgrade({"A": "either a\nsole b\n"}, advice, in_place=True)
    assert text_of("A") == "either a\nfact b\n"
    assert result.files[0].places[0].candidates == ["either is now fact", "either is now false"]


async def test_a_change_that_has_worked_is_tried_first_elsewhere(upgrade):
    files = {name: f"fact {name}\ntheorem t: {name} := old\n" for name in "AB"}
    await upgrade(files, {"old": (Basis.TRIAL, "wrong", "auto")}, in_place=True)
    assert [s.path.stem for s in upgrader.CHECKED if "wrong" in s.text] == ["A"]
    assert "auto" in text_of("B")


async def test_a_deprecated_name_stays_where_its_successor_breaks_something(upgrade):
    text = "fact deprecated\nfact deprecated2\ntheorem t: deprecated := auto\n"
    advice = {"deprecated": (Basis.RECORD, "no such"), "deprecated2": (Basis.RECORD, "new")}
    result = await upgrade({"A": text}, advice, in_place=True)
    assert result.exit_status == 0
    assert text_of("A") == text.replace("deprecated2", "new")


async def test_a_deprecated_name_stays_where_its_successor_breaks_an_importer(upgrade):
    files = {"A": "fact deprecated\n", "B": "import A\ntheorem t: deprecated := auto\n"}
    result = await upgrade(files, {"deprecated": (Basis.RECORD, "new")}, in_place=True)
    assert result.exit_status == 0
    assert {name: text_of(name) for name in files} == files


async def test_partial_writes_a_hole_and_does_not_call_it_a_build(upgrade):
    text = "fact a\nrule c: a h\ntheorem t: c := a (wrong) h (wrong)\ntheorem u: h := wrong\n"
    result = await upgrade({"A": text}, in_place=True, partial=True)
    assert text_of("A").endswith("a (auto) h (sorry)\ntheorem u: h := wrong\n")
    assert (result.exit_status, result.builds) == (1, False)


async def test_a_file_that_is_saved_meanwhile_is_not_overwritten(upgrade):
    def save(event):
        if event["event"] == "search_ended":
            Path("A.toy").write_text("newer")

    result = await upgrade({"A": "fact a\ntheorem t: a := wrong\n"}, listen=save, in_place=True)
    assert (text_of("A"), result.exit_status) == ("newer", 1)


@pytest.mark.parametrize("in_place", [False, True])
async def test_a_stopped_run_goes_on_with_the_files_that_it_has_not_finished(upgrade, in_place):
    stop, advice = Stop(), {"fakt": (Basis.RECORD, "fact")}

    def interrupt(event):
        if event["event"] == "file_started" and event["number"] == 2:
            stop.ask(Stopped.INTERRUPTED)

    files = dict.fromkeys("ABC", "fakt a\ntheorem t: a := wrong\n")
    first = await upgrade(files, advice, listen=interrupt, stop=stop, in_place=in_place)
    assert (first.builds, first.files[2].reached) == (False, False)
    upgrader.CHECKED.clear()
    second = await upgrade({}, advice, resume=RunFolder(Path(first.run)), in_place=in_place)
    assert second.exit_status == 0
    assert "A" not in {source.path.stem for source in upgrader.CHECKED}
    assert [len(file.edits) for file in second.files] == [1, 1, 1]
    assert len(second.theorems) == 3


async def test_a_model_gets_what_is_left_with_the_evidence(upgrade):
    text = "fakt a\nrule c: a\ntheorem t: c := wrong\n"
    with scripted(lambda prompt, sample: "```\na (auto)\n```") as server:
        advice = {"fakt": (Basis.RECORD, "fact")}
        result = await upgrade({"A": text}, advice, **server.options, policy="direct")
    assert result.exit_status == 0
    assert "fakt is now fact" in server.prompts[0]


async def test_the_summary_keeps_the_users_text_from_becoming_markup(upgrade, tmp_path):
    await upgrade({"`@A`": "junk\n"}, summary=(summary := tmp_path / "pull.md"))
    assert "`` `@A`.toy:1 ``\n```\nthis is no command\n```" in summary.read_text()


@pytest.mark.parametrize("flag", ["output", "summary"])
@pytest.mark.parametrize("name", ["A.toy", "../NotNamed.toy", "lakefile.toml"])
async def test_no_patch_or_summary_is_written_over_a_source(upgrade, flag, name):
    with pytest.raises(BadInput, match=f"--{flag} names .* is a source"):
        await upgrade({"A": "junk\n"}, **{flag: Path(name)})


async def test_the_patch_has_a_linked_file_once(upgrade):
    Path("Link.toy").symlink_to("A.toy")
    result = await upgrade({"A": "fakt a\n"}, {"fakt": (Basis.RECORD, "fact")})
    subprocess.run(["git", "apply", result.patch], check=True)
    assert text_of("A") == text_of("Link") == "fact a\n"


async def test_a_project_that_is_refused_costs_the_others_nothing(upgrade, monkeypatch):
    async def files(self):
        if self.project.root.name == "two":
            raise BadInput("it has no library")
        return self.project.files

    monkeypatch.setattr(upgrader.ToyUpgrader, "files", files)
    texts = dict.fromkeys(["one/A", "two/B", "three/C"], "fakt a\n")
    advice = {"fakt": (Basis.RECORD, "fact")}
    result = await upgrade(texts, advice, folders=["one", "two", "three"], in_place=True)
    assert [*map(text_of, texts)] == ["fact a\n", "fakt a\n", "fact a\n"]
    assert (result.exit_status, result.builds) == (1, False)
    assert result.build_errors == f"{Path('two').resolve()}: it has no library"


async def test_a_project_is_built_again_when_a_later_one_has_changed(upgrade, monkeypatch):
    async def build(self):
        library = self.project.root.with_name("library") / "L.toy"
        is_outdated = self.project.root.name == "app" and "new" in library.read_text()
        return "it needs the old name" if is_outdated else None

    monkeypatch.setattr(upgrader.ToyUpgrader, "build", build)
    texts = {"app/A": "fact a\n", "library/L": "fact deprecated\n"}
    advice = {"deprecated": (Basis.RECORD, "new")}
    result = await upgrade(texts, advice, folders=["app", "library"])
    assert (result.exit_status, result.build_errors) == (1, "it needs the old name")


@pytest.mark.parametrize("home", ["A", "B"])
async def test_a_mend_rests_on_no_hole_that_the_old_proof_did_without(upgrade, home):
    files = {"A": "fact a\nrule c: a h\n", "B": "import A\n"}
    files[home] += "theorem left: h := sorry\n"
    files["B"] += "theorem new: h := wrong\ntheorem old: c := a (wrong) h (use_left)\n"
    result = await upgrade(files, in_place=True)
    assert text_of("B") == files["B"].replace("a (wrong)", "a (auto)")
    assert (result.exit_status, result.builds) == (1, False)
    assert [theorem.status for theorem in result.theorems] == ["open", "conditional"]
