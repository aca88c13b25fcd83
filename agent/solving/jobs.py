"""Work that outlasts the call which started it, for clients that wait only about a minute."""

import math
import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import anyio
from anyio.abc import TaskGroup
from anyio.streams.memory import MemoryObjectSendStream

from agent.failure import plain_errors
from agent.record.events import Event
from agent.record.result import Stopped
from agent.solving.stop import Stop

T = TypeVar("T")
_MOST_UNCLAIMED = 16


@dataclass(eq=False)
class Job(Generic[T]):
    inputs: Callable[[], object]
    """The state of the files that it rests on."""
    takes_all_workers: bool
    seen: object = None
    """That state when it began, or when it last wrote."""
    stop: Stop = field(default_factory=Stop)
    events: list[Event] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)
    last_line: str = ""
    outcome: list[T | Exception] = field(default_factory=list)
    waiters: set[MemoryObjectSendStream[str]] = field(default_factory=set)
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)

    def say(self, line: str) -> None:
        self.last_line = line
        for waiter in self.waiters:
            waiter.send_nowait(line)

    def result(self) -> T:
        if isinstance(outcome := self.outcome[0], Exception):
            raise outcome
        return outcome


class Jobs:
    def __init__(self, group: TaskGroup) -> None:
        self._group = group
        self._jobs: dict[Hashable, Job[Any]] = {}

    def say(self, line: str) -> None:
        """To each job at work, since what a prover is doing holds them all up."""
        for job in self._jobs.values():
            if not job.outcome:
                job.say(line)

    async def ask(
        self,
        key: Hashable,
        new: Job[T],
        work: Callable[[Job[T]], Awaitable[T]],
        seconds: float,
        progress: Callable[[str], Awaitable[None]],
    ) -> Job[T]:
        """The job of this key, once it has an outcome or the time is up. Cancelling ends it."""
        job = self._jobs.get(key)
        if job and (job.seen != new.inputs() or job.stop.cause):
            self._drop(key)
            job = None
        if not job:
            job = self._start(key, new, work)
        send, receive = anyio.create_memory_object_stream[str](math.inf)
        with send, receive:
            job.waiters.add(send)
            try:
                with anyio.move_on_after(0 if job.outcome else seconds):
                    async for line in receive:
                        await progress(line)
            except anyio.get_cancelled_exc_class():
                if job.waiters <= {send} and self._jobs.get(key) is job:
                    self._jobs.pop(key).scope.cancel()
                raise
            finally:
                job.waiters.discard(send)
        if job.outcome and self._jobs.get(key) is job:
            del self._jobs[key]
        return job

    def _start(self, key: Hashable, job: Job[T], work: Callable[[Job[T]], Awaitable[T]]) -> Job[T]:
        """A run that nobody waits for gives way to a new one. What it has found is in the store."""
        for other in self._jobs.values():
            is_unwatched = other.takes_all_workers and not (other.waiters or other.outcome)
            if job.takes_all_workers and is_unwatched:
                other.stop.ask(Stopped.INTERRUPTED)
        for old in [k for k, other in self._jobs.items() if not other.waiters][:-_MOST_UNCLAIMED]:
            self._drop(old)
        job.seen, self._jobs[key] = job.inputs(), job
        self._group.start_soon(_run, job, work)
        return job

    def _drop(self, key: Hashable) -> None:
        job = self._jobs.pop(key)
        if job.takes_all_workers:
            job.stop.ask(Stopped.INTERRUPTED)
        elif not job.waiters:
            job.scope.cancel()


async def _run(job: Job[T], work: Callable[[Job[T]], Awaitable[T]]) -> None:
    with job.scope:
        try:
            with plain_errors():
                job.outcome.append(await work(job))
        except Exception as error:  # It is raised in the call that claims it.
            job.outcome.append(error)
    for waiter in job.waiters:
        waiter.close()
    job.waiters.clear()
