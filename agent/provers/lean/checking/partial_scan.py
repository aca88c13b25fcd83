"""A final check that costs one run of plain `lean`, and tells only of a few theorems.

Plain `lean` has to accept the whole text. The theorems, and all that they rest on, are then read
from the compiled file and sent through the kernel again.
"""

from collections.abc import Collection
from dataclasses import replace

from agent.provers.interface import Examination, Fault, encoding_faults
from agent.provers.lean.checking.inspection import inspect
from agent.provers.lean.checking.inspector import Inspector
from agent.provers.lean.checking.plain import PlainLean
from agent.provers.lean.checking.scan import Scan
from agent.provers.lean.process.stepper import IMPORT_SECONDS
from agent.provers.patience import Patience
from agent.source import Source

_SECONDS_A_LINE = 0.05
"""Plain `lean` does not say which proof loops, so that is left to a full check."""


class PartialScan(Scan):
    def __init__(self, source: Source, plain: PlainLean, patience: Patience) -> None:
        super().__init__(source, plain.context, patience, final=True, hurried=False)
        self._plain = plain

    async def examine(self, names: Collection[str], inspector: Inspector) -> Examination:
        source = self.source
        limit = self._patience.first + _SECONDS_A_LINE * source.text.count("\n")
        run = await self._plain.run(source, limit)
        if not run.compiled:
            errors = [Fault.at(source, error.offset, error.text) for error in run.errors]
            return Examination((), (*errors,) or (Fault(1, run.failure or "Lean refuses it"),))
        limit = IMPORT_SECONDS + self._limit
        inspection = await inspect(inspector, self._plain, source, run.compiled, limit, names)
        self.ledger.add(inspection.constants, None)
        for name, words in inspection.refusals.items():
            self._fault(0, f"the kernel refuses {name}: {words}")
        if inspection.evaluates:
            # Any of the file's equations may have been compiled in.
            self._fault(0, "only a full check can tell what compiled evaluation rests on")
        self._conclude(inspection.axioms, inspection.ended)
        faults = *encoding_faults(source, "Lean"), *self.examination.faults
        return replace(self.examination, faults=faults)
