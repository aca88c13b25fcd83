"""The user's modules that a file imports: which they are, and whether they are fit to use."""

import filecmp
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from agent import launcher
from agent.errors import BadInput
from agent.provers.interface import Announce
from agent.provers.lean.setup.project import header_of, root_of
from agent.provers.lean.setup.toolchain import toolchain_in
from agent.source import Source

_IMPORT = re.compile(r"\bimport\s+(?:all\s+)?((?:«[^»]*»|[\w'.])+)")
_PART = re.compile(r"«([^»]*)»|([^.]+)")


def imported_files(source: Source, among: frozenset[Path]) -> set[Path]:
    return {*_modules(source, among).values()}


async def rebuild_imports(source: Source, stale: Collection[Path], announce: Announce) -> None:
    """Lean reads an import's `.olean`, which still has the holes."""
    modules, root = [*_modules(source, stale)], root_of(source.path)
    if not modules or not root:
        return
    announce(f"Building {', '.join(modules)} with the new proofs")
    toolchain = await toolchain_in(root, announce)
    command = [str(toolchain.lake), "build", "--no-cache", *(f"+{name}" for name in modules)]
    built = await launcher.run(command, cwd=root, env=toolchain.environment)
    if built.returncode:
        errors = [line for line in built.stdout.splitlines() if line.startswith("error")]
        raise BadInput("\n".join([f"An import of {source.path} does not build:", *errors[:3]]))


async def doubt_imports(
    source: Source, used: Mapping[str, Path], original: Mapping[str, Path], announce: Announce
) -> list[str]:
    """A shared import must be the same. One that is new in the project gets the kernel again."""
    doubts = [
        f"its import {name} is not the one that the original imports"
        for name, file in used.items()
        if name in original
        and not (file.samefile(original[name]) or filecmp.cmp(file, original[name], shallow=False))
    ]
    root = root_of(source.path)
    assert root is not None
    packages = (root / ".lake" / "packages").resolve()
    new = [name for name in used.keys() - original.keys() if packages not in used[name].parents]
    if new:
        announce(f"Checking the new imports {', '.join(sorted(new))}")
        toolchain = await toolchain_in(root, announce)
        command = [str(toolchain.lake), "env", "leanchecker", *new]
        checked = await launcher.run(command, cwd=root, env=toolchain.environment)
        if checked.returncode:
            doubts.append(f"the kernel refuses a new import: {checked.stdout.strip()[:500]}")
    return doubts


def _modules(source: Source, among: Collection[Path]) -> dict[str, Path]:
    found = {}
    for module in _IMPORT.findall(header_of(source.text)):
        parts = [quoted or plain for quoted, plain in _PART.findall(module)]
        ending = f"/{'/'.join(parts)}.lean"
        # `Basic` is the one nearest to the root of the library, and not `Data/Basic`.
        if files := [file for file in among if file.as_posix().endswith(ending)]:
            found[module] = min(files, key=lambda file: len(file.parts))
    return found
