"""What differs between Isabelle's releases, on replies and texts of each one's shape."""

import shutil
import sys
from pathlib import Path

import anyio
import psutil
import pytest

from agent.provers.isabelle.automation.inquirer import suggestion_in
from agent.provers.isabelle.automation.situation import Situation
from agent.provers.isabelle.automation.topics import by_topic
from agent.provers.isabelle.process.server import Node, Server, Stalled
from agent.provers.isabelle.process.sources import PROBES, RELEASES, SERVICE
from agent.provers.isabelle.process.stepper import Library, Profile
from agent.provers.isabelle.setup.project import Project, SessionSpec
from agent.provers.isabelle.setup.toolchain import SETTING, find_toolchain
from agent.provers.isabelle.syntax.header import read_header
from agent.provers.steppers import Unfit
from agent.source import Source
from tests.conftest import need

pytestmark = pytest.mark.anyio
HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("rest", "imports"),
    [
        ("Main options [document = false, show_types]", ["Main"]),
        ('Main A\n options (* c *) [condition = "X"] keywords "k" :: diag', ["Main", "A"]),
        ("options Main", ["options", "Main"]),
    ],
)
def test_options_in_a_header_are_no_imports(rest, imports):
    text = f"theory T imports {rest} begin"
    header = read_header(Source(Path("T.thy"), f"{text} end"))
    assert ([word.value for word in header.imports], header.end) == (imports, len(text))


@pytest.mark.parametrize(
    ("options", "left"),
    [
        ("[skip_proofs]", ""),
        ('[condition = "A,B",\n show_types]', "options [ show_types]"),
        (
            "[goals_limit = 3,\n quick_and_dirty, names_short]",
            "options [goals_limit = 3, names_short]",
        ),
    ],
)
def test_the_last_check_gets_no_option_that_would_skip_a_theory_or_its_proofs(options, left):
    text = f"theory T imports Main options {options} begin\nend"
    copy = Project(SessionSpec("HOL"), ("Main",)).copied(Source(Path("T.thy"), text), ["Main"])
    assert copy.split() == f'theory T imports "Main" {left} begin end'.split()
    assert copy.count("\n") == text.count("\n")


async def test_the_theories_stepper_steps_without_a_headers_options(theories_provers, tmp_path):
    need(".thy")
    header = 'theory T imports Main options [skip_proofs,\n condition = "UNSET"] begin'
    body = "lemma hole: False sorry\nlemma use: False by (rule hole)"
    source = Source(tmp_path / "T.thy", f"{header}\n{body}\nend")
    checked = await (await theories_provers.for_file(source.path)).examine(source)
    found = {d.name: (d.line, d.holes) for d in checked.declarations}
    assert (found, checked.faults) == ({"hole": (3, ("hole",)), "use": (4, ("hole",))}, ())


@pytest.mark.parametrize(
    ("message", "proof"),
    [
        ("cvc4: Try this: by simp (0.4 ms)", "by simp"),
        ("e: Try this:\n  by (metis a\n      b(2)) (12\nms)", "by (metis a b(2))"),
        ("z3: Try this:\n  using a\n  by blast (> 1.0 s, timed out)", "using a by blast"),
        ("cvc5: Try this: by (metis assms)", "by (metis assms)"),
        ("verit: One-line proof reconstruction failed:\n  by (metis a)", None),
    ],
)
def test_a_suggestion_is_read_wherever_its_line_breaks(message, proof):
    assert suggestion_in(message) == proof


@pytest.fixture
def release(tmp_path, monkeypatch):
    """An installation whose program is `stand_in.py`."""

    async def release(name, news=""):
        (tmp_path / "NEWS").write_text(f"Isabelle NEWS\n\n{news}")
        command = f'exec "{sys.executable}" "{HERE / "stand_in.py"}" {name} "{tmp_path}" "$@"'
        (program := tmp_path / "isabelle").write_text(f"#!/bin/sh\n{command}\n")
        program.chmod(0o755)
        monkeypatch.setenv(SETTING, str(program))
        return await find_toolchain()

    return release


@pytest.mark.parametrize(
    ("name", "news", "sound"),
    [
        ("Isabelle2025", "", False),
        ("Isabelle2025-1", "", True),
        ("Isabelle2026-RC1", "", True),
        ("Isabelle", "New in Isabelle2025 (March 2025)", False),
        ("Isabelle_01-Feb-2026", "New in Isabelle2025-1 (December 2025)", True),
    ],
)
async def test_normalization_is_trusted_from_2025_1_on(release, name, news, sound):
    assert (await release(name, news)).normalizes_soundly == sound


async def test_normalization_proves_nothing_on_an_older_release(isabelle_provers, tmp_path):
    text = 'theory T imports Main begin lemma t: "rev [a] = [a]" by normalization end'
    source = Source(tmp_path / "T.thy", text)
    prover = await isabelle_provers.for_file(source.path)
    [theorem] = (await prover.examine(source)).declarations
    assert theorem.compiled == ("normalization",)
    assert bool(theorem.axioms) != (await find_toolchain()).normalizes_soundly


@pytest.mark.parametrize("locked", [0, 3])
async def test_a_server_starts_though_it_logs_much_or_others_lock_its_database(
    release, monkeypatch, tmp_path, locked
):
    for number in range(locked):
        (tmp_path / f"locked-{number}").touch()
    monkeypatch.setattr("agent.provers.isabelle.process.server._ml_process", lambda pid: None)
    server = Server(await release("Isabelle2026"), SessionSpec("HOL"), lambda line: None, 60)
    try:
        with anyio.fail_after(120):
            await server.ensure_started()
        assert server.has_started
    finally:
        await server.stop()


async def test_a_file_is_known_under_the_short_name_that_2026_gives_it(
    release, monkeypatch, tmp_path
):
    monkeypatch.setattr("agent.provers.isabelle.process.server._ml_process", psutil.Process)
    server = Server(await release("Isabelle2026"), SessionSpec("HOL"), lambda line: None, 0)
    files = ["/home/u/work/A.thy", "/opt/afp/thys/B.thy", f"{tmp_path}/src/C.thy", "/other/~/D.thy"]
    try:
        with anyio.fail_after(120):
            await server.ensure_started()
            assert [node.node_name for node in await server.check(Path("/T.thy"))] == files
            with pytest.raises(Stalled):
                await server.check(Path("/Loops.thy"), lambda file: file == Path(files[0]))
    finally:
        await server.stop()


async def test_a_check_ends_though_the_server_never_consolidates_a_theory(release, monkeypatch):
    monkeypatch.setattr("agent.provers.isabelle.process.server._ml_process", psutil.Process)
    monkeypatch.setattr("agent.provers.isabelle.process.server._SETTLED_SECONDS", 0)
    server = Server(await release("Isabelle2026"), SessionSpec("HOL"), lambda line: None, 60)
    try:
        with anyio.fail_after(120):
            await server.ensure_started()
            assert all(node.complete for node in await server.check(Path("/Unconsolidated.thy")))
    finally:
        await server.stop()


@pytest.mark.parametrize("minus", ["-", "\\<setminus>"])
def test_a_set_difference_is_known_in_either_spelling(minus):
    profile = Profile(goals=[f"P (x \\<in> A {minus} {{y}})"])
    goal = Situation(profile, None, (), (), Library(), False)
    assert any("insert_absorb" in str(recipe) for recipe in by_topic(goal))


def failing(*files):
    errors = [
        {
            "kind": "error",
            "message": 'ML error (line 7 of "/tmp/x/a.ML")',
            "pos": {"line": SERVICE.files.index(file) + 1},
        }
        for file in files
    ]
    status = {"unprocessed": 0, "running": 0, "canceled": False}
    return Node(node_name="A.thy", status=status, messages=errors)


def test_one_release_has_to_compile_and_automation_need_not():
    assert SERVICE.lacking(failing(RELEASES[0], "automation/library.ML"), 1) == [
        "automation/library.ML"
    ]
    for files in (RELEASES, (RELEASES[1], "checking/trust.ML")):
        with pytest.raises(Unfit, match=r"does not compile .*\(line 7\)"):
            SERVICE.lacking(failing(*files), 1)


def test_the_theories_stepper_loads_nothing_that_depends_on_a_release():
    assert not [file for file in PROBES.files if file.startswith("compatibility/")]


async def test_both_steppers_run_on_the_signatures_of_2026(isabelle_provers, tmp_path, monkeypatch):
    need(".thy")
    if (await find_toolchain()).name >= "Isabelle2026":
        pytest.skip("every other test runs on them")
    shutil.copy(HERE / "as_2026.ML", tmp_path)
    (tmp_path / "New.thy").write_text('theory New imports Main begin ML_file "as_2026.ML" end')
    body = 'definition "c = True"\nlemma hole: c sorry\nlemma use: c by (rule hole)'
    source = Source(tmp_path / "T.thy", f"theory T imports New begin\n{body}\nend")
    prover = await isabelle_provers.for_file(source.path)
    monkeypatch.setattr(prover, "_services", {})  # so that our ML is compiled beside `New`
    lines = []
    with isabelle_provers.announcing(lines.append):
        checked = await prover.examine(source)
    assert {d.name: (d.line, d.holes) for d in checked.declarations} == {
        "T.c": (2, ()),
        "hole": (3, ("hole",)),
        "use": (4, ("hole",)),
    }
    assert checked.faults == ()
    assert not [line for line in lines if "compile" in line or "slower" in line]
