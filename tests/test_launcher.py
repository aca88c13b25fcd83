import subprocess
import sys

import psutil
import pytest

from agent import launcher
from agent.settings import Settings
from agent.solving.provers import open_provers

# A grandchild in a session of its own that ignores SIGTERM, and whose parent has gone.
STUBBORN = """
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if not os.fork():
    os.setsid()
    if not os.fork():
        print(os.getpid(), flush=True)
        time.sleep(120)
    os._exit(0)
time.sleep(120)
"""
PARENT = """
import sys, time
from agent import launcher
child = launcher.popen([sys.executable, "-c", sys.argv[1]])
print(child.stdout.readline(), end="", flush=True)
time.sleep(120)
"""


@pytest.mark.anyio
async def test_a_child_gets_what_builds_need_and_no_secret_among_it(monkeypatch):
    needed = {
        "LEAN_PATH": "/opt/lean@4:/lib",
        "ISABELLE_IDENTIFIER": "mine",
        "LC_ALL": "C.UTF-8",
        "HF_HOME": "/models",
        "http_proxy": "http://proxy.example:3128",
    }
    names = "OPENAI_API_KEY2 PGPASSWORD DATABASE_URL ANYTHING LAKE_CACHE_KEY HF_TOKEN LC_PASSWD"
    withheld = dict.fromkeys(names.split(), "hidden") | {
        "HTTPS_PROXY": "http://me:hidden@proxy.example",
        "ALL_PROXY": "me:hidden@proxy.example:1080",
        "JAVA_TOOL_OPTIONS": "-Dhttp.proxyPassword=hidden",
    }
    for name, value in (needed | withheld).items():
        monkeypatch.setenv(name, value)
    seen = (await launcher.run(["env"])).stdout
    assert "hidden" not in seen
    assert {f"{name}={value}" for name, value in needed.items()} <= {*seen.splitlines()}


@pytest.mark.anyio
async def test_a_variable_that_the_user_names_is_passed_for_that_run_alone(monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "wanted")
    async with open_provers(Settings(pass_env=["MY_TOKEN"]), print):
        assert "MY_TOKEN=wanted" in (await launcher.run(["env"])).stdout
    assert "MY_TOKEN" not in (await launcher.run(["env"])).stdout


@pytest.mark.anyio
async def test_the_models_key_is_withheld_whatever_its_variable_is_called(monkeypatch):
    monkeypatch.setenv("LEAN_SERVER", "the key")
    async with open_provers(Settings(api_key_env="LEAN_SERVER"), print):
        assert "LEAN_SERVER" not in (await launcher.run(["env"])).stdout


@pytest.mark.anyio
async def test_the_exit_status_is_the_childs():
    assert (await launcher.run(["sh", "-c", "exit 7"])).returncode == 7


@pytest.mark.anyio
async def test_a_child_that_is_killed_runs_once_more(tmp_path):
    script = "[ -e ran ] && echo again || { touch ran; kill -9 $$; }"
    assert (await launcher.run(["sh", "-c", script], cwd=tmp_path)).stdout == "again\n"


@pytest.mark.skipif(sys.platform != "linux", reason="orphans are adopted on Linux only")
def test_no_descendant_outlives_a_parent_that_is_killed():
    with subprocess.Popen(
        [sys.executable, "-c", PARENT, STUBBORN], stdout=subprocess.PIPE
    ) as parent:
        orphan = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    assert psutil.wait_procs([orphan], timeout=60)[1] == []
