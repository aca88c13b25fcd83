"""A scripted model, and theorems that are only names, to test and time the task tree alone.

The draft `a b` reduces any goal to the goals `a` and `b`. Automation closes the easy goals.
"""

import re
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import anyio

from agent.budget import Budget
from agent.graph.data import ProofGraph
from agent.graph.store import Store
from agent.models.exchanges import Exchanges
from agent.models.interface import Answer, Lost, Reply
from agent.models.sampler import Sampler
from agent.policies import load_policy
from agent.presets import preset_of
from agent.provers.interface import (
    Examination,
    Site,
    State,
    Target,
)
from agent.record.events import open_log
from agent.settings import Settings
from agent.source import Source
from agent.task import Run, Theorem
from tests.scripted import asked
from tests.toy.checking import Theory
from tests.toy.document import document_of
from tests.toy.syntax import LANGUAGE


@dataclass
class World:
    drafts: dict[str, list[str]]
    """The model's answers for each goal. None stands for a failed request."""
    easy: set[str] = field(default_factory=set)
    false: set[str] = field(default_factory=set)
    crashing: set[str] = field(default_factory=set)
    slow: set[str] = field(default_factory=set)
    delay: object = lambda goal: 0
    answered: list[tuple[str, int]] = field(default_factory=list)

    batch, context_tokens = 1, None

    async def complete(self, prompt, samples):
        goal = re.findall(r"goal_(\w+)", asked(prompt.text))[-1]
        await anyio.sleep(self.delay(goal))
        drafts = self.drafts.get(goal) or [""]
        if (draft := drafts[samples[0] % len(drafts)]) is None:
            raise Lost("scripted")
        self.answered.append((goal, samples[0]))
        return Reply((Answer(f"```\n{draft}\n```"),), 10, 5)


@contextmanager
def toy_run(world, folder, events=None, **options):
    settings = Settings(**{"model": "toy", "policy": "erp", "jobs": 1, "model_jobs": 64, **options})
    listeners = [] if events is None else [events.append]
    with open_log(folder / "events.jsonl", listeners) as log, Store(None, print) as store:
        model = Sampler(world, settings, Exchanges(folder / "exchanges"), lambda line: None)
        budget, turns = Budget(tokens=settings.max_tokens), anyio.CapacityLimiter(settings.jobs)
        yield Run(
            settings,
            preset_of(settings),
            load_policy(settings.policy),
            log,
            ProofGraph(),
            store,
            model,
            budget,
            turns,
        )


def toy_theorem(run, world, goal, name=None):
    site = Site(0, 0, State(name or goal, text=goal), None)
    target = Target(name or goal, name or goal, 1, 1, f"theorem goal_{goal}", (site,))
    theory = Theory(world.easy, world.false, world.slow, world.crashing, rules=None)
    # The toy is not registered here, so its prompts take another prover's templates.
    language = replace(LANGUAGE, name="lean")
    document = document_of(Source(Path("toy"), ""), theory, Examination(()), (target,), language)
    return Theorem(run, document, target, Budget(run.budget, calls=run.settings.max_calls))
