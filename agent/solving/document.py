"""Solves one open file: search, the final check, and search again for what that refuses."""

import math
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import anyio

from agent.budget import Budget
from agent.copies import open_copies
from agent.errors import BadInput, Unavailable
from agent.failure import plain_errors
from agent.final_check import Refused, Verified, judge
from agent.graph.results import Refuted
from agent.provers import patience
from agent.provers.helper import mentions
from agent.provers.interface import Document, Effort, Examination, Prover, Site, Target
from agent.provers.text import common_length
from agent.record.result import FaultResult, TheoremResult
from agent.solving.case import NOT_SEARCHED, Case, Objection
from agent.solving.damage import damage
from agent.solving.extent import NeedsTheRest, preparing
from agent.solving.neighbours import Neighbours
from agent.solving.seating import Seated, seated
from agent.solving.selection import answers_to
from agent.solving.slow import (
    after_waiting,
    fails_anyway,
    has_checked,
    is_much_faster,
    unexpected_errors,
)
from agent.solving.stop import Stop
from agent.solving.turns import Turn, targets_at_once
from agent.source import Edit, Source
from agent.supervisor import Found, Unfinished, search
from agent.task import Run, Theorem
from agent.tools.race import all_of

_NO_SITE = (
    "has a hole where no proof can be written. Look in its statement, in the default values and"
    " macros that it uses, and in any command that wraps it"
)
_MOST_REJECTIONS = 4
_SHARE_FOR_INDEPENDENCE = 1 / 6
"""Of the time-out, for a proof that does without an open lemma when one with it is at hand."""


@dataclass(frozen=True)
class Solved:
    theorems: list[TheoremResult]
    output: Source
    semi_proofs: Source | None
    """The output with each open theorem's best semi-proof, if any has one."""
    faults: list[FaultResult]
    """What else keeps the output from building."""
    refuted: frozenset[str]
    """Its false theorems, as the holes of an importing file name them."""
    holed: Source
    """The output with a hole for each proof that is open, which an importing file can use."""
    partial: Source
    """The output with what was mended of each open theorem. The others are as they were."""
    checked_to: int | None = None
    """The last line that was checked, unless all were."""


@dataclass
class Solver:
    run: Run
    prover: Prover
    document: Document
    drafts: Sequence[str]
    stop: Stop = field(default_factory=Stop)
    refuted_imports: frozenset[str] = frozenset()
    files: Sequence[Path] = ()
    """All those of the run."""
    whole: Source | None = None
    """The file, if the document is only its start."""
    below: str = ""
    """The text that was left out when its proofs were found, whose names no helper may take."""
    on_ending: Callable[[Case], None] = lambda case: None
    """Hears of each search that no stop has cut short."""
    objection: Callable[[Target, Examination], Awaitable[Objection | None]] | None = None
    """Against a proof that has passed the final check."""
    accepted: Callable[[Target], Awaitable[frozenset[str]]] | None = None
    """The open lemmas that a proof need not do without."""
    cases: dict[str, Case] = field(default_factory=dict)
    _checked: Examination | None = None
    """By the last final check."""
    _waited: set[str] = field(default_factory=set)
    """The ids of the slow proofs that have had their whole limit, or that fail without it."""
    _sound: set[str] = field(default_factory=set)
    """Those of them that checked, and so are no targets after all."""

    def take(self, targets: Sequence[Target], earlier: Mapping[str, Case] = {}) -> None:
        """`earlier` has the cases of the file's last opening, which go on."""
        for target in targets:
            if case := earlier.get(target.id):
                self.cases[target.id] = case.reopened(target)
            else:
                budget = Budget(self.run.budget, calls=self.run.settings.max_calls)
                self.cases[target.id] = Case(target, budget)

    async def solve(self, turns: Sequence[Turn] = (Turn(),)) -> None:
        """If the prover fails under the final check, this withdraws the proofs and raises.

        Raises `NeedsTheRest` if the proofs cannot be checked without the whole file.
        """
        line = min((case.target.line for case in self.cases.values() if case.wants_time), default=0)
        holed = self._holed(self._seated()) if line else self.document.source
        async with preparing(self.prover, holed, line, self.run.settings):
            for turn in turns:
                pending = [case for case in self.cases.values() if case.wants_time]
                await self._search_each(pending, turn)
                if pending:
                    await self._seek_independence(turn)
        try:
            while again := await self._wait_for_slow() or await self._check():
                await self._search_each(again, turns[-1])
        except (BadInput, Unavailable):
            for case in self._found():
                case.withdraw("its proof could not be checked")
            raise

    async def solve_abridged(self, turn: Turn) -> bool:
        """For a document that is only a guess. Whether quick automation has proved each target, and
        the final check has then found nothing at all amiss in the real text."""
        await self._search_each([*self.cases.values()], replace(turn, quick=True))
        written = self._seated()
        is_found = written and written.keys() == self.cases.keys()
        if not is_found or any(each.helpers for each in written.values()):
            return False
        self.run.log.info("final_check_started", proofs=len(written))
        text = self.document.source.patched(self._edits(written, {}, holed=False))
        names = [case.target.name for case in self.cases.values()]
        checked = self._checked = await self.prover.examine(text, only=names)
        self.run.log.info("final_check_ended", refused=[])
        trust = self.document.language.trusts(self.run.settings.trust_compiler)
        verdicts = judge(checked, self.document.examination, trust)
        # Ids count the declarations of one name, and each text has left out others.
        if any([d.name for d in checked.declarations].count(name) != 1 for name in names):
            return False
        for id, case in self.cases.items():
            if not isinstance(verdict := verdicts.get(id), Verified) or verdict.depends_on:
                return False
            case.verified = verdict
        return not checked.has_errors

    def solved(self) -> Solved:
        declarations = self.document.examination.declarations
        names = {d.id: d.name for d in declarations}
        path, written = self.document.source.path, self._seated()
        helpers = (helper for each in written.values() for helper in each.helpers)
        self.run.helper_names[path] = frozenset(name for h in helpers for name in h.names)
        theorems = [case.result(path, names, written.get(id)) for id, case in self.cases.items()]
        for theorem in theorems:
            if theorem.message == NOT_SEARCHED and self.stop.cause:
                theorem.message += f": {self.stop.cause.reason}"
            fields = theorem.model_dump(mode="json", exclude={"name", "depth", "usage", "methods"})
            self.run.log.info("theorem_ended", theorem=theorem.name, **fields)
        unfinished = {
            site: text
            for case in self.cases.values()
            if isinstance(case.ending, Unfinished)
            for site, text in case.ending.texts.items()
        }

        def delivered(unfinished: Mapping[Site, str], *, holed: bool) -> Source:
            edits = self._edits(written, unfinished, holed=holed)
            return (self.whole or self.document.source).patched(edits)

        semi_proofs = delivered(unfinished, holed=True) if unfinished else None
        output, refuted = delivered({}, holed=False), self._refuted()
        exported = frozenset(d.exported or d.name for d in declarations if d.id in refuted)
        bare = self.document.language.holes
        begun = {site: text for site, text in unfinished.items() if text.strip() not in bare}
        holed, in_part = delivered({}, holed=True), delivered(begun, holed=False)
        checked_to = _last_common_line(self.document.source, self.whole) if self.whole else None
        faults = self._faults()
        return Solved(theorems, output, semi_proofs, faults, exported, holed, in_part, checked_to)

    async def _search_each(self, cases: Sequence[Case], turn: Turn) -> None:
        at_once, waiting = targets_at_once(self.run.settings), len(cases)
        admission = anyio.Semaphore(at_once)

        async def admit(case: Case) -> None:
            nonlocal waiting
            async with admission:
                share = turn.share(waiting, at_once)
                waiting -= 1
                try:
                    with plain_errors():
                        await self._search(case, share, turn.quick)
                except Unavailable as error:
                    self.stop.fail(error)

        await all_of(partial(admit, case) for case in cases)

    async def _search(self, case: Case, share: float, quick: bool) -> None:
        """With a proof in hand the search is short, and asks no model."""
        run, has_proof = self.run, isinstance(case.ending, Found)
        left = run.settings.timeout - case.seconds
        seconds = min(left, share)
        if case.is_provisional:
            seconds = min(seconds, patience.SLOW_SECONDS)
        if has_proof:
            seconds = min(seconds, run.settings.timeout * _SHARE_FOR_INDEPENDENCE)
        if self.stop.cause or seconds <= (0 if has_proof else case.tried_for):
            return
        avoid = case.avoided | case.barred | self._refuted(case.target.line)
        run = replace(run, model=None) if has_proof or quick else run
        effort = Effort.QUICK if quick else Effort.DEEP
        theorem = Theorem(
            run, self.document, case.target, case.budget, avoid, case.refused, effort, case.tally
        )
        log = run.log.bind(theorem=case.target.name, line=case.target.line)
        log.info("search_started", file=str(self.document.source.path))
        started = anyio.current_time()
        async with open_copies(self.prover) as copies:
            with self.stop.watching(anyio.CancelScope()) as clock:
                ending = await search(replace(theorem, copies=copies), self.drafts, seconds, clock)
        case.seconds += (spent := anyio.current_time() - started)
        outcome = {Found: "found", Refuted: "refuted", Unfinished: "open"}[type(ending)]
        is_reused = isinstance(ending, Found) and ending.whole.by == {"reuse"}
        log.info("search_ended", outcome=outcome, seconds=round(case.seconds, 3), reused=is_reused)

        if has_proof and isinstance(ending, Unfinished):
            return
        if isinstance(ending, Unfinished):
            cut_short = seconds <= spent and seconds < left
            if self.stop.cause:
                ending = replace(ending, reason=f"no proof yet: {self.stop.cause.reason}")
            elif cut_short and not case.is_provisional:
                ending = replace(ending, reason="no proof in its share of --deadline")
            if isinstance(case.ending, Unfinished) and not ending.texts and case.ending.texts:
                ending = replace(case.ending, reason=ending.reason)
            if not quick:
                case.tried_for = seconds if cut_short else math.inf
        case.ending = ending
        if not self.stop.cause:
            self.on_ending(case)

    async def _seek_independence(self, turn: Turn) -> None:
        """Automation happily uses an unproved lemma. Look for a proof that does not."""
        found = {case.target.id for case in self._found()}
        unproved = frozenset(target.id for target in self.document.targets) - found
        again = []
        for case in self._found():
            assert isinstance(case.ending, Found)
            uses = case.ending.whole.uses
            avoided = unproved
            if self.accepted and uses & unproved:
                avoided -= await self.accepted(case.target)
            if uses & self._refuted():
                self._reject(case, "every proof found rests on a refuted lemma")
                again.append(case)
            elif uses & avoided and self.run.preset.seeks_independence:
                case.avoided = avoided
                again.append(case)
        await self._search_each(again, turn)

    async def _wait_for_slow(self) -> list[Case]:
        """Gives the whole limit to each slow proof with no fast replacement. Gives the cases that
        still need a proof then."""
        slow = [t for t in self._targets() if t.slow and t.id not in self._waited]
        slow = [target for target in slow if not await self._is_replaced(target)]
        broken = set[str]()
        with anyio.CancelScope() as looking, self.stop.watching(looking):
            broken = {t.id for t in slow if await fails_anyway(self.document, t)}
        if broken:
            self._waited |= broken
            for id in broken & self.cases.keys():
                self.cases[id].waited = True
            again = [case for id, case in self.cases.items() if id in broken and case.wants_time]
            return again or await self._wait_for_slow()
        if not slow:
            return []
        ids, checked = {target.id for target in slow}, None
        with anyio.CancelScope() as waiting, self.stop.watching(waiting):
            names = ", ".join(target.name for target in slow)
            self.run.log.info("notice", message=f"Waiting longer for the proof of {names}")
            checked = await self.prover.examine(self._holed(self._seated(ids), ids))
        self._waited, self._checked = self._waited | ids, checked or self._checked
        self._sound |= {t.id for t in slow if checked and has_checked(t, checked)}
        for id in ids & self.cases.keys():
            case = self.cases[id]
            if id in self._sound:
                del self.cases[id]
            elif checked:
                case.target, case.waited = after_waiting(case.target, checked), True
            elif isinstance(case.ending, Found):
                case.withdraw("its old proof may check, and the new one is not much faster")
        return [case for id, case in self.cases.items() if id in ids and case.wants_time]

    async def _is_replaced(self, target: Target) -> bool:
        ending = case.ending if (case := self.cases.get(target.id)) else None
        if isinstance(ending, Found):
            return await is_much_faster(self.document, ending)
        return isinstance(ending, Refuted) or bool(target.error)

    def _targets(self) -> list[Target]:
        return [target for target in self.document.targets if target.id not in self._sound]

    async def _check(self) -> list[Case]:
        """Run the final check on all the proofs found. Gives the cases that lost theirs."""
        found = self._found()
        if not found:
            return []
        written = self._seated()
        if self.whole and any(each.helpers for each in written.values()):
            raise NeedsTheRest
        self.run.log.info("final_check_started", proofs=len(found))
        checked = self._checked = await self.prover.examine(self._holed(written))
        trust = self.document.language.trusts(self.run.settings.trust_compiler)
        helped = {id for id, each in written.items() if each.above}
        verdicts = judge(checked, self.document.examination, trust)
        verdicts |= damage(self.document, checked, [case.target for case in found], trust, helped)

        lost = []
        uses = {
            id: c.ending.whole.uses for id, c in self.cases.items() if isinstance(c.ending, Found)
        }
        for case in found:
            match verdicts.get(case.target.id, Refused(("it is missing",))):
                case Refused(reasons):
                    self._retract(case, drop=_decides(checked, case.target))
                    self._reject(case, "the final check refused its proof: " + "; ".join(reasons))
                    lost.append(case)
                case Verified(depends_on=holes) if false := self._refuted() & {*holes}:
                    # If it does so through another proof, it may be fine once that is replaced.
                    if not uses[case.target.id] & uses.keys():
                        self._retract(case, drop=False)
                    self._reject(case, f"its proof rests on {min(false)}, which is refuted")
                    lost.append(case)
                case Verified() if self.objection and (
                    objection := await self.objection(case.target, checked)
                ):
                    case.barred |= objection.barred
                    self._retract(case, drop=False)
                    self._reject(case, objection.reason)
                    lost.append(case)
                case Verified() as verified:
                    case.verified = verified
        self.run.log.info("final_check_ended", refused=[case.target.name for case in lost])
        return lost

    def _retract(self, case: Case, *, drop: bool) -> None:
        assert isinstance(case.ending, Found)
        pieces = case.ending.whole.pieces
        for key, proof in pieces:
            self.run.graph.retract(key, proof)
            if drop:
                self.run.store.drop(key, proof)
        case.refused |= pieces

    def _reject(self, case: Case, reason: str) -> None:
        self.run.log.warning("proof_refused", theorem=case.target.name, reason=reason)
        case.ending, case.verified, case.avoided = Unfinished(reason, {}), None, frozenset()
        case.rejections += 1
        case.tried_for = 0 if case.rejections < _MOST_REJECTIONS else math.inf

    def _found(self) -> list[Case]:
        return [case for case in self.cases.values() if isinstance(case.ending, Found)]

    def _refuted(self, up_to_line: float = math.inf) -> frozenset[str]:
        """The ids of this file's false theorems, and the names of those in its imports.

        A statement that has lost a constant says nothing that was meant, and counts as false.
        """
        misread = (t for t in self.document.targets if t.error and t.unknown)
        return (
            self.refuted_imports
            | {t.id for t in misread if t.line <= up_to_line}
            | {
                id
                for id, case in self.cases.items()
                if isinstance(case.ending, Refuted) and case.target.line <= up_to_line
            }
        )

    def _faults(self) -> list[FaultResult]:
        """The broken commands, and the failing proofs that the user did not ask for."""
        examination = self.document.examination
        faults = [FaultResult(line=f.line, message=f.message) for f in examination.faults]
        left_out = {target.id for target in self._targets()} - self.cases.keys()
        faults += [
            FaultResult(line=d.line, message=f"{d.name} fails, and was not asked for: {d.error}")
            for d in examination.declarations
            if d.error and d.id in left_out
        ]
        if self._sound and self._checked and not self.cases:
            # No final check has followed, and the opening could not judge the whole text.
            faults += unexpected_errors(examination, self._checked)
        return faults + self._holes_in_no_target()

    def _holes_in_no_target(self) -> list[FaultResult]:
        """No search can fill these, and the file is not finished while it has one."""
        names, targets = self.run.settings.theorems, {t.id for t in self.document.targets}
        everything = not (names or self.run.settings.lines)
        # A hole that was copied from a default value goes when that is proved.
        latest = self._checked or self.document.examination
        excused = targets | {d.id for d in latest.declarations if d.id not in d.holes}
        return [
            FaultResult(line=d.line, message=f"{d.name} {_NO_SITE}")
            for d in self.document.examination.declarations
            if d.id in d.holes and d.id not in excused and not d.error
            if everything or any(answers_to(d, name) for name in names)
        ]

    @cached_property
    def _neighbours(self) -> Neighbours:
        source, run = self.document.source, self.run
        others = (names for path, names in run.helper_names.items() if path != source.path)
        return Neighbours(source, self.files, run.settings.runs_dir, frozenset().union(*others))

    def _seated(self, but: Collection[str] = ()) -> dict[str, Seated]:
        found = [(c.target, c.ending) for c in self.cases.values() if isinstance(c.ending, Found)]
        return seated(self.document, [f for f in found if f[0].id not in but], self._is_elsewhere)

    def _is_elsewhere(self, name: str) -> bool:
        return mentions(self.below, name.rpartition(".")[2]) or self._neighbours.have(name)

    def _holed(self, written: Mapping[str, Seated], as_written: Collection[str] = ()) -> Source:
        edits = self._edits(written, {}, holed=True, as_written=as_written)
        return self.document.source.patched(edits)

    def _edits(
        self,
        written: Mapping[str, Seated],
        unfinished: Mapping[Site, str],
        *,
        holed: bool,
        as_written: Collection[str] = (),
    ) -> list[Edit]:
        """They write the proofs found. The other targets get a hole, or stay as they were."""
        document = self.document
        proofs = {site: text for w in written.values() for site, text in w.proofs.items()}
        proofs |= unfinished
        targets = (target for target in self._targets() if target.id not in as_written)
        sites = [s for t in targets for s in t.sites if holed or s in proofs]
        edits = [document.syntax.place(site, proofs.get(site)) for site in sites]
        for target in document.targets:
            if target.seat and target.id in written and (above := written[target.id].above):
                edits.append(target.seat.edit(document.source.text, above))
        return edits


def _last_common_line(start: Source, whole: Source) -> int:
    common = whole.text[: common_length(start.text, whole.text)]
    return whole.line_at(len(common.rstrip()))


def _decides(checked: Examination, target: Target) -> bool:
    """Whether a refusal is the prover's word on a proof, and not a time-out or a crash."""
    reached = any(declaration.id == target.id for declaration in checked.declarations)
    return reached and not any(declaration.undecided for declaration in checked.declarations)
