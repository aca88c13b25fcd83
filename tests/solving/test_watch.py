from contextlib import asynccontextmanager, nullcontext

import anyio
import pytest

from agent import source as sources
from agent.errors import BadInput
from agent.provers.extent import FEW_LINES
from agent.settings import Settings
from agent.solving.watch import Watch
from agent.solving.workspace import open_workspace
from agent.source import Source

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("toy_prover")]


class Watched:
    def __init__(self):
        self.send, self.reports = anyio.create_memory_object_stream(100)
        self.searched, self.searching = [], anyio.Event()

    def listen(self, event):
        if event["event"] == "search_started":
            self.searched.append(event["theorem"])
            self.searching.set()

    async def statuses(self):
        self.result = await self.reports.receive()
        return {theorem.name: theorem.status for theorem in self.result.theorems}


@asynccontextmanager
async def watching(path, **options):
    runs = (path if path.is_dir() else path.parent) / "runs"
    settings, watched = Settings(in_place=True, jobs=1, runs_dir=runs, **options), Watched()
    async with open_workspace(settings, print, stays=True) as workspace:
        report = watched.send.send_nowait
        watch = Watch(workspace, [path], report, lambda: nullcontext(watched.listen))
        with watched.send, watched.reports, anyio.fail_after(60):
            async with anyio.create_task_group() as group:
                group.start_soon(watch.run)
                yield watched
                group.cancel_scope.cancel()


def append(path, text):
    path.write_text(path.read_text() + text)


async def test_each_save_is_answered_once_and_an_open_target_is_searched_once(tmp_path):
    (file := tmp_path / "A.toy").write_text("fact a\ntheorem hard: h := sorry\n")
    async with watching(file) as watched:
        assert await watched.statuses() == {"hard": "open"}
        append(file, "theorem t: a := sorry\n")
        assert await watched.statuses() == {"hard": "open", "t": "proved"}
        await anyio.sleep(0.2)
        file.write_text(file.read_text().replace("hard: h", "hard: a"))
        assert await watched.statuses() == {"hard": "proved"}
    assert watched.searched == ["hard", "t", "hard"]
    assert "sorry" not in file.read_text()


async def test_a_proof_that_is_half_typed_is_not_written_over(tmp_path):
    text = "fact a\ntheorem typing: a := au\ntheorem t: a := sorry\n"
    (file := tmp_path / "A.toy").write_text(text)
    async with watching(file) as watched:
        assert await watched.statuses() == {"t": "proved"}
    assert [fault.line for fault in watched.result.files[0].faults] == [2]
    assert file.read_text() == text.replace("sorry", "auto")


async def test_a_save_ends_the_search_on_the_old_text(tmp_path):
    (file := tmp_path / "A.toy").write_text("slow s\nfact a\ntheorem t: s := sorry\n")
    async with watching(file, timeout=3600) as watched:
        await watched.searching.wait()
        file.write_text("fact a\ntheorem u: a := sorry\n")
        assert await watched.statuses() == {"u": "proved"}
    assert file.read_text() == "fact a\ntheorem u: a := auto\n"


@pytest.mark.parametrize("whole_folder", [False, True])
async def test_a_saved_import_gives_an_open_target_another_search(tmp_path, whole_folder):
    (tmp_path / "A.toy").write_text("fact b\n")
    (file := tmp_path / "B.toy").write_text("import A\ntheorem t: a := sorry\n")
    async with watching(tmp_path if whole_folder else file) as watched:
        assert await watched.statuses() == {"t": "open"}
        append(tmp_path / "A.toy", "fact a\n")
        assert await watched.statuses() == {"t": "proved"}


async def test_a_new_hole_in_a_long_file_is_answered_before_the_rest_is_checked(tmp_path):
    text = "fact a\ntheorem t: a := auto\n" + "\n" * (FEW_LINES + 1)
    (file := tmp_path / "A.toy").write_text(text)
    async with watching(file) as watched:
        await watched.statuses()
        file.write_text(text.replace("auto", "sorry"))
        assert await watched.statuses() == {"t": "proved"}
        assert (watched.result.files[0].checked_to, file.read_text()) == (2, text)


async def test_a_file_that_cannot_be_read_is_reported_and_watched_on(tmp_path):
    (file := tmp_path / "A.toy").write_text("fact a\n")
    async with watching(file) as watched:
        await watched.statuses()
        file.write_bytes(b"\xff")
        assert isinstance(await watched.reports.receive(), BadInput)
        file.write_text("fact a\ntheorem t: a := sorry\n")
        assert await watched.statuses() == {"t": "proved"}


@pytest.mark.parametrize("saves", [1, 2])
@pytest.mark.parametrize("by_renaming", [False, True])
def test_a_save_in_the_instant_of_our_write_is_kept(tmp_path, monkeypatch, saves, by_renaming):
    (file := tmp_path / "A.toy").write_text("old")
    read, exchange, typed = Source.read(file), sources.exchange, []

    def save_first(*paths):
        if len(typed) < saves:
            typed.append(f"typed {len(typed)}")
            (written := tmp_path / "new" if by_renaming else file).write_text(typed[-1])
            written.replace(file)
        return exchange(*paths) or pytest.skip("this file system cannot swap two files")

    monkeypatch.setattr(sources, "exchange", save_first)
    assert not Source(file, "ours").write(file, over=read)
    assert file.read_text() == typed[-1]
