import pytest

from agent.failure import plain_errors
from agent.settings import Settings
from agent.solving.provers import open_provers
from agent.solving.run import solve_files


@pytest.fixture
def solve_toys(toy_prover, tmp_path):
    """`await solve_toys({"A": text}, **settings)` writes `A.toy`, and solves it in place."""

    async def solve(files, *, listen=lambda event: None, stop=None, folder=tmp_path, **options):
        folder.mkdir(exist_ok=True)
        for name, text in files.items():
            (folder / f"{name}.toy").write_text(text)
        settings = Settings(
            **{"jobs": 1, "in_place": True, "runs_dir": tmp_path / "runs"} | options
        )
        with plain_errors():
            async with open_provers(settings, print) as provers:
                return await solve_files([folder], settings, provers, [listen], stop=stop)

    return solve
