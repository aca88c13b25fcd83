"""One run of `solve`, from the files that the user names to its result."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import anyio

from agent.budget import Usage
from agent.failure import plain_errors
from agent.models.sampler import Sampler, open_sampler
from agent.policies import load_policy
from agent.presets import preset_of
from agent.record.events import Listener
from agent.record.folder import RunFolder
from agent.record.result import RunResult, Status, Stopped
from agent.settings import Settings
from agent.solving.assembly import end_run, open_run
from agent.solving.files import read_files
from agent.solving.provers import Provers
from agent.solving.resuming import earlier_spending
from agent.solving.selection import Selection
from agent.solving.stop import Stop
from agent.solving.visits import File, Visits
from agent.source import Source
from agent.tools.prompting.prompts import require_prompt

STORE_NAME = "proofs.sqlite"


async def solve_files(
    paths: Sequence[Path | Source],
    settings: Settings,
    provers: Provers,
    listeners: Sequence[Listener] = (),
    resume: RunFolder | None = None,
    stop: Stop | None = None,
) -> RunResult:
    """With `stop`, the caller can end the searches and still get what they have found."""
    started, stop = time.monotonic(), stop or Stop()
    jobs = read_files(paths, settings)
    drafts = [Source.read(path).text for path in settings.drafts]
    load_policy(settings.policy)
    if settings.model:
        require_prompt(settings)
    folder = resume or RunFolder.create(settings.runs_dir)
    earlier = earlier_spending(resume) if resume else Usage()
    reuses = settings.reuse and preset_of(settings).reuse
    store = settings.runs_dir / STORE_NAME if reuses else None
    files = [File.of(job, number, folder) for number, job in enumerate(jobs)]
    model: Sampler | None = None
    named = [path.path if isinstance(path, Source) else path for path in paths]

    with open_run(folder, named, settings, listeners, store, earlier=earlier) as run:

        def announce(line: str) -> None:
            run.log.info("notice", message=line)

        with plain_errors(), provers.announcing(announce):
            async with stop.after(settings.deadline):
                with anyio.CancelScope() as starting, stop.watching(starting):
                    async with open_sampler(settings, folder, announce) as model:
                        if len(jobs) > 1:
                            await Selection(settings).require_among(jobs, provers)
                        stop.spare(starting)
                        await Visits(files, replace(run, model=model), provers, drafts, stop).make()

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
            refused_options=sorted(model.refused_options) if model else [],
        )
        if failure:
            result.unavailable = str(failure)
        elif model and model.lost and is_left:
            result.unavailable = f"The model was lost during the run: {model.lost}."
        end_run(run, folder, result)
    return result
