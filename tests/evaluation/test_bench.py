import csv
import json
import os
import re
import signal
import socket
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, version

import pytest

from agent.errors import BadInput, Unavailable
from agent.evaluation.bench.connection import connected
from agent.evaluation.bench.experiment import Choice, Experiment
from agent.evaluation.bench.run import earlier_request, new_request, run_bench
from agent.evaluation.bench.worker import open_worker
from agent.evaluation.folders import held
from agent.provers.lean.process.repl.pool import KEPT_VERSIONS
from agent.record.folder import RunFolder
from agent.settings import Settings
from tests.conftest import ROOT, need
from tests.scripted import refusal, scripted

pytestmark = pytest.mark.anyio

FORMULA = "=HYPERLINK(1)/../../x"
LEAN = [
    {"name": FORMULA, "formal_statement": "theorem a : 2 ≤ 2 :=", "proposal": "Nat.le_refl 2"},
    {
        "name": "slip",
        "formal_statement": "theorem b (m n : Nat) (h : m < n) : m + 1 ≤ n + 3 :=",
        "proposal": "by linarith",
    },
    {"name": "absent", "header": "import Absent", "formal_statement": "theorem c : True :="},
    {"name": "ill", "formal_statement": "theorem d : 1 + true = nothing 2 :="},
]


def written(tmp_path, rows):
    (path := tmp_path / "set.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def request_for(tmp_path, rows, policies, design=(), **settings):
    settings = Settings(jobs=1, timeout=60, runs_dir=tmp_path / "runs", **settings)
    choice = Choice(problems=written(tmp_path, rows))
    return new_request(
        Experiment(choice=choice, policies=policies, settings=settings, **dict(design))
    )


def sums(count):
    statement = "theorem t (n : Nat) : n + {0} = {0} + n :="
    return [
        {"name": f"sum{n}", "formal_statement": statement.format(n), "proposal": draft}
        for n, draft in enumerate(["by omega", "by omega", "by wrong"] * (count // 3), 1)
    ]


def sheet(path):
    return [*csv.DictReader(path.read_text().splitlines())]


async def test_policies_run_side_by_side_and_errors_stay_in_the_total(tmp_path, command):
    need(".lean")
    options = "--policy", "direct,proofaug", "--jobs", 1, "--json"
    done = await command("bench", written(tmp_path, LEAN), *options)
    result = json.loads(done.stdout)
    assert (done.returncode, result["proved"], result["total"]) == (1, 2, 4)
    assert [(row["policy"], row["proved"]) for row in result["policies"]] == [
        ("direct", 1),
        ("proofaug", 2),
    ]
    assert [(e["name"], e["policies"]) for e in result["errors"]] == [
        (name, ["direct", "proofaug"]) for name in ("absent", "ill")
    ]
    assert "Absent" in result["errors"][0]["message"]
    assert result["provers"][0].startswith("Lean 4.") and not result["shared_store"]

    folder = tmp_path / result["run"]
    assert [row["proved"] for row in sheet(folder / "table.csv")] == ["1", "2", "2"]
    assert sheet(folder / "trials.csv")[0]["name"] == f"'{FORMULA}"
    assert not [path for path in tmp_path.rglob("*") if re.search("HYPER|sqlite", path.name)]
    assert (folder / "solved.png").read_bytes().startswith(b"\x89PNG")
    assert "2 problems with an error, counted in the total" in (folder / "table.md").read_text()
    proof = folder / result["trials"][3]["proof_file"]
    assert (await command("check", proof)).returncode == 0
    assert "closed" in (await command("trace", folder / "runs/proofaug/0002-1")).stdout


@pytest.mark.parametrize("start", ["", "by ", ":= by\n  ", "theorem t : 1 < 2 := by "])
async def test_a_draft_may_start_anywhere_before_its_tactics(solve, tmp_path, start):
    (draft := tmp_path / "draft").write_text(f"{start}decide\n")
    text = "theorem t : 1 < 2 := sorry\n"
    result = await solve("T.lean", text, policy="direct", drafts=[draft])
    assert result.theorems[0].proof == "decide"


async def test_lean_holds_no_state_of_a_problem_that_is_over(tmp_path):
    need(".lean")
    request = request_for(tmp_path, sums(KEPT_VERSIONS + 2), ("direct",))
    async with open_worker(request.experiment.settings, print) as worker:
        for job in request.experiment.jobs(request.problems):
            await worker.run(job, tmp_path)
        (repl,) = (await worker.provers.for_file(job.problem.source().path)).pool.workers
        assert len(repl.files) <= 1 + KEPT_VERSIONS and not repl.handles


async def test_a_missing_isabelle_session_does_not_fail_the_next_problem(solve):
    text = 'theory T imports {} begin\nlemma t: "rev (rev xs) = xs" sorry\nend\n'
    with pytest.raises(BadInput, match="Absent"):
        await solve("T.thy", text.format('"Absent.Theory"'))
    result = await solve("T.thy", text.format("Main"), policy="hammer")
    assert result.theorems[0].status == "proved"


async def test_tries_are_independent_and_a_server_that_failed_gets_its_trials_again(tmp_path):
    need(".lean")
    rows = [{"name": "t", "formal_statement": LEAN[1]["formal_statement"]}]
    said = []
    with scripted(lambda prompt, sample: "by omega" if sample == 2 else "by rfl") as server:
        server.quirk = lambda request: refusal(400, "down") if len(server.requests) > 2 else None
        options = {**server.options, "samples": 1, "model_jobs": 1, "price": (1e6, 0)}
        request = request_for(tmp_path, rows, ("direct:zero-shot",), {"tries": 4}, **options)
        first = await run_bench(request, None, said.append)
        assert (first.proved, first.union.lost_calls) == (0, 2)
        server.quirk = lambda request: None
        folder = RunFolder.find("latest", tmp_path / "runs", "bench")
        result = await run_bench(earlier_request(folder, {}), folder, print)
    assert "1 of 1 problems have no informal proof" in said[0]
    assert server.calls == result.usage.model_calls == 4
    assert result.usage.cost == result.usage.prompt_tokens > 0
    assert {k: s.value for k, s in result.union.pass_at.items()} == {1: 0.25, 2: 0.5, 4: 1}
    assert [(p.budget, p.proved) for p in result.union.curves["calls"]] == [(3, 1)]
    assert result.provenance[0].prompts == {"direct:zero-shot": "zero-shot"}


@pytest.mark.parametrize("shared", [False, True])
async def test_problems_help_each_other_only_if_asked(tmp_path, shared):
    need(".lean")
    rows = [{"name": name, "formal_statement": LEAN[1]["formal_statement"]} for name in "ab"]
    request = request_for(tmp_path, rows, ("auto",), {"shared_store": shared})
    result = await run_bench(request, None, print)
    second = RunFolder(tmp_path / result.run / "runs/auto/0002-1").read("result")
    assert second["theorems"][0]["reused"] == result.shared_store == shared
    assert bool(result.union.pass_at) != shared


def started(tmp_path, *arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "agent", "bench", *map(str, arguments), "--json"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def outcomes(result):
    return [(trial["name"], trial["status"]) for trial in result["trials"]]


def expected(rows):
    return [(row["name"], "proved" if "omega" in row["proposal"] else "open") for row in rows]


async def test_a_killed_run_goes_on_and_repeats_no_finished_problem(tmp_path, command):
    need(".lean")
    problems = written(tmp_path, rows := sums(12))
    with started(tmp_path, problems, "--policy", "direct", "--jobs", 1) as process:
        next(line for line in process.stderr if line.startswith("[2/12]"))
        process.kill()
    (journal,) = tmp_path.glob("runs/*/trials.jsonl")
    journal.write_bytes((kept := journal.read_bytes()) + b'{"version":1,"num')
    problems.unlink()
    done = await command("bench", "--resume", "latest", "--json")
    assert f"{12 - len(kept.splitlines())} of 12 trials to run" in done.stderr
    assert len(journal.read_bytes().splitlines()) == 13
    assert outcomes(json.loads(done.stdout)) == expected(rows)


def need_ray():
    try:
        installed = version("ray")
    except PackageNotFoundError:
        installed = None
    if f'"ray=={installed}"' not in (ROOT / "pyproject.toml").read_text():
        pytest.skip('NO RAY, or not the pinned release: pip install -e ".[ray]"')


def test_the_work_of_a_killed_ray_worker_runs_again_and_counts_once(tmp_path):
    need(".lean")
    need_ray()
    problems, workers, said = written(tmp_path, rows := sums(18)), [], []
    options = "--policy", "direct", "--ray", "local", "--workers", 2
    with started(tmp_path, problems, *options) as process:
        for line in process.stderr:
            said.append(line)
            workers += re.findall(r"Worker \d is process (\d+)", line)
            if line.startswith("[2/18]"):
                os.kill(int(workers[0]), signal.SIGKILL)
        assert any("is lost" in line for line in said), said
        result = json.loads(process.stdout.read())
    folder = tmp_path / result["run"]
    assert outcomes(result) == expected(rows)
    assert len((folder / "trials.jsonl").read_bytes().splitlines()) == 18
    assert len([*folder.glob("proofs/direct/*/Problem.lean")]) == result["proved"] == 12


def test_a_ray_address_that_does_not_answer_is_refused_before_ray_starts():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(Unavailable, match="No Ray cluster answers"), connected(address, 1):
            pass
    with pytest.raises(BadInput, match="no address"), connected("locl", 1):
        pass


def test_a_resumed_run_cannot_change_what_it_measures(tmp_path):
    folder = RunFolder(tmp_path)
    folder.write("bench", request_for(tmp_path, LEAN, ("auto",)).model_dump(mode="json"))
    assert earlier_request(folder, {"jobs": 3, "timeout": 60}).experiment.settings.jobs == 3
    with pytest.raises(BadInput, match="would change `timeout`"):
        earlier_request(folder, {"timeout": 5})
    with held(folder), pytest.raises(BadInput, match="still running"), held(folder):
        pass


def test_a_seed_draws_the_same_problems_and_a_higher_limit_keeps_them(tmp_path):
    rows = [row | {"split": ["valid", "test"][n % 2]} for n, row in enumerate(sums(30))]
    path = written(tmp_path, rows)

    def numbers(**choice):
        return [*Choice(problems=path, split="test", **choice).read()]

    assert numbers(limit=3) == [2, 4, 6]
    assert numbers(limit=3) != numbers(limit=3, seed=1) != numbers(limit=3, seed=2)
    assert {*numbers(limit=3, seed=1)} < {*numbers(limit=8, seed=1)} < {*range(2, 31, 2)}
    with pytest.raises(BadInput, match=r"no split 'tset'. The nearest: test"):
        Choice(problems=path, split="tset").read()


async def test_a_bad_row_stops_the_run_before_it_has_a_folder(tmp_path, command):
    done = await command("bench", written(tmp_path, [LEAN[0], {"name": "x"}]))
    assert done.returncode == 2
    assert "line 2: it has no `formal_statement`" in done.stderr
    assert not (tmp_path / "runs").exists()
