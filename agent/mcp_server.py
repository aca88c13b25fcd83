"""The MCP server: solve, repair, check and trace, on provers that stay warm between calls."""

import math
import sys
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from agent.configuration import load_settings
from agent.errors import AgentError
from agent.failure import plain_errors
from agent.provers.interface import Announce
from agent.record.folder import RunFolder
from agent.record.legible import inert
from agent.record.progress import progress_lines
from agent.record.result import RunResult
from agent.record.trace import Trace, read_trace
from agent.settings import Settings
from agent.solving.check import CheckResult, check_file
from agent.solving.provers import Provers, open_provers
from agent.solving.run import solve_files
from agent.solving.texts import text_file

_INSTRUCTIONS = (
    "Proves theorems in Isabelle/HOL (.thy) and Lean 4 (.lean) files on this machine. Save the"
    " file first. Call solve; for each theorem that stays open, write a proof from its remaining"
    " goals and give it to repair. Only the status 'proved' means that the prover has checked it."
)

File = Annotated[str, Field(description="The absolute path of a .thy or .lean file.")]
Theorem = Annotated[str | None, Field(description="Only the theorem of this name.")]
Line = Annotated[int | None, Field(description="Only the theorem at this line.")]
InPlace = Annotated[bool, Field(description="Write the proofs into the file, not into a copy.")]
Timeout = Annotated[float | None, Field(description="Seconds of search for each theorem.")]
Deadline = Annotated[
    float | None,
    Field(description="Seconds for the whole call. What was found is then checked and given."),
]


@dataclass(frozen=True)
class _Warm:
    provers: Provers
    turn: anyio.Lock = field(default_factory=anyio.Lock)
    """One call at a time: each already uses every worker, and may write the next one's file."""


def make_server(flags: Mapping[str, Any]) -> MCPServer[_Warm]:
    """No call can name a model or raise a cap. Those come from `flags` and the user's settings."""

    def settings_for(file: str | None, **given: Any) -> Settings:
        named = {name: value for name, value in given.items() if value is not None}
        return load_settings({**flags, **named}, Path(file) if file else None, _say)

    @asynccontextmanager
    async def lifespan(_: MCPServer[_Warm]) -> AsyncIterator[_Warm]:
        async with open_provers(settings_for(None), _say) as provers:
            yield _Warm(provers)

    server = MCPServer(
        "proof-agent",
        instructions=_INSTRUCTIONS,
        version=version("proof-agent"),
        lifespan=lifespan,
        log_level="WARNING",
    )

    @server.tool()
    async def solve(
        context: Context[_Warm],
        file: Annotated[str, Field(description="The absolute path of a file, or of a folder.")],
        theorem: Theorem = None,
        line: Line = None,
        in_place: InPlace = False,
        timeout: Timeout = None,
        deadline: Deadline = None,
    ) -> RunResult:
        """Fill in each sorry and repair each failing proof, and check the result.

        Gives a diff, and each theorem's status with its proof, counterexample or remaining goals.
        """
        with _errors_as_results():
            settings = settings_for(
                file, in_place=in_place, timeout=timeout, deadline=deadline, **_only(theorem, line)
            )
            return await _solve(context, Path(file), settings)

    @server.tool()
    async def repair(
        context: Context[_Warm],
        file: File,
        draft: Annotated[str, Field(description="Proof text alone, without the statement.")],
        theorem: Theorem = None,
        line: Line = None,
        in_place: InPlace = False,
        timeout: Timeout = None,
        deadline: Deadline = None,
    ) -> RunResult:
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
            return await _solve(context, Path(file), settings.model_copy(update={"drafts": drafts}))

    @server.tool()
    async def check(
        context: Context[_Warm],
        file: File,
        against: Annotated[
            str | None, Field(description="A file whose statements this one has to prove.")
        ] = None,
    ) -> CheckResult:
        """Check that a file's proofs hold, with no hole, new axiom or changed statement.

        This runs the file in the prover.
        """
        with _errors_as_results():
            settings, original = settings_for(file), Path(against) if against else None
            async with _borrowed(context, settings) as (provers, _):
                return await check_file(Path(file), original, settings, provers)

    @server.tool()
    def trace(
        run: Annotated[str, Field(description="A result's run, or 'latest'.")] = "latest",
    ) -> Trace:
        """The tree of agents of a run: each goal, how it ended, and what it cost."""
        with _errors_as_results():
            return read_trace(RunFolder.find(run, settings_for(None).runs_dir))

    return server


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


async def _solve(context: Context[_Warm], file: Path, settings: Settings) -> RunResult:
    # The client's current folder is not ours.
    settings = settings.model_copy(update={"runs_dir": settings.runs_dir.absolute()})
    async with _borrowed(context, settings) as (provers, tell):
        result = await solve_files([file], settings, provers, [progress_lines(tell, False)])
    # An assistant pays for each token. The run's `result.json` has these.
    for theorem in result.theorems:
        theorem.methods = {}
    return result


@asynccontextmanager
async def _borrowed(
    context: Context[_Warm], settings: Settings
) -> AsyncIterator[tuple[Provers, Announce]]:
    """The provers, and a function that sends a line of progress without waiting for the client."""
    warm = context.request_context.lifespan_context
    send, receive = anyio.create_memory_object_stream[str](math.inf)

    async def forward() -> None:
        sent = 0
        async for line in receive:
            await context.report_progress(sent := sent + 1, message=inert(line).strip())

    with receive:
        async with warm.turn, anyio.create_task_group() as group:
            group.start_soon(forward)
            with send, warm.provers.announcing(send.send_nowait):
                await warm.provers.adopt(settings)
                yield warm.provers, send.send_nowait
