"""The modules that a header imports, directly or not, and the state of their compiled files."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from agent.errors import Unavailable
from agent.provers.interface import digest
from agent.provers.lean.setup.toolchain import Toolchain, run
from agent.provers.lean.syntax.lexer import masked

_HEADER = re.compile(
    r"(?:\s*(?:module|prelude)(?![\w'.]))*"
    r"(?:\s*(?:public\s+)?(?:meta\s+)?import\s+(?:all\s+)?[\w'.]+)*"
)
_IMPORT = re.compile(r"import\s+(?:all\s+)?([\w'.]+)")
_PART = re.compile(r"«([^»]*)»|([^.]+)")
_LISTER = Path(__file__).with_name("ListImports.lean")
_COMPILED = (".olean", ".olean.server", ".olean.private", ".ir")


def header_of(text: str) -> str:
    match = _HEADER.match(code := masked(text))
    assert match is not None
    return text[len(code) - len(code.lstrip()) : match.end()]


def imports_of(text: str) -> list[str]:
    header = header_of(text)
    return [header[slice(*match.span(1))] for match in _IMPORT.finditer(masked(header))]


def parts_of(module: str) -> tuple[str, ...]:
    return tuple(quoted or plain for quoted, plain in _PART.findall(module))


def name_of(parts: Sequence[str]) -> str:
    return ".".join(
        part if re.fullmatch(r"(?!\d)\w[\w']*", part) else f"«{part}»" for part in parts
    )


def compiled_file(module: str, search_path: Sequence[Path]) -> Path | None:
    """As Lean finds it: under the first folder that has the first part of its name."""
    first, *_ = parts = parts_of(module)
    for folder in search_path:
        if (folder / first).is_dir() or (folder / f"{first}.olean").exists():
            return folder.joinpath(*parts[:-1], f"{parts[-1]}.olean")
    return None


def foreign(toolchain: Toolchain, modules: Iterable[str]) -> list[str]:
    """Those that do not come with Lean."""
    found = {module: compiled_file(module, [toolchain.library]) for module in modules}
    return [module for module, file in found.items() if not (file and file.exists())]


def stamp(files: Iterable[Path]) -> str:
    """It changes when one of the files does, or another part of a compiled module."""
    states = []
    for file in map(str, files):
        stem = file.removesuffix(".olean")
        for part in [stem + suffix for suffix in _COMPILED] if stem != file else [file]:
            with suppress(OSError):
                state = os.stat(part)  # noqa: PTH116 (Mathlib has 30,000 of them)
                states.append(f"{part} {state.st_size} {state.st_mtime_ns} {state.st_ctime_ns}")
    return digest(*states)


class ImportGraph:
    """Asks Lean what compiled modules import, and again only when one of them has changed."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, ...], tuple[list[str], str]] = {}

    async def reached(
        self, toolchain: Toolchain, imports: Sequence[str], environment: Mapping[str, str]
    ) -> dict[str, Path]:
        """The compiled file of each module beneath these that does not come with Lean."""
        if not (imports := foreign(toolchain, imports)):
            return {}
        search_path = [Path(p) for p in environment["LEAN_PATH"].split(os.pathsep) if p]

        def files(names: Sequence[str]) -> dict[str, Path]:
            found = {name: compiled_file(name, search_path) for name in names}
            return {name: file for name, file in found.items() if file}

        key = (toolchain, tuple(imports), *search_path)
        names, state = self._known.get(key, ([], ""))
        if stamp((found := files(names)).values()) != state:
            command = [str(toolchain.lean), "--run", str(_LISTER), *imports]
            result = await run(command, None, environment)
            if result.returncode:
                raise Unavailable(
                    f"Lean {toolchain.version} cannot list what {imports[0]} imports:"
                    f" {result.stdout.strip()[:500]}"
                )
            names = re.findall(r"^import (.*)", result.stdout, re.MULTILINE)
            self._known[key] = names, stamp((found := files(names)).values())
        return found
