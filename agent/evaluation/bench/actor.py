"""A worker as it lives in a Ray actor, which may be on a machine that shares no disk with ours."""

import os
import socket
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from anyio.from_thread import start_blocking_portal

from agent.errors import AgentError
from agent.evaluation.bench.experiment import Job
from agent.evaluation.bench.trial import Trial
from agent.evaluation.bench.worker import open_worker
from agent.failure import plain_errors
from agent.settings import Settings


@dataclass(frozen=True)
class Delivery:
    trial: Trial
    files: Mapping[Path, bytes]
    """By their path in the benchmark's folder."""
    notices: list[str]


class Actor:
    """Our errors are returned, since Ray would wrap a raised one in its traceback."""

    def start(self, settings: Settings, environment: Mapping[str, str]) -> str | AgentError:
        """Gives its place, for a person who has to find the process."""
        os.environ.update(environment)
        self._notices: list[str] = []
        self._stack = ExitStack()
        self._portal = self._stack.enter_context(start_blocking_portal())
        opening = self._portal.wrap_async_context_manager(open_worker(settings, self._announce))
        try:
            with plain_errors():
                self._worker = self._stack.enter_context(opening)
        except AgentError as error:
            return error
        return f"process {os.getpid()} on {socket.gethostname()}"

    def run(self, job: Job, root: Path) -> Delivery | AgentError:
        with tempfile.TemporaryDirectory(prefix="agent-trial-") as scratch:
            try:
                with plain_errors():
                    trial = self._portal.call(self._worker.run, job, root, Path(scratch))
            except AgentError as error:
                return error
            paths = (path for path in Path(scratch).rglob("*") if path.is_file())
            files = {path.relative_to(scratch): path.read_bytes() for path in paths}
        notices, self._notices = self._notices, []
        return Delivery(trial, files, notices)

    def stop(self) -> None:
        self._stack.close()

    def _announce(self, line: str) -> None:
        self._notices.append(line)
