"""A prover and a model for goals that are only names, to test and time the task tree alone.

The draft `a b` reduces a goal to the goals `a` and `b`. Automation closes the easy goals.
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
from agent.provers import back_end_named
from agent.provers.interface import (
    Advanced,
    Crashed,
    Document,
    Effort,
    Examination,
    Failed,
    Goal,
    Site,
    State,
    Target,
)
from agent.provers.methods import Candidate
from agent.provers.outline import Block, Rest, Step
from agent.provers.recipe import plain
from agent.record.events import open_log
from agent.settings import Settings
from agent.source import Source
from agent.task import Run, Theorem
from tests.scripted import asked


@dataclass
class World:
    drafts: dict[str, list[str]]
    """The model's answers for each goal. None stands for a failed request."""
    easy: set[str] = field(default_factory=set)
    false: set[str] = field(default_factory=set)
    crashing: set[str] = field(default_factory=set)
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


class Toy:
    def __init__(self, world):
        self.world = world

    async def outline(self, draft):
        def block():
            goals, slots = [], []
            while words and (word := words.pop()) != ")":
                if word == "(":
                    slots[-1] = block()
                else:
                    goals.append(word)
                    slots.append(Block(rest=Rest()))
            if goals == ["auto"]:
                return Block((Step(("auto",)),))
            return Block((Step((*goals, ""), tuple(slots)),) if goals else ())

        words = re.findall(r"\w+|[()]", draft)[::-1]
        return block()

    def render(self, block):
        if block.rest:
            return block.rest.proof or ""
        return " ".join(
            " ".join(
                f"{goal} ({self.render(slot)})"
                for goal, slot in zip(step.parts, step.slots, strict=False)
            )
            or step.parts[0]
            for step in block.steps
        )

    def proof_so_far(self, state):
        return state.text

    async def step(self, state, step, limit):
        await anyio.lowlevel.checkpoint()
        if state.text in self.world.crashing:
            raise Crashed("scripted")
        if not step.slots and state.text not in self.world.easy:
            return Failed("too hard")
        after = state.after(step.text, done=True)
        return Advanced(
            after, tuple(after.after(goal, slot=i) for i, goal in enumerate(step.parts[:-1]))
        )

    async def describe(self, state):
        return Goal(f"goal_{state.text}", key=state.text)

    async def candidates(self, state, effort, hint, avoid):
        return [Candidate("auto", plain("auto"))] if effort <= Effort.QUICK else []

    async def splits(self, state):
        return []

    async def mends(self, state, step, message):
        return []

    async def refute(self, state, limit):
        return "x = 0" if state.text in self.world.false else None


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
    language = replace(back_end_named("lean").language, proof_in=lambda code, _: code.strip())
    source, toy = Source(Path("toy"), ""), Toy(world)
    document = Document(source, language, "", (target,), Examination(()), toy, toy, toy)
    return Theorem(run, document, target, Budget(run.budget, calls=run.settings.max_calls))
