"""A benchmark as text: a Markdown table, which also reads well in a terminal, and its notes."""

from collections.abc import Iterator, Mapping
from itertools import islice

from agent.evaluation.bench.result import BenchResult, Row
from agent.evaluation.tables import markdown, one_line
from agent.record.legible import counted
from agent.record.result import Status
from agent.tally import MethodCount

_METHODS_SHOWN = 10


def shown_rows(result: BenchResult) -> list[Row]:
    return [*result.policies, result.union] if len(result.policies) > 1 else result.policies


def as_text(result: BenchResult) -> str:
    rows = shown_rows(result)
    head = ["policy", "proved", "share (95%)", "errors", "calls", "tokens", "cost", "seconds"]
    parts = [markdown(head, [_cells(row, result.total) for row in rows])]
    if result.experiment.tries > 1 and result.union.pass_at:
        estimates = [
            [f"pass@{k}", *(str(row.pass_at[k]) for row in rows)] for k in result.union.pass_at
        ]
        parts.append(markdown(["", *(row.policy for row in rows)], estimates))
    if methods := result.union.methods:
        parts.append(method_table(dict(islice(methods.items(), _METHODS_SHOWN))))
        if len(methods) > _METHODS_SHOWN:
            parts[-1] += f"\n\nThese are the costliest of {len(methods)} methods. --json has all."
    if result.errors:
        lines = [f"- {e.name} ({e.origin}): {e.message}" for e in result.errors]
        title = f"{counted(len(result.errors), 'problem')} with an error, counted in the total:"
        parts.append("\n".join([title, *map(one_line, lines)]))
    return "\n\n".join([*parts, "\n".join(map(one_line, _notes(result)))])


def method_table(methods: Mapping[str, MethodCount]) -> str:
    rows = [
        [name, f"{n.tries:,}", f"{n.wins:,}", f"{n.seconds:,.1f}"] for name, n in methods.items()
    ]
    return markdown(["method", "tries", "wins", "seconds"], rows)


def _cells(row: Row, total: int) -> list[str]:
    return [
        row.policy,
        f"{row.proved} of {total}",
        str(row.share),
        str(row.statuses[Status.ERROR]),
        f"{row.usage.model_calls:,}",
        f"{row.usage.prompt_tokens + row.usage.completion_tokens:,}",
        f"${row.usage.cost:.2f}",
        f"{row.seconds:,.1f}",
    ]


def _notes(result: BenchResult) -> Iterator[str]:
    settings, tries = result.experiment.settings, result.experiment.tries
    calls = f" and {counted(settings.max_calls, 'call')}" if settings.model else ""
    each = "one try" if tries == 1 else f"{tries} tries"
    yield f"Each policy had {each} at each problem, of at most {settings.timeout:g} s{calls}."
    if result.shared_store:
        yield "Problems helped each other through a store for each policy, so there is no pass@k."
    else:
        yield "Problems did not help each other: no store was used."
        if tries == 1:
            hint = " For pass@k over single samples, give --tries K --samples 1."
            yield "The share is pass@1 of such a try." + hint * bool(settings.model)
    if result.proposals:
        yield f"{result.proposals} of {result.total} problems started from their proposal."
    if lost := result.union.lost_calls:
        yield f"The model's server failed {counted(lost, 'call')}, so the shares may be too low."
        if unanswered := sum(t.void and t.status is Status.OPEN for t in result.trials):
            yield f"--resume runs the {counted(unanswered, 'trial')} that got no answer again."
    if trusting := sum(bool(trial.trusts) for trial in result.trials):
        yield f"Proofs that trust compiled evaluation: {trusting}."
    versions = ", ".join(p.commit or p.release for p in result.provenance)
    seed = "none" if result.seed is None else result.seed
    yield f"Prover: {', '.join(result.provers)}. Model: {result.model or 'none'}. Seed: {seed}."
    yield f"Program: {versions}."
