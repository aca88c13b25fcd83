"""`solve`"""

import functools
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agent.cli import options
from agent.cli.options import option
from agent.cli.running import program, run_command, say
from agent.errors import AgentError, BadInput

if TYPE_CHECKING:
    from agent.record.events import Listener
    from agent.record.folder import RunFolder
    from agent.record.result import RunResult
    from agent.settings import Settings


def solve(
    files: Annotated[
        list[Path] | None,
        typer.Argument(help=".thy or .lean files, or folders of them.", metavar="FILE..."),
    ] = None,
    theorems: Annotated[
        list[str] | None, option("Only this theorem (repeatable).", "--theorem", metavar="NAME")
    ] = None,
    lines: Annotated[
        list[int] | None,
        option("Only the target at this line (repeatable).", "--line", metavar="N"),
    ] = None,
    drafts: Annotated[
        list[Path] | None, option("A proof to start from (repeatable).", "--draft", metavar="FILE")
    ] = None,
    dry_run: Annotated[
        bool, option("List the targets and the most that the run can cost.", "--dry-run")
    ] = False,
    output: Annotated[
        Path | None, option("Write the solved file here; for upgrade, the patch.", metavar="FILE")
    ] = None,
    in_place: Annotated[
        bool | None, option("Write the proofs into the file itself.", "--in-place")
    ] = None,
    partial: Annotated[
        bool | None,
        option("Also write what was mended of an open theorem, with holes.", "--partial"),
    ] = None,
    summary: Annotated[
        Path | None, option("Write the outcome as Markdown, for a pull request.", metavar="FILE.md")
    ] = None,
    watch: Annotated[
        bool, option("Stay warm, and solve again each time that a file is saved.", "--watch")
    ] = False,
    runs_dir: options.RunsDir = None,
    resume: Annotated[str | None, option("Go on in that run's folder.", metavar="RUN")] = None,
    as_json: options.Json = False,
    verbose: Annotated[
        bool, option("Stream each agent's events, by depth.", "--verbose", "-v")
    ] = False,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    api: Annotated[
        str | None,
        option("chat (default), completions or responses.", panel="Model", metavar="NAME"),
    ] = None,
    reasoning_effort: Annotated[
        str | None, option("Such as low, medium or high.", panel="Model", metavar="LEVEL")
    ] = None,
    prompt: Annotated[
        str | None, option("The template for whole proofs.", panel="Model", metavar="NAME")
    ] = None,
    temperature: Annotated[
        float | None, option("Of sampling (0.6).", panel="Model", metavar="T")
    ] = None,
    top_p: Annotated[
        float | None, option("Of sampling (0.95).", panel="Model", metavar="P")
    ] = None,
    answer_tokens: Annotated[
        int | None,
        option("The longest answer (2048; 32768 with reasoning).", panel="Model", metavar="N"),
    ] = None,
    context_tokens: Annotated[
        int | None,
        option("The model's context; longer prompts are shortened.", panel="Model", metavar="N"),
    ] = None,
    model_jobs: Annotated[
        int | None, option("Requests in flight (8).", panel="Model", metavar="N")
    ] = None,
    policy: Annotated[
        str | None,
        option(
            "auto (default), agent, direct, hammer, dsp, proofaug, erp, feedback, poetry, "
            "best-first, htps or mixed.",
            panel="Search",
            metavar="NAME",
        ),
    ] = None,
    preset: Annotated[
        str | None,
        option(
            "The paper's methods and limits, with none of ours.", panel="Search", metavar="paper"
        ),
    ] = None,
    samples: Annotated[
        int | None,
        option("Drafts that a theorem's agent asks for (8).", panel="Search", metavar="N"),
    ] = None,
    child_samples: Annotated[
        int | None, option("The same for each subgoal agent.", panel="Search", metavar="N")
    ] = None,
    max_depth: Annotated[
        int | None, option("How deep subgoal agents nest (3).", panel="Search", metavar="N")
    ] = None,
    reuse: Annotated[
        bool | None,
        option("Share proofs between goals and runs (on).", "--reuse/--no-reuse", panel="Search"),
    ] = None,
    helpers: Annotated[
        bool | None,
        option(
            "Write a proof's lemmas above its theorem (on).",
            "--helpers/--no-helpers",
            panel="Search",
        ),
    ] = None,
    timeout: Annotated[
        float | None,
        option(
            "For each theorem's search (120; more with a model).", panel="Budget", metavar="SECONDS"
        ),
    ] = None,
    deadline: Annotated[
        float | None,
        option(
            "For the whole run. What was found is then delivered.",
            panel="Budget",
            metavar="SECONDS",
        ),
    ] = None,
    max_calls: Annotated[
        int | None, option("Completions for each theorem (64).", panel="Budget", metavar="N")
    ] = None,
    max_tokens: Annotated[
        int | None, option("Tokens for the whole run.", panel="Budget", metavar="N")
    ] = None,
    max_cost: Annotated[
        float | None, option("Cost of the whole run.", panel="Budget", metavar="USD")
    ] = None,
    price: Annotated[
        str | None,
        option("USD for a million prompt and completion tokens.", panel="Budget", metavar="IN,OUT"),
    ] = None,
    jobs: Annotated[
        int | None,
        option("Prover workers (what cores and memory allow).", panel="Prover", metavar="N"),
    ] = None,
    check_timeout: options.CheckTimeout = None,
    trust_compiler: options.TrustCompiler = None,
    session: options.Session = None,
    session_dirs: options.SessionDirs = None,
    pass_env: options.PassEnv = None,
) -> None:
    """Fill in each missing proof, repair each broken one, and check the result."""
    arguments: dict[str, Any] = dict(locals())
    from agent.record.result import Stopped
    from agent.solving.stop import Stop

    stop = Stop()

    async def work() -> int:
        from agent.record.summary import print_plan, print_summary
        from agent.solving.workspace import open_workspace

        paths, settings, folder = request(arguments, "solve")
        if watch and (dry_run or resume):
            raise BadInput("--watch goes with neither --dry-run nor --resume.")

        def report(result: "RunResult | AgentError") -> None:
            if isinstance(result, AgentError):
                say(f"error: {result}")
                return
            print(result.model_dump_json()) if as_json else print_summary(
                result, settings, program()
            )
            sys.stdout.flush()
            if result.unavailable:
                say(f"error: {result.unavailable}")

        async with open_workspace(settings, say, stays=watch) as workspace:
            if watch:
                from agent.solving.watch import Watch

                await Watch(workspace, paths, report, lambda: progress(settings, verbose)).run()
            if dry_run:
                planned = await workspace.plan(paths)
                print(planned.model_dump_json()) if as_json else print_plan(planned)
                return 1 if planned.unopened else 0
            with progress(settings, verbose) as listener:
                result = await workspace.solve(
                    paths, settings, [listener], resume=folder, stop=stop
                )
        report(result)
        return result.exit_status

    if watch:
        run_command(work, "No longer watching.")
    wind_down = None if dry_run else functools.partial(stop.ask, Stopped.INTERRUPTED)
    run_command(work, "Interrupted. A run goes on with: --resume latest", wind_down)


def request(
    arguments: Mapping[str, Any], command: str
) -> tuple[list[Path], "Settings", "RunFolder | None"]:
    """The files and settings asked for, and the folder of the run to go on with."""
    from agent.record.folder import RunFolder
    from agent.solving.resuming import earlier_request

    paths, resume = arguments["files"] or [], arguments["resume"]
    settings = options.settings_from(arguments, next(iter(paths), None))
    folder = RunFolder.find(resume, settings.runs_dir) if resume else None
    if folder:
        if folder.command != command:
            raise BadInput(
                f"{folder.path} is a run of `{folder.command}`. Go on with that command."
            )
        earlier_files, earlier_settings = earlier_request(folder, settings)
        if arguments["output"] or arguments["in_place"]:
            earlier_settings |= {"output": None, "in_place": False}
        paths = paths or earlier_files
        settings = options.settings_from(arguments, base=earlier_settings)
    if not paths:
        raise BadInput("Name a .thy or .lean file, a folder, or a run to go on with --resume.")
    return paths, settings, folder


def progress(settings: "Settings", verbose: bool) -> AbstractContextManager["Listener"]:
    from rich.console import Console

    from agent.record.live import live_view
    from agent.record.progress import progress_lines

    console = Console(stderr=True)
    if sys.stderr.isatty() and console.is_interactive and not verbose:
        return live_view(console, settings)
    return nullcontext(progress_lines(say, verbose))
