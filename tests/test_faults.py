"""Small versions of the campaigns in `benchmarks/`, and a disk that is full or read-only."""

import subprocess
import sys
from pathlib import Path

import pytest

from agent.errors import BadInput
from agent.failure import plain_errors
from agent.provers.lean.pool import can_sandbox
from agent.settings import Settings
from agent.solving.files import read_files
from benchmarks import growth, kills, limits
from tests.conftest import need

HOLE = "theorem t : 1 = 1 := sorry\n"


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    need(".lean")
    run = kills.undisturbed(tmp_path_factory.mktemp("undisturbed"), "lean")
    assert sorted(run.statuses.values()) == ["proved", "proved", "proved", "refuted"]
    return run


@pytest.mark.parametrize("victim", ["prover", "product"])
def test_a_kill_changes_no_status(usual, victim):
    assert kills.trial(victim, "lean", usual, seed="2")["faults"] == []


@pytest.mark.anyio
async def test_processes_and_open_files_do_not_grow_with_the_targets(provers, tmp_path):
    need(".lean")
    statuses, (first, *_, last) = await growth.measure(tmp_path, "lean", 4, 5, provers, jobs=1)
    assert statuses == {"proved": 20}
    for figure in "processes", "our files":
        assert last[figure] <= first[figure]


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("prover", "limit", "cause"),
    [
        ("lean", "steps", "5000"),
        ("lean", "nesting", "40"),
        ("isabelle", "steps", "5000"),
        ("isabelle", "nesting", "40"),
    ],
)
async def test_an_answer_past_a_limit_is_refused_by_name(provers, tmp_path, prover, limit, cause):
    need(Path(limits.FILES[prover][0]).suffix)
    said = await limits.outcome(tmp_path, prover, provers, limits.answers(prover, 1)[limit], 0)
    assert said.startswith("open") and cause in said


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("mounts", "cause"),
    [
        (["--ro-bind", "{own}", "{own}"], "is read-only"),
        (["--size", "8192", "--tmpfs", "{runs}"], "No space left"),
    ],
)
async def test_a_disk_that_takes_no_more_gets_one_message(tmp_path, mounts, cause):
    need(".lean")
    if not await can_sandbox():
        pytest.skip("NO SANDBOX: bubblewrap does not run here, and makes this test's disks")
    (own := tmp_path / "own").mkdir()
    (runs := tmp_path / "runs").mkdir()
    (own / "T.lean").write_text(HOLE)
    disks = ["bwrap", "--dev-bind", "/", "/", *(m.format(own=own, runs=runs) for m in mounts)]
    solve = [sys.executable, "-m", "agent", "solve", "own/T.lean", "--in-place"]
    done = subprocess.run([*disks, *solve], cwd=tmp_path, capture_output=True, text=True)
    (error,) = (line for line in done.stderr.splitlines() if "rror" in line)
    assert (done.returncode, (own / "T.lean").read_text()) == (2, HOLE)
    assert cause in error


def test_a_full_disk_is_named_wherever_it_is_met():
    full = OSError(28, "No space left on device", "scratch")
    with pytest.raises(BadInput, match="scratch: No space left"), plain_errors():
        raise ExceptionGroup("", [full, full])


def test_a_file_without_end_is_past_the_limit(tmp_path):
    (tmp_path / "T.lean").symlink_to("/dev/zero")
    with pytest.raises(BadInput, match="over the limit"):
        read_files([tmp_path / "T.lean"], Settings())
