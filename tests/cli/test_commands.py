"""The command line, as a process."""

import json
import os
import signal
import subprocess
import sys

import anyio
import psutil
import pytest

from tests.conftest import need
from tests.scripted import asked, scripted

pytestmark = pytest.mark.anyio

THEORY = 'theory T imports Main begin\nlemma t: "rev [a] = [a]"\n  sorry\nend\n'
HARD = """theorem t : (∃ a b : Nat, a * b = 1000036000099 ∧ 1 < a ∧ 1 < b) ∧
    ∃ a b : Nat, a * b = 1000076001443 ∧ 1 < a ∧ 1 < b := by
  sorry
"""


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["solve", "Nothing.thy"], "Check the path"),
        (["solve", "notes.txt"], "neither an Isabelle theory"),
        (["solve", "T.thy", "--policy", "magic"], "Choose one of"),
        (["solve", "T.thy", "--jobs", "0"], "--jobs"),
        (["solve", "T.thy", "--in-place", "--output", "U.thy"], "not both"),
        (["solve"], "Name a .thy or .lean file"),
        (["trace", "latest"], "No run"),
    ],
)
async def test_bad_input_gets_one_message_and_status_2(command, tmp_path, arguments, advice):
    (tmp_path / "T.thy").write_text(THEORY)
    (tmp_path / "notes.txt").touch()
    done = await command(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert advice in done.stderr


async def test_a_missing_isabelle_gets_status_3(command, tmp_path):
    (tmp_path / "T.thy").write_text(THEORY)
    done = await command("solve", "T.thy", env={"PATH": "", "HOME": str(tmp_path)})
    assert done.returncode == 3
    assert "setup isabelle" in done.stderr


async def test_solve_shows_the_diff_and_leaves_the_file_and_a_run_folder(command, tmp_path):
    need(".thy")
    (tmp_path / "T.thy").write_text(THEORY)
    done = await command("solve", "T.thy")
    assert done.returncode == 0
    assert "-  sorry\n+  by simp" in done.stdout
    assert (tmp_path / "T.thy").read_text() == THEORY
    (run,) = (path for path in (tmp_path / "runs").iterdir() if path.is_dir())
    assert (run / "output/T.thy").read_text() == THEORY.replace("sorry", "by simp")
    for name in ("result", "settings"):
        assert json.loads((run / f"{name}.json").read_text())["version"] == 1
    assert "t: proved" in (await command("trace", "latest")).stdout


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
async def test_a_stopped_run_leaves_no_child_and_resumes_without_paying_twice(
    command, tmp_path, ending
):
    need(".lean")
    (tmp_path / "T.lean").write_text(HARD)
    stalled = True

    def is_first(prompt):
        return "1000036000099" in asked(prompt)

    def answer(prompt, sample):
        if is_first(prompt):
            return "```lean\nrefine ⟨⟨1000003, 1000033, by decide⟩, ?_⟩\nsorry\n```"
        return "```lean\nexact ⟨1000037, 1000039, by decide⟩\n```"

    def delay(prompt):
        return 100 if stalled and not is_first(prompt) else 0

    with scripted(answer, delay=delay) as server:
        options = [
            "--model",
            "scripted",
            "--base-url",
            server.url,
            "--samples",
            "1",
            "--policy",
            "erp",
        ]
        arguments = [sys.executable, "-m", "agent", "solve", "T.lean", "-v", "--in-place", *options]
        async with await anyio.open_process(
            arguments, cwd=tmp_path, stdout=subprocess.DEVNULL
        ) as process:
            said = b""
            while said.count(b"asking the model") < 2:
                said += await process.stderr.receive()
            children = psutil.Process(process.pid).children(recursive=True)
            os.kill(process.pid, ending)
            assert await process.wait() == (130 if ending is signal.SIGINT else -ending)
        assert children
        assert psutil.wait_procs(children, timeout=60)[1] == []
        assert (tmp_path / "T.lean").read_text() == HARD
        status = "open" if ending is signal.SIGINT else "unfinished"
        assert f"t: {status}" in (await command("trace", "latest")).stdout

        stalled = False
        done = await command("solve", "--resume", "latest", "--json")
    assert json.loads(done.stdout)["theorems"][0]["status"] == "proved"
    assert sum(map(is_first, server.prompts)) == 1


async def test_an_ascii_locale_prints_any_proof(command, tmp_path):
    need(".lean")
    (tmp_path / "T.lean").write_text("theorem t : ∀ n : Nat, n ≤ n := sorry", "utf-8")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "+theorem t : ∀" in (await command("solve", "T.lean", env=os.environ | locale)).stdout


@pytest.mark.parametrize("stepper", ["repl", "server"])
async def test_a_file_in_no_project_reads_its_data_from_the_current_folder(
    command, tmp_path, stepper
):
    need(".lean")
    (tmp_path / "data.txt").write_text("1")
    (tmp_path / "T.lean").write_text('#eval IO.FS.readFile "data.txt"\nexample : 1 = 1 := sorry\n')
    env = {**os.environ, **({"PROOF_AGENT_LEAN_STEPPER": "server"} if stepper == "server" else {})}
    done = await command("solve", "T.lean", "--jobs", 1, env=env)
    assert done.returncode == 0, done.stdout
