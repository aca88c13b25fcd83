"""The server as a process, driven by the official client."""

import os
import sys
import threading

import anyio
import psutil
import pytest
from mcp import Client, StdioServerParameters

from agent.mcp_server import make_server
from tests.conftest import lake_build, need
from tests.scripted import scripted

pytestmark = pytest.mark.anyio

EASY = "theorem t (n : Nat) : n + 0 = n := by\n  sorry\n"
HARD = "theorem t : ∃ a b : Nat, a * b = 1000036000099 ∧ 1 < a ∧ 1 < b := by\n  sorry\n"


def connect(folder, *flags, **env):
    arguments = ["-m", "agent", "mcp", *flags]
    env = {**os.environ, "PROOF_AGENT_JOBS": "1", **env}
    return Client(
        StdioServerParameters(command=sys.executable, args=arguments, cwd=folder, env=env)
    )


def repls_in(folder):
    (server,) = (c for c in psutil.Process().children() if c.is_running() and _runs_in(c, folder))
    return {child.pid for child in server.children(recursive=True) if child.name() == "repl"}


def _runs_in(process, folder):
    return process.as_dict(["cwd"])["cwd"] == str(folder)


async def test_a_client_solves_repairs_checks_and_traces_on_one_warm_prover(tmp_path):
    need(".lean")
    (easy := tmp_path / "Easy.lean").write_text(EASY)
    (hard := tmp_path / "Hard.lean").write_text(HARD)
    said = []

    async def hear(progress, total, message):
        said.append(message)

    async with connect(tmp_path) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments, progress_callback=hear)
            assert not result.is_error, result.content
            assert tool not in ("solve", "repair") or "null" not in result.content[0].text
            return result.structured_content

        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools[:4]] == ["solve", "repair", "check", "trace"]
        assert not any("model" in tool.input_schema["properties"] for tool in tools)

        solved = await call("solve", file=str(easy))
        assert (solved["theorems"][0]["status"], easy.read_text()) == ("proved", EASY)
        assert "Running the final check" in said
        warm = repls_in(tmp_path)

        draft = "refine ⟨1000003, 1000033, ?_⟩\nno_such_tactic"
        repaired = await call("repair", file=str(hard), theorem="t", draft=draft, in_place=True)
        assert repaired["theorems"][0]["status"] == "proved"
        assert (await call("check", file=str(hard)))["ok"]
        assert not (await call("check", file=str(easy)))["ok"]
        assert (await call("trace", run=repaired["run"]))["theorems"][0]["status"] == "proved"

        async def told(tool, **arguments):
            result = await client.call_tool(tool, {"file": str(easy), **arguments})
            return "".join(part.text for part in result.content)

        false = EASY.replace("= n", "= 0")
        assert await told("goal", line=2) == "n : Nat\n⊢ n + 0 = n"
        assert await told("try", line=2, steps=["rfl"]) == "1. Closes the goal."
        assert "closes the goal" in await told("automation", line=2)
        assert "is false" in await told("counterexample", line=2, text=false)
        assert await told("errors") == "Not proved yet: t (line 1)."
        assert "Nat.add_comm" in await told("search", name="Nat.add_c", pattern="_ + _ = _ + _")
        assert "n + 0 = n" in await told("declaration", names=["t"])
        assert (await call("solve", file=str(easy), text=false))["theorems"][0]["counterexample"]
        assert "has no line 9" in await told("goal", line=9)

        refused = await client.call_tool("solve", {"file": str(easy), "theorem": "tt"})
        assert refused.is_error and "Did you mean 't'" in refused.content[0].text
        assert warm and repls_in(tmp_path) == warm


async def test_a_cancelled_call_hangs_up_on_the_model_and_the_server_goes_on(tmp_path):
    need(".lean")
    (easy := tmp_path / "Easy.lean").write_text(EASY)
    with scripted(lambda prompt, sample: "rfl", delay=600) as model:
        flags = "--model", "scripted", "--base-url", model.url
        async with connect(tmp_path, *flags, PROOF_AGENT_POLICY="direct") as client:
            async with anyio.create_task_group() as group:
                group.start_soon(client.call_tool, "solve", {"file": str(easy), "timeout": 600})
                with anyio.fail_after(120):
                    while not model.requests:
                        await anyio.sleep(0.05)
                group.cancel_scope.cancel()
            assert await anyio.to_thread.run_sync(model.requests[0].ended.wait, 60)
            assert model.requests[0].closed_early

            # A project with other prover settings gets a prover that has them.
            warm = repls_in(tmp_path)
            (tmp_path / "agent.toml").write_text("check_timeout = 100")
            model.delay = 0
            again = await client.call_tool("solve", {"file": str(easy)})
            assert again.structured_content["theorems"][0]["status"] == "proved"
            assert not warm & repls_in(tmp_path)


async def test_a_long_run_answers_with_what_it_has_and_holds_up_no_question(tmp_path, monkeypatch):
    need(".lean")
    monkeypatch.setattr("agent.mcp_server._PATIENCE_SECONDS", 0.3)
    (hard := tmp_path / "Hard.lean").write_text(HARD)
    may_answer = threading.Event()

    def script(prompt, sample):
        may_answer.wait(120)
        return "exact ⟨1000003, 1000033, by decide⟩"

    with scripted(script) as model:
        flags = {**model.options, "policy": "direct", "samples": 1, "runs_dir": tmp_path, "jobs": 1}
        async with Client(make_server(flags)) as client:

            async def until(is_enough, tool, **arguments):
                with anyio.fail_after(120):
                    while True:
                        result = await client.call_tool(tool, {"file": str(hard), **arguments})
                        if is_enough(result):
                            return result.structured_content

            so_far = await until(lambda _: model.requests, "solve", in_place=True)
            assert "Call again" in so_far["running"]
            assert [theorem["status"] for theorem in so_far["theorems"]] == ["open"]
            await until(lambda result: "⊢" in result.content[0].text, "goal", line=2)
            may_answer.set()
            done = await until(
                lambda r: not r.structured_content["running"], "solve", in_place=True
            )
    assert (done["theorems"][0]["status"], model.calls) == ("proved", 1)


IMPORTING = {
    ".lean": (
        "def k : Nat := {}\n",
        "import Base\ntheorem t : k = 1 := by\n  sorry\n",
    ),
    ".thy": (
        'theory Base imports Main begin\ndefinition k :: nat where "k = {}"\nend\n',
        'theory Client imports Base begin\nlemma t: "k = 1" sorry\nend\n',
    ),
}


@pytest.mark.parametrize("suffix", IMPORTING)
async def test_no_verdict_rests_on_an_import_that_has_changed_since_it_was_loaded(tmp_path, suffix):
    need(suffix)
    base, file = tmp_path / f"Base{suffix}", tmp_path / f"Client{suffix}"
    definition, claim = IMPORTING[suffix]
    (tmp_path / "lakefile.toml").write_text('name = "p"\n[[lean_lib]]\nname = "Base"\n')
    file.write_text(claim)

    async with connect(tmp_path) as client:

        async def status(value, *, built=True):
            base.write_text(definition.format(value))
            if built and suffix == ".lean":
                await lake_build(tmp_path, "Base")
            result = await client.call_tool("solve", {"file": str(file), "deadline": 3600})
            return (
                "error" if result.is_error else result.structured_content["theorems"][0]["status"]
            )

        assert await status(1) == "proved"
        if suffix == ".lean":
            assert await status(2, built=False) in ("error", "refuted")
        assert await status(2) == "refuted"
        missed = await client.call_tool("solve", {"file": str(file), "line": 99})
        assert missed.is_error and "The nearest: t at" in missed.content[0].text
