"""Makes files of the statements and drafts that come as text, so that their run can be resumed."""

from collections.abc import Sequence
from pathlib import Path

import jinja2

from agent.errors import BadInput
from agent.provers import back_end_named
from agent.provers.interface import digest
from agent.source import write_atomically


def statement_file(statement: str, prover: str, imports: Sequence[str], runs_dir: Path) -> Path:
    back_end = back_end_named(prover)
    layout = (back_end.templates / "statement.jinja").read_text("utf-8")
    text = jinja2.Template(layout, keep_trailing_newline=True).render(
        statement=statement.strip(), imports=imports
    )
    return text_file(f"Statement{back_end.language.suffix}", text, runs_dir)


def text_file(name: str, text: str, runs_dir: Path) -> Path:
    folder = runs_dir / "texts" / digest(text)[:12]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"Cannot make {folder}: {error.strerror}. Name another runs_dir.") from error
    write_atomically(folder / name, text)
    return folder / name
