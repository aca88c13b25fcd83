"""Facts about the library's operators that it lacks, each proved on the spot."""

import re
from collections.abc import Iterator

from agent.provers.lean.process.server.goals import PrintedGoal

_MAJORITY = """\
have majority (x y : {element}) :
    {xs}.count x ≤ {xs}.length / 2 ∨ {xs}.count y ≤ {xs}.length / 2 ∨ x = y := by
  have (l : List {element}) : x ≠ y → l.count x + l.count y ≤ l.length := by
    induction l <;> grind
  specialize this {xs}
  grind"""


def missing_facts(goal: PrintedGoal) -> Iterator[str]:
    for x in goal.bindings:
        is_halved = f"{x.name}.length / 2" in goal.target
        if x.type.startswith("List ") and is_halved and re.search("count|filter", goal.target):
            yield _MAJORITY.format(xs=x.name, element=x.type.removeprefix("List "))
