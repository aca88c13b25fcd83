"""Tools that other packages add. Each is tried on a hole after the prover's own automation."""

from functools import cache
from importlib.metadata import entry_points

from agent.task import Closer

ENTRY_POINTS = "proof_agent.tools"


@cache
def installed_tools() -> list[Closer]:
    points = sorted(entry_points(group=ENTRY_POINTS), key=lambda point: point.name)
    return [point.load() for point in points]
