"""The figures of a benchmark, worked out from its trials."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import prod

from pydantic import BaseModel

from agent.budget import Usage
from agent.evaluation.bench.experiment import Experiment
from agent.evaluation.bench.provenance import Provenance
from agent.evaluation.bench.trial import Trial
from agent.evaluation.estimates import Share, pass_at, share
from agent.evaluation.problems import Problem
from agent.record.result import Status
from agent.tally import MethodCount, summed

UNION = "union"
_MEASURES: Mapping[str, Callable[[Trial], float]] = {
    "calls": lambda trial: trial.usage.model_calls,
    "tokens": lambda trial: trial.usage.prompt_tokens + trial.usage.completion_tokens,
    "seconds": lambda trial: trial.seconds,
}
_BEST_FIRST = Status.PROVED, Status.CONDITIONAL, Status.REFUTED, Status.OPEN, Status.ERROR

Tries = Sequence[Trial]
"""Of one policy at one problem, in order."""


class Point(BaseModel):
    budget: float
    proved: int
    share: Share


class Row(BaseModel):
    policy: str
    proved: int
    share: Share
    statuses: dict[Status, int]
    pass_at: dict[int, Share]
    """Empty unless the tries are independent."""
    curves: dict[str, list[Point]]
    """For calls, tokens and seconds: the problems proved within so much for each problem."""
    usage: Usage
    lost_calls: int
    seconds: float
    methods: dict[str, MethodCount] = {}
    """Summed over its trials, the costliest first."""


class ErrorEntry(BaseModel):
    name: str
    origin: str
    policies: list[str]
    message: str


class BenchResult(BaseModel):
    version: int = 1
    run: str
    proved: int
    """By any policy."""
    total: int
    """All the problems chosen, those with an error too."""
    seconds: float
    """Of this invocation, with the start of the prover."""
    usage: Usage
    policies: list[Row]
    union: Row
    errors: list[ErrorEntry]
    shared_store: bool
    proposals: int
    informal_proofs: int
    """The problems whose policies were given one."""
    provers: list[str]
    model: str | None
    seed: int | None
    provenance: list[Provenance]
    """Several, if a resumed run went on with other code or templates."""
    experiment: Experiment
    trials: list[Trial]


def summarise(
    experiment: Experiment,
    problems: Mapping[int, Problem],
    finished: Iterable[Trial],
    provenance: Sequence[Provenance],
    run: str,
    seconds: float,
) -> BenchResult:
    policies = experiment.policies
    trials = sorted(finished, key=lambda t: (t.number, policies.index(t.policy), t.attempt))
    tries: defaultdict[tuple[int, str], list[Trial]] = defaultdict(list)
    errors: dict[int, ErrorEntry] = {}
    for trial in trials:
        tries[trial.number, trial.policy].append(trial)
        if trial.status is Status.ERROR:
            origin, message = problems[trial.number].origin, trial.message or ""
            entry = ErrorEntry(name=trial.name, origin=origin, policies=[], message=message)
            if trial.policy not in (entry := errors.setdefault(trial.number, entry)).policies:
                entry.policies.append(trial.policy)

    def row(name: str, members: Sequence[str]) -> Row:
        table = [[tries[number, policy] for policy in members] for number in problems]
        return _row(name, table, [] if experiment.shared_store else _ks(experiment.tries))

    union = row(UNION, policies)
    return BenchResult(
        run=run,
        proved=union.proved,
        total=len(problems),
        seconds=round(seconds, 2),
        usage=union.usage,
        policies=[row(policy, [policy]) for policy in policies],
        union=union,
        errors=[*errors.values()],
        shared_store=experiment.shared_store,
        proposals=sum(bool(problem.proposal) for problem in problems.values()),
        informal_proofs=sum(bool(problem.informal_proof) for problem in problems.values()),
        provers=sorted({trial.prover for trial in trials if trial.prover}),
        model=experiment.settings.model,
        seed=experiment.choice.seed,
        provenance=[*provenance],
        experiment=experiment,
        trials=trials,
    )


def _ks(tries: int) -> list[int]:
    """The powers of two and of ten, and all the tries."""
    powers = {base**power for base in (2, 10) for power in range(tries.bit_length())}
    return sorted(k for k in {*powers, tries} if k <= tries)


def _row(name: str, table: Sequence[Sequence[Tries]], ks: Sequence[int]) -> Row:
    """`table` has, for each problem, the tries of each policy that the row unites."""
    trials = [trial for problem in table for tries in problem for trial in tries]
    statuses = Counter(
        min((trial.status for tries in problem for trial in tries), key=_BEST_FIRST.index)
        for problem in table
    )
    return Row(
        policy=name,
        proved=statuses[Status.PROVED],
        share=share(statuses[Status.PROVED], len(table)),
        statuses={status: statuses[status] for status in Status},
        pass_at={k: share(sum(_chance(k, problem) for problem in table), len(table)) for k in ks},
        curves={unit: _curve(table, measure) for unit, measure in _MEASURES.items()},
        usage=sum((trial.usage for trial in trials), Usage()),
        lost_calls=sum(trial.lost_calls for trial in trials),
        seconds=round(sum(trial.seconds for trial in trials), 2),
        methods=summed(trial.methods for trial in trials),
    )


def _chance(k: int, problem: Sequence[Tries]) -> float:
    """Policies are independent of each other, so a product of their estimates has no bias."""
    return 1 - prod(1 - pass_at(k, len(tries), sum(t.proved for t in tries)) for tries in problem)


def _curve(table: Sequence[Sequence[Tries]], measure: Callable[[Trial], float]) -> list[Point]:
    needs = []
    for problem in table:
        spent = [_until_proved(tries, measure) for tries in problem]
        needs += sorted(budget for budget in spent if budget is not None)[:1]
    steps = {round(budget, 2): count for count, budget in enumerate(sorted(needs), 1)}
    return [Point(budget=b, proved=n, share=share(n, len(table))) for b, n in steps.items()]


def _until_proved(tries: Tries, measure: Callable[[Trial], float]) -> float | None:
    spent = 0.0
    for trial in tries:
        spent += measure(trial)
        if trial.proved:
            return spent
    return None
