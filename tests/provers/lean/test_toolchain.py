import pytest

from agent.errors import Unavailable
from agent.provers.lean.setup.project import header_of
from agent.provers.lean.setup.toolchain import Toolchain, built_repl, find_lean


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_the_setting_wins_over_path(tmp_path, monkeypatch):
    on_path, chosen = (program(tmp_path / folder / "lean", "") for folder in "ab")
    monkeypatch.setenv("PATH", str(on_path.parent))
    monkeypatch.delenv("PROOF_AGENT_LEAN", raising=False)
    assert find_lean() == on_path
    monkeypatch.setenv("PROOF_AGENT_LEAN", str(chosen))
    assert find_lean() == chosen
    monkeypatch.setenv("PROOF_AGENT_LEAN", str(tmp_path / "nothing"))
    with pytest.raises(Unavailable, match="no program"):
        find_lean()


@pytest.mark.anyio
async def test_a_toolchain_that_cannot_compile_the_repl_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    program(tmp_path / "bin" / "lake", "echo 'error: unknown constant'; exit 1")
    with pytest.raises(Unavailable, match=r"(?s)4\.1\.0: error: unknown constant.*elan override"):
        await built_repl(Toolchain(tmp_path, "4.1.0", "abc"), print)
    assert not [path for path in (tmp_path / "cache" / "proof-agent").iterdir() if path.is_dir()]


def test_a_header_may_have_comments_and_a_module_line():
    header = "module\n-- import No\npublic meta import A.B /- x -/ import all «C d»"
    assert header_of(f"/- licence -/\n{header}\n/-! doc -/\nimportant") == header
