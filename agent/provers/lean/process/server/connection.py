"""JSON-RPC with a child process, framed as the Language Server Protocol frames it."""

import asyncio
import itertools
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from agent.provers.lean.process.errors import Died

_MAX_HEADER = 2**16
_SEND_SECONDS = 1
_PEEK = 80
_REFERENCES = re.compile(rb'[{,]"method":"\$/lean/ilean')
"""After each edit, Lean lists every name in the file. That is too long to parse for nothing."""
_ENDED = (anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


class Refused(Exception):
    """The server has answered a request with an error."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Connection:
    def __init__(
        self, process: Process, notified: Callable[[str, Any], None], stderr_tail: Callable[[], str]
    ) -> None:
        self._process = process
        self._notified = notified
        self._stderr_tail = stderr_tail
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Mapping[str, Any]]] = {}
        # A server outlives the task that has started it, so no task group can hold its reader.
        self._reader = asyncio.create_task(self._read())

    @property
    def is_open(self) -> bool:
        return not self._reader.done()

    async def notify(self, method: str, params: object) -> None:
        await self._send({"method": method, "params": params})

    async def tell(self, method: str, params: object) -> None:
        """A request that gets no answer."""
        await self._send({"id": next(self._ids), "method": method, "params": params})

    async def request(self, method: str, params: object) -> Any:
        """Raises `Refused` or `Died`."""
        number = next(self._ids)
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            await self._send({"id": number, "method": method, "params": params})
            await asyncio.wait([answer, self._reader], return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._waiting[number]
        if not answer.done():
            self._reader.result()
            raise Died.saying(self._stderr_tail())
        if error := answer.result().get("error"):
            raise Refused(error["code"], error["message"])
        return answer.result().get("result")

    async def _send(self, message: Mapping[str, object]) -> None:
        # Lean's JSON parser does not join escaped surrogate pairs.
        body = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode(
            errors="replace"
        )
        assert self._process.stdin is not None
        # A failed write is ignored: the reader ends too, and `request` reports that.
        # What the pipe does not take in time stays in its buffer, so no message is cut or lost.
        with suppress(*_ENDED), anyio.move_on_after(_SEND_SECONDS, shield=True):
            await self._process.stdin.send(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    async def _read(self) -> None:
        assert self._process.stdout is not None
        stream = BufferedByteReceiveStream(self._process.stdout)
        with suppress(*_ENDED, anyio.DelimiterNotFound, ValueError):
            while True:
                header = await stream.receive_until(b"\r\n\r\n", _MAX_HEADER)
                length = header.lower().partition(b"content-length:")[2].partition(b"\r\n")[0]
                body = await stream.receive_exactly(int(length))
                if _REFERENCES.search(body[:_PEEK] + body[-_PEEK:]):
                    continue
                message = json.loads(body)
                if "method" not in message:
                    if waiting := self._waiting.get(message.get("id")):
                        waiting.set_result(message)
                # Its own requests, to refresh an editor's colours, get no answer: an old worker
                # ends on one, since its supervisor never passed any on.
                elif "id" not in message:
                    self._notified(message["method"], message.get("params"))

    async def closed(self) -> None:
        """Waits for the end of the reader, which follows that of the process."""
        await asyncio.wait([self._reader])
