"""Lends workers to jobs, and bounds them in number and in memory."""

import tempfile
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import anyio

from agent.provers.lean.process.repl.worker import Worker
from agent.provers.lean.process.sandbox import (
    MEMORY_WATCH_SECONDS,
    end_if_over,
    memory_share,
    sandbox_prefix,
)
from agent.provers.lean.setup.project import Imports

T = TypeVar("T")
Job = Callable[[Worker, Callable[[bool], None]], T]

KEPT_VERSIONS = 6
"""Closed files that stay in the processes, so that a later version can go on from one."""


class Abandoned(Exception):
    """Nobody waits for the job any more."""


@dataclass
class Lease:
    """A job's hold on a worker."""

    worker: Worker | None = None
    cancelled: bool = False
    interruptible: bool = False


class Pool:
    def __init__(self, size: int, scratch: Path, *, sandboxed: bool) -> None:
        self.sandboxed = sandboxed
        self.workers: list[Worker] = []
        for number in range(size):
            (folder := scratch / str(number)).mkdir()
            self.workers.append(Worker(folder, sandbox_prefix(folder, sandboxed)))
        self.memory_limit = memory_share(size)
        self._idle = list(self.workers)
        self._open_files: set[int] = set()
        self._kept: deque[int] = deque(maxlen=KEPT_VERSIONS)
        self._leaving: set[Worker] = set()
        """Those whose job was cancelled, and has yet to notice."""
        self._files = 0
        self._changed = threading.Condition()
        self._threads = anyio.CapacityLimiter(size)
        self._ended = threading.Event()
        threading.Thread(target=self._watch_memory, daemon=True).start()

    def open_file(self) -> int:
        self._files += 1
        self._open_files.add(self._files)
        return self._files

    def close_file(self, file: int) -> None:
        self._kept.append(file)
        self._open_files.discard(file)

    async def run(
        self,
        imports: Imports,
        job: Job[T],
        prefer: Callable[[Worker], tuple[int, ...]] = lambda _: (),
        *,
        choosy: bool = False,
    ) -> T:
        """Runs `job(worker, checkpoint)` on a thread.

        `checkpoint(interruptible)` ends a job that has been cancelled, and says whether what comes
        next may be interrupted. Loading may not, since the next job would have to start it over.
        A `choosy` job waits for the worker that it prefers, if that is about to be free.
        """
        lease = Lease()

        def checkpoint(interruptible: bool) -> None:
            with self._changed:
                if lease.cancelled:
                    raise Abandoned
                lease.interruptible = interruptible

        def chosen() -> Worker | None:
            def merit(worker: Worker) -> tuple[object, ...]:
                return worker.imports == imports, prefer(worker), worker.imports is None

            best = max([*self._idle, *(self._leaving if choosy else ())], key=merit, default=None)
            return best if best in self._idle else None

        def work() -> T:
            with self._changed:
                while not (worker := chosen()):
                    self._changed.wait()
                self._idle.remove(worker)
                lease.worker = worker
            try:
                checkpoint(False)
                if worker.imports != imports:
                    worker.reset()
                    worker.imports = imports
                for file in worker.files.keys() - {*self._open_files}:
                    worker.forget_steps(file)
                    if file not in [*self._kept]:
                        worker.close_file(file)
                return job(worker, checkpoint)
            finally:
                with self._changed:
                    if lease.cancelled:
                        worker.stop_file.unlink(missing_ok=True)
                    lease.worker = None
                    self._leaving.discard(worker)
                    self._idle.append(worker)
                    self._changed.notify_all()

        try:
            return await anyio.to_thread.run_sync(
                work, abandon_on_cancel=True, limiter=self._threads
            )
        finally:
            with self._changed:
                lease.cancelled = True
                if lease.worker:
                    self._leaving.add(lease.worker)
                    if lease.interruptible:
                        lease.worker.stop_file.touch()

    def _watch_memory(self) -> None:
        while not self._ended.wait(MEMORY_WATCH_SECONDS):
            for worker in self.workers:
                end_if_over(worker.processes(), self.memory_limit)

    def close(self) -> None:
        self._ended.set()

        def all_back() -> bool:
            for worker in self.workers:
                worker.terminate(for_good=True)
            return len(self._idle) == len(self.workers)

        with self._changed:
            while not all_back():
                self._changed.wait(0.1)
        for worker in self.workers:
            worker.reset()


@asynccontextmanager
async def open_pool(size: int, *, sandboxed: bool) -> AsyncIterator[Pool]:
    with tempfile.TemporaryDirectory(prefix="agent-lean-") as scratch:
        pool = Pool(size, Path(scratch), sandboxed=sandboxed)
        try:
            yield pool
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(pool.close)
