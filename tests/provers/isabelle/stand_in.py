"""Plays `isabelle`, given a release's name and home. Its server logs to stderr, as 2026's does."""

import socket
import sys

name, home, tool, *arguments = sys.argv[1:]
if tool == "getenv":
    for variable in arguments[1:]:
        print(name if variable == "ISABELLE_NAME" else home)
else:
    with socket.create_server(("127.0.0.1", 0)) as server:
        print(f'server "s" = 127.0.0.1:{server.getsockname()[1]} (password "p")', flush=True)
        connection, _ = server.accept()
        print("a line of the log\n" * 300_000, file=sys.stderr, flush=True)
        connection.sendall(b'OK {}\nOK {"task": "t"}\nFINISHED {"session_id": "s"}\n')
        server.accept()
