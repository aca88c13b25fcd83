"""The last word: what plain `lean` says of the very text, run as the user's build runs it."""

import math
import re
from bisect import bisect_right
from collections.abc import Awaitable, Callable
from dataclasses import replace

import anyio

from agent.failure import plain_errors
from agent.provers.interface import Examination, Fault
from agent.provers.lean.checking.plain import PlainLean, Run
from agent.provers.lean.checking.survey import Survey
from agent.source import Source

_IMPORT_SECONDS = 120
_STRICT = re.compile(r"warningAsError|(?<!\S)(?:-E|--error)")
_BOM = "the file starts with a byte order mark, which Lean rejects. Save it as UTF-8 without one"


async def with_last_word(survey: Survey, plain: PlainLean) -> Examination:
    """The survey's examination, with each error of plain `lean` that it has not seen."""
    wanted = not survey.loops and (survey.final or _matters_at_once(survey))
    return _merged(survey, await plain.run(survey.source, _limit(survey)) if wanted else None)


async def beside(
    surveying: Callable[[], Awaitable[Survey]], plain: PlainLean, source: Source
) -> Examination:
    """The same, with both at work at once. The survey's end tells how long the other may take."""

    async def compile_() -> None:
        with scope:
            runs.append(await plain.run(source, math.inf))

    runs: list[Run] = []
    scope = anyio.CancelScope()
    with plain_errors():
        async with anyio.create_task_group() as group:
            group.start_soon(compile_)
            survey = await surveying()
            scope.deadline = anyio.current_time() + (0 if survey.loops else _limit(survey))
    late = None if survey.loops else Run.late(_limit(survey))
    return _merged(survey, runs[0] if runs else late)


def _limit(survey: Survey) -> float:
    """The survey may have had its imports loaded already."""
    return survey.whole_limit + (0 if _is_refused(survey.examination) else _IMPORT_SECONDS)


def _is_refused(found: Examination) -> bool:
    return bool(found.faults) or any(d.error for d in found.declarations)


def _matters_at_once(survey: Survey) -> bool:
    """With no target there is no final check. And a linter's errors that were there from the
    start must not be laid at the door of a new proof."""
    settings = " ".join([*survey.context.arguments, survey.source.text])
    return not survey.troubles or bool(_STRICT.search(settings))


def _merged(survey: Survey, run: Run | None) -> Examination:
    source, found = survey.source, survey.examination
    declarations, faults = {d.id: d for d in found.declarations}, [*found.faults]
    if source.saved.startswith("\ufeff"):
        faults.insert(0, Fault(1, _BOM))
    # A proof that does not parse is still run as far as it does, and may loop there.
    if run and run.failure and not _is_refused(found):
        for id, d in declarations.items():
            declarations[id] = replace(d, error=run.failure, undecided=True)
        faults.append(Fault(1, run.failure))

    starts = [command.span[0] for command in survey.commands]
    inside: dict[int, list[str]] = {}
    for id, entry in survey.ledger.entries.items():
        inside.setdefault(bisect_right(starts, entry.span[0]), []).append(id)
    failing = {bisect_right(starts, source.offset_at(f.line + 1, 0) - 1) for f in found.faults}
    failing |= {index for index, ids in inside.items() if any(declarations[i].error for i in ids)}
    targets = {bisect_right(starts, trouble.entry.span[0]) for trouble in survey.troubles}
    # What fails as it is written may take later commands with it, which a hole has mended.
    only_linters = bool(failing) and not survey.final

    for message in run.errors if run else ():
        index = bisect_right(starts, message.offset)
        ids = inside.get(index, [])
        # Lean names the token after a command that is cut short.
        cut_short = message.problem.syntactic and index - 1 in failing
        if index in targets and message.of_a_hole and not survey.final:
            # So the build fails for as long as this target is open, or is not asked for.
            for id in (id for id in ids if id in declarations[id].holes):
                declarations[id] = replace(declarations[id], error=message.text)
        if index in failing or index in targets or cut_short:
            continue
        if message.of_a_hole and any(declarations[id].holes for id in ids):
            continue
        if only_linters and not message.of_a_linter:
            continue
        failing.add(index)
        for id in ids:
            declarations[id] = replace(declarations[id], error=message.text)
        if not (ids and survey.final):
            faults.append(Fault(source.line_at(message.offset), message.text))
    return replace(found, declarations=tuple(declarations.values()), faults=tuple(faults))
