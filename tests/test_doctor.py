import json

import pytest

from agent import doctor
from agent.provers import back_end_named
from agent.settings import Settings
from tests.conftest import need
from tests.provers.lean.setup.programs import elan
from tests.scripted import Raw, scripted

pytestmark = pytest.mark.anyio


async def test_with_no_prover_it_gives_each_remedy_and_installs_nothing(command, tmp_path):
    done = await command("doctor", "--json", env={"PATH": "", "HOME": str(tmp_path)})
    found = json.loads(done.stdout)
    assert (done.returncode, found["ok"], found["model"]) == (3, False, None)
    assert all(f"setup {prover['name']}" in prover["problem"] for prover in found["provers"])
    assert [*tmp_path.iterdir()] == []


async def test_it_proves_a_lemma_and_tells_of_a_refused_key(monkeypatch):
    need(".lean")
    monkeypatch.setattr(doctor, "BACK_ENDS", [back_end_named("lean")])
    monkeypatch.setenv("OPENAI_API_KEY", "not-a-real-key")
    refusal = Raw(401, {"error": {"message": "Incorrect key: not-a-real-key"}})
    with scripted(lambda prompt, sample: "", listing=refusal) as server:
        found = await doctor.diagnose(Settings(**server.options), print)
    assert (found.provers[0].ok, found.model.ok, found.ok, server.calls) == (True, False, False, 0)
    assert "version: Lean 4" in found.text() and "OPENAI_API_KEY" in found.text()
    assert found.provers[0].facts["stepper"].startswith(("REPL (it ", "language server ("))
    assert "not-a-real-key" not in found.text()


async def test_it_tries_the_release_that_the_folder_names(command, tmp_path):
    elan(tmp_path, "4.9.0")
    (tmp_path / "lean-toolchain").write_text("leanprover/lean4:v4.9.0\n")
    env = {"PATH": "", "HOME": str(tmp_path), "PROOF_AGENT_LEAN_STEPPER": "server"}
    found = json.loads((await command("doctor", "--json", env=env)).stdout)
    [facts] = [prover["facts"] for prover in found["provers"] if prover["name"] == "lean"]
    assert facts["version"] == "Lean 4.9.0"
    assert facts["stepper"] == "language server (PROOF_AGENT_LEAN_STEPPER asks for it)"
