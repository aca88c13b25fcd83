import sys
from contextlib import suppress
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


@pytest.fixture(scope="session")
async def provers_with_no_repl():
    """The same, with Lean on its language server."""
    settings = Settings(jobs=2, check_timeout=CHECK_TIMEOUT)
    async with open_provers(settings, lambda line: None) as provers:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(STEPPER_SETTING, "server")
            # The stepper is chosen once, by whatever asks first.
            if find_lean():
                await (await provers.for_file(Path("T.lean"))).about()
        yield provers


@pytest.fixture(scope="session")
async def theories_provers():
    """The same, with Isabelle on the stepper for any release. That takes a server of its own."""
    settings = Settings(jobs=2, check_timeout=CHECK_TIMEOUT)
    async with open_provers(settings, lambda line: None) as provers:
        with pytest.MonkeyPatch.context() as patch, suppress(Unavailable):
            patch.setenv(ISABELLE_STEPPER, "theories")
            await provers.for_file(Path("Any.thy"))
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
