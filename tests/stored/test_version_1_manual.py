"""The programs that version 1's manual showed, and a benchmark that it wrote. Never change them."""

import json
import runpy
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import anyio
import pytest

from agent.evaluation.bench.result import BenchResult
from agent.supervisor import Found, search
from tests.conftest import ROOT, need
from tests.toy import World, toy_run, toy_theorem

pytestmark = pytest.mark.anyio

HERE = Path(__file__).parent
TOOLS = """drafts:each_draft drafts:each_semi_proof baselines:check baselines:fill_gaps
proofaug:augment automation:automation erp:erp ask:ask ask:ask_for_steps
ask:ask_for_informal_proof steps:StepTree race:first_of race:in_turn"""


async def test_the_api_programs_run(tmp_path):
    need(".lean")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    programs = (HERE / "v1_manual" / f"{name}.py" for name in ("solve_and_check", "prove"))
    code = "\n".join(program.read_text() for program in programs)
    done = await anyio.run_process([sys.executable, "-c", code], cwd=tmp_path, check=False)
    assert done.returncode == 0, done.stderr.decode()
    assert b"total_append proved" in done.stdout and b"n + n = 2 * n" in done.stdout


async def test_the_policy_runs(tmp_path):
    prove = runpy.run_path(str(HERE / "v1_manual" / "thrifty.py"))["prove"]
    world = World({"top": ["a b"]}, easy={"a", "b"})
    with toy_run(world, tmp_path, samples=1) as run:
        ending = await search(toy_theorem(replace(run, policy=prove), world, "top"), [], 60)
    assert isinstance(ending, Found) and ending.whole.proof == "a (auto) b (auto)"


def test_the_parts_of_a_policy_are_where_they_were():
    assert all(callable(resolve_name(f"agent.tools.{name}")) for name in TOOLS.split())


async def test_a_benchmark_opens_and_resumes_with_no_counts_by_method(command, tmp_path):
    shutil.copytree(HERE / "v1_bench", tmp_path, dirs_exist_ok=True)
    run = tmp_path / "kept" / "run"
    request = (run / "bench.json").read_text()
    (run / "bench.json").write_text(request.replace("/project", json.dumps(str(tmp_path))[1:-1]))
    stored = BenchResult.model_validate_json((run / "result.json").read_bytes())
    assert (stored.proved, stored.union.methods) == (1, {})

    resumed = await command("bench", "--resume", run, "--json")
    assert BenchResult.model_validate_json(resumed.stdout).trials == stored.trials
