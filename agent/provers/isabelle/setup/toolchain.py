"""Finds Isabelle, and what it says about itself."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from agent import launcher
from agent.errors import Unavailable
from agent.provers.isabelle.syntax.symbols import Symbols

SETTING = "PROOF_AGENT_ISABELLE"
BUNDLES = platformdirs.user_data_path("proof-agent") / "isabelle"


@dataclass(frozen=True)
class Toolchain:
    program: Path
    name: str
    home: Path
    symbols: Symbols
    heaps: frozenset[str]
    """The sessions that are built."""
    user_heaps: Path
    """Where a build puts its heap and its log."""
    normalizes_soundly: bool
    """Before Isabelle2025-1, `normalization` could prove what is false."""
    components: tuple[Path, ...] = ()
    """The folders that the user has registered, such as the AFP's. Their sessions are known."""
    folders: Mapping[str, str] = field(default_factory=dict, compare=False)
    """What `~`, `~~` and the likes of `$AFP` stand for."""

    def expanded(self, file: str) -> str:
        """From Isabelle2026 on, the server starts a file's name with one of them where it can."""
        first, slash, rest = file.partition("/")
        return self.folders.get(first, first) + slash + rest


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


async def find_toolchain() -> Toolchain:
    program = find_program()
    wanted = "NAME", "HOME", "COMPONENTS", "SYMBOLS", "DIRECTORIES", "HEAPS", "HEAPS_SYSTEM"
    values = await _settings(program, *(f"ISABELLE_{name}" for name in wanted))
    name, home, components, symbol_files, directories, *heap_folders = values
    variables = {"~": "USER_HOME", "~~": "ISABELLE_HOME"}
    variables |= {f"${variable}": variable for variable in re.findall(r"\$(\w+)", directories)}
    tables = [Path(file.rstrip("?")) for file in symbol_files.split(":")]
    return Toolchain(
        program,
        name,
        Path(home),
        Symbols.parse("\n".join(t.read_text("utf-8") for t in tables if t.is_file())),
        frozenset(heap.name for folder in heap_folders for heap in Path(folder).glob("*/*")),
        Path(heap_folders[0]),
        _is_from_2025_1(name, Path(home, "NEWS")),
        tuple(p for p in map(Path, components.split(":")) if not p.is_relative_to(home)),
        dict(zip(variables, await _settings(program, *variables.values()), strict=True)),
    )


async def _settings(program: Path, *names: str) -> list[str]:
    asked = await launcher.run([program, "getenv", "-b", *names])
    values = asked.stdout.splitlines()[-len(names) :]
    if asked.returncode or len(values) < len(names):
        raise Unavailable(f"{program} does not run. Mend its installation:\n{asked.stdout.strip()}")
    return values


def _is_from_2025_1(name: str, news: Path) -> bool:
    """A snapshot has no number, and its NEWS has a heading for each release before it."""
    if release := re.fullmatch(r"Isabelle(\d{4})(?:-(\d+))?(?:-RC\d+)?", name):
        return (int(release[1]), int(release[2] or 0)) >= (2025, 1)
    return news.is_file() and b"\nNew in Isabelle2025-1 " in news.read_bytes()
