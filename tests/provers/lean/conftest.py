from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from agent.provers.lean.setup.accelerator import STEPPER_SETTING
from agent.settings import Settings
from agent.solving.provers import open_provers
from agent.source import Source
from tests.conftest import CHECK_TIMEOUT, need


@pytest.fixture
async def lean(provers, tmp_path):
    need(".lean")
    return await provers.for_file(tmp_path / "T.lean")


@pytest.fixture
def opened(lean, tmp_path):
    """`async with opened(text) as (document, state)`, with the state of its last target."""

    @asynccontextmanager
    async def opened(text):
        async with lean.open(Source(tmp_path / "T.lean", text)) as document:
            yield document, document.targets[-1].sites[0].state

    return opened


@pytest.fixture(scope="session")
async def provers_with_no_repl():
    need(".lean")
    settings = Settings(jobs=2, check_timeout=CHECK_TIMEOUT)
    async with open_provers(settings, lambda line: None) as provers:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(STEPPER_SETTING, "server")
            # The stepper is chosen once, by whatever asks first.
            await (await provers.for_file(Path("T.lean"))).about()
        yield provers
