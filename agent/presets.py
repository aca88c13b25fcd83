"""The presets: the limits and methods that `--preset` chooses between."""

from math import inf

from agent.graph.results import Result
from agent.policies import auto, erp
from agent.provers.interface import Effort
from agent.settings import Settings
from agent.task import Hole, Preset, Task
from agent.tools.closers.hammer import hammer


async def _the_papers_methods(task: Task, hole: Hole, _: Effort) -> Result:
    return await hammer(task, hole, Effort.PAPER)


DEFAULT = Preset(
    close_hole=auto.close_hole,
    efforts=(Effort.STRUCTURAL, Effort.DEEP),
    in_place_of_auto=None,
    child=None,
    reuse=True,
    holes_in_order=False,
    feedback=True,
    as_written=True,
    author_step_share=1 / 4,
    looping_share=1 / 4,
    seeks_independence=True,
)

PAPER = Preset(
    close_hole=_the_papers_methods,
    efforts=(Effort.PAPER,),
    in_place_of_auto=erp.prove,
    child=erp.continue_once,
    reuse=False,
    holes_in_order=True,
    feedback=False,
    as_written=False,
    author_step_share=0,
    looping_share=inf,
    seeks_independence=False,
)
"""Algorithms 1 and 2 of the ProofAug paper, with its methods and limits."""

_BY_NAME = {None: DEFAULT, "paper": PAPER}


def preset_of(settings: Settings) -> Preset:
    return _BY_NAME[settings.preset]
