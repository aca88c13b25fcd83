"""The server's socket and password, and an ML process that dies under it."""

import anyio
import psutil
import pytest

from agent.source import Source
from tests.conftest import need

pytestmark = pytest.mark.anyio


async def test_the_server_is_on_loopback_and_its_password_is_in_no_record(solve, provers, tmp_path):
    await solve("T.thy", 'theory T imports Main begin lemma "rev [] = []" sorry end')
    prover = await provers.for_file(tmp_path / "T.thy")
    server = next(server for server in prover._servers.values() if server._process)
    family = psutil.Process(server._process.pid).children(recursive=True)
    sockets = [s for process in family for s in process.net_connections() if s.status == "LISTEN"]
    assert {socket.laddr.ip.removeprefix("::ffff:") for socket in sockets} == {"127.0.0.1"}
    records = [file.read_bytes() for file in (tmp_path / "runs").rglob("*") if file.is_file()]
    assert records and not any(server._client.password.encode() in data for data in records)


async def test_an_ml_process_that_dies_while_imports_load_is_replaced(provers, tmp_path):
    need(".thy")
    # The import ends its own process, the first time that it is loaded.
    once = f'Path.explode "{tmp_path / "died"}"'
    die = 'ignore (Isabelle_System.bash ("kill -9 " ^ string_of_int (ML_Pid.get ())))'
    ml = f'if File.exists ({once}) then () else (File.write ({once}) ""; {die})'
    (tmp_path / "Dies.thy").write_text(
        rf"theory Dies imports Main begin ML \<open>{ml}\<close> end"
    )
    source = Source(tmp_path / "T.thy", 'theory T imports Dies begin lemma t: "True" .. end')
    with anyio.fail_after(300):
        checked = await (await provers.for_file(source.path)).examine(source)
    assert (tmp_path / "died").exists()
    assert ([(d.name, d.error) for d in checked.declarations], checked.faults) == (
        [("t", None)],
        (),
    )
