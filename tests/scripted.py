"""An OpenAI-compatible server on loopback whose answers a test scripts.

with scripted(lambda prompt, sample: "by simp" if "rev" in asked(prompt) else "sorry") as server:
    ...  # --model scripted --base-url {server.url}
assert server.calls == 1
"""

import json
import select
import socket
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

MODEL = "scripted"


@dataclass
class Request:
    path: str
    body: dict[str, Any]
    key: str
    prompt: str
    headers: dict[str, str]
    answered: bool = False
    closed_early: bool = False
    """The client hung up during the delay."""
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def n(self) -> int:
        return int(self.body.get("n", 1))


@dataclass(frozen=True)
class Raw:
    """A whole HTTP response. Status 0 closes the connection without one."""

    status: int
    body: object = b""
    headers: Mapping[str, str] = field(default_factory=dict)


def refusal(status: int, message: str, **fields: object) -> Raw:
    return Raw(status, {"error": {"message": message, **fields}})


def streamed(*events: object) -> Raw:
    lines = (f"data: {e if isinstance(e, str) else json.dumps(e)}\r\n\r\n" for e in events)
    return Raw(200, f": busy\n\n{''.join(lines)}".encode(), {"Content-Type": "text/event-stream"})


Script = Callable[[str, int], str | dict[str, Any]]
"""From a prompt, and how often that text was answered before: the text, or the whole choice."""


@dataclass
class Scripted:
    script: Script
    delay: float | Callable[[str], float] = 0
    """Seconds for each request, or a function of its prompt."""
    quirk: Callable[[Request], Raw | None] = lambda request: None
    """May answer a request in place of the script."""
    edit: Callable[[dict[str, Any]], object] = lambda reply: None
    """May change the script's reply before it is sent."""
    listing: Raw = Raw(200, {"data": [{"id": MODEL, "owned_by": "tests"}]})
    url: str = ""
    requests: list[Request] = field(default_factory=list)
    most_in_flight: int = 0
    _answered: Counter[str] = field(default_factory=Counter)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def prompts(self) -> list[str]:
        return [request.prompt for request in self.requests]

    @property
    def calls(self) -> int:
        """The completions that the script has given."""
        return self._answered.total()

    @property
    def options(self) -> dict[str, Any]:
        """The settings that name this server."""
        return {"model": MODEL, "base_url": self.url}

    def respond(self, request: Request, connection: socket.socket) -> Raw:
        with self._lock:
            self.requests.append(request)
            in_flight = sum(not other.ended.is_set() for other in self.requests)
            self.most_in_flight = max(self.most_in_flight, in_flight)
        if raw := self.quirk(request):
            return raw
        delay = self.delay(request.prompt) if callable(self.delay) else self.delay
        # A client that waits sends nothing, so there is something to read only if it has gone.
        if delay and select.select([connection], [], [], delay)[0]:
            request.closed_early = True
            return Raw(0)
        with self._lock:
            first = self._answered[request.prompt]
            self._answered[request.prompt] += request.n
        choices = [self._choice(request, first + i) | {"index": i} for i in range(request.n)]
        usage = {"prompt_tokens": len(request.prompt) // 2, "completion_tokens": 0}
        for choice in choices:
            text = choice.get("text") or choice.get("message", {}).get("content") or ""
            usage["completion_tokens"] += len(text) // 2 + 1
        self.edit(reply := {"choices": choices, "usage": usage})
        request.answered = True
        return Raw(200, reply)

    def _choice(self, request: Request, sample: int) -> dict[str, Any]:
        answer = self.script(request.prompt, sample)
        if isinstance(answer, dict):
            return answer
        if "messages" in request.body:
            return {"message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
        return {"text": answer, "finish_reason": "stop"}


def asked(prompt: str) -> str:
    """What a chat prompt asks to prove, without its advice: a child's goal, or else the file."""
    marker = "The goal at the end of that text:"
    return (
        prompt.partition(marker)[2].split("```")[1] if marker in prompt else prompt.split("```")[1]
    )


class _Handler(BaseHTTPRequestHandler):
    server: "_Server"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self._send(self.server.scripted.listing if self.path.endswith("/models") else Raw(200))

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        messages = body.get("messages", body.get("input"))
        last = messages[-1] if messages else {"content": body.get("prompt", "")}
        prompt = last.get("content") or last.get("output", "")
        key = self.headers.get("Authorization", "").removeprefix("Bearer ")
        request = Request(self.path, body, key, prompt, dict(self.headers))
        try:
            raw = self.server.scripted.respond(request, self.connection)
        finally:
            request.ended.set()
        self._send(raw)

    def _send(self, raw: Raw) -> None:
        body = raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()
        usual = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        if not raw.status or "Content-Length" in raw.headers:
            self.close_connection = True
        if raw.status:
            self.send_response(raw.status)
            for name, value in {**usual, **raw.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    scripted: Scripted


@contextmanager
def scripted(script: Script, *, port: int = 0, **behaviour: Any) -> Iterator[Scripted]:
    """`behaviour` sets the fields of `Scripted`."""
    with _Server(("127.0.0.1", port), _Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}/v1"
        server.scripted = Scripted(script, url=url, **behaviour)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.scripted
        finally:
            server.shutdown()
