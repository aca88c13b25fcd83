"""`probe`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agent.cli import options
from agent.cli.borrowing import given, with_options_of_solve
from agent.cli.options import option
from agent.cli.running import run_command, say
from agent.errors import BadInput
from agent.record.legible import inert

if TYPE_CHECKING:
    from agent.evaluation.probe.request import Request
    from agent.record.folder import RunFolder

_TEMPERATURE = 0.7


@with_options_of_solve(but={"drafts", "verbose"})
def probe(
    file: Annotated[
        Path | None,
        typer.Argument(
            help="JSON Lines, or a .txt file of names (Wiedijk's 100).", metavar="[THEOREMS]"
        ),
    ] = None,
    theorems: Annotated[
        list[str] | None,
        option("Only this one (repeatable).", "--theorem", panel="Theorems", metavar="NAME"),
    ] = None,
    limit: Annotated[
        int | None, option("Only so many.", panel="Theorems", metavar="N", least=1)
    ] = None,
    seed: Annotated[
        int | None, option("Draw those at random, not the first.", panel="Theorems", metavar="N")
    ] = None,
    project: Annotated[
        Path | None,
        option("The project of the formal statements.", panel="Theorems", metavar="DIR"),
    ] = None,
    fallback: Annotated[
        str | None, option("The model of the last attempt.", panel="Protocol", metavar="NAME")
    ] = None,
    fallback_url: Annotated[
        str | None, option("Its server; key in FALLBACK_API_KEY.", panel="Protocol", metavar="URL")
    ] = None,
    judge: Annotated[
        str | None, option("A model that rates in your place.", panel="Protocol", metavar="NAME")
    ] = None,
    judge_url: Annotated[
        str | None, option("Its server; key in JUDGE_API_KEY.", panel="Protocol", metavar="URL")
    ] = None,
    no_judge: Annotated[
        bool, option("Rate the rest of a resumed run yourself.", "--no-judge", panel="Protocol")
    ] = False,
    temperature: Annotated[
        float | None, option(f"Of the first attempt ({_TEMPERATURE}).", panel="Model", metavar="T")
    ] = None,
    timeout: Annotated[
        float | None,
        option("For each answer, and each formal proof (120).", panel="Budget", metavar="SECONDS"),
    ] = None,
    **of_solve: Any,
) -> None:
    """Ask a model to state, explain and prove theorems that it is given by name."""
    design = given(
        theorems=file and file.resolve(),
        names=tuple(theorems or ()),
        limit=limit,
        seed=seed,
        project=project and project.resolve(),
        fallback=fallback,
        fallback_url=fallback_url,
        judge=judge,
        judge_url=judge_url,
    )
    arguments = of_solve | {"temperature": temperature, "timeout": timeout}

    async def work() -> int:
        from agent.evaluation.probe.run import run_probe
        from agent.evaluation.probe.table import as_text

        if no_judge and (judge or judge_url):
            raise BadInput("Give --judge or --no-judge, not both.")
        unset = dict.fromkeys(["judge", "judge_url"] * no_judge)
        request, folder = _request(design | unset, arguments)
        if arguments["dry_run"]:
            planned = request.plan()
            most = f"At most {planned.usage.model_calls:,} calls, ${planned.usage.cost:.2f}"
            text = inert("\n".join([*planned.theorems, most]))
            print(planned.model_dump_json() if arguments["as_json"] else text)
            return 0
        result = await run_probe(request, folder, say)
        text = f"{as_text(result)}\nWritten: {inert(result.run)}"
        print(result.model_dump_json() if arguments["as_json"] else text)
        return 0 if result.finished else 1

    run_command(work, "Interrupted. A probe goes on with: probe --resume latest")


def _request(
    design: dict[str, Any], arguments: dict[str, Any]
) -> tuple["Request", "RunFolder | None"]:
    from agent.configuration import named_again
    from agent.evaluation.folders import load
    from agent.evaluation.probe.request import Design, Request, earlier_request, new_request
    from agent.record.folder import RunFolder

    arguments = arguments | {"session_dirs": [d.resolve() for d in arguments["session_dirs"] or ()]}
    path = design.get("project") or design.get("theorems")
    settings = options.settings_from(arguments, path, {"temperature": _TEMPERATURE})
    if arguments["resume"]:
        folder = RunFolder.find(arguments["resume"], settings.runs_dir, "probe")
        named = {name: getattr(settings, name) for name in options.given_in(arguments)}
        stored = load(folder, "probe", Request).settings
        named |= named_again(dict(stored), settings, folder.path)
        return earlier_request(folder, named | design), folder
    return new_request(Design(**design), settings), None
