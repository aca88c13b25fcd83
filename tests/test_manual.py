"""The manual's examples run, and its flags and links exist."""

import re
import shlex
import shutil
import sys

import anyio
import pytest
import typer

from agent.cli import app
from tests.conftest import ROOT, need

pytestmark = pytest.mark.anyio

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = typer.main.get_command(app).commands


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def flags(command):
    return {flag for option in command.params for flag in option.opts + option.secondary_opts}


@pytest.fixture
def clone(tmp_path):
    need(".lean")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")


async def test_the_commands_shown_succeed(clone, command, tmp_path):
    first = blocks("README.md", "sh")[0].rpartition("&&")[2]
    shown = "".join([first, *blocks("docs/usage.md", "sh"), *blocks("docs/runs.md", "sh")])
    for line in shown.splitlines():
        done = await command(*shlex.split(line.strip().removeprefix("python -m agent")))
        assert done.returncode == 0, (line, done.stdout, done.stderr)
    assert [*tmp_path.glob("runs/*/report.html")]


async def test_the_python_shown_runs(clone, tmp_path):
    code = "\n".join(blocks("docs/api.md", "python"))
    done = await anyio.run_process([sys.executable, "-c", code], cwd=tmp_path, check=False)
    assert done.returncode == 0, done.stderr.decode()
    assert b"total_append proved" in done.stdout


async def test_the_isabelle_example_is_solved(solve):
    result = await solve("Trees.thy", (ROOT / "examples" / "Trees.thy").read_text())
    assert [theorem.status for theorem in result.theorems] == ["proved"] * 3


def test_the_usage_page_has_every_flag_of_solve():
    shown = {*re.findall(r"--[a-z-]+", (ROOT / "docs" / "usage.md").read_text())}
    assert flags(COMMANDS["solve"]) - shown == {"files", "-v", "--reuse", "--helpers"}


@pytest.mark.parametrize("name", ["bench", "probe"])
def test_a_command_for_problems_lacks_the_flags_for_a_users_files(name):
    assert not flags(COMMANDS[name]) & {"--in-place", "--output", "--partial", "--summary"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_shows_only_flags_and_links_that_exist(page):
    text = page.read_text()
    for name, rest in re.findall(r"python -m agent (\w+)([^`\n]*)", text):
        assert {*re.findall(r"--[a-z-]+", rest)} <= flags(COMMANDS[name])
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], target
