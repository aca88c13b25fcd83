"""Starts `vllm serve` on a free loopback port, for as long as the run lasts."""

import os
import re
import secrets
import shutil
import socket
import sys
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import anyio
from anyio.abc import Process
from anyio.streams.text import TextReceiveStream

from agent.errors import Unavailable
from agent.launcher import launch
from agent.models.interface import Announce, Model
from agent.models.server import open_server
from agent.settings import Settings

_HOST = "127.0.0.1"
_POLL_SECONDS = 0.25
_PROGRESS_SECONDS = 5
_SILENT_SECONDS = 1800
"""A download has no bound, but one that prints nothing for this long has stopped."""


@asynccontextmanager
async def open_vllm(name: str, settings: Settings, announce: Announce) -> AsyncIterator[Model]:
    # The extra puts it beside our interpreter, whose folder need not be on PATH.
    folders = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    program = shutil.which("vllm", path=folders)
    if program is None:
        raise Unavailable("vLLM is not installed. Install it: pip install 'proof-agent[vllm]'")
    with socket.create_server((_HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = [program, "serve", name, "--host", _HOST, "--port", str(port)]
    command += ["--enable-prefix-caching"]
    if settings.context_tokens:
        command += ["--max-model-len", str(settings.context_tokens)]
    # Other users of the machine can reach the port. They cannot read our environment.
    key = secrets.token_urlsafe()
    served = settings.model_copy(update={"base_url": f"http://{_HOST}:{port}/v1"})

    announce(f"Starting vLLM with {name}. The first start downloads the model.")
    added = {name: os.environ[name] for name in settings.pass_env if name in os.environ}
    failure = None
    async with (
        launch(command, env={**added, "VLLM_API_KEY": key}) as process,
        anyio.create_task_group() as group,
    ):
        output = _Output(process, key, announce)
        group.start_soon(output.follow)
        try:
            await _until_healthy(port, output)
            async with open_server(name, served, announce, key) as server:
                yield server
        except Exception as error:
            failure = error  # Raised outside the task group, which would wrap it.
        group.cancel_scope.cancel()
    if failure:
        raise failure


class _Output:
    """Read to its end, since a full pipe would stop the server."""

    def __init__(self, process: Process, key: str, announce: Announce) -> None:
        self.last_lines: deque[str] = deque(maxlen=15)
        self.heard = anyio.current_time()
        self.starting, self.ended = True, False
        self._process, self._key, self._announce = process, key, announce

    async def follow(self) -> None:
        assert self._process.stdout is not None
        shown, unfinished = -float("inf"), ""
        async for text in TextReceiveStream(self._process.stdout, errors="replace"):
            *lines, unfinished = re.split(r"[\r\n]", unfinished[-1000:] + text)
            lines = [line.replace(self._key, "[key]")[:300] for line in lines if line.strip()]
            self.last_lines += lines
            self.heard = anyio.current_time()
            if self.starting and lines and self.heard > shown + _PROGRESS_SECONDS:
                shown = self.heard
                self._announce(f"vLLM: {lines[-1]}")
        self.ended = True
        if not self.starting:
            self._announce("\n".join(["vLLM has stopped. Its last lines:", *self.last_lines]))


async def _until_healthy(port: int, output: _Output) -> None:
    while not await _is_healthy(port):
        if output.ended or anyio.current_time() > output.heard + _SILENT_SECONDS:
            advice = "Check the name, and that the model fits the GPU; --context-tokens may help."
            raise Unavailable("\n".join([f"vLLM did not start. {advice}", *output.last_lines]))
        await anyio.sleep(_POLL_SECONDS)
    output.starting = False


async def _is_healthy(port: int) -> bool:
    with anyio.move_on_after(2), suppress(OSError, anyio.EndOfStream, anyio.BrokenResourceError):
        async with await anyio.connect_tcp(_HOST, port) as stream:
            await stream.send(b"GET /health HTTP/1.0\r\n\r\n")
            return b" 200" in (await stream.receive()).partition(b"\r")[0]
    return False
