"""Finds Isabelle, and what it says about itself."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from agent import launcher
from agent.errors import Unavailable
from agent.provers.isabelle.syntax.symbols import Symbols

SETTING = "PROOF_AGENT_ISABELLE"
BUNDLES = platformdirs.user_data_path("proof-agent") / "isabelle"


@dataclass(frozen=True)
class Installation:
    program: Path
    name: str
    symbols: Symbols
    heaps: frozenset[str]
    """The sessions that are built."""


def find_program() -> Path:
    wanted = os.environ.get(SETTING)
    if found := shutil.which(wanted or "isabelle"):
        return Path(found)
    if wanted:
        raise Unavailable(f"{SETTING} is {wanted}, which is no program. Point it at bin/isabelle.")
    for program in sorted(BUNDLES.glob("*/bin/isabelle"), reverse=True):
        return program
    raise Unavailable(
        f"Isabelle was not found. Put its bin folder on PATH, set {SETTING} to its bin/isabelle, "
        "or run `python -m agent setup isabelle`."
    )


async def find_installation() -> Installation:
    program = find_program()
    names = "ISABELLE_NAME", "ISABELLE_SYMBOLS", "ISABELLE_HEAPS", "ISABELLE_HEAPS_SYSTEM"
    asked = await launcher.run([program, "getenv", "-b", *names])
    values = asked.stdout.splitlines()[-len(names) :]
    if asked.returncode or len(values) < len(names):
        raise Unavailable(f"{program} does not run. Mend its installation:\n{asked.stdout.strip()}")
    name, symbol_files, *heap_folders = values
    tables = [Path(file.rstrip("?")) for file in symbol_files.split(":")]
    return Installation(
        program,
        name,
        Symbols.parse("\n".join(t.read_text("utf-8") for t in tables if t.is_file())),
        frozenset(heap.name for folder in heap_folders for heap in Path(folder).glob("*/*")),
    )
