"""Reads the goals that `trace_state` prints."""

import re
from dataclasses import dataclass

from agent.provers.lean.syntax.lexer import masked

_ENTRY = re.compile(r"^\S.*(?:\n[ \t].*)*", re.MULTILINE)
_UNKNOWN = re.compile(r"(?<![\w\])!?'])\?(?!u\.|u_)\w")


@dataclass(frozen=True)
class Binding:
    """A variable or a fact. A name that cannot be written has a dagger."""

    name: str
    type: str
    value: str | None = None


@dataclass(frozen=True)
class PrintedGoal:
    text: str
    bindings: tuple[Binding, ...]
    target: str

    @property
    def has_unknown(self) -> bool:
        """A metavariable, which another goal may share."""
        return bool(_UNKNOWN.search(masked(self.text)))


def visits_in(printed: str, count: int) -> list[list[PrintedGoal]]:
    """The goals of each of `count` runs. A blank line parts goals, and a line break parts runs."""
    visits: list[list[PrintedGoal]] = []
    bindings: list[Binding] = []
    start = end = None
    for entry in _ENTRY.finditer(printed):
        start = entry.start() if start is None else start
        line = " ".join(entry[0].split())
        if line.startswith(("⊢", "| ")):
            if end is None or (printed[end:start] != "\n\n" and len(visits) < count):
                visits.append([])
            goal = PrintedGoal(printed[start : entry.end()], tuple(bindings), line[1:].strip())
            visits[-1].append(goal)
            start, end, bindings = None, entry.end(), []
        elif " :" in line:
            names, _, rest = line.partition(" :")
            bindings += [Binding(name, *_typed(rest.strip())) for name in names.split()]
    return visits + [[] for _ in range(count - len(visits))]


def goals_in(printed: str) -> list[PrintedGoal]:
    return visits_in(printed, 1)[0]


def _typed(text: str) -> tuple[str, str | None]:
    depth = 0
    for mark in re.finditer(r"[(\[{⟨]|[)\]}⟩]| := |\b(?:let|have|let_fun) ", masked(text)):
        if mark[0] == " := " and not depth:
            return text[: mark.start()], text[mark.end() :]
        if mark[0].strip().isidentifier() and not depth:
            break
        depth += (mark[0] in "([{⟨") - (mark[0] in ")]}⟩")
    return text, None
