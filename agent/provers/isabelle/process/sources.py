"""Which of our ML files each stepper loads, and what it means when one does not compile."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agent.provers.isabelle.process.server import Node
from agent.provers.steppers import Unfit

ML = Path(__file__).parent.with_name("ml")

RELEASES = ("compatibility/release_2025.ML", "compatibility/release_2026.ML")
_CHECKING = (
    *("checking/terms.ML", "process/questions.ML", "syntax/commands.ML"),
    *("checking/trust.ML", "checking/declarations.ML"),
)
_EXTRAS = (
    *("checking/evaluation.ML", "checking/goals.ML", "checking/refutation.ML"),
    *("automation/instances.ML", "automation/profile.ML", "automation/library.ML"),
    *("automation/export.ML", "automation/formulas.ML", "automation/search.ML"),
    *("audit/values.ML", "audit/operations.ML", "audit/statements.ML"),
    "upgrading/evidence.ML",
)
_SLEDGEHAMMER = "automation/sledgehammer.ML"
_DISPENSABLE = frozenset({*_EXTRAS, _SLEDGEHAMMER})
"""Without these, fewer goals are closed or refuted, and nothing more is affirmed."""
_QUIET = "process/quiet.ML"
"""Without this, all is the same but slower."""


@dataclass(frozen=True)
class Sources:
    files: Sequence[str]

    def commands(self, scratch: Path) -> str:
        """One line a file, for a theory in that folder."""
        # Copies, since a path that Isabelle accepts has few kinds of character.
        if not (scratch / "ml").exists():
            shutil.copytree(ML, scratch / "ml")
        return "".join(f'ML_file "ml/{file}"\n' for file in self.files)

    def lacking(self, node: Node, first_line: int) -> list[str]:
        """The dispensable files that did not compile. Raises `Unfit` for any other error."""
        errors: dict[str, str] = {}
        for error in node.errors:
            file = dict(enumerate(self.files, first_line)).get(error.pos.line, "its start")
            # The path is that of our copy, which is gone when the message is read.
            message = re.sub(r' of "[^"]*\.ML"', "", " ".join(error.message.split()))
            errors.setdefault(file, message[:200])
        errors.pop(_QUIET, None)
        if not errors.keys() >= {*RELEASES}:
            errors = {file: message for file, message in errors.items() if file not in RELEASES}
        for file, message in errors.items():
            if file not in _DISPENSABLE:
                raise Unfit(f"our ML does not compile ({file}: {message})")
        return list(errors)


SERVICE = Sources(
    (
        _QUIET,
        *("process/host.ML", "compatibility/release.ML", *RELEASES, "process/service_host.ML"),
        *(*_CHECKING, *_EXTRAS, _SLEDGEHAMMER, "process/steps.ML", "process/service.ML"),
    )
)
PROBES = Sources(
    ("process/host.ML", "process/probe_host.ML", *_CHECKING, *_EXTRAS, "process/probes.ML")
)


def source_texts() -> list[str]:
    return [(ML / file).read_text("utf-8") for file in SERVICE.files]
