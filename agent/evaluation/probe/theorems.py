"""Reads a list of theorems: one name a line in a `.txt` file, or else JSON Lines."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agent.errors import BadInput
from agent.evaluation.problems import Problem, problem_in
from agent.evaluation.rows import read_rows, text_in
from agent.source import Source

WIEDIJK = Path(__file__).with_name("wiedijk.jsonl")
_LONGEST_NAME = 1000


@dataclass(frozen=True)
class ProbedTheorem:
    name: str
    expected_items: tuple[str, ...] = ()
    provers: tuple[str, ...] = ()
    """Those that have it, as far as the list says."""
    formal: Problem | None = None


def read_theorems(path: Path) -> list[ProbedTheorem]:
    firsts: dict[str, int] = {}
    spellings: dict[str, str] = {}

    def parse(row: dict[str, Any], line: int) -> ProbedTheorem:
        if not (name := " ".join((text_in(row, "theorem_name", "name") or "").split())):
            raise ValueError("it has no `name`")
        if len(name) > _LONGEST_NAME:
            raise ValueError(f"its name is over {_LONGEST_NAME} characters")
        if (first := firsts.setdefault(name, line)) != line:
            raise ValueError(f"it has the name of line {first}")
        formal = None
        if text_in(row, "formal_statement") and (posed := problem_in(row | {"name": name})):
            # The proof is what the model is asked for.
            unaided = replace(posed, proposal=None, informal_proof=None)
            formal = replace(unaided, origin=f"{path}:{line}", home=path.parent.absolute())
        provers = (spellings.setdefault(p.casefold(), p) for p in _texts(row, "provers"))
        return ProbedTheorem(name, _texts(row, "expected_items"), (*provers,), formal)

    theorems = []
    if path.suffix.lower() == ".txt":
        for line, text in enumerate(Source.read(path).text.splitlines(), 1):
            try:
                theorems += [parse({"name": text}, line)] if text.strip() else []
            except ValueError as error:
                raise BadInput(f"{path}, line {line}: {error}. Nothing has been run.") from error
    else:
        theorems = read_rows(path, parse)
    if not theorems:
        raise BadInput(f"{path} holds no theorem.")
    return theorems


def _texts(row: dict[str, Any], field: str) -> tuple[str, ...]:
    if not isinstance(values := row.get(field) or [], list):
        raise ValueError(f"its `{field}` is not a list")
    texts = (text_in({field: value}, field) for value in values)
    return tuple(dict.fromkeys(text.strip() for text in texts if text))
