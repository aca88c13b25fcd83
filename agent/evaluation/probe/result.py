"""The records of a probe, and the summary that they come to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from pydantic import BaseModel

from agent.budget import Usage
from agent.evaluation.bench.trial import Trial
from agent.evaluation.estimates import Share, share
from agent.evaluation.probe.attempt import FOLLOW_UPS, Attempt, Part, settled
from agent.evaluation.probe.theorems import ProbedTheorem

Ratings = list[tuple[int, str]]
"""A 0 or 1 and its reason, for each attempt. None follows a 1."""


class Record(BaseModel):
    """The fields of the paper's Appendix F, from `theorem_name` to `proof`, and then ours."""

    version: int = 1
    theorem_name: str
    expected_items: list[str] = []
    statement: Ratings
    items: Ratings
    proof: Ratings
    formal: Ratings = []
    """By the prover."""
    formal_error: str | None = None
    provers: list[str] = []
    model_labelled: bool = False
    """A judge model gave some of its ratings."""
    finished: bool = True

    def ratings(self, part: Part) -> Ratings:
        ratings: Ratings = getattr(self, part.value)
        return ratings

    def passed(self, part: Part, attempts: int | None = None) -> bool:
        return any(score for score, _ in self.ratings(part)[:attempts])


class PartSummary(BaseModel):
    """Of the theorems that have a rating, those with a 1 by each stage."""

    rated: int
    first: int
    with_follow_ups: int
    with_fallback: int
    share: Share | None
    """At the first attempt, which is the paper's figure."""


class Summary(BaseModel):
    theorems: int
    parts: dict[Part, PartSummary]
    mean: float | None
    """Of the three first ratings, over the theorems that have all three."""
    formal_rated: int
    formal_proved: int


class ProbeResult(BaseModel):
    version: int = 1
    run: str
    model: str
    fallback: str | None
    judges: list[str]
    """The models that gave ratings."""
    finished: bool
    summary: Summary
    by_prover: dict[str, Summary]
    """Over the theorems that the list says it has."""
    usage: Usage
    records: list[Record]


def records_of(
    theorems: Mapping[int, ProbedTheorem],
    attempts: Iterable[Attempt],
    trials: Iterable[Trial],
    *,
    fallback: bool,
) -> list[Record]:
    found: defaultdict[tuple[int, Part], list[Attempt]] = defaultdict(list)
    for attempt in sorted(attempts, key=lambda attempt: attempt.attempt):
        found[attempt.number, attempt.part].append(attempt)
    formal = {trial.number: trial for trial in trials}

    def record(number: int, theorem: ProbedTheorem) -> Record:
        parts, trial = [found[number, part] for part in Part], formal.get(number)
        statement, items, proof = map(_ratings, parts)
        checked = [_checked(trial)] if trial and not trial.void else []
        return Record(
            theorem_name=theorem.name,
            expected_items=[*theorem.expected_items],
            statement=statement,
            items=items,
            proof=proof,
            formal=checked,
            formal_error=trial.message if trial and trial.void else None,
            provers=[*theorem.provers],
            model_labelled=any(attempt.rating.judge for part in parts for attempt in part),
            finished=all(settled(part, fallback=fallback) for part in parts)
            and bool(checked or not theorem.formal),
        )

    return [record(number, theorem) for number, theorem in theorems.items()]


def _ratings(attempts: Sequence[Attempt]) -> Ratings:
    return [(attempt.rating.score, attempt.rating.reason) for attempt in attempts]


def _checked(trial: Trial) -> tuple[int, str]:
    if trial.proved:
        return 1, f"checked by {trial.prover}: {trial.proof_file}"
    return 0, f"{trial.status}: {trial.message}"


def summarise(records: Sequence[Record]) -> Summary:
    def of_part(part: Part) -> PartSummary:
        rated = [record for record in records if record.ratings(part)]
        first, followed, last = (
            sum(record.passed(part, attempts) for record in rated)
            for attempts in (1, 1 + FOLLOW_UPS, None)
        )
        return PartSummary(
            rated=len(rated),
            first=first,
            with_follow_ups=followed,
            with_fallback=last,
            share=share(first, len(rated)) if rated else None,
        )

    whole = [record for record in records if all(map(record.ratings, Part))]
    scores = [record.passed(part, 1) for record in whole for part in Part]
    return Summary(
        theorems=len(records),
        parts={part: of_part(part) for part in Part},
        mean=round(fmean(scores), 6) if scores else None,
        formal_rated=sum(bool(record.formal) for record in records),
        formal_proved=sum(score for record in records for score, _ in record.formal),
    )


def by_prover(records: Sequence[Record]) -> dict[str, Summary]:
    provers = sorted({prover for record in records for prover in record.provers})
    return {p: summarise([record for record in records if p in record.provers]) for p in provers}
