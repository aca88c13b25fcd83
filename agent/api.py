"""The Python API. Each function has a blocking twin, which also works where a loop is running."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import partial, wraps
from pathlib import Path
from typing import Any, Concatenate, Literal, ParamSpec, TypedDict, TypeVar, Unpack

from anyio.from_thread import BlockingPortal, start_blocking_portal

from agent.configuration import load_settings
from agent.errors import BadInput, Unavailable
from agent.failure import plain_errors
from agent.record.events import Listener
from agent.record.result import RunResult, Stopped, TheoremResult
from agent.settings import Settings
from agent.solving import workspace as warm
from agent.solving.check import CheckResult
from agent.solving.operations import File, Operations, to_solve
from agent.solving.operations import Reply as Reply
from agent.solving.stop import Stop
from agent.solving.texts import statement_file, text_file

_Result = TypeVar("_Result")
_Arguments = ParamSpec("_Arguments")
_log = logging.getLogger("agent")


class CheckOptions(TypedDict, total=False):
    check_timeout: float
    trust_compiler: bool
    session: str
    session_dirs: Sequence[File]
    pass_env: Sequence[str]


class Options(CheckOptions, total=False):
    """The flags of `solve`."""

    theorems: Sequence[str]
    lines: Sequence[int]
    drafts: Sequence[File]
    model: str
    base_url: str
    api_key_env: str
    api: Literal["chat", "completions", "responses"]
    reasoning_effort: str
    prompt: str
    temperature: float
    top_p: float
    answer_tokens: int
    context_tokens: int
    model_jobs: int
    policy: str
    preset: Literal["paper"]
    samples: int
    child_samples: int
    max_depth: int
    reuse: bool
    helpers: bool
    jobs: int
    timeout: float
    deadline: float
    max_calls: int
    max_tokens: int
    max_cost: float
    price: tuple[float, float]
    output: File
    in_place: bool
    partial: bool
    summary: File
    runs_dir: File


async def solve_async(
    *files: File, on_event: Listener | None = None, **options: Unpack[Options]
) -> RunResult:
    """Fill in and repair the proofs of files, or of folders of them."""
    paths = [*map(Path, files)]
    return await _solve(paths, _settings(options, next(iter(paths), None)), on_event)


async def prove_async(
    statement: str,
    *,
    prover: str,
    imports: Sequence[str] = (),
    on_event: Listener | None = None,
    **options: Unpack[Options],
) -> TheoremResult:
    """Prove a theorem, given as its source up to the proof. Definitions may stand before it."""
    settings = _settings(options, None)
    names = [imports] if isinstance(imports, str) else imports
    file = statement_file(statement, prover, names, settings.runs_dir)
    result = await _solve([file], settings, on_event)
    faults = [fault.message for fault in result.files[0].faults]
    if result.unavailable:
        raise Unavailable(result.unavailable)
    if not result.files[0].reached:
        raise Unavailable(f"The prover had not loaded {file} by the deadline. Give it longer.")
    if faults or not result.theorems:
        raise BadInput("\n".join([f"{file} does not state a theorem up to its proof.", *faults]))
    return result.theorems[-1]


async def check_async(
    file: File, *, against: File | None = None, **options: Unpack[CheckOptions]
) -> CheckResult:
    """The final check alone. With `against`, the file has to prove all that one claims."""
    settings, original = _settings(options, Path(file)), Path(against) if against else None
    async with warm.open_workspace(settings, _log.info) as workspace:
        return await workspace.check(Path(file), original)


class AsyncWorkspace(Operations):
    """Provers that stay warm, and check a file again only from its first change on."""

    def __init__(self, workspace: warm.Workspace, options: Options) -> None:
        super().__init__(workspace, partial(_settings, options))
        self._options = options

    async def solve(
        self,
        file: File,
        *,
        text: str | None = None,
        on_event: Listener | None = None,
        **options: Unpack[Options],
    ) -> RunResult:
        """As `agent.solve`. These options go before the workspace's."""
        settings = _settings({**self._options, **options}, Path(file))
        listeners = [on_event] if on_event else []
        with plain_errors():
            return await self._workspace.solve(
                [to_solve(file, text, settings)], settings, listeners
            )

    async def repair(
        self, file: File, draft: str, *, text: str | None = None, **options: Unpack[Options]
    ) -> RunResult:
        """`solve`, from a draft that may have wrong steps, holes and lemmas."""
        settings = _settings({**self._options, **options}, Path(file))
        options["drafts"] = [text_file("draft.txt", draft, settings.runs_dir)]
        return await self.solve(file, text=text, **options)

    async def check(self, file: File, *, against: File | None = None) -> CheckResult:
        """As `agent.check`."""
        original, settings = Path(against) if against else None, self._settings_for(Path(file))
        with plain_errors():
            return await self._workspace.check(Path(file), original, settings)


@asynccontextmanager
async def workspace_async(**options: Unpack[Options]) -> AsyncIterator[AsyncWorkspace]:
    """Each prover starts when a file first needs it, and stops when the block ends."""
    async with warm.open_workspace(_settings(options, None), _log.info, stays=True) as workspace:
        yield AsyncWorkspace(workspace, options)


def _waiting(
    method: Callable[Concatenate[AsyncWorkspace, _Arguments], Awaitable[_Result]],
) -> Callable[Concatenate["Workspace", _Arguments], _Result]:
    @wraps(method)
    def call(self: "Workspace", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        running = self._portal.start_task_soon(partial(method, self._inner, *args, **kwargs))
        try:
            return running.result()
        finally:
            running.cancel()  # After Ctrl-C.

    return call


class Workspace:
    """An `AsyncWorkspace` whose methods block."""

    def __init__(self, portal: BlockingPortal, inner: AsyncWorkspace) -> None:
        self._portal, self._inner = portal, inner

    errors = _waiting(AsyncWorkspace.errors)
    goal = _waiting(AsyncWorkspace.goal)
    try_steps = _waiting(AsyncWorkspace.try_steps)
    automation = _waiting(AsyncWorkspace.automation)
    counterexample = _waiting(AsyncWorkspace.counterexample)
    declaration = _waiting(AsyncWorkspace.declaration)
    search = _waiting(AsyncWorkspace.search)
    solve = _waiting(AsyncWorkspace.solve)
    repair = _waiting(AsyncWorkspace.repair)
    check = _waiting(AsyncWorkspace.check)


@contextmanager
def workspace(**options: Unpack[Options]) -> Iterator[Workspace]:
    """Each prover starts when a file first needs it, and stops when the block ends."""
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(workspace_async(**options)) as inner,
    ):
        yield Workspace(portal, inner)


def solve(*files: File, on_event: Listener | None = None, **options: Unpack[Options]) -> RunResult:
    """Fill in and repair the proofs of files, or of folders of them.

    After Ctrl-C, what was found is checked and delivered before `KeyboardInterrupt` is raised.
    """
    paths, stop = [*map(Path, files)], Stop()
    settings = _settings(options, next(iter(paths), None))
    with start_blocking_portal() as portal:
        solving = portal.start_task_soon(_solve, paths, settings, on_event, stop)
        try:
            return solving.result()
        except KeyboardInterrupt:
            portal.call(stop.ask, Stopped.INTERRUPTED)
            solving.result()
            raise


def prove(
    statement: str,
    *,
    prover: str,
    imports: Sequence[str] = (),
    on_event: Listener | None = None,
    **options: Unpack[Options],
) -> TheoremResult:
    """Prove a theorem, given as its source up to the proof. Definitions may stand before it."""
    return _blocking(
        partial(
            prove_async, statement, prover=prover, imports=imports, on_event=on_event, **options
        )
    )


def check(
    file: File, *, against: File | None = None, **options: Unpack[CheckOptions]
) -> CheckResult:
    """The final check alone. With `against`, the file has to prove all that one claims."""
    return _blocking(partial(check_async, file, against=against, **options))


def _settings(options: Mapping[str, Any], path: Path | None) -> Settings:
    return load_settings(options, path, _log.warning)


async def _solve(
    files: Sequence[Path], settings: Settings, on_event: Listener | None, stop: Stop | None = None
) -> RunResult:
    async with warm.open_workspace(settings, _log.info) as workspace:
        return await workspace.solve(files, settings, [on_event] if on_event else [], stop=stop)


def _blocking(work: Callable[[], Awaitable[_Result]]) -> _Result:
    """On a thread with a loop of its own. Ctrl-C cancels the work, and waits for its clean-up."""
    with start_blocking_portal() as portal:
        return portal.call(work)
