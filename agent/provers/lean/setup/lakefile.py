"""What a lakefile tells `lean` about one file.

`lake setup-file` serves editors: it leaves out `moreLeanArgs` and `weakLeanArgs`, and some releases
add the options that are for the server alone. So these are read from the configuration itself.
"""

import tempfile
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent.errors import BadInput
from agent.provers.lean.setup.modules import name_of, parts_of
from agent.provers.lean.setup.toolchain import Toolchain, run
from agent.source import Source

Table = Mapping[str, Any]
Options = Mapping[str, str | int | bool]

NAMES = ("lakefile.lean", "lakefile.toml")
"""In Lake's order of preference."""


@dataclass(frozen=True)
class Configured:
    module: str | None
    """`None` for a file that no library or executable of the package has."""
    options: Options
    arguments: tuple[str, ...]
    """`weakLeanArgs`, then `moreLeanArgs`."""
    in_order: tuple[str, ...]
    """The same with `options` as `-D`, in the order of a Lake that has no `lean --setup`."""
    server_only: frozenset[str]


async def read_package(toolchain: Toolchain, lakefile: Path) -> Table:
    """Lake itself turns a `lakefile.lean` into TOML, with its expressions evaluated."""
    if lakefile.suffix == ".toml":
        try:
            return tomllib.loads(Source.read(lakefile).text)
        except tomllib.TOMLDecodeError as error:
            raise BadInput(f"{lakefile} is not TOML: {error}.") from error
    with tempfile.TemporaryDirectory() as scratch:
        translated = Path(scratch, "lakefile.toml")
        command: list[str | Path] = [toolchain.lake, "translate-config", "toml", translated]
        result = await run(command, lakefile.parent, toolchain.environment)
        if result.returncode:
            raise BadInput(f"Lake cannot read {lakefile}:\n{result.stdout.strip()}")
        return tomllib.loads(translated.read_text("utf-8"))


def configured(package: Table, root: Path, file: Path) -> Configured:
    module, target = _owner(package, root, file)
    tables = (package, target)
    weak = [argument for table in tables for argument in table.get("weakLeanArgs", ())]
    more: list[str] = []
    in_order: list[str] = []
    options: dict[str, str | int | bool] = {}
    server_only: set[str] = set()
    for table in tables:
        options |= (own := _options(table.get("leanOptions", {})))
        more += table.get("moreLeanArgs", ())
        in_order += [*flags(own), *table.get("moreLeanArgs", ())]
        server_only |= _options(table.get("moreServerOptions", {})).keys()
    return Configured(module, options, (*weak, *more), (*weak, *in_order), frozenset(server_only))


def built_by_default(package: Table, module: str) -> bool:
    """Whether `lake build` starts from it. With no default target, every library counts."""
    parts, libraries = parts_of(module), package.get("lean_lib", ())
    names = package.get("defaultTargets") or [library["name"] for library in libraries]
    default = {parts_of(name) for name in names}
    return any(
        parts_of(library["name"]) in default and any(_matches(g, parts) for g in _globs(library))
        for library in libraries
    ) or any(
        parts_of(executable["name"]) in default and _executable_has(executable, parts)
        for executable in package.get("lean_exe", ())
    )


def flags(options: Options) -> list[str]:
    return [
        f"-D{name}={str(value).lower() if isinstance(value, bool) else value}"
        for name, value in options.items()
    ]


def _options(written: Any, prefix: str = "") -> dict[str, str | int | bool]:
    """From nested tables, or from a list of pairs or of `{name, value}`."""
    if isinstance(written, list):
        return dict((o["name"], o["value"]) if isinstance(o, dict) else o for o in written)
    found: dict[str, str | int | bool] = {}
    for name, value in written.items():
        nested = isinstance(value, dict)
        found |= _options(value, f"{prefix}{name}.") if nested else {prefix + name: value}
    return found


def _owner(package: Table, root: Path, file: Path) -> tuple[str | None, Table]:
    """As in Lake, libraries come before executables, and the last of each kind wins."""
    targets = [
        (target, has)
        for kind, has in (("lean_lib", _library_has), ("lean_exe", _executable_has))
        for target in reversed(package.get(kind, ()))
    ]
    for target, has in targets:
        folder = root / package.get("srcDir", ".") / target.get("srcDir", ".")
        for base, path in ((folder, file), (folder.resolve(), file.resolve())):
            if path.is_relative_to(base):
                parts = path.relative_to(base).with_suffix("").parts
                if has(target, parts):
                    return name_of(parts), target
    return None, {}


def _executable_has(executable: Table, module: tuple[str, ...]) -> bool:
    return module == parts_of(executable.get("root", executable["name"]))


def _library_has(library: Table, module: tuple[str, ...]) -> bool:
    roots = library.get("roots", [library["name"]])

    def matched(name: tuple[str, ...]) -> bool:
        return any(_matches(glob, name) for glob in _globs(library))

    return matched(module) or any(
        module[: len(root)] == root and matched(root) for root in map(parts_of, roots)
    )


def _globs(library: Table) -> list[str]:
    globs = library.get("globs", library.get("roots", [library["name"]]))
    return [globs] if isinstance(globs, str) else globs


def _matches(glob: str, module: tuple[str, ...]) -> bool:
    """`A` is that module, `A.+` those below it, and `A.*` both."""
    if not glob.endswith((".+", ".*")):
        return module == parts_of(glob)
    base = parts_of(glob[:-2])
    return module[: len(base)] == base and (module != base or glob.endswith("*"))
