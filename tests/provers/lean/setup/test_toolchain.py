import platformdirs
import pytest

from agent.errors import Unavailable
from agent.provers.lean.setup import toolchain
from agent.provers.lean.setup.project import Projects
from agent.provers.lean.setup.toolchain import find_lean, toolchain_in
from agent.source import Source
from tests.provers.lean.setup.programs import elan, program, release

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    for name in ("PROOF_AGENT_LEAN", "ELAN_HOME", "ELAN_TOOLCHAIN", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "path" / "bin"))


def pinned_to(folder, name):
    folder.mkdir()
    (folder / "lean-toolchain").write_bytes(f"\ufeff{name}\r\n".encode())
    return folder


def test_the_setting_wins_over_path(tmp_path, monkeypatch):
    on_path, chosen = release(tmp_path / "path", "4.9.0"), release(tmp_path / "other", "4.9.0")
    assert find_lean() == on_path
    monkeypatch.setenv("PROOF_AGENT_LEAN", str(chosen))
    assert find_lean() == chosen
    monkeypatch.setenv("PROOF_AGENT_LEAN", str(tmp_path / "nothing"))
    with pytest.raises(Unavailable, match="no program"):
        find_lean()


async def test_the_newest_whole_installation_serves_unless_an_older_one_is_pinned(tmp_path):
    home = platformdirs.user_data_path("proof-agent")
    for version in ("4.9.0", "4.33.0", "4.34.0"):
        release(home / f"lean-{version}", version)
    for version in ("4.9.0", "4.33.0"):
        (home / f"lean-{version}" / ".complete").touch()
    assert (await toolchain_in(None, pytest.fail)).version == "4.33.0"
    old = pinned_to(tmp_path / "old", "leanprover/lean4:v4.9.0")
    assert (await toolchain_in(old, pytest.fail)).version == "4.9.0"


async def test_each_file_gets_its_release_from_an_elan_that_is_not_on_path(tmp_path):
    release(tmp_path / "path", "4.33.0")
    elan(tmp_path, "4.9.0", "4.27.0")
    projects = Projects(pytest.fail)
    for version in ("4.9.0", "4.27.0", "4.33.0"):
        folder = pinned_to(tmp_path / version, f"leanprover/lean4:v{version}")
        context = await projects.context(Source(folder / "deep" / "T.lean", ""))
        assert context.imports.toolchain.version == version


async def test_a_release_that_elan_cannot_get_is_named_with_its_command(tmp_path):
    elan(tmp_path, "4.9.0")
    folder = pinned_to(tmp_path / "p", "leanprover/lean4:v4.18.0")
    with pytest.raises(Unavailable, match=r"`elan toolchain install leanprover/lean4:v4\.18\.0`"):
        await toolchain_in(folder, print)


async def test_an_elan_with_no_default_gives_way_to_our_installation(tmp_path):
    elan(tmp_path)
    prefix = platformdirs.user_data_path("proof-agent") / "lean-4.33.0"
    release(prefix, "4.33.0")
    (prefix / ".complete").touch()
    assert (await toolchain_in(tmp_path, pytest.fail)).root == prefix


async def test_without_elan_it_says_once_that_another_release_is_used(tmp_path):
    release(tmp_path / "path", "4.33.0")
    folder = pinned_to(tmp_path / "p", "leanprover/lean4:v4.33.0-rc1")
    projects = Projects((said := []).append)
    for name in ("A.lean", "B.lean"):
        await projects.context(Source(folder / name, ""))
    [line] = said
    assert "v4.33.0-rc1, but Lean 4.33.0 is used" in line and "elan toolchain install" in line


async def test_a_lean_that_never_answers_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(toolchain, "ASK_SECONDS", 0.5)
    program(tmp_path / "path" / "bin" / "lean", "sleep 600")
    with pytest.raises(Unavailable, match="`lean --print-prefix` did not end"):
        await toolchain_in(None, print)
