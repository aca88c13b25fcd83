"""A run and a store as version 1 wrote them, for a scripted answer. Never write them again."""

import shutil
from pathlib import Path

import pytest

from agent.graph.store import Store
from agent.models.exchanges import Exchanges
from agent.record.folder import RunFolder
from agent.record.result import RunResult
from agent.settings import Settings
from agent.solving.resuming import earlier_request, earlier_spending
from agent.solving.run import solve_files
from agent.solving.start import STORE_NAME
from tests.conftest import need
from tests.scripted import scripted

pytestmark = pytest.mark.anyio

PROOF = "exact ⟨1000003, 1000033, by decide⟩"


@pytest.fixture
def run(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("v1"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return RunFolder.find("latest", Path("kept"))


def test_each_file_is_read(run):
    result = RunResult.model_validate(run.read("result"))
    assert [(t.status, t.proof) for t in result.theorems] == [("proved", PROOF)]
    assert PROOF in dict(run.read_graph().nodes(data="proof")).values()
    (exchange,) = run.exchanges.iterdir()
    assert PROOF in Exchanges(run.exchanges).reply(exchange.stem[:-2], 0).answers[0].text
    assert earlier_spending(run).completion_tokens == result.usage.completion_tokens > 0
    with Store(Path("kept", STORE_NAME), pytest.fail) as store:
        stored = [proof.text for key in run.read_graph() for proof in store.proofs(key)]
        assert stored == [PROOF]
        assert store.lemmas("lean", 9) == [], "it does not say whose they are"


async def test_it_is_shown(run, command):
    assert "t: proved" in (await command("trace", run.path)).stdout
    await command("report", run.path)
    assert "1000033" in (run.path / "report.html").read_text("utf-8")


async def test_it_resumes_and_its_stored_proof_is_found(run, provers):
    need(".lean")
    files, settings = earlier_request(run, Settings())
    result = await solve_files(files, Settings(**settings | {"model": None}), provers, resume=run)
    assert [(t.proof, t.reused) for t in result.theorems] == [(PROOF, 1)]


async def test_what_it_spent_counts_against_the_caps_when_it_goes_on(run, provers):
    need(".lean")
    shutil.rmtree(run.exchanges)
    (files, settings), earlier, events = earlier_request(run, Settings()), earlier_spending(run), []
    with scripted(lambda prompt, sample: PROOF) as server:
        again = Settings(**settings | server.options | {"reuse": False})
        await solve_files(files, again, provers, [events.append], run)
    held = next(event for event in events if event["event"] == "spending")
    assert held["completion_tokens"] == earlier.completion_tokens + again.answer_tokens
