"""What an audit found, as JSON and as text."""

import textwrap
from typing import Literal

from pydantic import BaseModel, computed_field

from agent.record.legible import counted

Kind = Literal[
    "ill-formed",
    "false",
    "contradictory",
    "natural-subtraction",
    "integer-division",
    "free-variable",
    "generic-type",
    "ignored-argument",
]


class Finding(BaseModel):
    kind: Kind
    message: str
    evidence: str | None = None
    """The prover's message, the values or the proof."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def confirmed(self) -> bool:
        """The prover has shown the theorem to be faulty, whatever its author meant."""
        return self.kind in ("ill-formed", "false", "contradictory")


class TheoremAudit(BaseModel):
    name: str
    file: str
    line: int
    findings: list[Finding]


class Unread(BaseModel):
    """A file, a command or a theorem that the prover could not read."""

    name: str | None = None
    file: str
    line: int | None = None
    message: str


class AuditResult(BaseModel):
    version: int = 1
    seconds_each: float
    unfinished: int = 0
    """The files and rows that an interruption has left."""
    theorems: list[TheoremAudit] = []
    errors: list[Unread] = []

    @property
    def clean(self) -> bool:
        return not self.errors and not any(theorem.findings for theorem in self.theorems)

    def text(self) -> str:
        sections = {
            "Confirmed by the prover": self._entries(confirmed=True),
            "Warnings": self._entries(confirmed=False),
            "Not audited": [_entry(error, error.message) for error in self.errors],
        }
        faulty = sum(any(f.confirmed for f in theorem.findings) for theorem in self.theorems)
        sound = sum(not theorem.findings for theorem in self.theorems)
        summary = (
            f"{counted(len(self.theorems), 'theorem')}: {faulty} faulty, "
            f"{len(self.theorems) - faulty - sound} with warnings only, {sound} with no finding."
        )
        if self.errors:
            summary += f" {counted(len(self.errors), 'error')}."
        if self.unfinished:
            summary += f" Files or rows not finished: {self.unfinished}."
        shown = ["\n".join([title, *entries]) for title, entries in sections.items() if entries]
        return "\n\n".join([*shown, summary])

    def _entries(self, *, confirmed: bool) -> list[str]:
        return [
            _entry(theorem, "\n".join(filter(None, [f.message, f.evidence if confirmed else ""])))
            for theorem in self.theorems
            for f in theorem.findings
            if f.confirmed == confirmed
        ]


def _entry(about: TheoremAudit | Unread, text: str) -> str:
    place = f"{about.file}:{about.line}" if about.line else about.file
    first, _, rest = text.partition("\n")
    head = ": ".join(filter(None, [place, about.name, first]))
    return f"  {head}\n{textwrap.indent(rest, ' ' * 6)}".rstrip()
