"""The schedule of all that needs no model: cheap methods first, with limits that grow."""

from functools import partial

from agent.graph.results import GaveUp, Result
from agent.provers.interface import Effort
from agent.task import Hole, Task, locate
from agent.tools.hammer import hammer
from agent.tools.plugins import installed_tools
from agent.tools.proofaug import Closer
from agent.tools.race import Work, in_turn
from agent.tools.refute import refute
from agent.tools.reuse import pursue
from agent.tools.structure import split

_QUICK_SPLITS = 6
_DEEP_SPLITS = 3


def automation(effort: Effort) -> Closer:
    """Every round up to `effort`. Under the paper's preset, the paper's methods alone."""

    async def close(task: Task, hole: Hole) -> Result:
        if task.settings.paper:
            return await hammer(task, hole, Effort.PAPER)

        async def counterexample() -> Result:
            return await refute(task, hole.state) or GaveUp("quick automation")

        # A claim is likelier to be false where a proof of it has failed.
        first: list[Work] = [counterexample, partial(hammer, task, hole, Effort.STRUCTURAL)]
        rounds: dict[Effort, list[Work]] = {
            Effort.QUICK: [partial(hammer, task, hole, Effort.QUICK)],
            Effort.STRUCTURAL: [
                *(first if hole.failed else first[::-1]),
                *(partial(tool, task, hole) for tool in installed_tools()),
                partial(_splits, task, hole, Effort.QUICK, _QUICK_SPLITS),
            ],
            Effort.DEEP: [
                partial(hammer, task, hole, Effort.DEEP),
                partial(_splits, task, hole, Effort.STRUCTURAL, _DEEP_SPLITS),
                partial(_splits, task, hole, Effort.DEEP, _DEEP_SPLITS),
            ],
        }
        result = await in_turn(
            w for level, works in rounds.items() if level <= effort for w in works
        )
        return GaveUp(f"{effort.name.lower()} automation") if isinstance(result, GaveUp) else result

    return close


async def _splits(task: Task, hole: Hole, effort: Effort, most: int) -> Result:
    async def close_case(task: Task, case: Hole) -> Result:
        efforts = (level for level in Effort if Effort.QUICK <= level <= effort)
        return await in_turn(partial(hammer, task, case, level) for level in efforts)

    goal, key = await locate(task.theorem, hole.state)
    work = partial(split, task, hole, close_case, most)
    return await pursue(task, hole.state, goal, key, f"split {effort} {hole.failed}", (), work)
