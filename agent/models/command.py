"""A model that is a program: it reads a prompt and prints an answer."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

import anyio
from anyio.abc import Process

from agent import launcher
from agent.errors import BadInput, Unavailable
from agent.models.address import without_key
from agent.models.interface import MAX_ANSWER_CHARACTERS, Answer, Failing, Prompt, Reply
from agent.models.plain_calls import as_one_text
from agent.models.tokens import likely_tokens
from agent.settings import Settings

_LAST_WORDS = 300


class Command:
    batch = 1
    context_tokens: int | None = None

    def __init__(self, command: str, settings: Settings) -> None:
        """The words are split as a shell would split them, and nothing in them is expanded."""
        try:
            self._words = shlex.split(command)
        except ValueError as error:
            raise BadInput(f"--model command:{command} cannot be read: {error}.") from None
        if not self._words:
            raise BadInput("Name a program, as in --model 'command:my-assistant --print'.")
        if not shutil.which(self._words[0]):
            raise Unavailable(
                f"--model names {self._words[0]}, which is no program on PATH."
                " For one in this folder, put ./ before its name."
            )
        named = settings.api_key_env
        self._key = {named: os.environ[named]} if named and named in os.environ else {}

    async def complete(self, prompt: Prompt, samples: Sequence[int]) -> Reply:
        text, key = as_one_text(prompt), "".join(self._key.values())
        with tempfile.TemporaryFile() as errors:
            process = await launcher.start(self._words, env=self._key, stderr=errors)
            try:
                printed = await _exchange(process, text, prompt)
                status = 0 if len(printed) > MAX_ANSWER_CHARACTERS else await process.wait()
            finally:
                await launcher.stop(process)
            if status:
                # Blanked before it is cut, since the cut may fall inside the key.
                said = without_key(_end_of(errors) or printed.strip(), key, 1)[-_LAST_WORDS:]
                raise Failing(f"{self._words[0]} ended with status {status}: {said}")
        answer = Answer(without_key(printed, key, 1))
        return Reply((answer,), likely_tokens(text), likely_tokens(printed))


async def _exchange(process: Process, text: str, prompt: Prompt) -> str:
    """Writes and reads at once, since a program may print before it has read all."""

    async def write() -> None:
        assert process.stdin is not None
        with suppress(anyio.BrokenResourceError, OSError):
            async with process.stdin:
                await process.stdin.send(text.encode(errors="replace"))

    assert process.stdout is not None
    printed = bytearray()
    async with anyio.create_task_group() as group:
        group.start_soon(write)
        async for chunk in process.stdout:
            prompt.heard()
            printed += chunk
            # No character takes more than four bytes.
            if len(printed) > 4 * MAX_ANSWER_CHARACTERS:
                break
        group.cancel_scope.cancel()
    return printed.decode(errors="replace")


def _end_of(errors: IO[bytes]) -> str:
    errors.seek(max(0, errors.seek(0, os.SEEK_END) - MAX_ANSWER_CHARACTERS))
    return " ".join(errors.read().decode(errors="replace").split())
