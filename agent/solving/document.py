"""Solves one open file: search, the final check, and search again for what that refuses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import anyio

from agent.budget import Budget
from agent.final_check import Refused, Verified, judge
from agent.graph.results import Refuted
from agent.provers.interface import Document, Prover, Site, Target
from agent.record.result import Status, TheoremResult
from agent.solving.damage import damage
from agent.source import Source
from agent.supervisor import Ending, Found, Unfinished, search
from agent.tally import Tally
from agent.task import Run, Theorem
from agent.tools.race import all_of

_MOST_SEARCHES = 4
_SHARE_FOR_INDEPENDENCE = 1 / 6
"""Of the time-out, for a proof that does without an open lemma when one with it is at hand."""


@dataclass
class _Case:
    """One target, over all the searches for it."""

    target: Target
    budget: Budget
    ending: Ending = field(default_factory=lambda: Unfinished("not searched", {}))
    tally: Tally = field(default_factory=Tally)
    verified: Verified | None = None
    seconds: float = 0
    searches: int = 0
    avoided: frozenset[str] = frozenset()
    refused: frozenset[tuple[str, str]] = frozenset()


@dataclass(frozen=True)
class Solved:
    theorems: list[TheoremResult]
    output: Source
    semi_proofs: Source | None
    """The output with each open theorem's best semi-proof, if any has one."""


async def solve_document(
    run: Run, prover: Prover, document: Document, targets: Sequence[Target], drafts: Sequence[str]
) -> Solved:
    return await _Solver(run, prover, document, targets, drafts).solve()


class _Solver:
    def __init__(
        self,
        run: Run,
        prover: Prover,
        document: Document,
        targets: Sequence[Target],
        drafts: Sequence[str],
    ) -> None:
        self.run, self.prover, self.document, self.drafts = run, prover, document, drafts
        settings = run.settings
        self.cases = {t.id: _Case(t, Budget(run.budget, calls=settings.max_calls)) for t in targets}
        self.names = {d.id: d.name for d in document.examination.declarations}
        self.refuted: dict[str, int] = {}
        """The line of each."""
        # Few enough that none spends its own time in the prover's queue.
        waiting_for_model = settings.model_jobs // 2 if run.model else 0
        self.admission = anyio.Semaphore(
            max(settings.jobs, min(waiting_for_model, 2 * settings.jobs))
        )

    async def solve(self) -> Solved:
        pending = [case for case in self.cases.values() if not case.target.error]
        await all_of(partial(self._search, case) for case in pending)
        await self._seek_independence()
        while again := await self._check():
            await all_of(partial(self._search, case) for case in again)

        theorems = [self._result(case) for case in self.cases.values()]
        for theorem in theorems:
            fields = theorem.model_dump(mode="json", exclude={"name", "depth", "usage", "methods"})
            self.run.log.info("theorem_ended", theorem=theorem.name, **fields)
        unfinished = {
            site: text
            for case in self.cases.values()
            if isinstance(case.ending, Unfinished)
            for site, text in case.ending.texts.items()
        }
        semi_proofs = self._patched(self._proofs() | unfinished, holed=True) if unfinished else None
        return Solved(theorems, self._patched(self._proofs(), holed=False), semi_proofs)

    async def _search(self, case: _Case, fallback: Found | None = None) -> None:
        """With a fallback in hand the search is short, and asks no model."""
        timeout = self.run.settings.timeout
        seconds = timeout - case.seconds
        if fallback:
            seconds = min(seconds, timeout * _SHARE_FOR_INDEPENDENCE)
        if seconds <= 0 or case.searches >= _MOST_SEARCHES:
            return
        case.searches += 1
        run = replace(self.run, model=None) if fallback else self.run
        async with self.admission:
            avoid = case.avoided | self._refuted_above(case.target)
            theorem = Theorem(
                run, self.document, case.target, case.budget, avoid, case.refused, tally=case.tally
            )
            log = run.log.bind(theorem=case.target.name, line=case.target.line)
            log.info("search_started", file=str(self.document.source.path))
            started = anyio.current_time()
            ending = await search(theorem, self.drafts, seconds)
            case.seconds += anyio.current_time() - started
            if isinstance(ending, Found) or not fallback:
                case.ending = ending
            if isinstance(case.ending, Refuted):
                self.refuted[case.target.id] = case.target.line
        outcome = {Found: "found", Refuted: "refuted", Unfinished: "open"}[type(ending)]
        log.info("search_ended", outcome=outcome, seconds=round(case.seconds, 3))

    async def _seek_independence(self) -> None:
        """Automation happily uses an unproved lemma. Look for a proof that does not."""
        unproved = frozenset(t.id for t in self.document.targets) - {
            c.target.id for c in self._found()
        }
        refuted, works = self._refuted(), []
        for case in self._found():
            assert isinstance(case.ending, Found)
            uses, fallback = case.ending.whole.uses, case.ending
            if uses & refuted:
                self._reject(case, "every proof found rests on a refuted lemma", refuted)
                works.append(partial(self._search, case))
            elif uses & unproved and self.run.preset.seeks_independence:
                case.avoided = unproved
                works.append(partial(self._search, case, fallback))
        await all_of(works)

    async def _check(self) -> list[_Case]:
        """Run the final check on all the proofs found. Gives the cases that lost theirs."""
        found = self._found()
        if not found:
            return []
        self.run.log.info("final_check_started", proofs=len(found))
        checked = await self.prover.examine(self._patched(self._proofs(), holed=True))
        trust = self.document.language.trusts(self.run.settings.trust_compiler)
        verdicts = judge(checked, self.document.examination, trust)
        verdicts |= damage(self.document, checked, [case.target for case in found], trust)

        lost = []
        for case in found:
            match verdicts.get(case.target.id, Refused(("it is missing",))):
                case Refused(reasons):
                    self._retract(case, "the final check refused its proof: " + "; ".join(reasons))
                    lost.append(case)
                case Verified(depends_on=holes) if self._refuted() & {*holes}:
                    # Through another proof, this one may be fine once that is replaced.
                    self._reject(case, "its proof rests on a refuted lemma", self._refuted())
                    lost.append(case)
                case Verified() as verified:
                    case.verified = verified
        self.run.log.info("final_check_ended", refused=[case.target.name for case in lost])
        return lost

    def _retract(self, case: _Case, reason: str) -> None:
        assert isinstance(case.ending, Found)
        pieces = case.ending.whole.pieces
        for key, proof in pieces:
            self.run.graph.retract(key, proof)
            self.run.store.drop(key, proof)
        case.refused |= pieces
        self._reject(case, reason, self._refuted())

    def _reject(self, case: _Case, reason: str, avoid: frozenset[str]) -> None:
        self.run.log.info("proof_refused", theorem=case.target.name, reason=reason)
        case.ending, case.verified, case.avoided = Unfinished(reason, {}), None, avoid

    def _found(self) -> list[_Case]:
        return [case for case in self.cases.values() if isinstance(case.ending, Found)]

    def _refuted(self) -> frozenset[str]:
        return frozenset(self.refuted)

    def _refuted_above(self, target: Target) -> frozenset[str]:
        return frozenset(id for id, line in self.refuted.items() if line <= target.line)

    def _proofs(self) -> dict[Site, str]:
        return {
            site: closed.proof
            for case in self.cases.values()
            if isinstance(case.ending, Found)
            for site, closed in case.ending.proofs.items()
        }

    def _patched(self, proofs: Mapping[Site, str], *, holed: bool) -> Source:
        """The file with these proofs. The other targets get a hole, or stay as they were."""
        sites = [s for t in self.document.targets for s in t.sites if holed or s in proofs]
        return self.document.source.patched(
            self.document.syntax.place(s, proofs.get(s)) for s in sites
        )

    def _result(self, case: _Case) -> TheoremResult:
        target = case.target
        result = partial(
            TheoremResult,
            name=target.name,
            file=str(self.document.source.path),
            line=target.line,
            model_calls=case.budget.spent.model_calls,
            usage=case.budget.spent,
            methods=case.tally.counts,
            seconds=round(case.seconds, 2),
        )
        if target.error:
            return result(status=Status.ERROR, message=target.error)
        match case.ending:
            case Refuted(values) if target.unknown:
                message = f"{_misread(target.unknown)} Read so, it is false: {values}"
                return result(status=Status.ERROR, message=message)
            case Refuted(values):
                doubt = _misread(target.doubtful) if target.doubtful else None
                return result(status=Status.REFUTED, counterexample=values, message=doubt)
            case Unfinished(reason, texts, goals):
                semi = "\n".join(texts.values()) or None
                reason += f"\n{_misread(target.unknown)}" if target.unknown else ""
                return result(status=Status.OPEN, message=reason, semi_proof=semi, goals=[*goals])
            case Found(whole=whole):
                assert case.verified is not None
                return result(
                    status=Status.CONDITIONAL if case.verified.depends_on else Status.PROVED,
                    proof=whole.proof,
                    depth=whole.depth,
                    reused=whole.reused,
                    by=sorted(whole.by),
                    depends_on=[self.names.get(id, id) for id in case.verified.depends_on],
                    trusts=[*case.verified.trusts],
                )


def _misread(names: Sequence[str]) -> str:
    return (
        f"Nothing defines {' or '.join(f'`{name}`' for name in names)}, so the statement has a"
        " variable there. Correct the name, or declare it if a variable is meant."
    )
