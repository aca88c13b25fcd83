"""What a run would do, without doing it."""

import math
from collections.abc import Sequence
from pathlib import Path

from agent.errors import BadInput
from agent.models.cost import worst_case
from agent.policies import load_policy
from agent.record.result import Plan, PlannedTarget
from agent.settings import Settings
from agent.solving.files import read_files
from agent.solving.provers import Provers
from agent.solving.selection import Selection


async def plan(files: Sequence[Path], settings: Settings, provers: Provers) -> Plan:
    load_policy(settings.policy)
    jobs, selection = read_files(files, settings), Selection(settings)
    targets, unopened = [], {}
    for job in jobs:
        try:
            source = job.readable()
            prover = await provers.for_file(source.path)
            async with prover.open(source, settings.theorems) as document:
                selection.look_in(document)
                targets += [
                    PlannedTarget(name=t.name, file=str(source.path), line=t.line, error=t.error)
                    for t in selection.targets(document)
                ]
        except BadInput as error:
            if len(jobs) == 1:
                raise
            selection.excuse(job)
            unopened[str(job.source.path)] = str(error)
    selection.require()
    searched = sum(not target.error for target in targets)
    seconds = min(searched * settings.timeout, settings.deadline or math.inf)
    usage = worst_case(settings, searched)
    return Plan(targets=targets, seconds=seconds, usage=usage, unopened=unopened)
