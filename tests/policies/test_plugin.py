"""Policies, tools and models from other packages."""

import re
import sys
import tomllib
from pathlib import Path

import pytest

from agent.tools.closers.plugins import installed_tools
from tests.policies.problems import LEAN
from tests.scripted import scripted

pytestmark = pytest.mark.anyio

DOCS = (Path(__file__).parents[2] / "docs" / "policies.md").read_text()

TOOL = f"""
from agent.graph.results import Closed

async def close(task, hole):
    return Closed({LEAN.proof!r}, frozenset({{"oracle"}}))
"""

MODEL = """
from contextlib import nullcontext
from agent.models.interface import Answer, Reply

class Echo:
    batch, context_tokens = 1, None

    def __init__(self, text):
        self.text = text

    async def complete(self, prompt, samples):
        return Reply((Answer(self.text),), prompt_tokens=5, completion_tokens=7)

def open_echo(name, settings, announce):
    return nullcontext(Echo(name))
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays out a package as pip does."""

    def install(code, group, name, value):
        module = value.partition(":")[0]
        (info := tmp_path / "site" / f"{module}-1.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {module}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[{group}]\n{name} = {value}\n")
        (info.parent / f"{module}.py").write_text(code)
        monkeypatch.syspath_prepend(info.parent)
        monkeypatch.delitem(sys.modules, module, raising=False)
        installed_tools.cache_clear()

    yield install
    installed_tools.cache_clear()


async def test_the_policy_in_the_docs_runs(solve, install):
    code, project = re.findall(r"```(?:python|toml)\n(.*?)```", DOCS, re.DOTALL)
    ((group, points),) = tomllib.loads(project)["project"]["entry-points"].items()
    install(code, group, "thrifty", points["thrifty"])
    with scripted(lambda *_: LEAN.sketch) as server:
        result = await solve(LEAN.file, LEAN.text, policy="thrifty", samples=1, **server.options)
    assert result.theorems[0].status == "proved"
    assert len(code.splitlines()) < 30


async def test_a_tool_joins_the_automation(solve, install):
    install(TOOL, "proof_agent.tools", "oracle", "oracle:close")
    (theorem,) = (await solve(LEAN.file, LEAN.text, policy="hammer")).theorems
    assert (theorem.status, theorem.by) == ("proved", ["oracle"])


async def test_a_model_is_named_by_its_kind(solve, install):
    install(MODEL, "proof_agent.models", "echo", "echo:open_echo")
    options = {"model": f"echo:{LEAN.proof}", "policy": "direct", "samples": 1}
    result = await solve(LEAN.file, LEAN.text, **options)
    assert (result.theorems[0].status, result.usage.completion_tokens) == ("proved", 7)
