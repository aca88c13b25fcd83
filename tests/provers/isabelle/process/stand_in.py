"""Plays `isabelle`, given a release's name and home. Its server is as 2026's.

It logs to stderr, and abbreviates the names of files. A theory `Loops` never ends, and
`Unconsolidated` ends without an answer, unless that is asked for at once.
Each file `locked-…` in its home fails one start.
"""

import json
import socket
import sys
from pathlib import Path

name, home, tool, *arguments = sys.argv[1:]
SETTINGS = {
    "ISABELLE_NAME": name,
    "ISABELLE_DIRECTORIES": "~:$ISABELLE_HOME_USER:~~:$AFP_BASE/thys",
    "USER_HOME": "/home/u",
    "AFP_BASE": "/opt/afp",
}
FILES = ["~/work/A.thy", "$AFP_BASE/thys/B.thy", "~~/src/C.thy", "/other/~/D.thy"]


def reply(request):
    if b"use_theories" not in request:
        return 'FINISHED {"session_id": "s"}'
    status = {"unprocessed": 0, "running": int(b"Loops" in request), "canceled": False}
    nodes = [{"node_name": f, "theory_name": "T", "status": status, "messages": []} for f in FILES]
    unanswered = b"Unconsolidated" in request and b'"check_limit": 0' in request
    if unanswered:
        nodes.append({"node_name": "/Unconsolidated.thy", "status": status | {"finished": 4}})
    if status["running"] or unanswered:
        return f"NOTE {json.dumps({'kind': 'nodes_status', 'nodes_status': nodes})}"
    return f"FINISHED {json.dumps({'nodes': nodes})}"


if tool == "getenv":
    for variable in arguments[1:]:
        print(SETTINGS.get(variable, home))
elif locks := sorted(Path(home).glob("locked-*")):
    locks[0].unlink()
    print("*** [SQLITE_BUSY] The database file is locked (database is locked)")
else:
    with socket.create_server(("127.0.0.1", 0)) as server:
        print(f'server "s" = 127.0.0.1:{server.getsockname()[1]} (password "p")', flush=True)
        while True:
            connection, _ = server.accept()
            print("a line of the log\n" * 300_000, file=sys.stderr, flush=True)
            with connection.makefile("rb") as lines:
                _, request = lines.readline(), lines.readline()
            connection.sendall(f'OK {{}}\nOK {{"task": "t"}}\n{reply(request)}\n'.encode())
