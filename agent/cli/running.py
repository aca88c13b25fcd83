"""Runs a command's work, and turns each way that it can end into an exit status."""

import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import typer

from agent.errors import INTERRUPTED, AgentError
from agent.failure import plain_errors
from agent.record.legible import inert

_ECHO_SECONDS = 0.1
"""`timeout` and other wrappers send one signal twice, to us and to our process group."""


def say(line: str) -> None:
    print(inert(line), file=sys.stderr, flush=True)


def program() -> list[str]:
    """How the user started us. Under pipx or `uv tool`, their `python` has no such module."""
    name = Path(sys.argv[0]).name
    return [name] if name == "proof-agent" else ["python", "-m", "agent"]


@contextmanager
def errors_as_status() -> Iterator[None]:
    try:
        with plain_errors():
            yield
    except AgentError as error:
        say(f"error: {error}".replace("python -m agent", " ".join(program())))
        raise typer.Exit(error.exit_status) from None


def run_command(
    work: Callable[[], Awaitable[int]],
    interrupted: str = "Interrupted.",
    wind_down: Callable[[], None] | None = None,
) -> NoReturn:
    """Ctrl-C or SIGTERM cancels the work. With `wind_down`, only the second one does."""
    import anyio

    status = INTERRUPTED

    async def interruptible() -> None:
        nonlocal status
        with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            async with anyio.create_task_group() as group:

                async def watch() -> None:
                    await anext(signals)
                    if wind_down:
                        wind_down()
                        with anyio.move_on_after(_ECHO_SECONDS):
                            async for _ in signals:
                                pass
                        say("Stopping, to check and deliver what was found. Ctrl-C ends at once.")
                        await anext(signals)
                    say(interrupted)
                    group.cancel_scope.cancel()

                group.start_soon(watch)
                status = await work()
                group.cancel_scope.cancel()

    with errors_as_status():
        anyio.run(interruptible)
    raise typer.Exit(status)
