"""`setup`"""

from typing import Annotated

import typer

from agent.cli.running import run_command, say


def setup(prover: Annotated[str, typer.Argument(metavar="isabelle|lean")]) -> None:
    """Install a prover into your data folder. One that you installed yourself wins over it."""

    async def work() -> int:
        from agent.provers import back_end_named

        print(f"Installed: {await back_end_named(prover).install(say)}")
        return 0

    run_command(work)
