"""What a benchmark is asked to run, and the trials that this comes to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from agent.errors import BadInput
from agent.evaluation.problems import Problem, read_problems
from agent.evaluation.selection import drawn, require_known
from agent.models.cost import price_of
from agent.policies import load_policy
from agent.presets import preset_of
from agent.settings import Settings, answer_limit
from agent.source import Source
from agent.tools.prompting.prompts import require_prompt, whole_proof_prompt

_WRITTEN_FOR_INFORMAL_PROOFS = {"few-shot", "zero-shot"}


class Choice(BaseModel):
    """Which problems, and what of them the policies get to see."""

    model_config = ConfigDict(frozen=True)

    problems: Path
    prover: str | None = None
    split: str | None = None
    names: tuple[str, ...] = ()
    limit: int | None = None
    seed: int | None = None
    header: Path | None = None
    project: Path | None = None
    proposals: bool = True
    informal_proofs: bool = True

    def read(self) -> dict[int, Problem]:
        """By their number in the whole set."""
        if self.project and not self.project.is_dir():
            raise BadInput(f"--project {self.project} is not a folder.")
        header = Source.read(self.header).text if self.header else ""
        every = read_problems(self.problems, self.prover, header)
        if self.split:
            require_known([self.split], {p.split for p in every if p.split}, "split")
        names = [p.name for p in every if self.split in (None, p.split)]
        require_known(self.names, names, "problem")
        chosen = drawn([n for n in names if n in (self.names or [n])], self.limit, self.seed)
        return {
            number: replace(
                problem,
                home=(self.project or problem.home).resolve(),
                proposal=problem.proposal if self.proposals else None,
                informal_proof=problem.informal_proof if self.informal_proofs else None,
            )
            for number, problem in enumerate(every, 1)
            if problem.name in chosen
        }


@dataclass(frozen=True)
class Job:
    """One try of one policy at one problem."""

    number: int
    problem: Problem
    policy: str
    attempt: int
    settings: Settings
    drafts: tuple[str, ...]

    @property
    def key(self) -> tuple[int, str, int]:
        return self.number, self.policy, self.attempt

    @property
    def place(self) -> Path:
        """Below `runs` and `proofs`."""
        return Path(folder_name(self.policy), f"{self.number:04}-{self.attempt}")


def _draft(problem: Problem) -> str | None:
    """Only the `:=` before it tells a term from a tactic."""
    if problem.proposal and problem.formal_statement.endswith(":="):
        return f":= {problem.proposal}"
    return problem.proposal


def folder_name(policy: str) -> str:
    return re.sub(r"[^\w-]+", "_", policy)[-100:]


class Experiment(BaseModel):
    model_config = ConfigDict(frozen=True)

    choice: Choice
    policies: tuple[str, ...]
    """Each is `POLICY` or `POLICY:PROMPT`."""
    tries: int = 1
    shared_store: bool = False
    drafts: tuple[str, ...] = ()
    settings: Settings

    def check(self) -> None:
        """Refuse what cannot run, before any work starts."""
        price_of(self.settings)
        if len({*map(folder_name, self.policies)}) < len(self.policies):
            raise BadInput("A policy is named twice. For several tries of one, give --tries.")
        for policy in self.policies:
            load_policy((settings := self.settings_of(policy)).policy)
            if settings.model:
                require_prompt(settings)
        if self.shared_store and not (self.settings.reuse and preset_of(self.settings).reuse):
            raise BadInput("--share-store cannot go with --no-reuse or --preset paper.")

    def settings_of(self, policy: str, problems: int = 1) -> Settings:
        """The run's caps are shared out equally, so that no trial spends another's part."""
        name, _, prompt = policy.partition(":")
        whole, trials = self.settings, problems * len(self.policies) * self.tries
        return whole.model_copy(
            update={
                "policy": name,
                "prompt": prompt or whole.prompt,
                "max_tokens": whole.max_tokens and whole.max_tokens // trials,
                "max_cost": whole.max_cost and whole.max_cost / trials,
            }
        )

    def jobs(self, problems: Mapping[int, Problem]) -> Iterator[Job]:
        """Those with the same imports come together, so that the prover stays warm."""
        settings = {policy: self.settings_of(policy, len(problems)) for policy in self.policies}

        def start_needed(item: tuple[int, Problem]) -> tuple[str, list[str]]:
            return item[1].prover, item[1].imports

        for number, problem in sorted(problems.items(), key=start_needed):
            drafts = (*filter(None, [_draft(problem)]), *self.drafts)
            for attempt in range(1, self.tries + 1):
                for policy in self.policies:
                    yield Job(number, problem, policy, attempt, settings[policy], drafts)

    def warnings(self, problems: Sequence[Problem]) -> Iterator[str]:
        if not self.settings.model:
            return
        lacking = sum(not problem.informal_proof for problem in problems)
        start = f"{lacking} of {len(problems)} problems have no informal proof"
        for policy in self.policies if lacking else ():
            settings = self.settings_of(policy)
            if settings.policy == "dsp":
                yield f"{start}. dsp will ask the model for one, which costs a call a draft."
            elif (prompt := whole_proof_prompt(settings)) in _WRITTEN_FOR_INFORMAL_PROOFS:
                yield f"{start}, which the prompt '{prompt}' wants. Expect fewer proofs."
        share = self.settings_of(self.policies[0], len(problems))
        answer = answer_limit(share)
        if (share.max_tokens is not None and share.max_tokens <= answer) or (
            share.max_cost is not None and share.max_cost < answer * price_of(share)[1] / 1e6
        ):
            yield "A trial's share of --max-tokens or --max-cost pays for no call. Raise the cap."
