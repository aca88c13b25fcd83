"""All that a run's folder knows, gathered for the report: theorems, graph, timeline, exchanges."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from pathlib import Path
from typing import Any

import networkx as nx
from pydantic import BaseModel

from agent.budget import Usage
from agent.record.events import Event, read_events
from agent.record.folder import RunFolder
from agent.record.legible import headline
from agent.record.trace import Agent, Tracer


class Exchange(BaseModel):
    system: str = ""
    prompt: str = ""
    answer: str | None = None
    reasoning: str = ""
    error: str | None = None
    sample: int = 0


class Link(BaseModel):
    to: int
    reused: bool


class Node(BaseModel):
    """A goal or an attempt. Each has one place in a tree, and `links` for its other edges."""

    kind: str
    state: str
    theorem: int
    parent: int | None = None
    depth: int = 0
    links: list[Link] = []
    reused: bool = False
    proof: str | None = None
    text: str = ""
    headline: str = ""
    lemma: str = ""
    origin: str = ""
    counterexample: str | None = None
    exchanges: list[Exchange] = []
    by: str = ""
    effort: str = ""
    draft: str | None = None
    semi_proof: str | None = None
    messages: list[str] = []


class ReportedTheorem(BaseModel):
    name: str
    file: str
    line: int
    status: str = "unfinished"
    seconds: float = 0
    usage: Usage = Usage()
    proof: str | None = None
    semi_proof: str | None = None
    message: str | None = None
    counterexample: str | None = None
    depends_on: list[str] = []
    trusts: list[str] = []


class Span(BaseModel):
    """An agent's life, in seconds from the start of the run."""

    node: int | None
    theorem: int
    depth: int
    status: str
    start: float
    end: float
    calls: list[tuple[float, float]]


class ReportData(BaseModel):
    run: str
    finished: bool
    seconds: float
    model: str | None
    policy: str
    usage: Usage
    theorems: list[ReportedTheorem]
    nodes: list[Node]
    spans: list[Span]
    files: list[dict[str, Any]]


def read_report_data(folder: RunFolder) -> ReportData:
    events = [*read_events(folder.events)]
    # The graph is that of the last start, which went through the earlier answers again.
    starts = [place for place, event in enumerate(events) if event["event"] == "run_started"]
    events = events[max(starts, default=0) :]
    tracer, concerning = Tracer(), defaultdict[int, list[Event]](list)
    for event in events:
        if traced := tracer.take(event):
            concerning[id(traced)].append(event)
    own_events = [concerning[id(traced)] for traced in tracer.theorems]
    theorems = [
        _theorem(ReportedTheorem(name=traced.name, file=traced.file, line=traced.line), own)
        for traced, own in zip(tracer.theorems, own_events, strict=True)
    ]

    tree = _Tree(folder.read_graph())
    tree.grow(theorems, own_events)
    first, last = (events[0]["time"], events[-1]["time"]) if events else (0, 0)
    spans = [
        span
        for number, traced in enumerate(tracer.theorems)
        for span in _spans(number, traced.agents, own_events[number], tree, first, last)
    ]
    tree.annotate(events, folder)
    finished = (folder.path / "result.json").exists()
    result, settings = (
        folder.read("result") if finished else {},
        folder.read("settings")["settings"],
    )
    return ReportData(
        run=folder.path.resolve().name,
        finished=finished,
        seconds=result.get("seconds", last - first),
        model=settings["model"],
        policy=settings["policy"],
        usage=result.get("usage", sum((theorem.usage for theorem in theorems), Usage())),
        theorems=theorems,
        nodes=tree.nodes,
        spans=spans,
        files=result.get("files", []),
    )


def _theorem(begun: ReportedTheorem, events: Sequence[Event]) -> ReportedTheorem:
    usage, ending = Usage(), dict[str, Any]()
    for event in events:
        if event["event"] == "model_call":
            tokens = event["prompt_tokens"], event["completion_tokens"]
            usage += Usage(len(event["samples"]), *tokens, event["cost"])
        elif event["event"] == "theorem_ended":
            ending = {**event}
    return ReportedTheorem.model_validate({**begun.model_dump(), **ending, "usage": usage})


class _Tree:
    """A spanning forest of the graph, with a root for each goal that a theorem starts from."""

    def __init__(self, graph: "nx.DiGraph[str]") -> None:
        self.graph = graph
        self.nodes: list[Node] = []
        self.places: dict[str, int] = {}
        self.roots: dict[tuple[int, str], int] = {}

    def grow(
        self, theorems: Sequence[ReportedTheorem], own_events: Sequence[Sequence[Event]]
    ) -> None:
        for number, theorem in enumerate(theorems):
            for key, event in _starting_goals(own_events[number]).items():
                if key in self.graph:
                    self.roots[number, key] = len(self.nodes)
                    node = self._add(key, number, None)
                    # The graph has the goal under the names that it had where it was first met.
                    node.text, node.headline = event["goal"], headline(event["goal"])
                    node.reused = event["event"] == "goal_reused"
            if not self.nodes or self.nodes[-1].theorem != number:
                self.nodes.append(Node(kind="goal", state=theorem.status, theorem=number))
        # A theorem that only replayed a goal must not get the attempts of the one that proved it.
        for (_, key), place in self.roots.items():
            if key not in self.places or self.nodes[self.places[key]].reused:
                self.places[key] = place
        for (_, key), place in self.roots.items():
            if self.places[key] != place:
                self.nodes[place].links.append(Link(to=self.places[key], reused=True))
        self._descend([*self.places])

        # Step-by-step policies meet goals that no attempt came to need.
        first_root = {theorems[number].name: place for (number, _), place in self.roots.items()}
        for key, facts in self.graph.nodes.items():
            root = first_root.get(facts.get("theorem", ""))
            if key not in self.places and root is not None and not self.graph.in_degree(key):
                self.places[key] = len(self.nodes)
                self._add(key, self.nodes[root].theorem, root)
                self._descend([key])

    def _descend(self, keys: Sequence[str]) -> None:
        """A goal goes under an attempt that proved something, and worked on it, if one did."""
        edges: list[tuple[bool, bool, int, str, str]] = []
        order = count()

        def meet(source: str, astray: bool) -> None:
            facts = self.graph.nodes[source]
            astray |= facts["kind"] == "attempt" and facts["state"] != "proved"
            for key, edge in self.graph[source].items():
                heappush(edges, (astray, "reused" in edge, next(order), source, key))

        for key in keys:
            meet(key, False)
        while edges:
            astray, reused, _, source, key = heappop(edges)
            above = self.nodes[self.places[source]]
            if key in self.places:
                above.links.append(Link(to=self.places[key], reused=reused))
            else:
                self.places[key] = len(self.nodes)
                self._add(key, above.theorem, self.places[source]).reused = reused
                meet(key, astray)

    def _add(self, key: str, theorem: int, parent: int | None) -> Node:
        facts = self.graph.nodes[key]
        depth = 0 if parent is None else self.nodes[parent].depth
        placed = {"theorem": theorem, "parent": parent, "headline": headline(facts.get("text", ""))}
        self.nodes.append(node := Node.model_validate({"depth": depth, **facts, **placed}))
        return node

    def annotate(self, events: Sequence[Event], folder: RunFolder) -> None:
        """Give each goal the depth of its agent, and what that agent and the model said."""
        goals: dict[int, Node] = {}
        for event in events:
            if event["event"] == "task_started" and event["key"] in self.places:
                goals[event["task"]] = self.nodes[self.places[event["key"]]]
                if goals[event["task"]].parent is not None:
                    goals[event["task"]].depth = event["depth"]
            elif event["event"] == "model_call" and event["task"] in goals:
                names = (f"exchanges/{Path(name).stem}" for name in event["exchanges"])
                goals[event["task"]].exchanges += [
                    Exchange.model_validate(folder.read(name))
                    for name in names
                    if (folder.path / f"{name}.json").exists()
                ]


def _starting_goals(events: Sequence[Event]) -> dict[str, Event]:
    """By key, the event that starts an agent, or that closes the goal from the graph with none."""
    goals: dict[str, Event] = {}
    started: set[int] = set()
    for event in (event for event in events if event.get("depth") == 0):
        if event["event"] == "task_started":
            goals[event["key"]] = event
            started.add(event["task"])
        elif event["event"] == "goal_reused" and event["task"] not in started:
            goals.setdefault(event["key"], event)
    return goals


def _spans(
    theorem: int,
    agents: list[Agent],
    events: Sequence[Event],
    tree: _Tree,
    first: float,
    last: float,
) -> Iterator[Span]:
    starts = {event["task"]: event for event in events if event["event"] == "task_started"}
    calls = defaultdict[int, list[tuple[float, float]]](list)
    for event in events:
        if event["event"] == "model_call":
            end = event["time"] - first
            calls[event["task"]].append((round(end - event["seconds"], 3), round(end, 3)))
    waiting = agents[::-1]
    while waiting:
        agent = waiting.pop()
        waiting += agent.children[::-1]
        key, start = starts[agent.task]["key"], starts[agent.task]["time"] - first
        yield Span(
            node=tree.roots.get((theorem, key), tree.places.get(key)),
            theorem=theorem,
            depth=agent.depth,
            status=agent.status,
            start=round(start, 3),
            end=round(last - first if agent.status == "unfinished" else start + agent.seconds, 3),
            calls=calls[agent.task],
        )
