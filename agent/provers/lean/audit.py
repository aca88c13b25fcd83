"""A Lean file's theorems, for the audit. Each is asked at a hole that stands for its proof."""

import re
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress

import anyio

from agent.provers.interface import Advanced, Crashed, Document, Effort, State, Target
from agent.provers.lean.checking.locating import TIMED_OUT
from agent.provers.lean.checking.scan import Scan
from agent.provers.lean.document import document_of
from agent.provers.lean.process.errors import Hung, Rejected
from agent.provers.lean.process.replies import NO_VALUES
from agent.provers.lean.process.stepper import Stepper
from agent.provers.lean.syntax.keywords import THEOREMS
from agent.provers.lean.syntax.lexer import masked
from agent.provers.minimise import Minimiser
from agent.provers.outline import Step
from agent.provers.recipe import Recipe
from agent.provers.statements import Operation, Reading, Statement, Statements, Variable
from agent.source import Edit, Source

_READ_SECONDS = 60
_MEANT_AS_A_TYPE = re.compile(r"[ℕℤℚℝℂ]|[A-Za-z]{3,}")
"""Lean binds an unknown `ℝ` or `nat` as it binds `α`."""


class LeanStatements:
    def __init__(self, written: Scan, holed: Document, stepper: Stepper) -> None:
        self._document, self._stepper = holed, stepper
        self._targets = {target.id: target for target in holed.targets}
        self.faults = [(fault.line, fault.message) for fault in written.examination.faults]
        self.theorems: list[Statement] = []
        for entry in written.ledger.entries.values():
            d = entry.declaration
            if not (target := self._targets.get(d.id)) or not (entry.is_proof or d.error):
                continue
            if target.error == TIMED_OUT:
                self.faults.append((target.line, f"{d.name}: {TIMED_OUT}"))
            elif target.error or _is_whole(target):
                proved = not (d.error or d.holes)
                self.theorems.append(Statement(d.id, d.name, target.line, target.error, proved))
            elif d.error:
                self.faults.append((target.line, f"{d.name}: {d.error}"))
        self._unproved = frozenset(self._targets) - {t.id for t in self.theorems if t.proved}

    def _state(self, theorem: Statement) -> State:
        return self._targets[theorem.id].sites[0].state

    async def read(self, theorem: Statement) -> Reading:
        try:
            read = await self._stepper.parts(self._state(theorem), _READ_SECONDS)
        except (Rejected, Hung) as error:
            raise Crashed(f"Lean cannot take the statement apart: {error}") from error
        code = masked(self._targets[theorem.id].statement)
        variables, generic = [], []
        for binder in read.variables:
            name = rf"(?<![\w'])(?<![\w')\]]\.){re.escape(binder.name)}(?![\w'])"
            declared = not binder.implicit or bool(re.search(rf"\{{[^:{{}}]*{name}", code))
            if not binder.sort:
                uses = len(re.findall(name, code)) - declared
                variables.append(Variable(binder.name, binder.type, declared, uses))
            elif not declared and _MEANT_AS_A_TYPE.fullmatch(binder.name):
                typed = [other.name for other in read.variables if other.type == binder.name]
                generic.append((next(iter(typed), binder.name), binder.name))
        operations = [Operation(n, kind, text) for n, (kind, text) in enumerate(read.operations)]
        return Reading(
            variables, generic, operations, read.ignored, read.may_be_vacuous, read.unanswered
        )

    async def counterexample(self, theorem: Statement, limit: float) -> str | None:
        with suppress(Rejected, Hung):
            return await self._stepper.refute_statement(self._state(theorem), limit)
        return None

    async def contradiction(self, theorem: Statement, limit: float) -> str | None:
        document, state, steps = self._document, self._state(theorem), ["intros", "exfalso"]
        for text in steps:
            outcome = await document.session.step(state, Step((text,)), _READ_SECONDS)
            if not isinstance(outcome, Advanced):
                return None
            state = outcome.state
        deadline = time.monotonic() + limit
        for effort in (Effort.QUICK, Effort.STRUCTURAL):
            for candidate in await document.advisor.candidates(state, effort, "", self._unproved):
                recipes: Iterable[Recipe] = ()
                with anyio.move_on_after(deadline - time.monotonic()):
                    recipes = await candidate.recipes()
                for recipe in recipes:
                    if (left := deadline - (started := time.monotonic())) <= 0:
                        return None
                    step = Step((recipe.text,))
                    outcome = await document.session.step(state, step, min(left, recipe.limit))
                    if not isinstance(outcome, Advanced):
                        continue
                    if outcome.state.done and not outcome.uses & self._unproved:
                        took = time.monotonic() - started
                        minimiser = Minimiser(document.session, state, recipe, outcome, took)
                        short = await minimiser.run()
                        return "\n".join([*steps, short.found or recipe.text])
        return None

    async def is_safe(self, theorem: Statement, operation: Operation, limit: float) -> bool:
        with suppress(Rejected, Hung):
            return await self._stepper.is_safe(self._state(theorem), operation.number, limit)
        return False

    async def inexact_at(
        self, theorem: Statement, operation: Operation, limit: float
    ) -> str | None:
        with suppress(Rejected, Hung):
            found = await self._stepper.inexact_at(self._state(theorem), operation.number, limit)
            return "" if found == NO_VALUES else found
        return None


def _is_whole(target: Target) -> bool:
    return len(target.sites) == 1 and target.sites[0].whole


def _holes(scan: Scan, document: Document) -> list[Edit]:
    """For each proof that is not one hole already. No line moves."""
    ready = {target.line for target in document.targets if target.error or _is_whole(target)}
    text = scan.source.text
    return [
        Edit(*written.value, " := sorry" + "\n" * text.count("\n", *written.value))
        for written in scan.written
        if written.keyword in THEOREMS
        and written.value
        and scan.source.line_at(written.start) not in ready
    ]


@asynccontextmanager
async def open_statements(
    source: Source, opened: Callable[[Source], AbstractAsyncContextManager[tuple[Scan, Stepper]]]
) -> AsyncIterator[Statements]:
    """`opened` scans a text, and gives a stepper on it that trusts no compiled code."""
    async with AsyncExitStack() as stack:
        written, stepper = await stack.enter_async_context(opened(source))
        document = document_of(written, stepper, trust_compiler=False)
        if holes := _holes(written, document):
            holed, stepper = await stack.enter_async_context(opened(source.patched(holes)))
            document = document_of(holed, stepper, trust_compiler=False)
        yield LeanStatements(written, document, stepper)
