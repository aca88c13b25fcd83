"""One run of `solve`, from the files that the user names to its result."""

import time
from collections.abc import Sequence
from pathlib import Path

import anyio

from agent.record.events import Listener
from agent.record.folder import RunFolder
from agent.record.result import RunResult, Status, Stopped
from agent.settings import Settings
from agent.solving.assembly import end_run
from agent.solving.files import read_files
from agent.solving.memory import Memory
from agent.solving.provers import Provers
from agent.solving.selection import Selection
from agent.solving.start import Start
from agent.solving.stop import Stop
from agent.solving.visits import File, Visits
from agent.source import Source


async def solve_files(
    paths: Sequence[Path | Source],
    settings: Settings,
    provers: Provers,
    listeners: Sequence[Listener] = (),
    resume: RunFolder | None = None,
    stop: Stop | None = None,
    memory: Memory | None = None,
) -> RunResult:
    """With `stop`, the caller can end the searches and still get what they have found."""
    started, stop = time.monotonic(), stop or Stop()
    jobs = read_files(paths, settings)
    start = Start.of(settings, resume)
    folder = start.folder
    files = [File.of(job, number, folder) for number, job in enumerate(jobs)]
    named = [path.path if isinstance(path, Source) else path for path in paths]

    with start.open(named, listeners) as run:
        with provers.announcing(lambda line: run.log.info("notice", message=line)):
            async with start.searching(run, stop) as searching:
                with anyio.CancelScope() as looking, stop.watching(looking):
                    if len(jobs) > 1:
                        await Selection(settings).require_among(jobs, provers)
                if searching:
                    await Visits(files, searching, provers, start.drafts, stop, memory).make()

        theorems = [theorem for file in files for theorem in file.theorems]
        is_left = any(t.status is Status.OPEN for t in theorems)
        in_time = not is_left and all(file.result.reached for file in files)
        failure = stop.failure or next(filter(None, (file.unavailable for file in files)), None)
        if failure and all(t.status is Status.OPEN and not t.semi_proof for t in theorems):
            raise failure
        result = RunResult(
            run=str(folder.path),
            seconds=round(time.monotonic() - started, 2),
            theorems=theorems,
            files=[file.result for file in files],
            usage=run.budget.spent,
            stopped=None if stop.cause is Stopped.DEADLINE and in_time else stop.cause,
        )
        start.add_failures(result, failure)
        end_run(run, folder, result)
    return result
