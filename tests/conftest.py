import inspect
import re
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import pytest

from agent import launcher
from agent.errors import Unavailable
from agent.provers import BACK_ENDS
from agent.provers.isabelle.prover import STEPPER_SETTING as ISABELLE_STEPPER
from agent.provers.isabelle.setup.toolchain import find_program
from agent.provers.lean.setup.accelerator import STEPPER_SETTING
from agent.provers.lean.setup.toolchain import find_lean, toolchain_in
from agent.settings import Settings
from agent.solving.provers import open_provers
from agent.solving.run import solve_files
from tests.toy.back_end import ToyBackEnd

ROOT = Path(__file__).parent.parent
CHECK_TIMEOUT = 10


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the slow_on_any_release cases")


def pytest_runtest_setup(item):
    is_slow = item.get_closest_marker("slow_on_any_release") and not item.config.option.slow
    if is_slow and re.search("theories|server", item.callspec.id):
        pytest.skip("SLOW on the stepper for any release: run with --slow")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Under `--dist loadgroup`, one worker gets all tests of a warm Isabelle, and starts it once.

    A test in the wrong group costs only a second start.
    """
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_warm_isabelle(item) or item.path.stem))


def _warm_isabelle(item):
    if not {"provers", "theories_provers"} & {*item.fixturenames}:
        return None
    case = item.name.partition("[")[2]
    if "theories" in case or "provers" not in item.fixturenames:
        return "theories"
    if re.search("lean", case, re.I) or "lean" in item.path.relative_to(ROOT).parts:
        return None
    text = item.nodeid + inspect.getsource(item.function)
    return "service" if re.search(r"isabelle|\bthy\b", text, re.I) else None


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


def need(suffix):
    """Skip a test whose prover is absent. No test may start the download of one."""
    try:
        if not (find_program() if suffix == ".thy" else find_lean()):
            raise Unavailable("Lean was not found. Run `python -m agent setup lean`.")
    except Unavailable as absent:
        pytest.skip(f"NO PROVER: {absent}")


async def lake_build(project, module):
    toolchain = await toolchain_in(project, print)
    await launcher.run([toolchain.lake, "build", module], cwd=project, env=toolchain.environment)


@pytest.fixture(scope="session")
async def provers():
    """Real provers, warm for the whole test run."""
    settings = Settings(jobs=2, check_timeout=CHECK_TIMEOUT)
    async with open_provers(settings, lambda line: None) as provers:
        yield provers


@asynccontextmanager
async def provers_with(variable, stepper):
    """Each starts on first use. A stepper is chosen once, by whatever asks first."""
    settings = Settings(jobs=2, check_timeout=CHECK_TIMEOUT)
    async with open_provers(settings, lambda line: None) as provers:
        for_file, chosen = provers.for_file, set()

        async def choosing(path):
            if path.suffix not in chosen:
                with pytest.MonkeyPatch.context() as patch:
                    patch.setenv(variable, stepper)
                    prover = await for_file(path)
                    if path.suffix == ".lean":
                        await prover.about()
                chosen.add(path.suffix)
            return await for_file(path)

        provers.for_file = choosing
        yield provers


@pytest.fixture(scope="session")
async def provers_with_no_repl():
    """The same, with Lean on its language server."""
    async with provers_with(STEPPER_SETTING, "server") as provers:
        yield provers


@pytest.fixture(scope="session")
async def theories_provers():
    """The same, with Isabelle on the stepper for any release. That takes a server of its own."""
    async with provers_with(ISABELLE_STEPPER, "theories") as provers:
        yield provers


@pytest.fixture(params=["service", "theories"])
def isabelle_provers(request, provers, theories_provers):
    """Runs a test on each of Isabelle's steppers."""
    need(".thy")
    return provers if request.param == "service" else theories_provers


@pytest.fixture
def toy_prover():
    BACK_ENDS.append(back_end := ToyBackEnd())
    yield
    BACK_ENDS.remove(back_end)


@pytest.fixture
def solve(provers, tmp_path):
    """`await solve("T.lean", text, **settings)` solves that file in place, in `tmp_path`."""

    async def solve(name, text, *, events=None, resume=None, **settings):
        path = tmp_path / name
        need(path.suffix)
        if text is not None:
            path.write_bytes(text.encode())
        defaults = {"jobs": 2, "timeout": 60, "in_place": True, "runs_dir": tmp_path / "runs"}
        listeners = [] if events is None else [events.append]
        return await solve_files(
            [path], Settings(**defaults | settings), provers, listeners, resume
        )

    return solve


@pytest.fixture
def command(tmp_path):
    """`await command("solve", …)` runs the command line in `tmp_path`."""

    async def command(*arguments, env=None):
        done = await anyio.run_process(
            [sys.executable, "-m", "agent", *map(str, arguments)],
            cwd=tmp_path,
            env=env,
            check=False,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return command
