"""Has the server check one theory with a question after each stretch of its text.

The server answers only when a theory has come to its `end`, and none can follow a step inside an
`instantiation`. So these theories have none. One call keeps Isabelle at work, the questions leave
a file each as it gets on, and other calls fetch the messages so far.
"""

import asyncio
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import anyio

from agent.provers.isabelle.process.server import Lost, Message, Node, Rejected, Server
from agent.provers.isabelle.process.stepper import Answer, isar_string, ml_string

KEYWORDS = (
    'keywords "proof_agent_mark" "proof_agent_ask" "proof_agent_skip" :: diag'
    ' and "proof_agent_prefix" :: thy_decl'
)
_POLL_SECONDS = 0.01
_LOOK_SECONDS = 1
"""Between looks for an error, after which the rest of the text is of no interest."""
_STOP_SECONDS = 10


@dataclass(frozen=True)
class Probe:
    text: str
    question: Sequence[str]
    """Its name and arguments."""
    limit: float
    """For the text and the question together."""


@dataclass(frozen=True)
class Probed:
    answer: Answer
    """To the question. It has `failed` if the text has, and `timeout` if either took too long."""
    said: Sequence[str] = ()


async def probe(
    server: Server, file: Path, header: str, imports: Mapping[Path, str], probes: Sequence[Probe]
) -> list[Probed]:
    """Up to the first whose text fails, or that takes too long. `imports` are files to write."""
    async with server.turn:
        for imported, text in imports.items():
            imported.write_text(text, "utf-8")
        await server.ensure_started()
        with tempfile.TemporaryDirectory(dir=file.parent, ignore_cleanup_errors=True) as folder:
            check = _Check(server, file, header, probes, Path(folder))
            try:
                return await check.results()
            finally:
                await check.stop()


class _Check:
    def __init__(
        self, server: Server, file: Path, header: str, probes: Sequence[Probe], folder: Path
    ) -> None:
        self._server, self._file, self._header, self._probes = server, file, header, probes
        self._replies = [folder / str(index) for index in range(len(probes))]
        texts = [
            f"{probe.text}\nproof_agent_ask {isar_string(str(reply))} {probe.limit:.3f} "
            f"{' '.join(map(ml_string, probe.question))}\n"
            for probe, reply in zip(probes, self._replies, strict=True)
        ]
        texts[0] = f"{header}\n{texts[0]}"
        self._lines = list(pairwise(accumulate((text.count("\n") for text in texts), initial=1)))
        file.write_text("".join(texts), "utf-8")
        self._working = asyncio.ensure_future(server.check(file))

    async def results(self) -> list[Probed]:
        reached, since = 0, anyio.current_time()
        looked = since
        while True:
            await asyncio.wait([self._working], timeout=_POLL_SECONDS)
            if self._working.done():
                self._working.result()
                self._working = asyncio.ensure_future(self._server.check(self._file))
            now = anyio.current_time()
            while reached < len(self._probes) and self._replies[reached].exists():
                reached, since = reached + 1, now
            finished = reached == len(self._probes)
            late = 0 if finished else now - since - self._probes[reached].limit
            if not (finished or late > 0 or now > looked + _LOOK_SECONDS):
                continue
            node = (await self._server.check(self._file, at_once=True))[-1]
            results, failed = self._read(node)
            looked = anyio.current_time()
            if failed or len(results) == len(self._probes):
                return results
            if late > 0 and len(results) == reached:
                return [*results, Probed(Answer.read("timeout"))]
            if len(results) < reached and now > since + self._server.limit + _STOP_SECONDS:
                raise Lost("the Isabelle server does not pass on its messages")

    def _read(self, node: Node) -> tuple[list[Probed], bool]:
        """Messages count only below one of this check, since the server may still show the last."""
        results: list[Probed] = []
        for reply, (first, after) in zip(self._replies, self._lines, strict=True):
            messages = [message for message in node.messages if first <= message.pos.line < after]
            errors = [message for message in messages if message.kind == "error"]
            answered = any(message.message == str(reply) for message in messages)
            if errors and (results or answered):
                # A step's own text begins below the line that marks it.
                said = "message", errors[0].message, "line", str(errors[0].pos.line - first)
                return [*results, Probed(Answer.read("failed", *said))], True
            if not answered:
                break
            results.append(Probed(_answer(reply.read_bytes()), _said(messages, after - 1)))
        return results, False

    async def stop(self) -> None:
        """Cancelling a call leaves its command running. Taking the text away ends it."""
        if not self._working.cancel() and not self._working.cancelled():
            self._working.exception()  # or asyncio prints it
        elif not self._replies[-1].exists():
            self._file.write_text(self._header, "utf-8")
            with anyio.move_on_after(_STOP_SECONDS, shield=True), suppress(Lost, Rejected):
                await self._server.check(self._file, at_once=True)


def _said(messages: Sequence[Message], own_line: int) -> list[str]:
    return [message.message for message in messages if message.pos.line < own_line]


def _answer(reply: bytes) -> Answer:
    sizes, _, data = reply.partition(b"\n")
    ends = accumulate(map(int, sizes.split(b",")), initial=0)
    return Answer.read(*(data[start:end].decode(errors="replace") for start, end in pairwise(ends)))
