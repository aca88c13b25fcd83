"""The end of an upgrade as a person reads it: the changes, what is left by cause, and the patch."""

import shlex
import textwrap
from collections.abc import Sequence
from pathlib import Path

from agent.record.legible import counted, inert, legible
from agent.record.next_command import going_on
from agent.record.result import Status
from agent.record.summary import plain_console
from agent.record.upgrade_result import EditResult, UpgradeResult
from agent.settings import Settings

_WIDTH = 70
_MOST_LINES = 12
"""Of one error. The result has all of it."""


def print_upgrade(result: UpgradeResult, settings: Settings, program: Sequence[str]) -> None:
    console = plain_console()
    for file in result.files:
        for edit in file.edits:
            console.print(legible(f"{file.file}:{edit.line}: {change_in(edit)}  ({edit.evidence})"))
    for theorem in result.theorems:
        if theorem.proof:
            rests = f", and rests on {', '.join(theorem.depends_on)}" * bool(theorem.depends_on)
            line = f"{theorem.file}:{theorem.line}: the proof of {theorem.name} is mended{rests}"
            console.print(legible(line))
    for cause, places in result.left_by_cause().items():
        console.print(legible(f"\nLeft: {cause} ({counted(len(places), 'place')})"), style="bold")
        for name, place in places:
            console.print(inert(f"  {name}:{place.line}"), style="yellow")
            said = [shortened(place.message), *(f"Candidate: {text}" for text in place.candidates)]
            console.print(textwrap.indent(legible("\n".join(said)), "    "))
    for file in result.files:
        for fault in file.faults:
            console.print(legible(f"{file.file}: {fault.message}"), style="red")
    if result.build_errors:
        console.print(legible(f"\nThe build fails:\n{result.build_errors}"), style="red")

    console.print(f"\n{totals(result)}", style="bold")
    if result.stopped:
        waiting = sum(not file.reached for file in result.files)
        console.print(f"Stopped early: {result.stopped.reason}. {counted(waiting, 'file')} to go.")
        again = [*program, "upgrade", *going_on(result, settings)]
        console.print(inert(f"Next: {shlex.join(again)}"))
    elif not settings.model and any(theorem.status is Status.OPEN for theorem in result.theorems):
        again = [*program, "upgrade", "--resume", result.run, "--model", "NAME"]
        console.print(inert(f"No model was asked. To bring one in: {shlex.join(again)}"))
    if result.patch and result.patch_folder and not settings.in_place:
        elsewhere = Path(result.patch_folder) != Path.cwd()
        patch = str(Path(result.patch).resolve()) if elsewhere else result.patch
        command = ["git", *["-C", result.patch_folder] * elsewhere, "apply", patch]
        console.print(inert(f"Your files are unchanged. To change them: {shlex.join(command)}"))


def totals(result: UpgradeResult) -> str:
    places = [place for file in result.files for place in file.places]
    changed = sum(bool(file.diff) for file in result.files)
    verdict = "The project builds" if result.builds else "The project does not build yet"
    if not places and not changed:
        return f"{verdict}. Nothing was changed ({result.seconds:.0f} s)."
    mended = sum(place.mended for place in places)
    done = f"{mended} of {counted(len(places), 'broken place')} mended, " * bool(places)
    return f"{verdict}: {done}{counted(changed, 'file')} changed, in {result.seconds:.0f} s."


def change_in(edit: EditResult) -> str:
    lines = (" ".join(text.split()) for text in (edit.old, edit.new))
    old, new = (line if len(line) <= _WIDTH else f"{line[:_WIDTH]}…" for line in lines)
    return f"{old} → {new}" if old and new else f"removed {old}" if old else f"added {new}"


def shortened(message: str) -> str:
    lines = message.split("\n")
    if len(lines) <= _MOST_LINES:
        return message
    # A goal has its conclusion last.
    return "\n".join([*lines[: _MOST_LINES - 4], "…", *lines[-3:]])
