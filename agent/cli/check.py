"""`check`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from agent.cli import options
from agent.cli.running import run_command, say
from agent.record.legible import legible


def check(
    file: Annotated[Path, typer.Argument(help="A .thy or .lean file. Checking it runs it.")],
    against: Annotated[
        Path | None, options.option("The file whose claims it has to prove.", metavar="ORIGINAL")
    ] = None,
    as_json: options.Json = False,
    check_timeout: options.CheckTimeout = None,
    trust_compiler: options.TrustCompiler = None,
    session: options.Session = None,
    session_dirs: options.SessionDirs = None,
    pass_env: options.PassEnv = None,
) -> None:
    """The final check alone, for any proof from anywhere."""
    arguments: dict[str, Any] = dict(locals())

    async def work() -> int:
        from agent.solving.workspace import open_workspace

        settings = options.settings_from(arguments, file)
        async with open_workspace(settings, say) as workspace:
            result = await workspace.check(file, against)
        print(result.model_dump_json() if as_json else legible(result.text()))
        return 0 if result.ok else 1

    run_command(work)
