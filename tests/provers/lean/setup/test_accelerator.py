import pytest

from agent.errors import BadInput
from agent.provers.lean.setup.accelerator import STEPPER_SETTING, choose
from agent.provers.lean.setup.toolchain import Toolchain
from tests.provers.lean.setup.programs import program

pytestmark = pytest.mark.anyio


@pytest.fixture
def chosen(tmp_path, monkeypatch):
    """`await chosen(script)`: the choice where Lake does that, its lines, and the builds so far."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv(STEPPER_SETTING, raising=False)
    (builds := tmp_path / "builds").touch()

    async def chosen(script):
        program(tmp_path / "bin" / "lake", f"echo >> '{builds}'\n{script}")
        choice = await choose(Toolchain(tmp_path, "4.9.0", "abc"), (said := []).append)
        return choice, [line for line in said if "stepper" in line], len(builds.read_text())

    return chosen


async def test_a_failed_build_is_told_in_one_line_and_tried_again_only_on_request(chosen, tmp_path):
    failing = "echo 'error: unknown constant'; echo 'error: Lean exited with code 1'; sleep 600"
    for _ in range(2):
        choice, [line], builds = await chosen(failing)
        assert (choice.fast, builds) == (False, 1)
    [note] = tmp_path.glob("cache/proof-agent/*.failed")
    assert "4.9.0" in line and "unknown constant" in line and f"delete {note}" in line
    note.unlink()
    assert (await chosen(failing))[2] == 2


@pytest.mark.parametrize(
    "script",
    [
        "echo 'error: No space left on device'; exit 1",
        "echo 'error: Lean exited with code 137'; exit 1",
        "kill -TERM $$",
    ],
)
async def test_a_build_that_was_cut_short_is_not_remembered(chosen, script):
    for count in (1, 2):
        choice, [_], builds = await chosen(script)
        assert (choice.fast, builds) == (False, count)


@pytest.mark.parametrize("repl", ["exit 1", 'while read -r _; do printf "{}\\n\\n"; done'])
async def test_a_repl_that_builds_and_answers_wrongly_is_not_used(chosen, tmp_path, repl):
    built = program(tmp_path / "repl", repl)
    for _ in range(2):
        choice, [line], builds = await chosen(f"install -D '{built}' .lake/build/bin/repl")
        assert (choice.fast, builds) == (False, 1) and "self-test" in line


async def test_a_cache_that_cannot_be_written_costs_only_the_repl(chosen, tmp_path):
    (tmp_path / "cache").touch()
    choice, [line], _ = await chosen("exit 0")
    assert not choice.fast and "XDG_CACHE_HOME" in line


async def test_the_setting_chooses_the_server_with_no_build(chosen, monkeypatch):
    monkeypatch.setenv(STEPPER_SETTING, "server")
    choice, lines, builds = await chosen("exit 0")
    assert (choice.fast, lines, builds) == (False, [], 0)
    monkeypatch.setenv(STEPPER_SETTING, "sever")
    with pytest.raises(BadInput, match="`server`"):
        await chosen("exit 0")
