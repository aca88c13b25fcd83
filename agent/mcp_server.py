"""The MCP server: whole runs and single operations, on a workspace that stays warm."""

import math
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Annotated, Any, TypeVar

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from agent.configuration import load_settings
from agent.errors import AgentError
from agent.failure import plain_errors
from agent.record.events import Event
from agent.record.folder import RunFolder
from agent.record.legible import inert
from agent.record.progress import progress_lines
from agent.record.result import RunResult
from agent.record.so_far import TELLING, theorems_so_far, usage_so_far
from agent.record.trace import Trace, read_trace
from agent.settings import Settings
from agent.solving.check import CheckResult
from agent.solving.files import read_files
from agent.solving.jobs import Job, Jobs
from agent.solving.operations import AUTOMATION_SECONDS, Operations, Reply, source_of, to_solve
from agent.solving.texts import text_file
from agent.solving.workspace import Workspace, open_workspace
from agent.source import Source

T = TypeVar("T")
_PATIENCE_SECONDS = 50
"""Clients cancel a call after about 60."""
_ASK_AGAIN = "Call again with the same arguments to go on waiting."
_INSTRUCTIONS = (
    "Proves theorems in Isabelle/HOL (.thy) and Lean 4 (.lean) files on this machine. Write your"
    " statements with sorry, and call solve. For a theorem that stays open, give repair a rough"
    " proof, with any lemmas: it keeps the steps that check, and automation does the rest. To work"
    " step by step, use errors, goal and try; to find library lemmas, search and declaration."
    " Only the status 'proved', or check, means that the prover has checked a whole proof."
)

File = Annotated[str, Field(description="The absolute path of a .thy or .lean file.")]
Text = Annotated[str | None, Field(description="The file's whole text, if that is not saved.")]
Theorem = Annotated[str | None, Field(description="Only the theorem of this name.")]
Line = Annotated[int | None, Field(description="Only the theorem at this line.")]
At = Annotated[int, Field(description="The line of a sorry or a step, from 1.")]
Column = Annotated[int | None, Field(description="From 1. Only if the line has several steps.")]
InPlace = Annotated[bool, Field(description="Write the proofs into the file, not into a copy.")]
Timeout = Annotated[float | None, Field(description="Seconds of search for each theorem.")]
Deadline = Annotated[
    float | None,
    Field(description="Seconds for the whole call. What was found is then checked and given."),
]


class Progress(RunResult):
    running: str | None = None
    """Set while the run goes on."""


@dataclass(frozen=True)
class _Warm:
    workspace: Workspace
    operations: Operations
    jobs: Jobs


def make_server(flags: Mapping[str, Any]) -> MCPServer[_Warm]:
    """No call can name a model or raise a cap. Those come from `flags` and the user's settings."""

    def settings_for(file: str | Path | None, **given: Any) -> Settings:
        named = {name: value for name, value in given.items() if value is not None}
        settings = load_settings({**flags, **named}, Path(file) if file else None, _say)
        # The client's current folder is not ours.
        return settings.model_copy(update={"runs_dir": settings.runs_dir.absolute()})

    @asynccontextmanager
    async def lifespan(_: MCPServer[_Warm]) -> AsyncIterator[_Warm]:
        async with (
            open_workspace(settings_for(None), lambda line: jobs.say(line), stays=True) as warm,
            anyio.create_task_group() as group,
        ):
            jobs = Jobs(group)
            yield _Warm(warm, Operations(warm, settings_for), jobs)
            group.cancel_scope.cancel()

    server = MCPServer(
        "proof-agent",
        instructions=_INSTRUCTIONS,
        version=version("proof-agent"),
        lifespan=lifespan,
        log_level="WARNING",
    )
    _add_runs(server, settings_for)
    _add_operations(server, settings_for)
    return server


def _add_runs(server: MCPServer[_Warm], settings_for: Callable[..., Settings]) -> None:
    @server.tool()
    async def solve(
        context: Context[_Warm],
        file: Annotated[str, Field(description="The absolute path of a file, or of a folder.")],
        theorem: Theorem = None,
        line: Line = None,
        in_place: InPlace = False,
        timeout: Timeout = None,
        deadline: Deadline = None,
        text: Text = None,
    ) -> Annotated[CallToolResult, Progress]:
        """Fill in each sorry and repair each failing proof, and check the result.

        Gives a diff, and each theorem's status with its proof or counterexample, or else its
        errors, the goals that remain and what was tried. Lines are those from before any edit.
        """
        with _errors_as_results():
            settings = settings_for(
                file, in_place=in_place, timeout=timeout, deadline=deadline, **_only(theorem, line)
            )
            return await _solve(context, file, text, settings)

    @server.tool()
    async def repair(
        context: Context[_Warm],
        file: File,
        draft: Annotated[
            str, Field(description="The proof alone, or new lemmas and then the whole theorem.")
        ],
        theorem: Theorem = None,
        line: Line = None,
        in_place: InPlace = False,
        timeout: Timeout = None,
        deadline: Deadline = None,
        text: Text = None,
    ) -> Annotated[CallToolResult, Progress]:
        """Prove one theorem, given by name or line, from a draft that may have wrong steps.

        The steps that check are kept, and the gaps go to automation.
        """
        if theorem is None and line is None:
            raise ToolError("Say which theorem the draft is for, by theorem or line.")
        with _errors_as_results():
            settings = settings_for(
                file, in_place=in_place, timeout=timeout, deadline=deadline, **_only(theorem, line)
            )
            drafts = (text_file("draft.txt", draft, settings.runs_dir),)
            return await _solve(context, file, text, settings.model_copy(update={"drafts": drafts}))

    @server.tool()
    async def check(
        context: Context[_Warm],
        file: File,
        against: Annotated[
            str | None, Field(description="A file whose statements this one has to prove.")
        ] = None,
    ) -> CheckResult:
        """Check that a saved file's proofs hold, with no hole, new axiom or changed statement.

        This runs the file in the prover.
        """
        with _errors_as_results():
            settings, original = settings_for(file), Path(against) if against else None
            files, warm = [Path(file), *filter(None, [original])], _warm(context)
            job = await _wait(
                context,
                ("check", file, against),
                Job(lambda: _state_of(warm, files, settings), takes_all_workers=True),
                lambda _: warm.workspace.check(files[0], original, settings),
            )
            if not job.outcome:
                raise ToolError(_still_at_work(job))
            return job.result()

    @server.tool()
    def trace(
        run: Annotated[str, Field(description="A result's run, or 'latest'.")] = "latest",
    ) -> Trace:
        """The tree of agents of a run: each goal, how it ended, and what it cost."""
        with _errors_as_results():
            return read_trace(RunFolder.find(run, settings_for(None).runs_dir))


def _add_operations(server: MCPServer[_Warm], settings_for: Callable[..., Settings]) -> None:
    def tool(name: str) -> Callable[[Callable[..., Awaitable[str]]], object]:
        return server.tool(
            name, structured_output=False, annotations=ToolAnnotations(read_only_hint=True)
        )

    async def ask(
        context: Context[_Warm],
        operation: Callable[..., Awaitable[Reply]],
        file: str,
        text: str | None,
        **arguments: object,
    ) -> str:
        with _errors_as_results():
            warm, settings = _warm(context), settings_for(file)
            job = await _wait(
                context,
                (operation, file, text, repr(arguments)),
                Job(lambda: _state_of(warm, [source_of(file, text)], settings), False),
                lambda _: operation(warm.operations, file, text=text, **arguments),
            )
            return job.result().text if job.outcome else _still_at_work(job)

    @tool("errors")
    async def errors(context: Context[_Warm], file: File, text: Text = None) -> str:
        """The prover's errors in a file, and the theorems with a sorry. Quick after an edit."""
        return await ask(context, Operations.errors, file, text)

    @tool("goal")
    async def goal(
        context: Context[_Warm], file: File, line: At, column: Column = None, text: Text = None
    ) -> str:
        """The goal, with its local facts, at a sorry or before a step."""
        return await ask(context, Operations.goal, file, text, line=line, column=column)

    @tool("try")
    async def try_steps(
        context: Context[_Warm],
        file: File,
        line: At,
        steps: Annotated[list[str], Field(description="Alternatives. Each may have many lines.")],
        column: Column = None,
        text: Text = None,
    ) -> str:
        """Try several proofs or first steps at a sorry, or in place of a step, and change nothing.

        Each starts from the same goal. Gives its error, or the goals that it leaves.
        """
        place = {"line": line, "column": column}
        return await ask(context, Operations.try_steps, file, text, steps=steps, **place)

    @tool("automation")
    async def automation(
        context: Context[_Warm],
        file: File,
        line: At,
        column: Column = None,
        timeout: Annotated[float, Field(description="Seconds.")] = AUTOMATION_SECONDS,
        text: Text = None,
    ) -> str:
        """Look for a proof of the one goal at a sorry or a failing step, and change nothing."""
        place = {"line": line, "column": column}
        return await ask(context, Operations.automation, file, text, timeout=timeout, **place)

    @tool("counterexample")
    async def counterexample(
        context: Context[_Warm], file: File, line: At, column: Column = None, text: Text = None
    ) -> str:
        """Look for values at which the goal at a line is false."""
        return await ask(context, Operations.counterexample, file, text, line=line, column=column)

    @tool("search")
    async def search(
        context: Context[_Warm],
        file: File,
        name: Annotated[str, Field(description="Parts of the name, with spaces between.")] = "",
        pattern: Annotated[
            str,
            Field(description="A term in the statement, with _ for any part: List.length (_ ++ _)"),
        ] = "",
        text: Text = None,
    ) -> str:
        """Find theorems of a file and its imports, with their statements."""
        return await ask(context, Operations.search, file, text, name=name, pattern=pattern)

    @tool("declaration")
    async def declaration(
        context: Context[_Warm], file: File, names: list[str], text: Text = None
    ) -> str:
        """The statement of each theorem, or the type and equations of each function."""
        return await ask(context, Operations.declaration, file, text, names=names)


def _say(line: str) -> None:
    print(inert(line), file=sys.stderr, flush=True)


def _only(theorem: str | None, line: int | None) -> dict[str, Any]:
    return {"theorems": [theorem] if theorem else [], "lines": [] if line is None else [line]}


@contextmanager
def _errors_as_results() -> Iterator[None]:
    """The SDK hides the message of any other exception from the client."""
    try:
        with plain_errors():
            yield
    except AgentError as error:
        raise ToolError(str(error)) from error


def _warm(context: Context[_Warm]) -> _Warm:
    return context.request_context.lifespan_context


def _state_of(warm: _Warm, files: Sequence[Path | Source], settings: Settings) -> object:
    sources = (job.source for job in read_files(files, settings))
    return [(source, warm.workspace.imports(source, settings)) for source in sources]


async def _wait(
    context: Context[_Warm],
    key: tuple[object, ...],
    new: Job[T],
    work: Callable[[Job[T]], Awaitable[T]],
    seconds: float | None = None,
) -> Job[T]:
    sent = count(1)

    async def progress(line: str) -> None:
        await context.report_progress(next(sent), message=inert(line).strip())

    return await _warm(context).jobs.ask(key, new, work, seconds or _PATIENCE_SECONDS, progress)


def _still_at_work(job: Job[Any]) -> str:
    doing = f" ({job.last_line.strip()})" if job.last_line else ""
    return f"Still at work{doing}. {_ASK_AGAIN}"


async def _solve(
    context: Context[_Warm], file: str, text: str | None, settings: Settings
) -> CallToolResult:
    warm, files = _warm(context), [to_solve(file, text, settings)]

    async def work(job: Job[RunResult]) -> RunResult:
        def listen(event: Event) -> None:
            if event["event"] in TELLING:
                job.events.append(event)
            if event["event"] == "file_ended" and settings.in_place:
                job.seen = job.inputs()

        listeners = [progress_lines(job.say, False), listen]
        return await warm.workspace.solve(files, settings, listeners, stop=job.stop)

    key = "solve", file, text, settings.model_dump_json(exclude={"jobs"})
    new = Job[RunResult](lambda: _state_of(warm, files, settings), takes_all_workers=True)
    # Whoever gives a deadline has said how long they wait.
    job = await _wait(context, key, new, work, math.inf if settings.deadline else None)
    if not job.outcome:
        result = Progress(
            run="",
            seconds=round(time.monotonic() - job.started, 2),
            theorems=theorems_so_far(job.events),
            files=[],
            usage=usage_so_far(job.events),
            running=_still_at_work(job),
        )
    else:
        result = Progress.model_validate(job.result().model_dump())
    # An assistant pays for each token. The run's `result.json` has these.
    for theorem in result.theorems:
        theorem.methods = {}
    brief = TextContent(type="text", text=result.model_dump_json(exclude_defaults=True))
    return CallToolResult(content=[brief], structured_content=result.model_dump(mode="json"))
