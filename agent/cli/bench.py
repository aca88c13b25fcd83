"""`bench`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agent.cli import options
from agent.cli.borrowing import given, with_options_of_solve
from agent.cli.options import option
from agent.cli.running import run_command, say
from agent.errors import BadInput
from agent.record.legible import counted, inert

if TYPE_CHECKING:
    from agent.evaluation.bench.run import Request
    from agent.record.folder import RunFolder


@with_options_of_solve()
def bench(
    problems: Annotated[
        Path | None,
        typer.Argument(help="JSON Lines, or a folder of .thy or .lean files.", metavar="PROBLEMS"),
    ] = None,
    prover: Annotated[
        str | None, option("Only its problems.", panel="Problems", metavar="isabelle|lean")
    ] = None,
    split: Annotated[
        str | None, option("Only this split.", panel="Problems", metavar="NAME")
    ] = None,
    theorems: Annotated[
        list[str] | None,
        option("Only this problem (repeatable).", "--theorem", panel="Problems", metavar="NAME"),
    ] = None,
    limit: Annotated[
        int | None, option("Only so many.", panel="Problems", metavar="N", least=1)
    ] = None,
    seed: Annotated[
        int | None, option("Draw those at random, not the first.", panel="Problems", metavar="N")
    ] = None,
    header: Annotated[
        Path | None, option("For the rows that have none.", panel="Problems", metavar="FILE")
    ] = None,
    project: Annotated[
        Path | None,
        option("The project that has their imports (the set's).", panel="Problems", metavar="DIR"),
    ] = None,
    proposals: Annotated[
        bool | None,
        option("Start from their drafts (on).", "--proposals/--no-proposals", panel="Problems"),
    ] = None,
    informal_proofs: Annotated[
        bool | None,
        option(
            "Show the model their proofs in words (on).",
            "--informal-proofs/--no-informal-proofs",
            panel="Problems",
        ),
    ] = None,
    policy: Annotated[
        list[str] | None,
        option("Several, repeated or with commas (auto).", panel="Search", metavar="NAME[:PROMPT]"),
    ] = None,
    tries: Annotated[
        int | None,
        option("Independent tries, for pass@k (1).", panel="Search", metavar="N", least=1),
    ] = None,
    shared_store: Annotated[
        bool | None, option("Let problems help each other.", "--share-store", panel="Search")
    ] = None,
    ray: Annotated[
        str | None, option("Spread the problems over it.", panel="Cluster", metavar="ADDRESS|local")
    ] = None,
    workers: Annotated[
        int | None, option("Its actors (as many as fit).", panel="Cluster", metavar="N", least=1)
    ] = None,
    **of_solve: Any,
) -> None:
    """Run policies side by side on a set of problems."""
    choice = given(
        problems=problems and problems.resolve(),
        prover=prover,
        split=split,
        names=tuple(theorems or ()),
        limit=limit,
        seed=seed,
        header=header and header.resolve(),
        project=project and project.resolve(),
        proposals=proposals,
        informal_proofs=informal_proofs,
    )
    policies = tuple(name.strip() for names in policy or () for name in names.split(","))
    design = given(policies=policies, tries=tries, shared_store=shared_store)

    async def work() -> int:
        from agent.evaluation.bench.run import Cluster, plan, run_bench
        from agent.evaluation.bench.table import as_text
        from agent.record.progress import progress_lines

        if workers and not ray:
            raise BadInput("--workers counts Ray's actors. Add --ray, or give --jobs.")
        if ray:
            of_solve["jobs"] = of_solve["jobs"] or 1
        request, folder = _request(choice, design, of_solve)
        if of_solve["dry_run"]:
            planned = plan(request)
            most = f"{planned.seconds:,.0f} s of search, {planned.usage.model_calls:,} calls"
            totals = (
                f"{counted(planned.trials, 'trial')}: at most {most}, ${planned.usage.cost:.2f}"
            )
            text = inert("\n".join([*planned.problems, totals]))
            print(planned.model_dump_json() if of_solve["as_json"] else text)
            return 0
        listeners = [progress_lines(say, True)] * of_solve["verbose"]
        cluster = Cluster(ray, workers) if ray else None
        result = await run_bench(request, folder, say, cluster, listeners)
        text = f"{as_text(result)}\nWritten: {inert(result.run)}"
        print(result.model_dump_json() if of_solve["as_json"] else text)
        return 0 if result.proved == result.total else 1

    run_command(work, "Interrupted. A benchmark goes on with: bench --resume latest")


def _request(
    choice: dict[str, Any], design: dict[str, Any], of_solve: dict[str, Any]
) -> tuple["Request", "RunFolder | None"]:
    from agent.configuration import named_again
    from agent.evaluation.bench.experiment import Choice, Experiment
    from agent.evaluation.bench.run import Request, earlier_request, new_request
    from agent.evaluation.folders import load
    from agent.record.folder import RunFolder
    from agent.source import Source

    arguments = of_solve | {
        "drafts": None,
        "session_dirs": [folder.resolve() for folder in of_solve["session_dirs"] or ()],
    }
    design |= given(drafts=tuple(Source.read(path).text for path in of_solve["drafts"] or ()))
    settings = options.settings_from(arguments, choice.get("project") or choice.get("problems"))
    if of_solve["resume"]:
        folder = RunFolder.find(of_solve["resume"], settings.runs_dir, "bench")
        named = {name: getattr(settings, name) for name in options.given_in(arguments)}
        stored = load(folder, "bench", Request).experiment.settings
        named |= named_again(dict(stored), settings, folder.path)
        return earlier_request(folder, named | choice | design), folder
    if "problems" not in choice:
        raise BadInput("Name a set of problems, or a run to go on with --resume.")
    design = {"policies": (settings.policy,)} | design
    return new_request(Experiment(choice=Choice(**choice), settings=settings, **design)), None
