"""Spreads jobs over Ray actors. Only this process counts a trial, so none is counted twice."""

import os
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import anyio

from agent.errors import AgentError, Unavailable
from agent.evaluation.bench.actor import Actor, Delivery
from agent.evaluation.bench.connection import LOCAL, connected
from agent.evaluation.bench.experiment import Job
from agent.evaluation.bench.trial import Trial
from agent.evaluation.folders import save
from agent.provers.interface import Announce
from agent.record.legible import counted
from agent.record.result import Status
from agent.settings import Settings
from agent.solving.turns import targets_at_once

_MOST_LOSSES = 3
_STOP_SECONDS = 10


async def spread(
    jobs: Sequence[Job],
    settings: Settings,
    root: Path,
    record: Callable[[Trial], None],
    announce: Announce,
    address: str,
    workers: int | None,
) -> None:
    # Of the environment, a worker gets the model's address. It has its own key.
    environment = {name: os.environ[name] for name in {"OPENAI_BASE_URL"} & {*os.environ}}
    if address == LOCAL:
        workers = workers or max(1, Settings().jobs // settings.jobs)
        environment["HOME"] = str(Path.home())
    with connected(address, (workers or 1) * settings.jobs) as ray:
        room = int(ray.cluster_resources().get("CPU", 0)) // settings.jobs
        if not room:
            raise Unavailable(f"The cluster has no room for a worker with --jobs {settings.jobs}.")
        workers = min(workers or room, len(jobs))
        announce(f"Starting {counted(workers, 'Ray worker')}")
        each = settings.model_copy(update={"model_jobs": max(1, settings.model_jobs // workers)})
        farm = _Farm(ray, each, environment, root, record, announce, deque(jobs), len(jobs))
        await farm.run(workers)


@dataclass
class _Farm:
    ray: Any
    settings: Settings
    environment: dict[str, str]
    root: Path
    record: Callable[[Trial], None]
    announce: Announce
    waiting: deque[Job]
    unfinished: int
    losses: Counter[tuple[int, str, int]] = field(default_factory=Counter)
    started: list[Any] = field(default_factory=list)
    ended: anyio.Event = field(default_factory=anyio.Event)

    async def run(self, workers: int) -> None:
        self._queued = anyio.Semaphore(len(self.waiting))
        self._notice = cache(self.announce)
        async with anyio.create_task_group() as group:
            for number in range(1, workers + 1):
                group.start_soon(self._keep_worker, number)
            # A worker whose machine is gone may wait for room for ever.
            await self.ended.wait()
            group.cancel_scope.cancel()
        stops = [actor.stop.remote() for actor in self.started]
        self.ray.wait(stops, num_returns=len(stops), timeout=_STOP_SECONDS)

    async def _keep_worker(self, number: int) -> None:
        options = {
            "num_cpus": self.settings.jobs,
            "max_concurrency": targets_at_once(self.settings),
        }
        failed_starts = 0
        while True:
            actor = self.ray.remote(**options)(Actor).remote()
            try:
                place = _unless_error(await actor.start.remote(self.settings, self.environment))
            except self.ray.exceptions.RayError as error:
                if (failed_starts := failed_starts + 1) == _MOST_LOSSES:
                    advice = "Install this release on every machine of the cluster."
                    raise Unavailable(f"A Ray worker does not start. {advice}\n{error}") from error
                continue
            failed_starts = 0
            self.announce(f"Worker {number} is {place}")
            self.started.append(actor)
            async with anyio.create_task_group() as group:
                for _ in range(targets_at_once(self.settings)):
                    group.start_soon(self._lane, actor, group.cancel_scope)
            self.started.remove(actor)
            self.ray.kill(actor)
            self.announce(f"Worker {number} is lost. What it was working on runs again.")

    async def _lane(self, actor: Any, life: anyio.CancelScope) -> None:
        while True:
            await self._queued.acquire()
            job = self.waiting.popleft()
            try:
                delivery: Delivery = _unless_error(await actor.run.remote(job, self.root))
            except (self.ray.exceptions.RayActorError, self.ray.exceptions.OutOfMemoryError):
                self._lost(job)
                life.cancel()
                return
            except anyio.get_cancelled_exc_class():
                self._queue(job)
                raise
            for notice in delivery.notices:
                self._notice(notice)
            for path, data in delivery.files.items():
                save(self.root / path, data)
            self._finish(delivery.trial)

    def _lost(self, job: Job) -> None:
        self.losses[job.key] += 1
        if self.losses[job.key] < _MOST_LOSSES:
            self._queue(job)
        else:
            message = f"{_MOST_LOSSES} workers died on this problem. Is there memory to spare?"
            self._finish(Trial.of(job, Status.ERROR, message=message))

    def _queue(self, job: Job) -> None:
        self.waiting.appendleft(job)
        self._queued.release()

    def _finish(self, trial: Trial) -> None:
        self.record(trial)
        self.unfinished -= 1
        if not self.unfinished:
            self.ended.set()


def _unless_error(answer: Any) -> Any:
    if isinstance(answer, AgentError):
        raise answer
    return answer
