"""Adds to a scan the errors of plain `lean` on the same text, run as the user's build runs it."""

import math
from bisect import bisect_right
from collections.abc import Awaitable, Callable
from dataclasses import replace

import anyio

from agent.failure import plain_errors
from agent.provers.interface import Examination, Fault, encoding_faults
from agent.provers.lean.checking.plain import PlainLean, Run, is_strict
from agent.provers.lean.checking.scan import Scan
from agent.provers.lean.checking.warm import Warm
from agent.source import Source

_IMPORT_SECONDS = 120


async def with_plain_check(scan: Scan, plain: PlainLean, warm: Warm | None = None) -> Examination:
    """The scan's examination, with each error of plain `lean` that it has not seen."""
    if scan.loops or not (scan.final or _needs_plain_check(scan)):
        return _merged(scan, None)
    with anyio.move_on_after(_limit(scan)):
        if warm and (merged := _merged(scan, await warm())) == _merged(scan, None):
            return merged
    return _merged(scan, await plain.run(scan.source, _limit(scan)))


async def with_concurrent_plain_check(
    scanning: Callable[[], Awaitable[Scan]], plain: PlainLean, source: Source, warm: Warm | None
) -> Examination:
    """Runs the scan and plain `lean` at once. The scan's time sets the limit for plain `lean`."""

    async def compile_() -> None:
        with scope:
            runs.append(await (warm() if warm else plain.run(source, math.inf)))

    runs: list[Run] = []
    scope = anyio.CancelScope()
    with plain_errors():
        async with anyio.create_task_group() as group:
            group.start_soon(compile_)
            scan = await scanning()
            scope.deadline = anyio.current_time() + (0 if scan.loops else _limit(scan))
    late = None if scan.loops else Run.late(_limit(scan))
    merged = _merged(scan, runs[0] if runs else late)
    # Where the two differ, a run from the first line decides.
    return await with_plain_check(scan, plain) if warm and merged != _merged(scan, None) else merged


def _limit(scan: Scan) -> float:
    """The scan may have had its imports loaded already."""
    return scan.whole_limit + (0 if _is_refused(scan.examination) else _IMPORT_SECONDS)


def _is_refused(found: Examination) -> bool:
    return bool(found.faults) or any(d.error for d in found.declarations)


def _needs_plain_check(scan: Scan) -> bool:
    """With no target there is no final check. And a linter's errors that were there from the
    start must not be blamed on a new proof."""
    return not scan.unproved or is_strict(scan.context, scan.source.text)


def _merged(scan: Scan, run: Run | None) -> Examination:
    source, found = scan.source, scan.examination
    declarations, faults = (
        {d.id: d for d in found.declarations},
        [*encoding_faults(source, "Lean"), *found.faults],
    )
    # A proof that does not parse is still run as far as it does, and may loop there.
    if run and run.failure and not _is_refused(found):
        for id, d in declarations.items():
            declarations[id] = replace(d, error=run.failure, undecided=True)
        faults.append(Fault(1, run.failure))

    starts = [command.span[0] for command in scan.commands]
    inside: dict[int, list[str]] = {}
    for id, entry in scan.ledger.entries.items():
        inside.setdefault(bisect_right(starts, entry.span[0]), []).append(id)
    failing = {bisect_right(starts, source.offset_at(f.line + 1, 0) - 1) for f in found.faults}
    failing |= {index for index, ids in inside.items() if any(declarations[i].error for i in ids)}
    targets = {bisect_right(starts, unproved.entry.span[0]) for unproved in scan.unproved}
    # What fails as it is written may take later commands with it, which a hole has mended.
    only_linters = bool(failing) and not scan.final

    for message in run.errors if run else ():
        index = bisect_right(starts, message.offset)
        ids = inside.get(index, [])
        # Lean names the token after a command that is cut short.
        cut_short = message.problem.syntactic and index - 1 in failing
        if index in targets and message.of_a_hole and not scan.final:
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
        if not (ids and scan.final):
            faults.append(Fault.at(source, message.offset, message.text))
    return replace(found, declarations=tuple(declarations.values()), faults=tuple(faults))
