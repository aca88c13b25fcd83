"""What a file is checked in: its toolchain, and what Lake says of its imports and options."""

import json
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agent import launcher
from agent.errors import BadInput
from agent.provers.interface import Announce, digest
from agent.provers.lean.setup.toolchain import Toolchain, built_repl, toolchain_in
from agent.provers.lean.syntax.lexer import masked
from agent.source import Source

_HEADER = re.compile(
    r"(?:\s*(?:module|prelude)(?![\w'.]))*"
    r"(?:\s*(?:public\s+)?(?:meta\s+)?import\s+(?:all\s+)?[\w'.]+)*"
)
_IMPORT = re.compile(r"import\s+(?:all\s+)?(\S+)")
_LAKEFILES = ("lakefile.toml", "lakefile.lean")
_NOT_BUILT = 3
"""The exit status of Lake under `--no-build`."""
_STANDALONE: dict[str, Any] = {
    "name": "_stdin",
    "isModule": False,
    "importArts": {},
    "dynlibs": [],
    "plugins": [],
    "options": {},
}


@dataclass(frozen=True)
class Imports:
    """A process holds one of these, and serves every file that has the same."""

    toolchain: Toolchain
    repl: Path
    root: Path | None
    key: str


@dataclass(frozen=True)
class Context:
    imports: Imports
    header: str
    setup: object = field(compare=False)
    """Lake's description of the module, which only Lean reads."""
    modules: Mapping[str, Path] = field(compare=False)
    """The compiled file of each import that does not come with Lean."""


def header_of(text: str) -> str:
    match = _HEADER.match(code := masked(text))
    assert match is not None
    return text[len(code) - len(code.lstrip()) : match.end()]


class Projects:
    """Remembers what is slow to ask."""

    def __init__(self, announce: Announce) -> None:
        self._announce = announce
        self._toolchains: dict[Path | None, tuple[Toolchain, Path]] = {}

    async def toolchain(self, folder: Path | None) -> tuple[Toolchain, Path]:
        """With its REPL."""
        if folder not in self._toolchains:
            toolchain = await toolchain_in(folder, self._announce)
            wanted = (folder / "lean-toolchain") if folder else None
            if wanted and wanted.exists() and toolchain.version not in (name := wanted.read_text()):
                self._announce(
                    f"{wanted} asks for {name.strip()}, but `lean` is {toolchain.version}."
                    " Install elan to have each project use its own."
                )
            self._toolchains[folder] = toolchain, await built_repl(toolchain, self._announce)
        return self._toolchains[folder]

    async def context(self, source: Source) -> Context:
        path = source.path.absolute()
        root = root_of(path)
        toolchain, repl = await self.toolchain(root or _nearest(path, ("lean-toolchain",)))
        header = header_of(source.text)
        setup = await _setup(toolchain, root, path, header) if root else _STANDALONE
        # A process must not go on with a module that has been built again.
        modules = {
            name: Path(found[1])
            for name, files in setup["importArts"].items()
            if (found := re.search(r'"([^"]+\.olean)"', json.dumps(files, ensure_ascii=False)))
        }
        changed = max((m.stat().st_mtime_ns for m in modules.values() if m.exists()), default=0)
        words = [header[m.start() : m.end()] for m in re.finditer(r"\S+", masked(header))]
        imports = Imports(toolchain, repl, root, digest(str(changed), *words))
        return Context(imports, header, setup, modules)


def root_of(path: Path) -> Path | None:
    """The Lake project that a file lies in."""
    return _nearest(path.absolute(), _LAKEFILES)


def _nearest(path: Path, names: tuple[str, ...]) -> Path | None:
    return next((f for f in path.parents if any((f / name).exists() for name in names)), None)


async def _setup(toolchain: Toolchain, root: Path, path: Path, header: str) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        # Lake reads the header from the disk.
        if not (file := path).exists():
            (file := Path(scratch, path.name)).write_text(header, "utf-8")
        command = [str(toolchain.lake), "setup-file", str(file), "--no-build", "--no-cache"]
        result = await launcher.run(command, cwd=root, env=toolchain.environment)
    lines = result.stdout.splitlines()
    if not result.returncode:
        return json.loads(next(line for line in lines if line.startswith("{")))
    if result.returncode == _NOT_BUILT:
        modules = " ".join(
            module
            for module in _IMPORT.findall(header)
            if module.split(".")[0] not in ("Init", "Std", "Lean", "Lake")
        )
        raise BadInput(
            f"An import of {path} is not built, or is out of date."
            f" Run `lake build {modules}` in {root}."
        )
    errors = "\n".join(line for line in lines if line.startswith(("error", "  ")))
    raise BadInput(
        f"Lake cannot load the imports of {path}:\n{errors or result.stdout.strip()}\n"
        f"Correct the import, or run `lake update` and `lake build` in {root}."
    )
