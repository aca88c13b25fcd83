"""The event log: one JSON object a line, written at once, so that a killed run has lost none."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import structlog
from structlog.typing import EventDict, FilteringBoundLogger

from agent.record.folder import require_readable

FORMAT_VERSION = 1

Event = Mapping[str, Any]
Listener = Callable[[Event], None]
Log = FilteringBoundLogger


@contextmanager
def open_log(path: Path, listeners: Sequence[Listener] = ()) -> Iterator[Log]:
    def publish(_logger: object, _level: str, event: EventDict) -> EventDict:
        for listener in listeners:
            listener(event)
        return event

    with path.open("a", encoding="utf-8", errors="replace") as file:
        if file.tell():
            file.write("\n")  # a kill may have left half a line
        log: Log = structlog.wrap_logger(
            structlog.WriteLogger(file),
            processors=[
                structlog.processors.add_log_level,
                structlog.processors.TimeStamper(key="time"),
                publish,
                structlog.processors.JSONRenderer(ensure_ascii=False),
            ],
            wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        ).bind()
        log.info("run_started", version=FORMAT_VERSION)
        yield log


def silent_log() -> Log:
    log: Log = structlog.wrap_logger(structlog.ReturnLogger(), processors=[]).bind()
    return log


def read_events(path: Path) -> Iterator[Event]:
    """Every whole line, also of a run that is still going or was killed."""
    with path.open("rb") as file:
        for line in file:
            with suppress(ValueError):
                event = json.loads(line)
                if event["event"] == "run_started":
                    require_readable(event["version"], path, FORMAT_VERSION)
                yield event
