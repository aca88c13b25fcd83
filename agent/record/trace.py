"""The recursion tree of a run, from its events alone."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from agent.record.events import Event, read_events
from agent.record.folder import RunFolder
from agent.record.legible import counted, headline, legible


class Agent(BaseModel):
    task: int
    depth: int
    goal: str
    lemma: str = ""
    """The name of its goal, if that is a claim."""
    origin: str = ""
    """Where that claim came from."""
    status: str = "unfinished"
    by: list[str] = []
    calls: int = 0
    seconds: float = 0
    reused: list[str] = []
    """The goals that it closed from the graph."""
    children: list["Agent"] = []

    def lines(self, margin: str, number: int = 1) -> Iterator[str]:
        by = f" by {', '.join(self.by)}" if self.by else ""
        cost = f"{counted(self.calls, 'call')}, {self.seconds:.1f} s"
        goal = headline(self.goal)
        if self.lemma:
            goal = f"{legible(self.lemma)}, from {legible(self.origin)}: {goal}"
        again = f", try {number}" if number > 1 else ""
        yield f"{margin}[depth {self.depth}{again}] {goal}: {self.status}{by} ({cost})"
        for goal in self.reused:
            yield f"{margin}  reused: {headline(goal)}"
        yield from _lines(self.children, margin + "  ")


def _lines(agents: Sequence[Agent], margin: str) -> Iterator[str]:
    """A goal gets a new agent in each turn of a deadline, and in each round of its parent."""
    tries = Counter[str]()
    for agent in agents:
        tries[agent.goal] += 1
        yield from agent.lines(margin, tries[agent.goal])


class TheoremTrace(BaseModel):
    name: str
    file: str = ""
    line: int = 0
    status: str = "unfinished"
    agents: list[Agent] = []
    reused: list[str] = []


class Trace(BaseModel):
    version: int = 1
    run: str
    theorems: list[TheoremTrace]

    def text(self) -> str:
        lines = []
        for theorem in self.theorems:
            lines.append(f"{legible(theorem.name)}: {theorem.status}")
            lines += [f"  reused: {headline(goal)}" for goal in theorem.reused]
            lines += _lines(theorem.agents, "  ")
        return "\n".join(lines) or "No theorem has been started."


class Tracer:
    """Grows the tree one event at a time."""

    def __init__(self) -> None:
        self.theorems: list[TheoremTrace] = []
        self.agents: dict[int, Agent] = {}
        self._file = ""
        self._by_place: dict[tuple[str, str, int], TheoremTrace] = {}
        self._by_name: dict[str, TheoremTrace] = {}

    def take(self, event: Event) -> TheoremTrace | None:
        """Gives the theorem that the event is about."""
        if event["event"] == "run_started":
            self.agents = {}  # a resumed run numbers its tasks from 1 again
        self._file = event.get("file", self._file)
        if "theorem" not in event:
            return None
        theorem, agent = self._theorem(event), self.agents.get(event.get("task", 0))
        match event["event"]:
            case "task_started":
                agent = self.agents[event["task"]] = Agent.model_validate(event)
                parent = self.agents.get(event["parent"])
                (parent.children if parent else theorem.agents).append(agent)
            case "task_ended" if agent:
                agent.status, agent.by = event["status"], event.get("by", [])
                agent.calls, agent.seconds = event["calls"], event["seconds"]
            case "goal_reused":
                (agent or theorem).reused.append(event["goal"])
            case "theorem_ended":
                theorem.status = event["status"]
        return theorem

    def _theorem(self, event: Event) -> TheoremTrace:
        """Names repeat, from file to file and among examples."""
        name, line = event["theorem"], event.get("line", 0)
        if not line and name in self._by_name:
            return self._by_name[name]
        place = self._file, name, line
        if place not in self._by_place:
            self._by_place[place] = TheoremTrace(name=name, file=self._file, line=line)
            self.theorems.append(self._by_place[place])
        self._by_name[name] = self._by_place[place]
        return self._by_place[place]


def read_trace(folder: RunFolder) -> Trace:
    tracer = Tracer()
    for event in read_events(folder.events):
        tracer.take(event)
    return Trace(run=str(folder.path), theorems=tracer.theorems)
