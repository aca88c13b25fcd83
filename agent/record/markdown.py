"""The outcome of a run as Markdown, for a pull request."""

import re
from collections.abc import Iterable, Iterator, Sequence

from agent.record.legible import counted, legible
from agent.record.result import RunResult, Status, TheoremResult
from agent.record.upgrade_result import UpgradeResult
from agent.record.upgrade_summary import change_in, shortened, totals

_MOST_CHARACTERS = 60_000
"""GitHub takes 65,536 for a pull request."""


def markdown(result: RunResult) -> str:
    """What is left comes first, since the end may be cut."""
    parts, size = [], 0
    for part in _of_upgrade(result) if isinstance(result, UpgradeResult) else _of_solve(result):
        if (size := size + len(part) + 1) > _MOST_CHARACTERS:
            parts.append(f"\nThe rest is in {_code(f'{result.run}/result.json')}.")
            break
        parts.append(part)
    return "\n".join(parts) + "\n"


def _of_solve(result: RunResult) -> Iterator[str]:
    proved = sum(theorem.status is Status.PROVED for theorem in result.theorems)
    yield f"**{proved} of {counted(len(result.theorems), 'theorem')} proved.**"
    yield from _faults(result)
    for theorem in result.theorems:
        if not theorem.proof:
            yield f"\n### {_code(theorem.name)} at {_place(theorem.file, theorem.line)}"
            said = [theorem.message, theorem.counterexample, *theorem.goals]
            yield f"{theorem.status.capitalize()}.\n{_block(filter(None, said))}"
    yield from _proofs(result.theorems)


def _of_upgrade(result: UpgradeResult) -> Iterator[str]:
    yield f"**{totals(result)}**"
    yield from _faults(result)
    if result.build_errors:
        yield f"\nThe build fails:\n{_block([result.build_errors])}"
    if left := result.left_by_cause():
        yield "\n## Left to do"
    for cause, places in left.items():
        yield f"\n### {_code(cause)} ({counted(len(places), 'place')})"
        for name, place in places:
            said = [shortened(place.message), *(f"Candidate: {text}" for text in place.candidates)]
            yield f"\n{_place(name, place.line)}\n{_block(said)}"
    edits: dict[str, list[str]] = {}
    for file in result.files:
        for edit in file.edits:
            line = f"  - {_place(file.file, edit.line)}: {_code(change_in(edit))}"
            edits.setdefault(edit.evidence, []).append(line)
    if edits:
        yield "\n## Edits, by their evidence\n"
    for evidence, lines in edits.items():
        yield from (f"- {_code(evidence)}", *lines)
    yield from _proofs(result.theorems)


def _faults(result: RunResult) -> Iterator[str]:
    if result.stopped:
        yield f"\nStopped early: {result.stopped.reason}."
    for file in result.files:
        for fault in file.faults:
            yield f"\n{_place(file.file, fault.line)}\n{_block([fault.message])}"


def _proofs(theorems: Sequence[TheoremResult]) -> Iterator[str]:
    if found := [theorem for theorem in theorems if theorem.proof]:
        yield "\n## New proofs\n"
    for theorem in found:
        rests = ", ".join(map(_code, theorem.depends_on))
        yield f"- {_code(theorem.name)} at {_place(theorem.file, theorem.line)}" + (
            f", which rests on {rests}" if rests else ""
        )


def _place(file: str, line: int) -> str:
    return _code(f"{file}:{line}")


def _code(text: str) -> str:
    """In code, nothing is markup, a link or a mention."""
    text = " ".join(legible(text).split())
    fence, space = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{space}{text}{space}{fence}"


def _block(texts: Iterable[str]) -> str:
    text = legible("\n".join(texts))
    return f"{_fence(text, 3)}\n{text}\n{_fence(text, 3)}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
