"""Small versions of the campaigns in `benchmarks/`, and a disk that is full or read-only."""

import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from agent.errors import BadInput
from agent.failure import plain_errors
from agent.provers.lean.process.sandbox import can_sandbox
from agent.settings import Settings
from agent.solving.files import read_files
from benchmarks import growth, kills, limits
from tests.conftest import ROOT, need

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


def test_processes_and_open_files_do_not_grow_with_the_targets():
    """In a process of its own, with one worker: workers start on demand, a second at any time."""
    need(".lean")
    sizes = ["--files", "4", "--targets", "5", "--jobs", "1"]
    campaign = [sys.executable, "-m", "benchmarks.growth", "lean", *sizes]
    output = subprocess.check_output(campaign, cwd=ROOT, text=True)
    # The second file starts the server that checks from then on.
    _, first, *_, last, statuses = map(json.loads, output.splitlines())
    assert statuses == {"proved": 20}
    for figure in "processes", "our files":
        assert 0 < last[figure] <= first[figure], figure


def test_a_file_that_is_held_counts_and_a_look_at_proc_does_not(tmp_path):
    with (tmp_path / "held").open("w") as held, Path("/proc/stat").open() as watched:
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        files = held.fileno(), watched.fileno()
        with psutil.Popen(["cat"], bufsize=0, pass_fds=files, **pipes) as child:
            child.stdin.write(b".")
            child.stdout.read(1)  # It has now closed what it opens to start.
            assert growth.held_files(child) == len(pipes) + 1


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
