"""What a probe is asked to run: for the first time, or again."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from agent.budget import Usage
from agent.errors import BadInput
from agent.evaluation.bench.experiment import Choice, Experiment
from agent.evaluation.bench.provenance import Provenance
from agent.evaluation.folders import load, require_unchanged, with_replay_found
from agent.evaluation.probe.attempt import FOLLOW_UPS
from agent.evaluation.probe.protocol import QUESTIONS
from agent.evaluation.probe.raters import JUDGE_TRIES
from agent.evaluation.probe.theorems import WIEDIJK, ProbedTheorem, read_theorems
from agent.evaluation.selection import drawn, require_known
from agent.models.cost import worst_case
from agent.record.folder import RunFolder
from agent.settings import Settings

_MAY_CHANGE = {
    "judge", "judge_url", "fallback_url", "base_url", "model_jobs", "jobs", "runs_dir", "timeout",
    "api_key_env", "pass_env", "context_tokens", "max_tokens", "max_cost", "session",
    "session_dirs",
}  # fmt: skip


class Design(BaseModel):
    """Which theorems, and which models besides the one that is probed."""

    model_config = ConfigDict(frozen=True)

    theorems: Path = WIEDIJK
    names: tuple[str, ...] = ()
    limit: int | None = None
    seed: int | None = None
    project: Path | None = None
    fallback: str | None = None
    fallback_url: str | None = None
    judge: str | None = None
    judge_url: str | None = None

    def read(self) -> dict[int, ProbedTheorem]:
        """By their number in the whole list."""
        if self.project and not self.project.is_dir():
            raise BadInput(f"--project {self.project} is not a folder.")
        every = read_theorems(self.theorems)
        require_known(self.names, names := [theorem.name for theorem in every], "theorem")
        chosen = drawn([n for n in names if n in (self.names or [n])], self.limit, self.seed)
        return {
            number: replace(t, formal=replace(t.formal, home=self.project))
            if t.formal and self.project
            else t
            for number, t in enumerate(every, 1)
            if t.name in chosen
        }


class ProbePlan(BaseModel):
    """The most that a probe can take."""

    version: int = 1
    theorems: list[str]
    usage: Usage


class Request(BaseModel):
    """`probe.json`. It holds the theorems themselves, so a resumed run has the same ones."""

    version: int = 1
    design: Design
    settings: Settings
    provenance: list[Provenance] = []
    theorems: dict[int, ProbedTheorem]

    @property
    def formal(self) -> Experiment:
        """The formal statements are solved as a benchmark's problems are."""
        # The run's caps are not shared out, since the formal proofs get what the rest has left.
        settings = self.settings.model_copy(update={"max_tokens": None, "max_cost": None})
        choice = Choice(problems=self.design.theorems)
        return Experiment(choice=choice, policies=(settings.policy,), settings=settings)

    def plan(self) -> ProbePlan:
        questions = [len(templates) for templates in QUESTIONS.values()]
        attempts = 1 + FOLLOW_UPS
        calls = attempts * sum(questions)
        if self.design.fallback:
            calls += sum(sum(questions[: last + 1]) for last in range(len(questions)))
            attempts += 1
        if self.design.judge:
            calls += JUDGE_TRIES * attempts * len(questions)
        formal = sum(bool(theorem.formal) for theorem in self.theorems.values())
        calls = calls * len(self.theorems) + formal * self.settings.max_calls
        usage = worst_case(self.settings.model_copy(update={"max_calls": calls}), 1)
        return ProbePlan(theorems=[t.name for t in self.theorems.values()], usage=usage)

    def checked(self) -> "Request":
        """Refuses what cannot run, before any work starts."""
        if not self.settings.model:
            raise BadInput("Name the model to probe with --model.")
        for role in "fallback", "judge":
            url = getattr(self.design, f"{role}_url")
            if url and not getattr(self.design, role):
                raise BadInput(f"--{role}-url needs the name of its model. Add --{role}.")
            try:
                Settings(base_url=url)
            except ValueError:
                advice = f"leave out secrets and set {role.upper()}_API_KEY"
                raise BadInput(f"A run keeps --{role}-url, so {advice}.") from None
        self.plan()
        self.formal.check()
        return self


def new_request(design: Design, settings: Settings) -> Request:
    settings = with_replay_found("probe", settings)
    return Request(design=design, settings=settings, theorems=design.read()).checked()


def earlier_request(folder: RunFolder, given: Mapping[str, Any]) -> Request:
    """`given` are the fields of the design and of the settings that the user named."""
    request = load(folder, "probe", Request)
    before = dict(request.settings) | dict(request.design)
    require_unchanged({n: given[n] for n in given if n not in _MAY_CHANGE}, before, folder)
    changes = {name: given[name] for name in _MAY_CHANGE & {*given}}
    design = {name: changes.pop(name) for name in {*changes} & {*Design.model_fields}}
    request.design = request.design.model_copy(update=design)
    request.settings = request.settings.model_copy(update=changes)
    return request.checked()
