"""Reads a set of problems: JSON Lines, a prover's own file, or a folder of those."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from agent.errors import BadInput
from agent.evaluation.rows import read_rows, text_in
from agent.provers import BACK_ENDS, back_end_for, back_end_named, suffixes
from agent.provers.notation import STEM
from agent.source import Source

_SPLITS = {"train", "valid", "test"}


@dataclass(frozen=True)
class Problem:
    name: str
    """Unique in its set. It is text from a stranger: never make a path of it."""
    prover: str
    header: str
    formal_statement: str
    """The theorem without its proof."""
    split: str | None = None
    informal_statement: str | None = None
    informal_proof: str | None = None
    proposal: str | None = None
    """A stand-alone draft of the proof."""
    origin: str = ""
    """Its file and line, for messages."""
    home: Path = Path()
    """The folder whose Lake project, Isabelle session and theories its header may import."""

    @property
    def imports(self) -> list[str]:
        return back_end_named(self.prover).notation.imports(self.header)

    def text(self, proof: str | None = None) -> str:
        """A whole file that ends in the theorem, with this proof or else a hole."""
        return back_end_named(self.prover).notation.file(self.header, self.formal_statement, proof)

    def source(self, proof: str | None = None) -> Source:
        """That text as a prover takes it. Its path is in `home`, and nothing is written there."""
        return Source(
            self.home / (STEM + back_end_named(self.prover).language.suffix), self.text(proof)
        )


def read_problems(path: Path, prover: str | None = None, header: str = "") -> list[Problem]:
    """All of a set, or `BadInput` that names its bad rows.

    `prover` chooses where a set serves both, and `header` is for the rows that have none.
    """
    if prover:
        back_end_named(prover)
    if path.is_dir() or path.suffix in suffixes():
        problems = [*_in_files(path, prover)]
    else:
        problems = _in_rows(path, prover, header)
    if not problems:
        raise BadInput(f"{path} holds no problem{f' for {prover}' if prover else ''}.")
    seen: Counter[str] = Counter()
    taken = {problem.name for problem in problems}
    # ProofNet's books number their exercises alike.
    for index, problem in enumerate(problems):
        seen[name := problem.name] += 1
        if seen[name] > 1:
            while f"{name} #{seen[name]}" in taken:
                seen[name] += 1
            problems[index] = replace(problem, name=f"{name} #{seen[name]}")
    return problems


def _in_rows(path: Path, prover: str | None, header: str) -> list[Problem]:
    firsts: dict[tuple[str, ...], int] = {}

    def parse(row: dict[str, Any], line: int) -> Problem | None:
        if not (problem := problem_in(row, prover, header)):
            return None
        first = firsts.setdefault((problem.name, problem.header, problem.formal_statement), line)
        if first != line:
            raise ValueError(f"it is a duplicate of line {first}")
        split = problem.split or _split_of(path)
        return replace(problem, split=split, origin=f"{path}:{line}", home=path.parent.absolute())

    return [problem for problem in read_rows(path, parse) if problem]


def problem_in(
    row: dict[str, Any], wanted: str | None = None, default_header: str = ""
) -> Problem | None:
    """None for a row of another prover than is wanted. A bad row raises `ValueError`."""
    if not (name := text_in(row, "name", "problem_name", "id")):
        raise ValueError("it has no `name`")
    header = text_in(row, "header", "src_header", "lean4_src_header") or ""
    statement = text_in(row, "formal_statement", "xf", "lean4_formalization")
    if statement:
        prover = _prover_of(header or default_header, statement)
        if wanted and wanted != prover and (header or default_header):
            return None
        prover = wanted or prover
    elif columns := [b for b in reversed(BACK_ENDS) if b.notation.whole_file_column in row]:
        prover = wanted or columns[0].language.name
        if not (statement := text_in(row, back_end_named(prover).notation.whole_file_column)):
            return None
    else:
        raise ValueError("it has no `formal_statement`")

    # A statement may bring definitions, or a whole file, with it.
    notation = back_end_named(prover).notation
    commands = [*notation.commands(notation.with_answer(statement))]
    last = max((n for n, command in enumerate(commands) if command.name is not None), default=None)
    if last is None:
        raise ValueError("its `formal_statement` states no theorem")
    above = "".join(command.text for command in commands[:last])
    if not header and not notation.has_header(above):
        header = default_header
    header, comment = notation.comment_above("\n".join(filter(None, [header, above])))
    if fault := notation.header_fault(header):
        raise ValueError(fault)
    statement, stub = notation.cut(commands[last].text)
    prefix = notation.comment_above(text_in(row, "informal_prefix") or "")[1]
    proposal = text_in(row, "proposal")
    return Problem(
        name,
        prover,
        header,
        statement,
        _spelled_as_usual(text_in(row, "split")),
        text_in(row, "informal_statement", "nl_statement", "xi") or prefix or comment,
        text_in(row, "informal_proof", "nl_proof", "yi"),
        notation.draft(proposal, stub) if proposal else None,
    )


def _spelled_as_usual(split: str | None) -> str | None:
    """`--split valid` would pass over a row with `Valid`, and say nothing."""
    name = split.strip() if split else None
    return name.lower() if name and name.lower() in _SPLITS else name


def _prover_of(header: str, statement: str) -> str:
    return max(BACK_ENDS, key=lambda b: b.notation.likeness(header, statement)).language.name


def _in_files(path: Path, prover: str | None) -> Iterator[Problem]:
    files = [] if path.is_dir() else [path]
    for here, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if _may_hold_problems(Path(here, name)))
        files += [file for name in sorted(names) if _may_hold_problems(file := Path(here, name))]
    for file in files:
        if file.suffix in suffixes() and prover in (None, back_end_for(file).language.name):
            yield from _in_file(file)


def _may_hold_problems(path: Path) -> bool:
    ours = any(os.path.isfile(path / name) for name in ("events.jsonl", "bench.json"))  # noqa: PTH113
    others = {"scripts"}.union(*(b.build_files | b.notation.not_problems for b in BACK_ENDS))
    return not (path.name.startswith(".") or path.name in others or ours)


def _in_file(file: Path) -> Iterator[Problem]:
    """The theorem that has the file's name; else those with holes; else the last."""
    back_end, split = back_end_for(file), _split_of(file)
    prover, notation = back_end.language.name, back_end.notation
    commands = [*notation.commands(notation.with_answer(Source.read(file).text))]
    theorems = [command for command in commands if command.name is not None]
    posed = (
        theorems
        if file.stem.lower() in _SPLITS
        else [theorem for theorem in theorems if theorem.name == file.stem]
        or [theorem for theorem in theorems if theorem.holed]
        or theorems[-1:]
    )
    header = ""
    for command in commands:
        if command.name is None or not (split or command.holed or command in posed):
            header += command.text
            continue
        # No problem may lean on another, or on a lemma of the published solution.
        header, comment = notation.comment_above(header)
        if command in posed:
            statement, proof = notation.cut(command.text)
            name = (command.name if len(posed) > 1 or file.stem == STEM else None) or file.stem
            informal = _informal(file.absolute(), name, split)
            yield Problem(
                name,
                prover,
                header,
                statement,
                split,
                informal.get("informal_statement") or comment,
                informal.get("informal_proof"),
                None if split or notation.is_hole(proof) else proof,
                f"{file}:{command.line}",
                file.parent.absolute(),
            )


def _split_of(file: Path) -> str | None:
    names = [file.stem] + [file.absolute().parent.name] * (file.suffix in suffixes())
    return next((name.lower() for name in names if name.lower() in _SPLITS), None)


def _informal(file: Path, name: str, split: str | None) -> dict[str, str]:
    """From the `informal` folder that miniF2F and PutnamBench keep beside the formal ones."""
    for folder in (above / "informal" for above in file.parents[1:3]):
        for index in folder / (split or "") / f"{file.stem}.json", folder / "putnam.json":
            if index.is_file():
                return _informal_texts(index, index.stat().st_mtime_ns).get(name, {})
    return {}


@cache
def _informal_texts(file: Path, _changed: int) -> dict[str, dict[str, str]]:
    try:
        data = json.loads(Source.read(file).text)
        rows = {row["problem_name"]: row for row in data} if isinstance(data, list) else {}
        return {
            name: {f: t for f in ("informal_statement", "informal_proof") if (t := text_in(row, f))}
            for name, row in (rows or {file.stem: data}).items()
        }
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadInput(f"{file} does not hold informal statements: {error}") from error
