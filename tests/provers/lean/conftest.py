from contextlib import asynccontextmanager

import pytest

from agent.source import Source
from tests.conftest import need


@pytest.fixture(params=["REPL", "server"])
def stepper(request):
    """Not a parameter of `provers` itself, which would restart the warm ones for each value."""
    return request.param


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
