"""The plain `isabelle build` of a project."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

import anyio

from agent import launcher
from agent.provers.interface import Announce

_MOST_ERRORS = 4000


class Stalled(Exception):
    """The build has been silent for longer than its theories should take."""


async def build(
    program: Path,
    folders: Sequence[Path],
    sessions: Collection[str],
    announce: Announce,
    patience: float | None = None,
) -> str | None:
    """Its errors, if it fails.

    Isabelle waits for a proof that loops until the session's own time-out, if there is one. So
    `patience` limits a silence, in these sessions and not in the libraries beneath them.
    """
    options = [word for folder in folders for word in ("-d", str(folder))]
    output, limit = "", None
    async with launcher.launch([program, "build", "-v", *options, "--", *sessions]) as process:
        assert process.stdout is not None
        while True:
            try:
                with anyio.fail_after(limit):
                    said = (await process.stdout.receive()).decode(errors="replace")
            except TimeoutError as silence:
                raise Stalled from silence
            except anyio.EndOfStream:
                break
            output += said
            for session in re.findall(r"^(?:Building|Running) (\S+)", said, re.MULTILINE):
                limit = patience if session in sessions else None
                if session not in sessions:
                    announce(f"Building {session}. It is built once, and can take many minutes.")
        if not await process.wait():
            return None
    errors = [line for line in output.splitlines() if line.startswith("***") or "FAILED" in line]
    return "\n".join(errors)[:_MOST_ERRORS] or output[-_MOST_ERRORS:]
