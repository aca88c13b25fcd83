"""A third prover, which is one folder and one entry, gets every command with no other change."""

import json
import os
import subprocess
import sys

import pytest

from tests.conftest import ROOT
from tests.scripted import scripted

HEADER = "fact a\nfact b\nfalse z\nrule c: a b\nrule d: c a\nrule e: d b\n"


@pytest.fixture
def toy(tmp_path):
    def toy(*arguments):
        command = [sys.executable, "-m", "tests.toy", *map(str, arguments)]
        env = {**os.environ, "PYTHONPATH": str(ROOT)}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return toy


def test_solve_check_and_report_work_on_a_third_prover(toy, tmp_path):
    theorems = "theorem one: c := sorry\ntheorem two: d := c (auto) a (auto)\n"
    (tmp_path / "T.toy").write_text(HEADER + theorems)
    assert toy("check", "T.toy").returncode == 1

    solved = toy("solve", "T.toy", "--output", "Out.toy", "--json")
    result = json.loads(solved.stdout)
    assert solved.returncode == 0
    proofs = [theorem["proof"] for theorem in result["theorems"]]
    assert proofs[0] == "a (auto) b (auto)"
    assert proofs[1] in ("c (use_one) a (auto)", "c (a (auto) b (auto)) a (auto)")
    assert f"theorem two: d := {proofs[1]}\n" in (tmp_path / "Out.toy").read_text()
    assert toy("check", "Out.toy", "--against", "T.toy").returncode == 0

    assert toy("report", result["run"], "--output", "report.html").returncode == 0
    assert "goal_c" in (tmp_path / "report.html").read_text()


def test_bench_asks_a_model_for_a_third_prover_and_sums_the_counts(toy, tmp_path):
    rows = [
        {"name": goal, "header": HEADER, "formal_statement": f"theorem t: {goal} :="}
        for goal in "aez"
    ]
    (tmp_path / "set.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    with scripted(lambda prompt, sample: "```toy\nd (c a) b\n```") as server:
        model = "--model", "scripted", "--base-url", server.url
        result = json.loads(toy("bench", "set.jsonl", *model, "--json").stdout)
    assert [trial["status"] for trial in result["trials"]] == ["proved", "proved", "refuted"]
    assert result["provers"] == ["Toy 1"] and "this Toy file" in server.prompts[0]

    counts = [trial["methods"]["quick/auto"] for trial in result["trials"]]
    assert [(n["tries"], n["wins"]) for n in (counts[0], counts[2])] == [(1, 1), (1, 0)]
    total = result["union"]["methods"]["quick/auto"]
    assert [total[key] for key in ("tries", "wins")] == [
        sum(count[key] for count in counts) for key in ("tries", "wins")
    ]
