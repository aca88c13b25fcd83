import anyio
import pytest

from agent.errors import BadInput
from agent.record.result import Status
from agent.settings import Settings
from agent.solving.workspace import open_workspace
from agent.source import Source

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("toy_prover")]

TEXT = "import A\ntheorem t: a := sorry\n"


@pytest.fixture
async def workspace(tmp_path):
    (tmp_path / "A.toy").write_text("fact a\nslow s\n")
    (tmp_path / "B.toy").write_text(TEXT)
    async with open_workspace(Settings(runs_dir=tmp_path / "runs"), print) as workspace:
        yield workspace


async def opened(workspace, file, *settings):
    async with workspace.open(file, *settings) as document:
        return document


async def test_file_is_kept_until_it_or_an_import_changes(workspace, tmp_path):
    file = tmp_path / "B.toy"
    first = await opened(workspace, file)
    assert await opened(workspace, Source(file, TEXT)) is first
    (tmp_path / "A.toy").write_text("fact b\n")
    assert (second := await opened(workspace, file)) is not first
    file.write_text(TEXT + "theorem u: b := sorry\n")
    assert len((await opened(workspace, file)).targets) == len(second.targets) + 1


async def test_other_settings_get_other_provers(workspace, tmp_path):
    first = await opened(workspace, tmp_path / "B.toy")
    assert await opened(workspace, tmp_path / "B.toy", Settings(check_timeout=7)) is not first


async def test_file_that_does_not_open_leaves_the_workspace_working(workspace, tmp_path):
    with pytest.raises(BadInput, match="Missing"):
        await opened(workspace, Source(tmp_path / "C.toy", "import Missing\n"))
    assert (await opened(workspace, tmp_path / "B.toy")).targets


async def test_unsaved_text_is_solved_and_never_written_over_the_saved(workspace, tmp_path):
    file = tmp_path / "B.toy"
    settings = workspace.settings.model_copy(update={"in_place": True})
    result = await workspace.solve([Source(file, TEXT.replace(" t:", " u:"))], settings)
    assert [(t.name, t.status) for t in result.theorems] == [("u", Status.PROVED)]
    assert file.read_text() == TEXT and result.exit_status == 1


async def test_opening_does_not_wait_for_a_run(workspace, tmp_path):
    searching = anyio.Event()
    slow = Source(tmp_path / "C.toy", "import A\ntheorem u: s := sorry\n")

    def listen(event):
        if event["event"] == "search_started":
            searching.set()

    async with anyio.create_task_group() as group:
        group.start_soon(workspace.solve, [slow], None, [listen])
        await searching.wait()
        await opened(workspace, tmp_path / "B.toy")
        assert not [*(tmp_path / "runs").glob("*/result.json")]
        group.cancel_scope.cancel()
