"""The end of a run as a person reads it: the diff, a table, and what is left to do."""

import shlex
import textwrap
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from agent.record.legible import counted, inert, legible
from agent.record.next_command import going_on, next_try
from agent.record.result import Plan, RunResult, Status, TheoremResult
from agent.settings import Settings

_STYLES = {
    Status.PROVED: "green",
    Status.CONDITIONAL: "cyan",
    Status.REFUTED: "red",
    Status.OPEN: "yellow",
    Status.ERROR: "red",
}
_UNSOLVED = Status.OPEN, Status.ERROR
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def plain_console() -> Console:
    # Theorems and goals are full of brackets, which must stay text.
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_summary(result: RunResult, settings: Settings, program: Sequence[str]) -> None:
    """`program` is how the user starts us."""
    console = plain_console()
    for file in result.files:
        for line in file.diff.split("\n") if file.diff else ():
            console.print(inert(line), style=_DIFF_STYLES.get(line[:1]))
    for file in result.files:
        for fault in file.faults:
            console.print(legible(f"{file.file}:{fault.line}: {fault.message}"), style="red")
    if result.theorems:
        console.print()
        console.print(_table(result))
    files = {file.file: file for file in result.files}
    for theorem in result.theorems:
        if theorem.status in _UNSOLVED:
            console.print(legible(f"\n{theorem.file}:{theorem.line}: {theorem.name}"), style="bold")
            console.print(textwrap.indent(legible(_what_is_left(theorem)), "  "))
        if theorem.status is Status.OPEN and not result.stopped:
            arguments = next_try(theorem, files[theorem.file], result, settings)
            console.print(inert(f"  Next: {shlex.join([*program, 'solve', *arguments])}"))

    console.print(f"\n{_totals(result, settings)}", style="bold")
    if result.stopped:
        console.print(f"Stopped early: {result.stopped.reason}.")
        for file in result.files:
            if not file.reached:
                console.print(inert(f"Not reached: {file.file}"))
        arguments = going_on(result, settings)
        console.print(inert(f"Next: {shlex.join([*program, 'solve', *arguments])}"))
    elif not settings.model and any(t.status is Status.OPEN for t in result.theorems):
        console.print("No model was asked. To bring one in, add --model and its name.")
    for file in result.files:
        if file.diff:
            hint = "" if settings.in_place or settings.output else " (--in-place writes your file)"
            console.print(inert(f"Written: {file.output}{hint}"))
        if file.checked_to:
            line = f"Checked down to line {file.checked_to} of {file.file}, and no further."
            console.print(inert(line))
        if file.semi_proofs:
            console.print(inert(f"Semi-proofs: {file.semi_proofs}"))
    if result.theorems:
        console.print(inert(f"Report: {shlex.join([*program, 'report', result.run])}"))


def _table(result: RunResult) -> Table:
    several = len(result.files) > 1
    table = Table(box=None, pad_edge=False)
    table.add_column("theorem", overflow="fold")
    table.add_column("where" if several else "line", justify="left" if several else "right")
    table.add_column("status", no_wrap=True)
    table.add_column("seconds", justify="right", no_wrap=True)
    table.add_column("", overflow="fold")
    for theorem in result.theorems:
        table.add_row(
            Text(legible(theorem.name)),
            Text(inert(f"{theorem.file}:" * several + str(theorem.line)), overflow="fold"),
            Text(theorem.status, _STYLES[theorem.status]),
            f"{theorem.seconds:.1f}",
            Text(legible(_remark(theorem))),
        )
    return table


def _remark(theorem: TheoremResult) -> str:
    remarks = {
        "rests on": ", ".join(theorem.depends_on),
        "trusts": ", ".join(theorem.trusts),
        "counterexample:": theorem.counterexample,
        "note:": theorem.message if theorem.status not in _UNSOLVED else None,
    }
    return "; ".join(f"{label} {text}" for label, text in remarks.items() if text)


def _totals(result: RunResult, settings: Settings) -> str:
    proved, usage = sum(t.status is Status.PROVED for t in result.theorems), result.usage
    nothing = "No target found" if all(f.reached for f in result.files) else "No target reached"
    total = f"{proved} of {len(result.theorems)} proved" if result.theorems else nothing
    parts = [f"{total} in {result.seconds:.0f} s"]
    if settings.model:
        tokens = usage.prompt_tokens + usage.completion_tokens
        parts += [counted(usage.model_calls, "model call"), counted(tokens, "token")]
    if usage.cost:
        parts.append(f"${usage.cost:.4f}")
    if faults := sum(len(file.faults) for file in result.files):
        parts.append(f"{counted(faults, 'error')} outside proofs")
    return ", ".join(parts) + "."


def _what_is_left(theorem: TheoremResult) -> str:
    goals = [f"Remaining goal:\n{textwrap.indent(goal, '  ')}" for goal in theorem.goals]
    errors = [f"{theorem.file}:{e.line}:{e.column}: {e.message}" for e in theorem.errors]
    message = theorem.message or ""
    is_repeated = any(error.message == message for error in theorem.errors)
    if is_repeated or (goals and message.startswith("This goal") and "false" not in message):
        message = ""
    elif "automation" in message.partition("\n")[0]:
        message = "" if theorem.tried and "\n" not in message else f"Tried: {message}"
    tried = [f"Tried {what}" for what in theorem.tried]
    return "\n".join(filter(None, [*errors, message, *goals, *tried]))


def print_plan(plan: Plan) -> None:
    console, usage = plain_console(), plan.usage
    for target in plan.targets:
        error = f" (error: {target.error})" if target.error else ""
        console.print(legible(f"{target.file}:{target.line}: {target.name}{error}"))
    for reason in plan.unopened.values():
        console.print(inert(reason), style="red")
    tokens = usage.prompt_tokens + usage.completion_tokens
    cost = f", ${usage.cost:.2f}" if usage.cost else ""
    console.print(
        f"{counted(len(plan.targets), 'target')}. At most {plan.seconds:g} s of search, "
        f"{counted(usage.model_calls, 'model call')}, {counted(tokens, 'token')}{cost}."
    )
