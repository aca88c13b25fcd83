import hashlib
import io
import tarfile
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from anyio import to_thread

from agent.errors import Unavailable
from agent.provers.isabelle.setup.install import Bundle, install_bundle

pytestmark = pytest.mark.anyio
SIZE = 2**20


@contextmanager
def served(member, *, breaks=False, sha256=None, ranges=True):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        (entry := tarfile.TarInfo(member)).size = SIZE
        tar.addfile(entry, io.BytesIO(bytes(SIZE)))
    data, starts = archive.getvalue(), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            wanted = self.headers["Range"] if ranges else None
            starts.append(start := int(wanted[6:-1]) if wanted else 0)
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(data) - start))
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(data[start : SIZE // 2 if breaks and len(starts) == 1 else None])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        try:
            yield Bundle("I", url, sha256 or hashlib.sha256(data).hexdigest()), starts
        finally:
            server.shutdown()


async def install(bundle, folder):
    return await to_thread.run_sync(install_bundle, bundle, folder, lambda line: None)


async def test_a_broken_download_goes_on_where_it_stopped(tmp_path):
    with served("I/bin/isabelle", breaks=True) as (bundle, starts):
        with pytest.raises(Unavailable, match="Run it again"):
            await install(bundle, tmp_path)
        assert (await install(bundle, tmp_path)).is_file()
    assert 0 < starts[-1] <= SIZE // 2


async def test_a_server_that_cannot_go_on_is_asked_for_all_of_it_again(tmp_path):
    with served("I/bin/isabelle", breaks=True, ranges=False) as (bundle, _):
        for _ in range(2):
            with pytest.raises(Unavailable, match="Run it again"):
                await install(bundle, tmp_path)
        assert (await install(bundle, tmp_path)).stat().st_size == SIZE


async def test_it_installs_on_a_python_whose_tarfile_has_no_filter(tmp_path, monkeypatch):
    monkeypatch.setattr(tarfile.TarFile, "extractall", lambda self, path=".", members=None: None)
    with served("I/bin/isabelle") as (bundle, _):
        assert (await install(bundle, tmp_path)).is_file()


async def test_a_wrong_checksum_installs_nothing(tmp_path):
    with (
        served("I/bin/isabelle", sha256="0") as (bundle, _),
        pytest.raises(Unavailable, match="SHA"),
    ):
        await install(bundle, tmp_path)
    assert list(tmp_path.iterdir()) == []


async def test_no_member_lands_outside_the_folder(tmp_path):
    with served("../../escaped") as (bundle, _), pytest.raises(Unavailable):
        await install(bundle, tmp_path / "data")
    assert not (tmp_path / "escaped").exists()
