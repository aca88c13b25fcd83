"""What Lake says of a project and of a file in it, in the words of any release."""

import json
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from agent.errors import BadInput
from agent.provers.lean.setup.lakefile import Options
from agent.provers.lean.setup.modules import foreign, header_of, imports_of
from agent.provers.lean.setup.toolchain import BUILD_SECONDS, Toolchain, run

_NOT_BUILT = 3
"""The exit status of Lake under `--no-build`."""
_PATHS = ("LEAN_PATH", "LEAN_SRC_PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_HAS_PLUS: dict[Toolchain, bool] = {}


@dataclass(frozen=True)
class FileSetup:
    """The answer of `lake setup-file`."""

    options: Options = field(default_factory=dict)
    dynlibs: Sequence[str] = ()
    plugins: Sequence[str] = ()
    """As `--plugin` takes them: a path, and perhaps `=` and a function."""
    description: Mapping[str, Any] | None = None
    """For `lean --setup`, in the releases that have it."""

    @property
    def compiled(self) -> dict[str, Path]:
        """Lake's cache may keep a module outside the search path."""
        arts = (self.description or {}).get("importArts", {})
        return {name: Path(file) for name, files in arts.items() if (file := _olean(files))}


def _olean(files: Any) -> str | None:
    """Releases have given a record, a list, and lists in a list."""
    if isinstance(files, str):
        return files if files.endswith(".olean") else None
    parts = files.values() if isinstance(files, dict) else files or ()
    return next(filter(None, map(_olean, parts)), None)


async def search_paths(toolchain: Toolchain, root: Path) -> dict[str, str]:
    """The variables with which `lean` finds the project's modules and libraries."""
    result = await run([str(toolchain.lake), "env"], root, toolchain.environment)
    if result.returncode:
        raise BadInput(f"Lake cannot load the project in {root}:\n{errors(result)}")
    variables = dict(re.findall(r"^(\w+)=(.*)", result.stdout, re.MULTILINE))
    return {name: absolute(variables[name], root) for name in _PATHS if name in variables}


def absolute(search_path: str, base: Path) -> str:
    return os.pathsep.join(str(base / folder) for folder in search_path.split(os.pathsep) if folder)


async def setup_file(toolchain: Toolchain, root: Path, path: Path, header: str) -> FileSetup:
    """Builds nothing: an import that is out of date is an error."""
    imports = imports_of(header)

    async def ask(file: Path, *more: str) -> Any:
        command = [str(toolchain.lake), "setup-file", str(file), *more, "--no-build"]
        result = await run(command, root, toolchain.environment)
        answers = [line for line in result.stdout.splitlines() if line.startswith("{")]
        if answers and not result.returncode:
            return json.loads(answers[-1])
        if result.returncode == _NOT_BUILT:
            build = " ".join(["lake build", *foreign(toolchain, imports)])
            raise BadInput(
                f"An import of {path} is not built, or is out of date. Run `{build}` in {root}."
            )
        raise BadInput(
            f"Lake cannot load the imports of {path}:\n{errors(result)}\n"
            f"Correct the import, or run `lake update` and `lake build` in {root}."
        )

    with tempfile.TemporaryDirectory() as scratch:
        # Lake reads the header from the disk.
        file = path
        if not path.is_file() or header_of(path.read_text("utf-8", "replace")) != header:
            (file := Path(scratch, path.name)).write_text(header, "utf-8")
        answer = await ask(file)
        if "paths" not in answer:
            plugins = [_plugin(plugin) for plugin in answer.get("plugins", ())]
            return FileSetup(answer.get("options", {}), answer.get("dynlibs", ()), plugins, answer)
        # A Lake that answers so has not read the header: it takes the imports as arguments.
        answer = await ask(file, *imports) if imports else answer
    paths = answer["paths"]
    return FileSetup(
        answer.get("setupOptions", {}),
        [str(root / file) for file in paths.get("loadDynlibPaths", ())],
        [str(root / file) for file in paths.get("pluginPaths", ())],
    )


def _plugin(plugin: str | Mapping[str, str]) -> str:
    if isinstance(plugin, str):
        return plugin
    return "=".join(filter(None, [plugin["path"], plugin.get("initFn")]))


async def targets(toolchain: Toolchain, root: Path, modules: Sequence[str]) -> list[str]:
    """Without the `+`, a library of the same name is built whole."""
    if toolchain not in _HAS_PLUS:
        usage = await run([str(toolchain.lake), "help", "build"], root, toolchain.environment)
        _HAS_PLUS[toolchain] = "[+]" in usage.stdout
    return ["+" * _HAS_PLUS[toolchain] + name for name in modules]


async def build(toolchain: Toolchain, root: Path, modules: Sequence[str]) -> str | None:
    """Lake's errors, if there are any."""
    command = [str(toolchain.lake), "build", *await targets(toolchain, root, modules)]
    result = await run(command, root, toolchain.environment, BUILD_SECONDS)
    return errors(result) if result.returncode else None


async def is_built(toolchain: Toolchain, root: Path, modules: Sequence[str]) -> bool:
    command = [str(toolchain.lake), "build", "--no-build", *await targets(toolchain, root, modules)]
    return not (await run(command, root, toolchain.environment)).returncode


def errors(result: CompletedProcess[str]) -> str:
    lines = [line for line in result.stdout.splitlines() if line.startswith(("error", "  "))]
    return "\n".join(lines[:10]) or result.stdout.strip()
