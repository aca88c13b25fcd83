"""The user's modules that a file imports: which they are, and whether they are fit to use."""

import filecmp
import os
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from agent.errors import BadInput
from agent.provers.interface import Announce
from agent.provers.lean.setup import lake
from agent.provers.lean.setup.modules import imports_of, parts_of
from agent.provers.lean.setup.project import root_of
from agent.provers.lean.setup.toolchain import BUILD_SECONDS, run, toolchain_in
from agent.source import Source

_HEADERS_KEPT = 10_000


def imported_files(source: Source, among: frozenset[Path]) -> set[Path]:
    return {*_modules(source, among).values()}


def sources_under(source: Source) -> set[Path]:
    """Those in its own project. Lake says of a package's whether they are built."""
    imports = imports_of(source.text)
    if not (imports and (root := root_of(source.path))):
        return set()
    named: defaultdict[str, list[Path]] = defaultdict(list)
    for folder, inner, files in os.walk(root.resolve()):
        inner[:] = [name for name in inner if not name.startswith(".")]
        for file in files:
            named[file].append(Path(folder, file))
    found: dict[str, Path | None] = {}
    while imports:
        if (module := imports.pop()) not in found:
            found[module] = path = _file_of(module, named[f"{parts_of(module)[-1]}.lean"])
            with suppress(OSError, BadInput):
                imports += _imports_in(path, path.stat().st_ctime_ns) if path else ()
    return {*filter(None, found.values())}


@lru_cache(_HEADERS_KEPT)
def _imports_in(path: Path, _changed: int) -> tuple[str, ...]:
    return tuple(imports_of(Source.read(path).text))


async def rebuild_imports(source: Source, stale: Collection[Path], announce: Announce) -> None:
    """Lean reads an import's `.olean`, which still has the holes."""
    modules, root = [*_modules(source, stale)], root_of(source.path)
    if not modules or not root:
        return
    announce(f"Building {', '.join(modules)} with the new proofs")
    # One that still has an error is then built outside the user's tree.
    await lake.build(await toolchain_in(root, _silent), root, modules)


async def check_imports(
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
    folder = root or source.path.absolute().parent
    packages = (folder / ".lake" / "packages").resolve()
    new = sorted(n for n in used.keys() - original.keys() if packages not in used[n].parents)
    if not new:
        return doubts
    toolchain = await toolchain_in(folder, _silent)
    if not toolchain.leanchecker:
        reason = f"Lean {toolchain.version} has no `leanchecker` to check it with"
        return [*doubts, *(f"its import {name} is new, and {reason}" for name in new)]
    announce(f"Checking the new imports {', '.join(new)}")
    environment = toolchain.environment | (await lake.search_paths(toolchain, root) if root else {})
    checked = await run([str(toolchain.leanchecker), *new], root, environment, BUILD_SECONDS)
    if checked.returncode:
        doubts.append(f"the kernel refuses a new import: {checked.stdout.strip()[:500]}")
    return doubts


def _silent(_: str) -> None:
    """What there is to say of a toolchain was said when the file was opened."""


def _modules(source: Source, among: Collection[Path]) -> dict[str, Path]:
    files = {module: _file_of(module, among) for module in imports_of(source.text)}
    return {module: file for module, file in files.items() if file}


def _file_of(module: str, among: Collection[Path]) -> Path | None:
    ending = f"/{'/'.join(parts_of(module))}.lean"
    # `Basic` is the one nearest to the root of the library, and not `Data/Basic`.
    files = (file for file in among if file.as_posix().endswith(ending))
    return min(files, key=lambda file: len(file.parts), default=None)
