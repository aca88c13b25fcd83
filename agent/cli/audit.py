"""`audit`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from agent.cli import options
from agent.cli.options import option
from agent.cli.running import run_command, say
from agent.errors import BadInput
from agent.record.legible import legible

_MOST_SECONDS = 3600


def audit(
    files: Annotated[
        list[Path],
        typer.Argument(help=".thy and .lean files, folders, or problem sets.", metavar="FILE..."),
    ],
    seconds: Annotated[float, option("For each search in a theorem (3).", metavar="SECONDS")] = 3,
    split: Annotated[str | None, option("Only this split of a set.", metavar="NAME")] = None,
    prover: Annotated[
        str | None, option("Where a set serves both provers.", metavar="isabelle|lean")
    ] = None,
    as_json: options.Json = False,
    jobs: Annotated[
        int | None, option("Files or rows at once.", panel="Prover", metavar="N")
    ] = None,
    check_timeout: options.CheckTimeout = None,
    session: options.Session = None,
    session_dirs: options.SessionDirs = None,
    pass_env: options.PassEnv = None,
) -> None:
    """Look for faults in theorems' statements."""
    arguments: dict[str, Any] = dict(locals())

    async def work() -> int:
        import anyio

        from agent.evaluation.audit import run
        from agent.evaluation.audit.result import AuditResult
        from agent.solving.provers import open_provers

        if not 0 < seconds <= _MOST_SECONDS:
            raise BadInput(f"--seconds has to be above 0, and at most {_MOST_SECONDS}.")
        settings = options.settings_from(arguments, files[0])
        subjects = run.read_subjects(files, settings, prover, split)

        def show(result: AuditResult) -> None:
            print(result.model_dump_json() if as_json else legible(result.text()))

        try:
            async with open_provers(settings, say) as provers:
                result = await run.audit(subjects, provers, settings.jobs, seconds)
        except anyio.get_cancelled_exc_class():
            show(run.result_so_far(subjects, seconds))
            raise
        show(result)
        return 0 if result.clean else 1

    run_command(work)
