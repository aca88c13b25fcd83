"""Turns what a run can fail with into one error of ours, out of any exception group."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from agent.errors import AgentError, BadInput

_OF_THE_DISK = {errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES}


@contextmanager
def plain_errors() -> Iterator[None]:
    """Unwraps a group with one error. Of several, raises the first if all are ours."""
    try:
        yield
    except (BaseExceptionGroup, OSError) as group:
        errors = [*map(_explained, _leaves(group))]
        if len(errors) > 1 and not all(isinstance(error, AgentError) for error in errors):
            raise
        raise errors[0] from errors[0].__cause__


def _explained(error: BaseException) -> BaseException:
    if isinstance(error, OSError) and error.errno in _OF_THE_DISK:
        place = error.filename or "a file of the run"
        return BadInput(f"Cannot use {place}: {error.strerror}. Mend that, and run this again.")
    return error


def _leaves(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for inner in error.exceptions:
            yield from _leaves(inner)
    else:
        yield error
