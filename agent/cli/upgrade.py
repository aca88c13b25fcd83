"""`upgrade`"""

from functools import partial
from typing import Any

from agent.cli import solve
from agent.cli.borrowing import OF_FILES, with_options_of_solve
from agent.cli.running import program, run_command, say


@with_options_of_solve(also=OF_FILES - {"watch"})
def upgrade(**arguments: Any) -> None:
    """Take a project that a new release of its prover has broken back to a green build."""
    from agent.record.result import Stopped
    from agent.solving.stop import Stop

    stop = Stop()

    async def work() -> int:
        from agent.record.upgrade_summary import print_upgrade
        from agent.upgrading.run import upgrade_folders

        paths, settings, folder = solve.request(arguments, "upgrade")
        searches = not arguments["dry_run"]
        if not searches:
            settings = settings.model_copy(update={"in_place": False, "model": None})
        with solve.progress(settings, arguments["verbose"]) as listener:
            result = await upgrade_folders(
                paths, settings, [listener], folder, stop, searches=searches
            )
        if arguments["as_json"]:
            print(result.model_dump_json())
        else:
            print_upgrade(result, settings, program())
        if result.unavailable:
            say(f"error: {result.unavailable}")
        return result.exit_status

    wind_down = partial(stop.ask, Stopped.INTERRUPTED)
    run_command(work, "Interrupted. A run goes on with: --resume latest", wind_down)
