import hashlib
import io
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from anyio import to_thread

from agent.errors import Unavailable
from agent.provers.isabelle.setup.install import Bundle, install_bundle

pytestmark = pytest.mark.anyio


@contextmanager
def served(member, *, breaks=False, sha256=None):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(tarfile.TarInfo(member))
    data, starts = archive.getvalue(), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            starts.append(start := int(self.headers["Range"][6:-1]))
            self.send_response(206)
            self.send_header("Content-Length", str(len(data) - start))
            self.end_headers()
            self.wfile.write(data[start : 1000 if breaks and not start else None])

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
    assert starts == [0, 1000]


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
