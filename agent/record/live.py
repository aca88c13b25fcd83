"""The view in a terminal while a run goes on: each theorem's agents, and the budget used."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.text import Text

from agent.budget import Usage
from agent.record.events import Event, Listener
from agent.record.legible import counted, headline, legible
from agent.record.progress import activity, milestone
from agent.record.trace import Agent, TheoremTrace, Tracer
from agent.settings import Settings

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_MARKS = {
    "found": ("✓", "green"),
    "closed": ("✓", "green"),
    "refuted": ("✗", "red"),
    "false": ("✗", "red"),
    "open": ("?", "yellow"),
    "gave up": ("?", "yellow"),
    "cancelled": ("·", "dim"),
}
_ENDED_CHILDREN_SHOWN = 3


@dataclass
class _Search:
    theorem: TheoremTrace
    started: float
    earlier_agents: int
    calls: int = 0


class Board:
    """What is to be shown. Events come on one thread, and Rich draws on another."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._lock, self._tracer = settings, threading.Lock(), Tracer()
        self._searches: dict[int, _Search] = {}
        self._doing: dict[int, str] = {}
        self._outcomes: dict[int, str] = {}
        self._targets: dict[str, int] = {}
        self._spent, self._started = Usage(), time.time()

    def take(self, event: Event) -> None:
        with self._lock:
            theorem = self._tracer.take(event)
            match event["event"]:
                case "file_opened":
                    self._targets[event["file"]] = event["targets"]
                case "search_started" if theorem:
                    self._searches[id(theorem)] = _Search(
                        theorem, event["time"], len(theorem.agents)
                    )
                case "search_ended":
                    self._searches.pop(id(theorem), None)
                    self._outcomes[id(theorem)] = event["outcome"]
                case "model_call":
                    tokens = event["prompt_tokens"], event["completion_tokens"]
                    self._spent += Usage(len(event["samples"]), *tokens, event["cost"])
                    if search := self._searches.get(id(theorem)):
                        search.calls += len(event["samples"])
            if "task" in event and event["event"] != "task_started" and (doing := activity(event)):
                self._doing[event["task"]] = doing

    def picture(self, height: int) -> RenderableType:
        with self._lock:
            now = time.time()
            spinner = _SPINNER[int(now * 8) % len(_SPINNER)]
            searches = [[*self._search(s, spinner, now)] for s in self._searches.values()]
            share = max(2, (height - 2) // max(1, len(searches)))
            lines = [line for search in searches for line in _at_most(search, share)]
            lines = [*_at_most(lines, max(2, height - 2)), self._totals(spinner, now)]
        for line in lines:
            line.no_wrap, line.overflow = True, "ellipsis"
        return Group(*lines)

    def _search(self, search: _Search, spinner: str, now: float) -> Iterator[Text]:
        settings = self._settings
        budget = f"  {now - search.started:.0f} of {settings.timeout:g} s"
        if settings.model:
            budget += f", {search.calls} of {settings.max_calls} calls"
        name = legible(search.theorem.name)
        yield Text.assemble((f"  {spinner} ", "cyan"), (name, "bold"), (budget, "dim"))
        yield from self._agents(search.theorem.agents[search.earlier_agents :], "    ")

    def _agents(self, agents: list[Agent], margin: str) -> Iterator[Text]:
        ended = [agent for agent in agents if agent.status != "unfinished"]
        shown = ended[-_ENDED_CHILDREN_SHOWN:] + [a for a in agents if a.status == "unfinished"]
        for agent in shown:
            branch, below = ("└ ", "  ") if agent is shown[-1] else ("├ ", "│ ")
            line = Text.assemble((f"{margin}{branch}", "dim"), (f"depth {agent.depth} ", "blue"))
            line.append(headline(agent.goal, 60))
            if agent.status != "unfinished":
                mark, style = _MARKS.get(agent.status, ("·", "dim"))
                yield line.append(f"  {mark} {agent.status}", style)
                continue
            yield line
            if not any(child.status == "unfinished" for child in agent.children):
                doing = " ".join(legible(self._doing.get(agent.task, "starting")).split())
                stem = "│ " if agent.children else "  "
                yield Text(f"{margin}{below}{stem}{doing}", "dim")
            yield from self._agents(agent.children, margin + below)

    def _totals(self, spinner: str, now: float) -> Text:
        settings, spent = self._settings, self._spent
        outcomes = Counter(self._outcomes.values())
        parts = [f"{outcomes.pop('found', 0)} of {sum(self._targets.values())} found"]
        parts += [f"{number} {outcome}" for outcome, number in outcomes.items()]
        parts.append(f"{now - self._started:.0f} s")
        if settings.model:
            cap = "" if settings.max_tokens is None else f" of {settings.max_tokens:,}"
            tokens = spent.prompt_tokens + spent.completion_tokens
            parts += [counted(spent.model_calls, "call"), f"{tokens:,}{cap} tokens"]
        if settings.price:
            cap = "" if settings.max_cost is None else f" of ${settings.max_cost:g}"
            parts.append(f"${spent.cost:.4f}{cap}")
        return Text.assemble((f"{spinner} ", "cyan"), " · ".join(parts))


def _at_most(lines: list[Text], most: int) -> list[Text]:
    if len(lines) <= most:
        return lines
    return [*lines[: most - 1], Text(f"    … {len(lines) - most + 1} more lines", "dim")]


@contextmanager
def live_view(console: Console, settings: Settings) -> Iterator[Listener]:
    """Milestones scroll up and stay. The board below them is gone when the run ends."""
    board = Board(settings)
    live = Live(
        console=console,
        get_renderable=lambda: board.picture(console.height),
        transient=True,
        refresh_per_second=8,
        redirect_stdout=False,
    )

    def listen(event: Event) -> None:
        board.take(event)
        # Opening a file may download a prover, whose own progress bar needs the last line.
        if event["event"] == "file_ended":
            live.stop()
        if line := milestone(event):
            text = Text(line)
            if event["event"] == "search_ended":
                mark, style = _MARKS[event["outcome"]]
                text = Text.assemble((f"  {mark} ", style), text.plain.lstrip())
            if live.is_started:
                live.refresh()
            console.print(text, soft_wrap=True)
        if event["event"] == "file_opened" and event["targets"]:
            live.start()

    try:
        yield listen
    finally:
        live.stop()
