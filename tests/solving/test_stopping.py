"""Interrupts, the deadline and a lost model: each delivers what was found."""

import json
import os
import signal
import sys
from pathlib import Path

import anyio
import pytest

import agent
from agent.record.folder import RunFolder
from agent.record.result import Stopped
from agent.settings import Settings
from agent.solving.resuming import earlier_request
from agent.solving.stop import Stop
from agent.solving.turns import Turn
from tests.conftest import ROOT
from tests.scripted import Raw, refusal, scripted

pytestmark = pytest.mark.anyio

EASY_THEN_SLOW = "fact a\nslow s\ntheorem easy: a := sorry\ntheorem hard: s := sorry\n"
DELIVERED = EASY_THEN_SLOW.replace("a := sorry", "a := auto")
SLOW_CHECK = """
import anyio, runpy
from tests.toy.back_end import ToyProver
ToyProver.examine = lambda *_, **__: anyio.sleep_forever()
runpy.run_module("tests.toy", run_name="__main__")
"""


def statuses(result):
    return {theorem.name: theorem.status for theorem in result.theorems}


async def started(folder, *program):
    (folder / "A.toy").write_text(EASY_THEN_SLOW)
    (folder / "B.toy").write_text(EASY_THEN_SLOW)
    arguments = [sys.executable, *program, "solve", ".", "--in-place", "--json", "--jobs", "1"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return await anyio.open_process(arguments, cwd=folder, env=environment)


async def until(process, words):
    said = b""
    while words not in said:
        said += await process.stderr.receive()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
async def test_the_first_signal_checks_and_delivers_what_was_found(tmp_path, ending):
    async with await started(tmp_path, "-m", "tests.toy") as process:
        await until(process, b"easy: found")
        process.send_signal(ending)
        result = json.loads(b"".join([chunk async for chunk in process.stdout]))
        assert await process.wait() == 130
    assert [theorem["status"] for theorem in result["theorems"]] == ["proved", "open"]
    assert [file["reached"] for file in result["files"]] == [True, False]
    assert (result["stopped"], (tmp_path / "A.toy").read_text()) == ("interrupted", DELIVERED)


async def test_the_second_signal_stops_at_once_and_writes_nothing_unchecked(tmp_path):
    async with await started(tmp_path, "-c", SLOW_CHECK) as process:
        for words in b"easy: found", b"Stopping":
            await until(process, words)
            process.send_signal(signal.SIGINT)
        assert await process.wait() == 130
    assert (tmp_path / "A.toy").read_text() == EASY_THEN_SLOW


def test_the_blocking_api_delivers_before_it_raises_ctrl_c(toy_prover, tmp_path, request):
    # A shell starts a background job with SIGINT ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    (file := tmp_path / "A.toy").write_text(EASY_THEN_SLOW)

    def interrupt(event):
        if event["event"] == "search_started" and event["theorem"] == "hard":
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        agent.solve(file, on_event=interrupt, in_place=True, jobs=1, runs_dir=tmp_path / "runs")
    assert file.read_text() == DELIVERED


@pytest.mark.parametrize("names", ["A", "ABC"])
async def test_under_a_deadline_each_target_gets_its_quick_round_first(solve_toys, names):
    text = "fact a\nrule c: a\ntheorem first: c := sorry\ntheorem second: a := sorry\n"
    events = []
    result = await solve_toys(dict.fromkeys(names, text), listen=events.append, deadline=3600)
    ended = [(e["theorem"], e["outcome"]) for e in events if e["event"] == "search_ended"]
    quick = [("first", "open"), ("second", "found")] * len(names)
    assert ended == quick + [("first", "found")] * len(names)
    assert (result.exit_status, result.stopped) == (0, None)
    assert all("+theorem first" in f.diff and "+theorem second" in f.diff for f in result.files)


async def test_the_deadline_ends_a_run_with_what_it_has(solve_toys, tmp_path):
    result = await solve_toys({"A": EASY_THEN_SLOW}, deadline=2, timeout=3600)
    assert statuses(result) == {"easy": "proved", "hard": "open"}
    assert (result.exit_status, result.stopped) == (1, "deadline")
    assert (tmp_path / "A.toy").read_text() == DELIVERED


async def test_the_time_left_is_shared_with_the_targets_of_later_files():
    turn = Turn(anyio.current_time() + 60_000, elsewhere=8)
    assert turn.share(waiting=4, at_once=2) == pytest.approx(10_000, rel=0.01)


async def test_a_run_that_is_stopped_before_its_first_file_does_not_pass(solve_toys):
    (stop := Stop()).ask(Stopped.DEADLINE)
    result = await solve_toys({"A": EASY_THEN_SLOW}, stop=stop)
    assert (result.theorems, result.exit_status) == ([], 1)


@pytest.mark.parametrize("death", [Raw(0), refusal(401, "no")])
async def test_a_model_that_is_lost_gives_status_3_and_what_was_found(solve_toys, tmp_path, death):
    text = "fact a\ntheorem easy: a := sorry\ntheorem hard: b := sorry\n"
    with scripted(lambda prompt, sample: "", quirk=lambda request: death) as server:
        result = await solve_toys({"A": text}, **server.options, samples=1, model_jobs=1)
    assert (statuses(result), result.exit_status) == ({"easy": "proved", "hard": "open"}, 3)
    assert result.unavailable
    assert "easy: a := auto" in (tmp_path / "A.toy").read_text()


async def test_a_resumed_run_finds_its_lines_again_and_opens_no_variable(solve_toys):
    text = "fact a\ntheorem easy: a := sorry\ntheorem hard: b := sorry\n"
    result = await solve_toys({"A": text}, lines=[2, 3], pass_env=["PGPASSWORD"])
    settings = Settings(**earlier_request(RunFolder(Path(result.run)), Settings())[1])
    assert (settings.lines, settings.pass_env) == ((3,), ())
