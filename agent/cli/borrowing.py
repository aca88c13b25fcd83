"""Gives a command the options of `solve`, so that each is declared once."""

import inspect
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from agent.cli.solve import solve

Command = TypeVar("Command", bound=Callable[..., None])

OF_FILES = {"files", "lines", "output", "in_place", "partial", "summary", "deadline", "watch"}


def given(**values: Any) -> dict[str, Any]:
    """Without the options that were left out."""
    return {name: value for name, value in values.items() if value not in (None, ())}


def with_options_of_solve(
    *, but: Collection[str] = (), also: Collection[str] = ()
) -> Callable[[Command], Command]:
    """They arrive in its `**` parameter. One that the command declares itself is its own."""

    def borrow(command: Command) -> Command:
        signature = inspect.signature(command)
        *own, _ = signature.parameters.values()
        left_out = {*OF_FILES.difference(also), *but, *signature.parameters}
        borrowed = [
            p for p in inspect.signature(solve).parameters.values() if p.name not in left_out
        ]
        command.__signature__ = signature.replace(parameters=own + borrowed)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in own + borrowed}
        return command

    return borrow
