import json
import sys
from pathlib import Path

import anyio
import psutil
import pytest

from agent.errors import BadInput, Unavailable

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.skipif(
        Path(sys.executable).with_name("vllm").exists(), reason="the real vLLM would be started"
    ),
]


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Puts the stand-in on PATH. Gives the file where it writes its process id and environment."""
    program = tmp_path / "vllm"
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m tests.models.vllm_stand_in "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.setenv("VLLM_STAND_IN_REPORT", str(tmp_path / "report"))
    return tmp_path / "report"


def has_stopped(report):
    return not psutil.pid_exists(json.loads(report.read_text())["pid"])


async def test_vllm_is_started_asked_and_stopped(sampling, report, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-another-server")
    async with sampling(model="vllm:org/prover", context_tokens=4096) as run:
        assert await run.texts(2) == ["answer 0", "answer 1"]
        assert not has_stopped(report)
    assert has_stopped(report)
    assert "vLLM: Loading weights, with [key]" in run.notices
    assert "sk-for-another-server" not in report.read_text()


async def test_an_error_of_the_run_stops_vllm_and_stays_itself(sampling, report):
    with pytest.raises(BadInput):
        async with sampling(model="vllm:prover"):
            raise BadInput
    assert has_stopped(report)


async def test_a_failed_start_shows_what_vllm_said(sampling, report):
    with pytest.raises(Unavailable, match="CUDA out of memory"):
        async with sampling(model="vllm:too-large"):
            pass


async def test_an_interrupted_start_stops_vllm(sampling, report):
    async def start():
        async with sampling(model="vllm:never-ready"):
            pass

    async with anyio.create_task_group() as group:
        group.start_soon(start)
        while not (report.exists() and report.read_text()):
            await anyio.sleep(0.02)
        group.cancel_scope.cancel()
    assert has_stopped(report)


async def test_without_vllm_the_message_names_the_extra(sampling, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Unavailable, match=r"\[vllm\]"):
        async with sampling(model="vllm:prover"):
            pass
