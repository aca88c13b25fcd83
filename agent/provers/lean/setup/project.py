"""What a file is checked in: its toolchain, its imports, and all that its build tells `lean`."""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import anyio

from agent.provers.interface import Announce, digest
from agent.provers.lean.setup import accelerator, lake, lakefile
from agent.provers.lean.setup.lake import FileSetup
from agent.provers.lean.setup.lakefile import Configured, Table
from agent.provers.lean.setup.modules import ImportGraph, header_of, imports_of, parts_of, stamp
from agent.provers.lean.setup.toolchain import Pin, Toolchain, nearest, pin_of, toolchain_in
from agent.provers.lean.syntax.lexer import masked
from agent.provers.steppers import Choice
from agent.provers.working_copy import WorkingCopy
from agent.source import Source

_KEPT_SETUPS = 8
_CLOCK_TICK = 0.02
"""The times of files lag behind the clock by up to so many seconds."""


@dataclass(frozen=True)
class Imports:
    """A process holds one of these, and serves every file that has the same."""

    toolchain: Toolchain
    root: Path | None
    key: str
    """Of the header, the arguments, and the state of each compiled file beneath the header."""
    environment: Mapping[str, str] = field(compare=False)
    """The toolchain's, with the project's search paths."""


@dataclass(frozen=True)
class Context:
    imports: Imports
    header: str
    module: str | None
    """Its name, where a build gives it one."""
    arguments: tuple[str, ...]
    """What the build tells `lean`, as flags that work without `--setup`."""
    modules: Mapping[str, Path] = field(compare=False)
    """The compiled file of each import, direct or not, that does not come with Lean."""
    _configured: Configured = field(compare=False)
    _description: Mapping[str, Any] | None = field(compare=False)

    @property
    def options(self) -> dict[str, str]:
        settings = (setting.partition("=") for setting in _values(self.arguments, "-D"))
        return {name: value for name, _, value in settings}

    @property
    def setup(self) -> dict[str, Any]:
        """All of it as Lean's `ModuleSetup`, for the REPL, which has no command line."""
        plugins = [plugin.partition("=") for plugin in _values(self.arguments, "--plugin")]
        return {
            "name": self.module or "_stdin",
            "isModule": False,
            "importArts": {},
            **(self._description or {}),
            "dynlibs": _values(self.arguments, "--load-dynlib"),
            "plugins": [{"path": path, "initFn": f} if f else path for path, _, f in plugins],
            "options": self.options,
        }

    def command(self, scratch: Path) -> list[str]:
        """`lean` as the build runs it, less the file. It may write a file into `scratch`.

        Run it in `imports.root`, with `imports.environment`.
        """
        lean = str(self.imports.toolchain.lean)
        if self._description is None:
            return [lean, *self.arguments]
        (file := scratch / "setup.json").write_text(json.dumps(self._description), "utf-8")
        return [lean, *self._configured.arguments, "--setup", str(file)]


def _values(arguments: Sequence[str], flag: str) -> list[str]:
    """A value may be joined to its flag, or be the next argument."""
    joined = f"{flag}=" if flag.startswith("--") else flag
    return [
        argument if before == flag else argument.removeprefix(joined)
        for before, argument in zip(["", *arguments], arguments, strict=False)
        if before == flag or (argument.startswith(joined) and argument != flag)
    ]


@dataclass(frozen=True)
class _Setup:
    """Lake's answer for a file. To give it, Lake hashes all that the file imports."""

    setup: FileSetup
    files: Sequence[Path]
    """The configuration, and each import's source and compiled file."""
    state: str

    @classmethod
    def of(
        cls,
        setup: FileSetup,
        root: Path,
        modules: Mapping[str, Path],
        paths: Mapping[str, str],
        asked: float,
    ) -> "_Setup | None":
        """None if some source is not found, or some file has changed since Lake was `asked`."""
        folders = [Path(folder) for folder in paths.get("LEAN_SRC_PATH", "").split(os.pathsep)]
        files = [root / name for name in (*lakefile.NAMES, "lake-manifest.json")]
        for module, compiled in modules.items():
            places = (folder / f"{'/'.join(parts_of(module))}.lean" for folder in folders)
            if not (source := next(filter(Path.is_file, places), None)):
                return None
            files += [source, compiled]
        state = stamp(files)
        is_new = any(file.stat().st_ctime > asked - _CLOCK_TICK for file in files if file.exists())
        return None if is_new else cls(setup, files, state)


class Projects:
    """Remembers what is slow to ask, for as long as the files behind the answer stay the same."""

    def __init__(self, announce: Announce) -> None:
        self._announce = announce
        self._toolchains: dict[tuple[Path | None, Pin | None], Toolchain] = {}
        self._choices: dict[Toolchain, Choice] = {}
        self._packages: dict[tuple[Toolchain, str], tuple[Table, dict[str, str]]] = {}
        self._setups: dict[tuple[Toolchain, Path, str], _Setup] = {}
        self._graph = ImportGraph()
        self.stand_ins: dict[Source, Source] = {}
        """For the texts in the working copy that do not build."""
        self._scratch: TemporaryDirectory[str] | None = None
        self._in_copy: list[Path] = []
        # Files that are opened together must not each get the same announcement.
        self._finding, self._choosing = anyio.Lock(), anyio.Lock()

    async def toolchain(self, folder: Path | None) -> Toolchain:
        async with self._finding:
            if (key := (folder, pin_of(folder))) not in self._toolchains:
                self._toolchains[key] = await toolchain_in(folder, self._announce)
        return self._toolchains[key]

    async def choose(self, toolchain: Toolchain) -> Choice:
        """Its stepper. The first call may build the REPL, and says so if that cannot be used."""
        async with self._choosing:
            if toolchain not in self._choices:
                self._choices[toolchain] = await accelerator.choose(toolchain, self._announce)
        return self._choices[toolchain]

    def working_copy(self) -> WorkingCopy:
        """For builds outside the user's tree. It lasts as long as this does."""
        self._scratch = self._scratch or TemporaryDirectory(prefix="agent-build-")
        return WorkingCopy(Path(self._scratch.name).resolve())

    @contextmanager
    def seeing_copy(self, path: Path) -> Iterator[None]:
        """Meanwhile the file gets its imports from the working copy."""
        self._in_copy.append(path)
        try:
            yield
        finally:
            self._in_copy.remove(path)

    async def context(self, source: Source) -> Context:
        path, header = Path(os.path.normpath(source.path.absolute())), header_of(source.text)
        root, pin = root_of(path), nearest(path.parent, "lean-toolchain")
        toolchain = await self.toolchain(root or (pin.parent if pin else None))
        if root and source.path in self._in_copy:
            inside, root = path.relative_to(root), self.working_copy().of(root.resolve())
            path = root / inside
        request, asked = (toolchain, path, header), time.time()
        if known := self._setups.pop(request, None):
            known = known if stamp(known.files) == known.state else None
        if root:
            setup = known.setup if known else await lake.setup_file(toolchain, root, path, header)
            package, paths = await self._package(toolchain, root)
        else:
            setup, package = FileSetup(), {}
            paths = {"LEAN_PATH": lake.absolute(os.environ.get("LEAN_PATH", ""), Path.cwd())}
        environment = {**toolchain.environment, **paths}
        configured = lakefile.configured(package, root or path.parent, path)
        arguments, description = _as_built(setup, configured)
        modules = await self._graph.reached(toolchain, imports_of(header), environment)
        modules |= setup.compiled
        libraries = [*_values(arguments, "--load-dynlib"), *_values(arguments, "--plugin")]
        loaded = [(root or Path()) / library.partition("=")[0] for library in libraries]
        if root and not libraries:
            self._remember(request, known or _Setup.of(setup, root, modules, paths, asked))
        words = [header[m.start() : m.end()] for m in re.finditer(r"\S+", masked(header))]
        key = digest(stamp([*modules.values(), *loaded]), *paths.values(), *arguments, *words)
        imports = Imports(toolchain, root, key, environment)
        return Context(
            imports, header, configured.module, arguments, modules, configured, description
        )

    def _remember(self, request: tuple[Toolchain, Path, str], setup: _Setup | None) -> None:
        if setup:
            self._setups[request] = setup
        for old in [*self._setups][:-_KEPT_SETUPS]:
            del self._setups[old]

    async def _package(self, toolchain: Toolchain, root: Path) -> tuple[Table, dict[str, str]]:
        """Its configuration and its search paths."""
        file = nearest(root, *lakefile.NAMES)
        assert file is not None
        if (key := (toolchain, stamp([file, root / "lake-manifest.json"]))) not in self._packages:
            package = await lakefile.read_package(toolchain, file)
            self._packages[key] = package, await lake.search_paths(toolchain, root)
        return self._packages[key]


def _as_built(
    setup: FileSetup, configured: Configured
) -> tuple[tuple[str, ...], dict[str, Any] | None]:
    """Turns what Lake tells an editor into what it tells `lean`: flags, and a `--setup` file."""
    options = {n: value for n, value in setup.options.items() if n not in configured.server_only}
    options |= configured.options
    libraries = [
        *(f"--load-dynlib={file}" for file in setup.dynlibs),
        *(f"--plugin={file}" for file in setup.plugins),
    ]
    if setup.description is None:
        return (*configured.in_order, *libraries), None
    description = {**setup.description, "options": options}
    if configured.module:
        description["name"] = configured.module
    # The options of a `--setup` file win over the command line.
    return (*configured.arguments, *lakefile.flags(options), *libraries), description


def root_of(path: Path) -> Path | None:
    """The Lake project that a file lies in."""
    file = nearest(path.absolute().parent, *lakefile.NAMES)
    return file.parent if file else None
