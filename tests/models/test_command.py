"""The model's options as a user meets them, on the command line."""

import json
import os

import pytest

from tests.conftest import need
from tests.policies.problems import LEAN
from tests.scripted import MODEL, Raw, refusal, scripted

pytestmark = pytest.mark.anyio

KEY = "sk-test-0123456789abcdef"


@pytest.fixture
def solve_with(command, tmp_path):
    """Runs `solve` with a key, and checks that the key went to the server and nowhere else."""

    async def solve_with(server, *options):
        (tmp_path / LEAN.file).write_text(LEAN.text)
        model = "--model", MODEL, "--base-url", server.url, "--policy", "direct"
        model += "--api-key-env", "OPENAI_API_KEY"
        env = {**os.environ, "OPENAI_API_KEY": KEY}
        done = await command("solve", LEAN.file, *model, *options, env=env)
        written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
        assert KEY.encode() not in b"".join([*written, (done.stdout + done.stderr).encode()])
        assert all(request.key == KEY for request in server.requests)
        return done

    return solve_with


async def test_a_run_reports_its_usage_and_cost(solve_with):
    need(".lean")
    with scripted(lambda *_: f"{LEAN.proof} -- {KEY}") as server:
        done = await solve_with(server, "--samples", 2, "--price", "1,2", "--json", "-v")
    usage = json.loads(done.stdout)["usage"]
    assert (done.returncode, usage["model_calls"]) == (0, 2)
    assert usage["cost"] == (usage["prompt_tokens"] + 2 * usage["completion_tokens"]) / 1e6 > 0


async def test_a_wrong_key_ends_the_run_at_once(solve_with):
    wrong = refusal(401, f"{KEY} is wrong")
    with scripted(lambda *_: "", listing=wrong, quirk=lambda _: wrong) as server:
        done = await solve_with(server)
    assert (done.returncode, "OPENAI_API_KEY" in done.stderr) == (3, True)


async def test_a_wrong_name_that_only_a_call_reveals_ends_the_run(solve_with):
    need(".lean")
    unknown = refusal(404, f"no such model for {KEY}")
    with scripted(lambda *_: "", listing=Raw(404), quirk=lambda _: unknown) as server:
        done = await solve_with(server)
    assert (done.returncode, len(server.requests), "--model" in done.stderr) == (3, 1, True)


async def test_a_cap_on_cost_without_a_price_is_refused(solve_with):
    with scripted(lambda *_: "") as server:
        done = await solve_with(server, "--max-cost", 1)
    assert (done.returncode, server.requests, "--price" in done.stderr) == (2, [], True)
