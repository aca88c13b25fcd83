"""Puts a run together in its folder, for `solve` and for each trial of a benchmark."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import anyio

from agent.budget import Budget, Usage
from agent.graph.data import ProofGraph
from agent.graph.store import Store
from agent.policies import load_policy
from agent.presets import preset_of
from agent.record.events import Event, Listener, open_log, silent_log
from agent.record.folder import FORMAT_VERSION, RunFolder
from agent.record.markdown import markdown
from agent.record.result import RunResult
from agent.settings import Settings
from agent.source import write_atomically
from agent.task import Run

_GRAPH_SECONDS = 3
_GRAPH_SHARE = 0.01
"""The most of a run's time that goes into saving its graph."""


@contextmanager
def open_run(
    folder: RunFolder,
    files: Sequence[Path],
    settings: Settings,
    listeners: Sequence[Listener],
    store: Path | None,
    *,
    within: Budget | None = None,
    earlier: Usage = Usage(),  # noqa: B008 (it is frozen)
    prover_turns: anyio.CapacityLimiter | None = None,
) -> Iterator[Run]:
    """A run with no model yet. Runs that share provers share `prover_turns`."""
    request = {"files": [str(file) for file in files], "settings": settings.model_dump(mode="json")}
    folder.write("settings", {"version": FORMAT_VERSION, "cwd": str(Path.cwd()), **request})
    (folder.path / "result.json").unlink(missing_ok=True)
    budget = Budget(within, tokens=settings.max_tokens, cost=settings.max_cost, earlier=earlier)
    graph, turns = ProofGraph(), prover_turns or anyio.CapacityLimiter(settings.jobs)
    preset, policy = preset_of(settings), load_policy(settings.policy)
    with (
        open_log(folder.events, [_graph_keeper(graph, folder), *listeners]) as log,
        Store(store, lambda line: log.warning("notice", message=line)) as proofs,
    ):
        try:
            yield Run(settings, preset, policy, log, graph, proofs, None, budget, turns)
        finally:
            folder.write("graph", graph.node_link())


def unrecorded_run(settings: Settings, prover_turns: anyio.CapacityLimiter) -> Run:
    """For single questions. It has no folder, no store and no model."""
    preset, policy, store = preset_of(settings), load_policy("hammer"), Store(None, print)
    graph, budget = ProofGraph(), Budget()
    return Run(settings, preset, policy, silent_log(), graph, store, None, budget, prover_turns)


def end_run(run: Run, folder: RunFolder, result: RunResult) -> None:
    folder.write("result", result.model_dump(mode="json"))
    if run.settings.summary:
        write_atomically(run.settings.summary, markdown(result))
    run.log.info("run_ended", seconds=result.seconds)


def _graph_keeper(graph: ProofGraph, folder: RunFolder) -> Listener:
    """Saves the graph now and then, for the report of a run that is going on or was killed."""
    due = 0.0

    def listen(_: Event) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            folder.write("graph", graph.node_link())
            due = now + max(_GRAPH_SECONDS, (time.monotonic() - now) / _GRAPH_SHARE)

    return listen
