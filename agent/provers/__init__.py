"""The registry of back ends. A new prover is one folder beside these, and one entry here."""

from pathlib import Path

from agent.errors import BadInput
from agent.provers.back_end import BackEnd
from agent.provers.isabelle.back_end import IsabelleBackEnd
from agent.provers.lean.back_end import LeanBackEnd

BACK_ENDS: list[BackEnd] = [IsabelleBackEnd(), LeanBackEnd()]


def suffixes() -> list[str]:
    return [back_end.language.suffix for back_end in BACK_ENDS]


def back_end_for(path: Path) -> BackEnd:
    for back_end in BACK_ENDS:
        if back_end.language.suffix == path.suffix:
            return back_end
    kinds = " nor ".join(f"{b.file_kind} ({b.language.suffix})" for b in BACK_ENDS)
    raise BadInput(f"{path} is neither {kinds}.")


def back_end_named(name: str) -> BackEnd:
    by_name = {back_end.language.name: back_end for back_end in BACK_ENDS}
    if name not in by_name:
        raise BadInput(f"There is no prover '{name}'. Choose {' or '.join(by_name)}.")
    return by_name[name]
