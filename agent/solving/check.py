"""The final check on a file from anywhere."""

from pathlib import Path

from pydantic import BaseModel

from agent.errors import BadInput
from agent.final_check import Refused, judge
from agent.provers import back_end_for
from agent.settings import Settings
from agent.solving.provers import Provers
from agent.source import Source


class Reason(BaseModel):
    name: str | None
    line: int | None
    reason: str


class CheckResult(BaseModel):
    version: int = 1
    file: str
    ok: bool
    reasons: list[Reason]
    trusts: list[str]

    def text(self) -> str:
        if self.ok:
            trusts = f", trusting {', '.join(self.trusts)}" if self.trusts else ""
            return f"{self.file}: accepted{trusts}"
        lines = [
            ": ".join(
                filter(None, [f"{self.file}:{r.line}" if r.line else self.file, r.name, r.reason])
            )
            for r in self.reasons
        ]
        return "\n".join([*lines, f"{self.file}: refused"])


async def check_file(
    file: Path, against: Path | None, settings: Settings, provers: Provers
) -> CheckResult:
    source, claims = Source.read(file), Source.read(against) if against else None
    if against and against.suffix != file.suffix:
        raise BadInput(f"{file} and {against} are not for the same prover.")
    prover = await provers.for_file(file)
    # The original first: the file under check can run code in the prover.
    original = await prover.examine(claims, foreign=True) if claims else None
    if original and original.faults:
        fault = original.faults[0]
        raise BadInput(f"The original is broken, at {against}:{fault.line}: {fault.message}")
    checked = await prover.examine(source, foreign=True)

    trust = prover.language.trusts(settings.trust_compiler)
    names = {d.id: d.name for e in (original, checked) if e for d in e.declarations}
    lines = {d.id: d.line for d in checked.declarations}
    reasons = [Reason(name=None, line=fault.line, reason=fault.message) for fault in checked.faults]
    if original:
        doubts = await back_end_for(file).check_imports(
            source, checked.modules, original.modules, provers.announce
        )
        reasons += [Reason(name=None, line=None, reason=doubt) for doubt in doubts]
    trusts: set[str] = set()
    for id, verdict in judge(checked, original, trust).items():
        if isinstance(verdict, Refused):
            found = verdict.reasons
        else:
            found = tuple(f"it rests on the hole in {names.get(h, h)}" for h in verdict.depends_on)
            trusts.update(verdict.trusts)
        reasons += [Reason(name=names[id], line=lines.get(id), reason=reason) for reason in found]
    return CheckResult(file=str(file), ok=not reasons, reasons=reasons, trusts=sorted(trusts))
