"""Goals (OR) and attempts (AND) in one acyclic graph, and what is known of each goal."""

from collections import Counter
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import count
from typing import Any

import anyio
import networkx as nx

from agent.graph.results import Closed, GaveUp
from agent.provers.helper import Helper

FORMAT_VERSION = 1


class AttemptState(StrEnum):
    """An attempt leaves `RUNNING` once, and `PROVED` only for `REFUSED`."""

    RUNNING = "running"
    CANCELLED = "cancelled"
    """It was not needed any more, or time ran out. That says nothing about the goal."""
    FAILED = "failed"
    PROVED = "proved"
    REFUSED = "refused"
    """The final check turned down a proof that it was part of."""


@dataclass(frozen=True)
class Named:
    """Proof text, with the names that the goal's variables and facts had where it was written."""

    text: str
    names: tuple[str, ...]
    helpers: tuple[Helper, ...] = ()
    code: str = ""
    """For an answer: the model's own code, from which `text` was read."""


@dataclass(frozen=True)
class Solution:
    closed: Closed
    names: tuple[str, ...]
    place: str
    """Where it ran. Anywhere else it has to be replayed."""


@dataclass(frozen=True)
class Lesson:
    """A draft that failed, and why, for the next prompt."""

    draft: str
    problem: str


Strength = tuple[int, ...]
"""How hard a goal was tried: an effort, or samples and depth. More in any place is stronger."""


@dataclass(slots=True)
class Knowledge:
    """All that is known of one goal. It outlives the agents that worked on it."""

    text: str
    solutions: list[Solution] = field(default_factory=list)
    counterexample: str | None = None
    failures: list[tuple[str, Strength, GaveUp]] = field(default_factory=list)
    running: dict[str, anyio.Event] = field(default_factory=dict)
    """For each kind of work in progress, the event that marks its end."""
    answers: dict[str, list[Named]] = field(default_factory=dict)
    """The model's drafts, by prompt. A lost sample is an empty text."""
    lessons: list[Lesson] = field(default_factory=list)
    helpers: tuple[Helper, ...] = ()
    """Of the drafts that the model has heard about. Those that did not check have a hole."""

    @property
    def state(self) -> str:
        return "proved" if self.solutions else "refuted" if self.counterexample else "open"

    def failure(self, kind: str, strength: Strength) -> GaveUp | None:
        """An earlier failure of the same work that tried at least as hard."""
        for earlier_kind, earlier, result in self.failures:
            if earlier_kind == kind and all(a >= b for a, b in zip(earlier, strength, strict=True)):
                return result
        return None


class ProofGraph:
    """Edges lead from a goal to its attempts, and from an attempt to the goals that it needs.

    An agent waits for another only along these edges. They have no cycle, so nor has the waiting.
    """

    def __init__(self) -> None:
        self.digraph: nx.DiGraph[str] = nx.DiGraph()
        self._numbers = count(1)
        self.corrections: Counter[tuple[str, str]] = Counter()
        """How often a step was mended by taking some words out, and putting others in."""

    def goal(self, key: str, text: str, **facts: Any) -> Knowledge:
        if key not in self.digraph:
            self.digraph.add_node(key, kind="goal", knowledge=Knowledge(text), **facts)
        return self.knowledge(key)

    def knowledge(self, key: str) -> Knowledge:
        knowledge: Knowledge = self.digraph.nodes[key]["knowledge"]
        return knowledge

    def begin(self, key: str, **facts: Any) -> str:
        attempt = f"attempt-{next(self._numbers)}"
        self.digraph.add_node(attempt, kind="attempt", state=AttemptState.RUNNING, **facts)
        self.digraph.add_edge(key, attempt)
        return attempt

    def end(self, attempt: str, state: AttemptState, proof: str | None = None) -> None:
        node = self.digraph.nodes[attempt]
        if node["state"] is not AttemptState.RUNNING:
            raise ValueError(f"{attempt} has ended already, as {node['state']}")
        node.update(state=state, proof=proof)

    def need(self, attempt: str, key: str) -> bool:
        """Record that an attempt needs a goal, unless that would close a cycle."""
        if nx.has_path(self.digraph, key, attempt):
            return False
        self.digraph.add_edge(attempt, key)
        return True

    def mark_reuse(self, attempt: str | None, key: str) -> None:
        if attempt and self.digraph.has_edge(attempt, key):
            self.digraph.edges[attempt, key]["reused"] = True

    def invalidate(self) -> None:
        """The files have changed: a failure says nothing now, and each proof needs a replay."""
        for knowledge in nx.get_node_attributes(self.digraph, "knowledge").values():
            knowledge.failures.clear()
            knowledge.counterexample = None
            knowledge.solutions[:] = [replace(known, place="") for known in knowledge.solutions]

    def retract(self, key: str, proof: str) -> None:
        knowledge = self.knowledge(key)
        knowledge.solutions = [s for s in knowledge.solutions if s.closed.proof != proof]
        for attempt in self.digraph.successors(key):
            node = self.digraph.nodes[attempt]
            if node["state"] is AttemptState.PROVED and node["proof"] == proof:
                node["state"] = AttemptState.REFUSED

    def node_link(self) -> dict[str, Any]:
        """The graph as `networkx.node_link_graph` reads it."""
        data: dict[str, Any] = nx.node_link_data(self.digraph, edges="edges")
        data["graph"] = {"version": FORMAT_VERSION}
        for node in data["nodes"]:
            if knowledge := node.pop("knowledge", None):
                node.update(
                    text=knowledge.text,
                    state=knowledge.state,
                    proof=knowledge.solutions[0].closed.proof if knowledge.solutions else None,
                    counterexample=knowledge.counterexample,
                )
        return data
