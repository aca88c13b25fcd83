"""One target, over all the searches for it, and its result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

from agent.budget import Budget
from agent.final_check import Verified
from agent.graph.results import Refuted
from agent.provers import patience
from agent.provers.interface import Target
from agent.record.legible import counted
from agent.record.result import ProverError, Status, TheoremResult
from agent.solving.seating import Seated
from agent.supervisor import Ending, Found, Unfinished
from agent.tally import Tally

NOT_SEARCHED = "not searched"


@dataclass(frozen=True)
class Objection:
    reason: str
    barred: frozenset[str] = frozenset()
    """The holes that the next search has to avoid."""


@dataclass
class Case:
    target: Target
    budget: Budget
    ending: Ending = field(default_factory=lambda: Unfinished(NOT_SEARCHED, {}))
    tally: Tally = field(default_factory=Tally)
    verified: Verified | None = None
    seconds: float = 0
    tried_for: float = 0
    """A search with no more seconds than this would only repeat one that has failed."""
    rejections: int = 0
    avoided: frozenset[str] = frozenset()
    barred: frozenset[str] = frozenset()
    """The holes that no proof of it may rest on."""
    refused: frozenset[tuple[str, str]] = frozenset()
    waited: bool = False
    """Its slow proof is known not to check: it has had the whole limit, or fails elsewhere."""

    @property
    def is_provisional(self) -> bool:
        """It is a target only because its proof was stopped early."""
        return self.target.slow and not self.waited

    @property
    def wants_time(self) -> bool:
        unfinished = isinstance(self.ending, Unfinished) and not self.target.error
        return unfinished and self.tried_for < math.inf

    def reopened(self, target: Target) -> "Case":
        """For the same target in a new opening of its file, whose sites have other states."""
        places = [[(site.start, site.end) for site in t.sites] for t in (self.target, target)]
        if places[0] != places[1] or target.error != self.target.error:
            return Case(target, self.budget, tally=self.tally, seconds=self.seconds)
        new = dict(zip(self.target.sites, target.sites, strict=True))
        match ending := self.ending:
            case Found(proofs):
                ending = Found({new[site]: proof for site, proof in proofs.items()})
            case Unfinished(texts=texts):
                ending = replace(ending, texts={new[site]: text for site, text in texts.items()})
        return replace(self, target=target, ending=ending, verified=None)

    def forget_failures(self) -> None:
        """Its imports have changed. A proof is checked again anyway, and a refutation is not."""
        self.tried_for, self.rejections, self.refused = 0, 0, frozenset()
        if isinstance(self.ending, Refuted):
            self.withdraw("an import changed after it was refuted")

    def withdraw(self, reason: str) -> None:
        """Take back its verdict, for want of a check. A proof is kept as a semi-proof."""
        if not isinstance(self.ending, Unfinished):
            proofs = self.ending.proofs if isinstance(self.ending, Found) else {}
            self.ending = Unfinished(reason, {site: p.proof for site, p in proofs.items()})
        self.verified, self.tried_for = None, 0

    def result(self, file: Path, names: Mapping[str, str], written: Seated | None) -> TheoremResult:
        """`names` are those of the file's declarations, by id."""
        target = self.target
        result = partial(
            TheoremResult,
            name=target.name,
            file=str(file),
            line=target.line,
            model_calls=self.budget.spent.model_calls,
            usage=self.budget.spent,
            methods=self.tally.counts,
            seconds=round(self.seconds, 2),
        )
        errors = [ProverError(**asdict(error)) for error in target.errors]
        if target.error:
            return result(status=Status.ERROR, message=target.error, errors=errors)
        match self.ending:
            case Refuted(values) if target.unknown:
                message = f"{_misread(target.unknown)} Read so, it is false: {values}"
                return result(status=Status.ERROR, message=message)
            case Refuted(values):
                doubt = _misread(target.doubtful) if target.doubtful else None
                return result(status=Status.REFUTED, counterexample=values, message=doubt)
            case Unfinished(reason, texts, goals):
                semi = "\n".join(texts.values()) or None
                reason += f"\n{_misread(target.unknown)}" if target.unknown else ""
                return result(
                    status=Status.OPEN,
                    message=reason,
                    errors=errors,
                    tried=self._tried(),
                    semi_proof=semi,
                    goals=[*goals],
                )
            case Found(whole=whole):
                assert self.verified is not None and written is not None
                return result(
                    status=Status.CONDITIONAL if self.verified.depends_on else Status.PROVED,
                    message=_looped() if self.is_provisional else None,
                    proof="\n".join(written.proofs.values()),
                    helpers=[helper.name for helper in written.helpers],
                    helper_text=written.above.strip() or None,
                    depth=whole.depth,
                    reused=whole.reused,
                    by=sorted(whole.by),
                    depends_on=[names.get(id, id) for id in self.verified.depends_on],
                    trusts=[*self.verified.trusts],
                )

    def _tried(self) -> list[str]:
        rounds: dict[str, list[str]] = {}
        for name, count in self.tally.counts.items():
            effort, _, method = name.partition("/")
            if count.tries:
                rounds.setdefault(effort, []).append(method)
        tried = [f"{effort} automation: {'; '.join(names)}" for effort, names in rounds.items()]
        calls = self.budget.spent.model_calls
        return tried + [counted(calls, "model call")] * bool(calls)


def _looped() -> str:
    return (
        f"its old proof counts as looping: it ran for {patience.SLOW_SECONDS:g} s, and this one is"
        f" at least {patience.SPEED_UP} times faster"
    )


def _misread(names: Sequence[str]) -> str:
    return (
        f"Nothing defines {' or '.join(f'`{name}`' for name in names)}, so the statement has a"
        " variable there. Correct the name, or declare it if a variable is meant."
    )
